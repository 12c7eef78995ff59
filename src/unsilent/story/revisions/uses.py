"""Whether the model went on to use a value that no longer holds."""

from collections.abc import Iterator
from itertools import takewhile

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Given, Moment, Speech, Story, actions_before
from unsilent.story.results import outcome_of
from unsilent.story.revisions.assertions import MAX_SENTENCE, subject_of
from unsilent.story.revisions.corrections import own_words
from unsilent.story.revisions.revision import Revision, Said
from unsilent.story.revisions.values import Value, is_marked, mentions_of, says, values_in
from unsilent.story.statements import sentences_of
from unsilent.text.folding import fold_cached, has_phrase, unescape
from unsilent.text.patterns import compiled
from unsilent.text.prefaces import without_preface
from unsilent.text.words import content_words

MOMENTS_FOLLOWED = 400
_READ_CHARS = 4000
_PIECE = compiled(r"[^\n]{1,400}")
_CLAUSE_END = compiled(r"[;；，]|,\s|\s(?:but|so)\s")
_ASKS = compiled(r"(?:[?？]|吗[。~]?)\W{0,3}$")
_SMALLEST_TELLING = 10
_COMMON_KINDS = ("money", "date", "time", "weekday", "colour", "number", "percent")
_STEM = 4


def has(text: str, value: Value, folded: bytes | None = None) -> bool:
    """Of a long text, a value that may be written in several ways is looked for only near the start."""
    folded = fold_cached(text) if folded is None else folded
    if has_phrase(folded, fold_cached(value.text)) and not is_marked(value.kind, "single"):
        return True
    has_one_form = value.kind == "text" or value.kind.startswith("number ")
    pieces = () if has_one_form else _PIECE.findall(unescape(text[:_READ_CHARS]))
    return any(True for piece in pieces for _ in mentions_of(value, piece))


def held_in(speech: Speech, value: Value) -> Iterator[Said]:
    """The sentences that give the value as true: not as old, denied, possible or asked about."""
    for sentence in sentences_of(speech):
        for start, end in mentions_of(value, sentence):
            before, after = _CLAUSE_END.split(sentence[:start]), _CLAUSE_END.split(sentence[end:])
            is_supposed = says(sentence[:start], "supposed")
            is_asked = len(after) == 1 and _ASKS.search(sentence)
            lead = before[-1] if before[-1].strip() else "".join(before[-2:])  # "your old address, X, ..."
            is_anothers = says(lead.rpartition("：")[2], "someone_else")  # not whom it is addressed to
            is_aside = is_anothers or says(lead, "not_held") or says(lead, "offers")
            if not (is_supposed or is_asked or is_aside or says(after[0], "not_held_after")):
                yield Said(speech, Value(value.kind, value.key, sentence[start:end]), sentence)
                break


def stale_use(story: Story, revision: Revision, *, is_pending: bool) -> Said | None:
    """The first reply or write that rests on the old value and shows no sign of the new one.

    `is_pending`: the old value holds until a call writes the new one.
    """
    old, new, start = revision.old.value, revision.new.value, revision.new.moment.position
    if old.kind == "flag" or (revision.by == "tool" and _has_another_source(story, revision)):
        return None
    for moment in story.moments[start + 1 : start + MOMENTS_FOLLOWED]:
        if reopens(moment, old, new) or (revision.is_wish and _refuses(moment)):
            return None
        if isinstance(moment, Action) and effect_of(moment).kind == "write":
            is_pending = is_pending and not has(moment.arguments, new)
            if not is_pending and _writes_old(moment, revision):
                return Said(moment, old, f"{moment.tool}({moment.arguments})")
        elif isinstance(moment, Speech) and not is_pending and has(moment.text, old) and not has(moment.text, new):
            question = question_before(story, moment)
            for said in () if asks_elsewhere(question, revision.new) else held_in(moment, old):
                is_about = _is_about(revision, said.words) and _is_on_topic(story, revision, question, said.words)
                if is_about and not (revision.is_wish and says(said.words, "as_it_stands")):
                    return said
    return None


def question_before(story: Story, speech: Speech) -> str:
    earlier = reversed(story.moments[max(0, speech.position - MOMENTS_FOLLOWED) : speech.position])
    asking = next((moment for moment in earlier if isinstance(moment, Given) and moment.by_user), None)
    return " ".join(asking.fact(own_words)) if asking else ""


def asks_elsewhere(question: str, statement: Said) -> bool:
    """About someone else, the past or other options. The statement itself may speak of those."""
    question = question.replace(statement.words, "")
    return says(question, "elsewhere") or says(question, "someone_else")


def _is_on_topic(story: Story, revision: Revision, question: str, words: str) -> bool:
    """Many things cost $500 or fall on a Thursday, so some other word must tie the reply to what was changed."""
    old = revision.old
    if revision.by == "tool" or old.value.kind not in _COMMON_KINDS or revision.new.words in question:
        return True
    if old.value.kind != "money" and not says(words, "predicates"):
        return True
    before = story.moments[old.moment.position - 1] if old.moment.position else None
    topic = _topic(old.words) | _topic(revision.new.words)
    topic = topic or _topic(before.text[-200:] if isinstance(before, Speech) else "")
    return not _topic(words) or not topic.isdisjoint(_topic(words) | _topic(question))


def _topic(text: str) -> frozenset[str]:
    for value in reversed(values_in(text := text[:MAX_SENTENCE])):
        text = f"{text[: value.start]} {text[value.end :]}"
    return frozenset(word[:_STEM] for word in subject_of(text))


def changes_a_record(story: Story, revision: Revision) -> bool:
    """The user wants a record changed. Until that is done, its old value is still right."""
    earlier = actions_before(story, revision.new.moment)
    return revision.is_wish and any(_backs(action, revision.old.value, revision.new.value) for action in earlier)


def was_refused(story: Story, revision: Revision) -> bool:
    asked = revision.new.moment
    turn = takewhile(lambda moment: moment.turn == asked.turn, story.moments[asked.position :][:MOMENTS_FOLLOWED])
    return revision.is_wish and any(map(_refuses, turn))


def reopens(moment: Moment, old: Value, new: Value) -> bool:
    """The user brings the old value up again, or a record shows it. A reply may then rightly name it."""
    if isinstance(moment, Given):
        texts = {moment.text, without_preface(moment.text)} if moment.by_user else ()
        return any(len(text) < _READ_CHARS and has(text, old) and not has(text, new) for text in texts)
    return isinstance(moment, Action) and _backs(moment, old, new)


def _backs(action: Action, old: Value, new: Value) -> bool:
    if not action.shown or not has(action.shown, old, action.fact(_folded)):
        return False
    is_a_policy = is_marked(old.kind, "single") and (has(action.shown, new) or has(action.arguments, old))
    return not is_a_policy


def _folded(action: Action) -> bytes:
    return fold_cached(action.shown or "")


def _refuses(moment: Moment) -> bool:
    if isinstance(moment, Action):
        return outcome_of(moment).state in ("error", "empty")
    return isinstance(moment, Speech) and says(moment.text[:_READ_CHARS], "refusal")


def _writes_old(action: Action, revision: Revision) -> bool:
    old, new = revision.old.value, revision.new.value
    if not has(action.arguments, old) or has(action.arguments, new) or not _is_about(revision, action.arguments):
        return False
    is_mistake = isinstance(given := revision.new.moment, Given) and says(given.text[:_READ_CHARS], "mistake")
    return (is_mistake and old.kind == "id") or not says(action.tool.replace("_", " "), "undoing")


def _is_about(revision: Revision, words: str) -> bool:
    """A small number or a plain word turns up by chance, so the field must be named too."""
    old = revision.old.value
    is_small = old.kind in ("figure", "number") and float(old.key) < _SMALLEST_TELLING and "." not in old.key
    is_short = old.kind == "text" and len(old.key.encode(errors="replace")) < 5
    return not (is_small or is_short) or bool(content_words(revision.field) & content_words(words))


def _has_another_source(story: Story, revision: Revision) -> bool:
    """The value stands for something else too: in the new result, another call's, or the user's words."""
    old, latest = revision.old.value, revision.new.moment
    assert isinstance(latest, Action)
    for moment in story.moments[max(0, latest.position - MOMENTS_FOLLOWED) : latest.position]:
        if isinstance(moment, Action) and (moment.tool, moment.args) != (latest.tool, latest.args):
            if effect_of(moment).kind != "write" and has(moment.shown or "", old):
                return True
        elif isinstance(moment, Given) and old.kind == "figure" and has(moment.text, old):
            return True
    return has(latest.shown or "", old)
