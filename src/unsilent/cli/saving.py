"""Writing a recording to a file that may be shared."""

from collections.abc import Iterable
from pathlib import Path

from unsilent.cli.output import tell
from unsilent.cli.refusals import Refusal
from unsilent.text.files import write_whole


def save(path: Path, lines: Iterable[bytes], force: bool) -> None:
    """Whole or not at all, and readable by its owner alone."""
    try:
        if path.exists() and not path.is_file():
            raise Refusal(f"{path} is not a file; name one, or - for standard output")
        write_whole(path, lines, replace=force)
    except FileExistsError:
        raise Refusal(f"{path} exists; --force replaces it") from None
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None


def tell_what_is_masked(is_personal: bool) -> None:
    tell(
        "credentials, contact details, card and ID numbers and internal hosts are masked; names and other text are not"
        if is_personal
        else "credentials are masked; personal data is not"
    )
