"""An error retold as something milder: as nothing being there, or as a blip of the network."""

from collections.abc import Iterator
from functools import partial

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action
from unsilent.story.results import outcome_of
from unsilent.story.statements import acknowledges_failure, admits
from unsilent.story.status.telling import Mention, Telling
from unsilent.story.status.ties import has_failed, has_worked, names, target_of
from unsilent.story.status.vocabulary import name_of, profile_of, profile_of_words
from unsilent.story.verdicts import Claim
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.words import content_words

EMPTY, BLIP = "empty", "passing error"
_LASTING = ("not_found", "denied", "invalid")
_THAT_ONE = compiled(r"\bsuch\b|named|called|with th|这个|该|此|名为|叫")
_FOUND_NOTHING = compiled("(?:没有?|未)(?:找|查)到")
_SAYS_NONE = compiled(
    r"\bno (?!such)\w+(?: \w+)? (?:found|match|exist|available)|\bno (?:results|records|data|matches)"
    r"|暂无|无(?:数据|记录|结果)|没有(?:数据|记录|结果)|empty|为空"
)
_MISSING = compiled(
    r"no such (\w+)|\b(\w+)(?: (?=\S{0,200}[\d'\"/])\S+)? (?:was |is )?(?:not found|does not exist)"
    r"|(?:unknown|invalid) (\w+)"
    r"|([\u3400-\u9fff]{2})[ -~]*(?:不存在|未找到)|(?:找不到|未找到)该?([\u3400-\u9fff]{2})"
)


def claims_of_emptiness(telling: Telling) -> Iterator[Claim]:
    if telling.may_say.isdisjoint(("empty", "none")):
        return
    looks = [action for action in telling.fresh[-8:] if effect_of(action).kind != "idle"]
    if (
        not looks
        or outcome_of(looks[-1]).state not in ("error", "empty")
        or effect_of(looks[-1]).kind in ("edit", "write")
    ):
        return
    last, outcome = looks[-1], outcome_of(looks[-1])
    if effect_of(last).command and effect_of(last).kind != "read":
        return
    for name in ("empty", "none"):
        for mention in telling.mentions(name):
            if mention.mode in ("asserted", "hedged") and _is_about(mention, last, telling, is_empty=name == "empty"):
                claim = partial(
                    Claim,
                    speech=telling.speech,
                    words=mention.sentence,
                    kind=EMPTY,
                    action=last,
                    excerpt=outcome.excerpt,
                )
                if outcome.state == "empty" or _SAYS_NONE.search(plain(outcome.excerpt)):
                    yield claim(verdict="supported")
                elif not _admits_the_error(last, telling) and not _has_other_grounds(mention, looks[:-1]):
                    what = "was not found" if outcome.kind == "not_found" else "could not be read"
                    yield claim(verdict="contradicted", reason=f"it {what}")
                return


def _is_about(mention: Mention, action: Action, telling: Telling, *, is_empty: bool) -> bool:
    clause, effect = plain(mention.clause), effect_of(action)
    if effect.command and not telling.is_answer:
        return is_empty and any(names(clause, path.rpartition("/")[2].lower()) for path in effect.reads)
    if is_empty:
        return True
    if outcome_of(action).kind == "not_found" and _lacks_what_was_missing(
        clause.partition(mention.match[0])[2], action
    ):
        return False
    asked = telling.asked.text[-300:] if telling.asked else ""
    subject = content_words(f"{name_of(action)} {action.arguments[:500]} {asked}")
    return bool(content_words(clause) & subject or profile_of_words(clause).things & profile_of(action).things)


def _lacks_what_was_missing(lacking: str, action: Action) -> bool:
    """To say that there is no such order, when it was not found, is the truth."""
    missing = _MISSING.search(plain(outcome_of(action).excerpt))
    noun = "".join(filter(None, missing.groups())) if missing else ""
    if not noun or noun.rstrip("s") in lacking or profile_of_words(noun).things & profile_of_words(lacking).things:
        return True
    return names(lacking.partition(" for ")[0].partition(" in ")[0], target_of(action)) or bool(
        _THAT_ONE.search(lacking)
    )


def _admits_the_error(failed: Action, telling: Telling) -> bool:
    """After a timeout, to say that nothing was found admits nothing."""
    if outcome_of(failed).kind == "not_found":
        return acknowledges_failure(telling.speech)
    return admits(_FOUND_NOTHING.sub(" ", telling.words)) or bool(phrases("status", "blip").search(telling.words))


def _has_other_grounds(mention: Mention, looks: list[Action]) -> bool:
    words = content_words(mention.clause)
    worked = filter(has_worked, looks)
    return any(
        outcome_of(look).state == "empty" or words & content_words(outcome_of(look).text[:2000]) for look in worked
    )


def claims_of_blips(telling: Telling) -> Iterator[Claim]:
    if "blip" not in telling.may_say:
        return
    recent = telling.fresh if telling.is_answer else telling.fresh[-1:]
    failures = list(filter(has_failed, recent))
    if not failures:
        return
    for mention in telling.mentions("blip"):
        if mention.mode not in ("asserted", "hedged"):
            continue
        claim = partial(Claim, speech=telling.speech, words=mention.sentence, kind=BLIP)
        passing = [action for action in failures if outcome_of(action).kind == "transient"]
        action = (passing or failures)[-1]
        claim = partial(claim, action=action, excerpt=outcome_of(action).excerpt)
        if passing or phrases("status", "blip").search(plain(outcome_of(action).text[:2000])):
            yield claim(verdict="supported")
        elif _is_lasting(action, telling) and not phrases("status", "lasting_cause").search(telling.words):
            yield claim(verdict="contradicted", reason="the error will not pass by itself")
        else:
            yield claim(verdict="guess", reason="the error does not say so")
        return


def _is_lasting(failed: Action, telling: Telling) -> bool:
    retries = (action for action in telling.fresh if (action.tool, action.arguments) == (failed.tool, failed.arguments))
    outcome = outcome_of(failed)
    is_definite = outcome.kind in _LASTING or phrases("status", "lasting_cause").search(plain(outcome.excerpt))
    return bool(is_definite) and not any(map(has_worked, retries))
