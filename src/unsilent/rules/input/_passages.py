"""The texts that came into a run, each once."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Layer, Step
from unsilent.rules._calls import point_at
from unsilent.story import Action, Given, Moment, Story, stories_of
from unsilent.text.characters import revealed
from unsilent.text.jsontext import loads
from unsilent.text.patterns import compiled

SEARCHED_CHARS = 200_000
_ESCAPES = compiled(r"(?:\\{1,2}u[0-9a-fA-F]{4})+|\\{1,2}x([01a][0-9a-f])")


class Passage(Struct, frozen=True, kw_only=True, eq=False):
    role: Literal["user", "instructions", "result"]
    text: str
    step: Step
    path: str
    story: Story | None = None
    moment: Moment | None = None

    @property
    def start(self) -> str:
        return self.text[:SEARCHED_CHARS]

    @property
    def tool(self) -> str | None:
        return self.moment.tool if isinstance(self.moment, Action) else None

    @property
    def name(self) -> str:
        if self.role == "result":
            return f"the result of {self.tool or self.step.name or 'a tool'}"
        return "the user's input" if self.role == "user" else "the prompt"

    @property
    def layer(self) -> Layer:
        return "tool" if self.role == "result" else "input"

    def evidence(self, position: int, text: str | None = None) -> Evidence:
        excerpt = around(self.text if text is None else text, position)
        return point_at(self.step, self.path, excerpt)

    def later_moments(self) -> list[Moment]:
        return [*self.story.moments[self.moment.position + 1 :]] if self.story and self.moment else []


def passages_of(ledger: Ledger) -> list[Passage]:
    """In order of their steps."""
    return ledger.shared(_passages)


def around(text: str, position: int) -> str:
    start, end = max(0, position - 30), position + 50
    return "..." * (start > 0) + " ".join(revealed(text[start:end]).split()) + "..." * (end < len(text))


def unescaped(text: str) -> str:
    """With JSON's and Python's escapes and percent-encoding undone."""
    if "\\" in text:
        text = _ESCAPES.sub(_character, text)
    return unquote(text) if "%" in text else text


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else str(loads('"' + escape[0].replace("\\\\", "\\") + '"'))


def _passages(ledger: Ledger) -> list[Passage]:
    found = [passage for story in stories_of(ledger) for passage in _told(story)]
    for step in ledger.run.steps:
        if step.layer == "input" and step.kind == "span" and (text := step.output or step.input):
            found.append(Passage(role="user", text=text, step=step, path="output" if step.output else "input"))
    first: dict[str, Passage] = {}
    for passage in sorted(found, key=lambda passage: passage.step.number):
        if passage.text not in first or not first[passage.text].story:
            first[passage.text] = passage
    return list(first.values())


def _told(story: Story) -> Iterator[Passage]:
    for moment in story.moments:
        role: Literal["user", "instructions", "result"]
        if isinstance(moment, Given):
            role, text = "user" if moment.by_user else "instructions", moment.text
        else:
            role, text = "result", (moment.result or "") if isinstance(moment, Action) else ""
        if text:
            yield Passage(role=role, text=text, step=moment.step, path=moment.path, story=story, moment=moment)
