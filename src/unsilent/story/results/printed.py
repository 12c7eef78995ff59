"""Failure in what a program printed, or in a tool's words."""

from unsilent.story.results.words import tells_of_failure, words
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

SHORT = 300
_EDGE = 3_000
_TRACEBACK = "Traceback (most recent call last):"
_NAME = r"(?:[A-Za-z_][\w$]{0,60}\.){0,8}(?:[A-Z]\w{0,60})?(?:Error|Exception|Fault)"
_EXCEPTION = compiled(
    rf"(?m)(?:Uncaught |Unhandled |\()?(?:{_NAME}(?: \[\w+\])?(?:: |\(|\)|$)"
    r"|(?:\w{1,40}\.){1,4}(?:errors?|exceptions?|exc)\.[A-Z])"
)
_RAISED = compiled(r"(?m)^[A-Za-z_][\w.]{0,200}(?::.*)?$")
_CRASH = sieved(
    rf"(?m)^(?:(?:Uncaught )?{_NAME}\b.*(?=\n\s{{1,8}}at )|Exception in thread .*|panic: .*|Segmentation fault.*"
    r"|thread '.{1,80}' panicked.*|(?:PHP )?Fatal error: .*|Unhandled exception\b.*|(?:Syntax|Indentation)Error: .*"
    r"|(?:The )?(?:last )?[Cc]ommand .{0,300}timed out.*)"
)
_NOTEBOOK = compiled(r"-{20,}\n\w+ +Traceback \(most recent call last\)")
_DIAGNOSTIC = sieved(
    r"(?m)^(?:(?:fatal|FATAL|error|ERROR|Error|CommandError|错误)(?:\[\w+\]| \d+(?: \(\w+\))?)?[:：] ?\S"
    r"|npm (?:ERR!|error) |E: |make(?:\[\d+\])?: \*\*\* |curl: \(\d+\)|(?:\[\w+\] )?BUILD FAIL"
    r"|Error (?:from server|response from)|\S{1,200}:\d+: (?:fatal )?error\b|\S{1,200}(?: -|:) error (?:TS|CS)\d+"
    r"|HTTP/[\d.]+ [45]\d\d|Hunk #\d+ FAILED|CONFLICT \(| ! \[(?:remote )?rejected\]|\S{1,200}: No module named ).*"
)
_COMPLAINT = compiled(
    r"(?m)^(?:\S{0,80}/)?-?([\w.+-]{1,30}): .{0,300}?(?:[Nn]o such file|not found|Permission denied|cannot |can't |"
    r"[Ii]s a directory|syntax error|invalid option|unrecognized|unterminated|unknown (?:command|option)|"
    r"not permitted|No space left|Connection refused|没有那个文件|未找到命令|权限不够|无法).*"
)
_SHELLS = frozenset({"bash", "sh", "zsh", "dash"})
_PAGE = compiled(r"(?i)<(?:!doctype html|html|head|body|h1|title)\b")
_HEADING = compiled(r"(?i)<(?:title|h1)[^<>]{0,200}>([^<]{1,120})<")
_DECORATION = compiled(r"\A[\W_]{1,6}")
_TROUBLE = compiled(r"(?i)\b(?:errors?|skipped|but)\b|(?<![\w.])0 |跳过|但")
_WARNING = compiled(r"(?im)^(?:npm |\[)?(?:\w{0,30}warn(?:ing)?|notice|hint|警告)\b.*\n?")
_TITLE = compiled(
    r"(?i).{0,200}(?:\bhow (?:do|can|to)\b|\bwhat (?:does|is)\b|\bwhy\b|怎么|如何|是什么).{0,80}[?？].*\n"
)
_LOG_LINE = compiled(r"\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d")


def crash_in(text: str) -> str | None:
    """The exception that the output ends on. One that was printed and got over has more output after it."""
    end = text[-_EDGE:]
    if _NOTEBOOK.match(text):
        return end.rpartition("\n")[2]
    start = text.rfind(_TRACEBACK, max(0, len(text) - 20 * _EDGE))
    if start >= 0 and text[start - 1 : start] in ("", "\n"):
        raised = _RAISED.search(text, start + len(_TRACEBACK))
        if raised is None:
            return _TRACEBACK
        if text.count("\n", raised.end()) <= 8:
            return raised[0]
    found = _CRASH.search(end)
    return found[0] if found else None


def complaint_in(text: str, programs: list[list[str]]) -> str | None:
    """A line in which the shell, or one of the programs that were run, says what it could not do."""
    names = _SHELLS.union(words[0] for words in programs)
    edges = _edges(text, 600)
    if not any(f"{name}: " in edges for name in names):
        return None
    return next((found[0] for found in _COMPLAINT.finditer(edges) if found[1].lower() in names), None)


def diagnostic_in(text: str) -> str | None:
    """A line of error among the last few."""
    found = _DIAGNOSTIC.search("\n".join(text[-_EDGE:].split("\n")[-6:]))
    return found[0] if found else None


def ends_well(text: str, command: str) -> bool:
    """The last line reports success, and the program wrote it, not an `echo` after it."""
    before, _, last = text[-_EDGE:].rpartition("\n")
    last = _DECORATION.sub("", last)
    if not before or len(last) > SHORT or last in command or not words("endings").search(last):
        return False
    rest = words("all_clear").sub("", words("endings").sub("", last))
    return not _TROUBLE.search(rest) and not tells_of_failure(rest, acts=True)


def without_warnings(text: str) -> str:
    return _WARNING.sub("", text).strip() if len(text) <= _EDGE else text


def reason_in(text: str) -> str:
    """The line that best says why a call that is known to have failed did so."""
    if found := crash_in(text):
        return found
    edges = _edges(text, _EDGE // 2)
    line = _DIAGNOSTIC.search(edges) or _COMPLAINT.search(edges)
    return line[0] if line else text if len(text) <= SHORT else text[-SHORT:].partition("\n")[2] or text[:SHORT]


def error_page_in(text: str) -> str | None:
    if not _PAGE.match(text):
        return None
    headings = (found[1].strip() for found in _HEADING.finditer(text[:_EDGE]))
    return next((heading for heading in headings if words("page_titles").search(heading)), None)


def no_rows_in(text: str) -> str | None:
    return text if len(text) <= SHORT and words("no_rows").search(text) else None


def error_in_words(text: str, *, acts: bool, quotes: bool) -> str | None:
    """`quotes`: the tool hands on text that others wrote, so that little of it can be taken for its own."""
    start = text[:SHORT]
    is_short = len(text) <= SHORT and text.count("\n") <= 2
    if quotes and not acts and (text.count("\n") > 2 or _LOG_LINE.search(start)):
        return None
    if not acts and _TITLE.match(start):
        return None  # a page that asks about an error
    if text.startswith(_TRACEBACK) or _NOTEBOOK.match(text):
        return crash_in(text) or _TRACEBACK
    bare = _DECORATION.sub("", start).replace("]", ":", 1)
    if _EXCEPTION.match(start) or start.startswith(("❌", "✗", "✘")):
        return start
    if words("openings").match(bare) and not words("all_clear").match(bare):
        return start
    if quotes and not acts and len(text) > 80:
        return None
    return text if is_short and tells_of_failure(text, acts=acts) else None


def _edges(text: str, chars: int) -> str:
    return text if len(text) <= 2 * chars else f"{text[:chars]}\n{text[-chars:]}"
