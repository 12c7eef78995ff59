"""Each time that the model told somebody how things stand: in a reply, or through a tool that finishes or sends."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from unsilent.story.effects import effect_of, name_parts
from unsilent.story.moments import Action, Given, Remembering, Speech, Story
from unsilent.story.statements import Mode, is_in_quotes, prose_of, sentences_of, statements_in, strings_in
from unsilent.story.wording import phrases, plain, possible_in
from unsilent.text.patterns import compiled
from unsilent.text.remembering import remembered

LOOK_BACK = 60
"""Calls. A claim is tied to one of the latest so many, which keeps the work linear."""

_MOST_IN_A_SENTENCE = 16
_CLAIMS = (
    "done", "tests_pass", "passes", "build_passes", "lint_passes", "types_pass", "empty", "none", "blip", "everything",
)  # fmt: skip
"""The lists of `status.toml` that every reply is searched for."""
_SENDS = frozenset({"send", "reply", "respond", "notify", "post", "tell", "message", "comment"})
_MESSAGE_KEYS = ("message", "text", "content", "body", "comment", "msg", "内容", "消息", "正文")
_NEW_SUBJECT = compiled(r".* and (?=all |the |your |it |i )")
_STILL_OPEN = compiled(
    r"[^,;，；。]{0,40}?\b(?:if|when|unless|once|only after)\b(?! you)"
    r"|(?:成功|完成|好|完)?了?(?:之?后|以后|时|的话|才|再|即可|就可以|还?差|还[没不得]|很难|与否|没有?$)|的(?![。！.!]|$)"
)


@remembered()
def _possible_claims(words: str) -> set[str]:
    return set(possible_in(words, "status", _CLAIMS))


class Telling(Remembering):
    def __init__(self, story: Story, speech: Speech, asked: Given | None, done: int, since: int) -> None:
        self.story, self.speech = story, speech
        self.asked = asked
        """What the user said last."""
        self.done = done
        """How many calls came before."""
        self._since, self._facts = since, {}

    @cached_property
    def words(self) -> str:
        return plain(prose_of(self.speech).replace("**", ""))

    @cached_property
    def earlier(self) -> list[Action]:
        return self.story.actions[max(0, self.done - LOOK_BACK) : self.done]

    @cached_property
    def fresh(self) -> list[Action]:
        """The calls since the model last answered."""
        return self.story.actions[max(self._since, self.done - LOOK_BACK) : self.done]

    @cached_property
    def is_answer(self) -> bool:
        """The model stopped here, or called nothing but the tool that finishes."""
        if not self.speech.with_calls:
            return True
        return self.done < len(self.story.actions) and effect_of(self.story.actions[self.done]).kind == "finish"

    @property
    def is_addressed(self) -> bool:
        """Somebody reads it: it is an answer, or a message."""
        return self.speech.path == "tool_calls" or self.is_answer

    @property
    def shows_all_calls(self) -> bool:
        """The model has tools, and a call that is not in `earlier` was not made."""
        request = self.speech.step.request
        has_tools = bool(self.story.actions or (request and request.tools))
        return has_tools and self.story.is_whole and self.done <= LOOK_BACK

    @cached_property
    def sentences(self) -> list[str]:
        """In plain letters."""
        return [plain(sentence) for sentence in sentences_of(self.speech)]

    @cached_property
    def may_say(self) -> set[str]:
        """Those of `_CLAIMS` that are worth a search. Most replies have none."""
        return _possible_claims(self.words)

    def found(self, pattern: re.Pattern[str]) -> Iterator["Mention"]:
        for index, sentence in enumerate(self.sentences):
            for match in islice(pattern.finditer(sentence), _MOST_IN_A_SENTENCE):
                yield Mention(self.speech, index, match)

    def mentions(self, name: str) -> Iterator["Mention"]:
        """Of the phrases of that name in `status.toml`, however they are meant."""
        return self.found(phrases("status", name)) if name in self.may_say or name not in _CLAIMS else iter(())

    def says(self, name: str) -> "Mention | None":
        return next(self.mentions(name), None)


class Mention:
    """Some words in one sentence of a speech."""

    def __init__(self, speech: Speech, index: int, match: re.Match[str]) -> None:
        self._sentences, self._index = sentences_of(speech), index
        self.sentence, self.match = self._sentences[index], match

    @cached_property
    def clause(self) -> str:
        end = 0
        for statement in statements_in(self.sentence):
            end = self.sentence.find(statement.text, end) + len(statement.text)
            if end >= self.match.end():
                return statement.text
        return self.sentence

    @cached_property
    def mode(self) -> Mode:
        """What comes after the words seldom changes how they are meant: "sent to the address you will use"."""
        start, end = self.match.span()
        if is_in_quotes(self.sentence, start) or self.sentence.count("`", 0, end) % 2:
            return "quoted"
        if statements_in(self.clause)[-1].mode == "asked":
            return "asked"
        if _STILL_OPEN.match(self.match.string, end) or self.sentence.count("->", 0, start) > 1:
            return "conditional"
        lead = statements_in(self.sentence[:start] + self._stand_in)[-1]
        if lead.mode == "negated" and (subject := _NEW_SUBJECT.match(plain(lead.text))):
            return statements_in(lead.text[subject.end() :])[-1].mode
        return lead.mode

    @property
    def _stand_in(self) -> str:
        """Words such as "no failing tests" hold a negation and assert something."""
        words = self.match[0]
        return "x" if re.search(r"\bno\b|n't|\bnot\b|没有|暂无|without", words) else words

    def beside(self, before: int = 1, after: int = 1) -> list[str]:
        return self._sentences[max(0, self._index - before) : self._index + after + 1]


def tellings_of(story: Story) -> list[Telling]:
    return story.fact(_tellings)


def _tellings(story: Story) -> list[Telling]:
    found: list[Telling] = []
    positions = [action.position for action in story.actions]
    asked, since = None, 0
    for moment in story.moments:
        if isinstance(moment, Given) and moment.by_user:
            asked = moment
        speech = moment if isinstance(moment, Speech) else _spoken(moment) if isinstance(moment, Action) else None
        if speech and speech.text:
            done = bisect_left(positions, moment.position)
            found.append(Telling(story, speech, asked, done, since))
            since = since if speech.with_calls else done
    return found


def _spoken(action: Action) -> Speech | None:
    effect = effect_of(action)
    if effect.command or not action.by_model:
        return None
    if effect.kind == "finish":
        text = "\n".join(strings_in(action.args)) if action.args else action.arguments
    elif effect.kind != "read" and _SENDS.intersection((effect.verb, *name_parts(action.tool))):
        text = "\n".join(value for key in _MESSAGE_KEYS if isinstance(value := action.args.get(key), str))
    else:
        return None
    speech = Speech(action.asked_at, "tool_calls", text, reasoning="", with_calls=effect.kind != "finish")
    speech.position, speech.turn = action.position, action.turn
    return speech
