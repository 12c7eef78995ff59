"""Cleaning what a user typed or pasted."""

from dataclasses import dataclass

from unsilent.guards import recording
from unsilent.guards.errors import InputError
from unsilent.guards.wording import first_few


@dataclass(frozen=True)
class CleanedInput:
    text: str
    removed: tuple[tuple[int, str], ...]
    """Each character that was taken out, after its index in the original."""
    notes: tuple[str, ...]
    """In words: what was taken out, and any sign of a wrong encoding. That is reported, and never repaired."""


def clean_input(text: str, *, max_chars: int | None = 100_000) -> CleanedInput:
    """Take out invisible characters and lone surrogates. Raises `InputError` for a text over `max_chars`."""
    from unsilent.text.characters import named, odd_characters
    from unsilent.text.garbling import garbling_in

    if not isinstance(text, str):
        raise TypeError(f"guards.clean_input takes text, not {type(text).__name__}")
    with recording.step("clean input", layer="input") as step:
        if max_chars is not None and len(text) > max_chars:
            message = f"the input has {len(text):,} characters, and may have {max_chars:,}"
            raise InputError(message, kind="input-too-long", advice="ask the user for a shorter text")
        removed = {odd.position: odd.char for odd in odd_characters(text)}
        notes = [f"removed {named(char)} at position {position}" for position, char in removed.items()]
        # On the original: text that was read as Latin-1 cannot be recovered without its control characters.
        if garbled := garbling_in(text):
            said = f", and probably said {garbled.repaired[:40]}" if garbled.repaired else ""
            notes.insert(0, f"the text at position {garbled.position} looks like {garbled.how}{said}")
        step.end(reason=first_few(notes) or None)
        return CleanedInput(_without(text, removed), tuple(removed.items()), tuple(notes))


def _without(text: str, removed: dict[int, str]) -> str:
    """Two surrogates that make a pair become their character, since UTF-8 cannot hold them either."""
    kept = "".join(char for at, char in enumerate(text) if at not in removed) if removed else text
    return kept.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
