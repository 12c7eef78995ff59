"""What a prompt's notes, memory, profile or summary say about the user."""

import re
from collections.abc import Iterator
from functools import lru_cache

from unsilent.story.revisions.assertions import sentences_in
from unsilent.story.revisions.values import says
from unsilent.text.patterns import compiled

_MAX_LINES = 200
_MAX_HEADING = 120
_CUE = compiled(
    "note|memor|profile|summary|facts|preferences|user|customer|account|what you"
    "|笔记|记忆|档案|画像|摘要|总结|备注|偏好|已知|信息|资料"
)
_HEADING = compiled(r"#{1,6} .*|<[^</>]+>|\[[^][]+\]|【[^【】]+】|\*\*[^*]+\*\*|[^:：]+[:：]")
_SECTION = compiled(r"#{1,6} |</|【")
_FIELD = compiled(r"""[-*•\s"']{0,8}([^\W\d][\w -]{0,30})["']? ?[:：=] ?["']?([^\n]{1,200})""")
_REMARK = compiled(r"""\s?[(（\[].*|(?<!["',，}\s])["',，}\s]+$""")


@lru_cache(maxsize=64)
def notes_in(prompt: str) -> tuple[tuple[str, str], ...]:
    """Each note as it is written, and as a sentence to read. Rules and policies under the same heading are left out."""
    return tuple(note for line in _lines(prompt) for note in _notes(line))


def _lines(prompt: str) -> Iterator[str]:
    left, has_any = 0, False
    for line in map(str.strip, prompt.splitlines()):
        heading = _HEADING.match(line, 0, _MAX_HEADING)
        if left and (_SECTION.match(line) or (not line and has_any)):
            left = 0
        if heading and _CUE.search(heading[0].lower()) and says(heading[0].replace("_", " "), "notes"):
            left, has_any, line = _MAX_LINES, False, line[heading.end() :]
        if left and line:
            left, has_any = left - 1, True
            yield from re.split(r'(?<=["\d]), ?(?=")', line.lstrip(" {")) if line.lstrip().startswith("{") else [line]


def _notes(line: str) -> Iterator[tuple[str, str]]:
    if (field := _FIELD.match(line)) and len(value := _REMARK.sub("", field[2])) < 60:
        if not says(value, "instruction"):
            yield line, f"{field[1].replace('_', ' ').strip()}: {value}"
        return
    for sentence in sentences_in(line.lstrip("-*• ")):
        if not says(sentence, "instruction") and (says(line.lstrip("-*• "), "the_user")):
            yield sentence, sentence
