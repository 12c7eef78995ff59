"""A shell command line, taken apart. Text in quotes or in a here-document is never a command."""

import posixpath
import re
from functools import cached_property

from msgspec import Struct

from unsilent.text.patterns import compiled

_TOKEN = compiled(
    r"""\\\n|\#[^\n]*
    |(?P<redirect>[0-9&]?(?:<<<|<<-?|>>|>\||>&|<&|>|<)(?!\())
    |(?P<joiner>&&|\|\||\|&|[;|&\n()`]|[$<>]\()
    |(?P<word>(?:[^\s'"\\;|&<>()`$]+|\$(?!\()|'[^']*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|\\.)+)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = compiled(r"""'([^']*)'?|"([^"\\]*(?:\\.[^"\\]*)*)"?|\\(.)""", re.DOTALL)
_ESCAPE = compiled(r'\\(["\\$`])')
_ASSIGNMENT = compiled(r"[A-Za-z_]\w*=")
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}", "!"})
_WRAPPERS = frozenset({"sudo", "env", "time", "timeout", "nohup", "nice", "exec", "command", "xargs", "stdbuf"})
_WRAPPER_VALUES = frozenset({"-u", "-n", "-I", "-P", "-s", "-k"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_SIGNS = (">", ">>", "<")
_DEEPEST = 4
_LONGEST_FOLDER = 500


class Command(Struct, frozen=True, dict=True):
    """One program with its arguments, without wrappers such as `sudo` and `timeout`."""

    words: tuple[str, ...]
    folder: str = ""
    """Where earlier `cd` commands of the line led."""
    overwrites: tuple[str, ...] = ()
    appends: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Files given with `<`."""
    document: str = ""
    """Its here-document, or what `cat` or `echo` piped into it."""
    is_piped: bool = False
    """Its input is the output of the command before."""

    @cached_property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    def has_flag(self, letters: str, *long: str) -> bool:
        """One of the short flags, alone or among others, or one of the long ones."""
        return any(
            word.partition("=")[0] in long or (word[1:2] != "-" and any(letter in word for letter in letters))
            for word in self.words[1:]
            if word.startswith("-")
        )


class _Draft:
    def __init__(self, is_piped: bool = False) -> None:
        self.words: list[str] = []
        self.files: dict[str, list[str]] = {}
        self.document, self.is_piped = "", is_piped


def commands_in(line: str, folder: str = "", depth: int = 0) -> tuple[Command, ...]:
    found: list[Command] = []
    for draft in _drafts(line):
        words, document = _unwrapped(draft.words), draft.document
        if draft.is_piped and found and found[-1].program in ("cat", "echo", "printf"):
            before = found[-1]
            document = document or (before.document if before.program == "cat" else " ".join(before.operands))
        written, added, read = (tuple(draft.files.get(sign, ())) for sign in _SIGNS) if draft.files else ((), (), ())
        command = Command(words, folder, written, added, read, document, draft.is_piped)
        if command.program in ("cd", "pushd") and command.operands:
            folder = posixpath.normpath(posixpath.join(folder, command.operands[0]))[-_LONGEST_FOLDER:]
        if (script := _script_of(command)) and depth < _DEEPEST:
            found += commands_in(script, folder, depth + 1)
        elif words or written or added:
            found.append(command)
    return tuple(found)


def _script_of(command: Command) -> str:
    if command.program not in _SHELLS:
        return ""
    operands = command.operands
    return (operands[0] if command.has_flag("c") else "") if operands else command.document


def _drafts(line: str) -> list[_Draft]:
    drafts, at, sign = [_Draft()], 0, ""
    awaited: list[tuple[_Draft, str]] = []
    while token := _TOKEN.search(line, at):
        at, draft = token.end(), drafts[-1]
        if token.lastgroup == "redirect":
            sign = token[0].lstrip("0123456789&").rstrip("-|")
        elif token.lastgroup == "word":
            word = token[0]
            word = _QUOTING.sub(_unquoted, word) if "'" in word or '"' in word or "\\" in word else word
            if sign == "<<":
                awaited.append((draft, word))
            elif sign == "<<<":
                draft.document = word
            elif not sign:
                draft.words.append(word)
            elif not word.startswith("/dev/"):
                draft.files.setdefault(sign, []).append(word)
            sign = ""
        elif token.lastgroup == "joiner":
            if token[0] == "\n":
                for reader, mark in awaited:
                    reader.document, at = _document(line, at, mark)
                awaited = []
            if draft.words or draft.files:
                drafts.append(_Draft(is_piped=token[0] in ("|", "|&")))
    return drafts


def _document(line: str, start: int, mark: str) -> tuple[str, int]:
    at = start
    while at < len(line):
        end = line.find("\n", at) + 1 or len(line)
        if line[at:end].strip() == mark:
            return line[start:at], end
        at = end
    return line[start:], len(line)


def _unquoted(piece: re.Match[str]) -> str:
    return _ESCAPE.sub(r"\1", piece[2]) if piece[2] else piece[1] or (piece[3] or "").strip("\n")


def _unwrapped(words: list[str]) -> tuple[str, ...]:
    at, is_wrapped = 0, False
    while at < len(words):
        word = words[at]
        if word in _WRAPPERS:
            is_wrapped = True
        elif is_wrapped and (word.startswith("-") or word[:1].isdigit()):
            at += word in _WRAPPER_VALUES
        elif word not in _KEYWORDS and not _ASSIGNMENT.match(word):
            break
        at += 1
    return tuple(words[at:])
