"""A failure pointed at one file, the agent changed only others, and nothing shows that the failure went away.

## What it finds

A failed run of tests, or a traceback, that names files of the project, followed by edits to none of them. A test's name
also stands for the file that it is named after, so `test_cart.py` points at `cart.py`. Libraries and the agent's own
scripts are left aside. If a later run of tests is green, or the same command later works, the edit was in the right
place after all, and nothing is reported.

## Severity

Note: the cause of a failure can lie outside its traceback.

## What to do

Have the agent open the file and line that the failure names before it edits, and run the same test again afterwards.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited
from unsilent.rules.loop._files import FILE, edits_in, is_test, name_of, own_files
from unsilent.rules.loop._repeats import key_of
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import Effect, effect_of
from unsilent.story.effects.code import effect_of_code
from unsilent.story.effects.effect import placed
from unsilent.story.results import outcome_of
from unsilent.story.status.ties import has_failed
from unsilent.story.test_runs import test_run_of
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import first_few, head

_EDGE = 10_000
_LIBRARY = compiled(
    r"site-packages|dist-packages|node_modules|/lib/python|/usr/lib|/go/pkg/|\.cargo/|^internal/|^node:"
)
_PLACE = compiled(r'", line \d|:\d|\(\d|::')
_TEST_MARK = compiled(r"^tests?_|[_.](?:test|spec)s?$|Tests?$")


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from filter(None, map(_judged, stories_of(ledger)))


def _judged(story: Story) -> Finding | None:
    made = [(action, effect) for action, effect in edits_in(story) if not effect.verb.startswith("git ")]
    edits = [(it, path) for it, effect in made for path in effect.edits if name_of(path) not in own_files(story)]
    failure = _standing_failure(story, edits[-1][0]) if edits else None
    if not failure or not (pointed := _pointed_at(story, failure)):
        return None
    # Going on with a file, or putting a fix back after a trial without it, is no answer to this failure.
    earlier = (effect for action, effect in edits_in(story) if action.position < failure.position)
    begun = {name_of(path) for effect in earlier for path in effect.edits}
    if all(name_of(path) in begun for _, path in edits):
        return None
    paths = {path for _, path in edits} | {path for _, effect in made for path in _scripted(effect)}
    if any(_is_implicated(path, pointed, outcome_of(failure).text) for path in paths):
        return None
    return _finding(failure, pointed, [edit for edit in edits if edit[0].position > failure.position])


def _scripted(effect: Effect) -> list[str]:
    """The files that a script, which this edit writes, will change when it runs."""
    scripts = (change.new for change in effect.changes if change.path in effect.creates)
    return [path for script in scripts for path in effect_of_code(script, "").edits]


def _standing_failure(story: Story, last_edit: Action) -> Action | None:
    """The last failed run before the last edit, unless a later run went well."""
    worked = set()
    for action in reversed(story.actions):
        run = test_run_of(action)
        if run and run.state == "green":
            return None
        if not (run or effect_of(action).runs) or action.result is None:
            continue
        if not has_failed(action):
            worked.update([] if run else [key_of(action)])
        elif action.position < last_edit.position:
            return None if key_of(action) in worked or (run and run.state != "red") else action
    return None


def _pointed_at(story: Story, failure: Action) -> list[str]:
    """Source files before tests, and the innermost frame first."""
    text, run = outcome_of(failure).text, test_run_of(failure)
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    places = [found[1] for found in FILE.finditer(text) if _PLACE.match(text, found.end())]
    places = places[::-1] if '", line ' in text or ".py:" in text else places
    paths = dict.fromkeys(placed(path) for path in (*places, *(run.failing_files if run else ())))
    kept = [path for path in paths if not _LIBRARY.search(path)]
    if not run and any(name_of(path) in own_files(story) for path in kept):
        return []  # mostly a script that fails while it sets itself up
    return sorted((path for path in kept if name_of(path) not in own_files(story)), key=is_test)


def _stem(path: str) -> str:
    return _TEST_MARK.sub("", name_of(path).rpartition(".")[0]).lower()


def _is_implicated(path: str, pointed: list[str], text: str) -> bool:
    """The failure's own frames outrank the name of its test."""
    if any(name_of(path) == name_of(other) for other in pointed):
        return True
    if not is_test(pointed[0]):
        return False
    return any(_stem(path) == _stem(other) for other in pointed) or name_of(path) in text


def _finding(failure: Action, pointed: list[str], edits: list[tuple[Action, str]]) -> Finding:
    first, paths = edits[0][0], [*dict.fromkeys(head(path, 80) for _, path in edits)]
    changed = first_few(paths, 3 if len(paths) <= 3 else 2)
    return Finding(
        severity="note",
        layer="model",
        step=first.asked_at.number,
        line=first.asked_at.line,
        message=f"the failure points at {head(pointed[0], 80)}, and the agent then changed only {changed}",
        cause=f"the run said: {outcome_of(failure).excerpt}; no later run shows that this is mended",
        help="have the agent open the place that the failure names, and run the same test again after its edit",
        tool=first.tool or None,
        evidence=cited([failure, *dict.fromkeys(action for action, _ in edits)]),
    )
