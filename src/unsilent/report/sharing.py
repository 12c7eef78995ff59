"""A result for other people's eyes."""

from typing import TypeVar

from unsilent.diagnosis.masking import masked
from unsilent.model import RedactSpec
from unsilent.report.result import Result

_Result = TypeVar("_Result", bound=Result)


def for_sharing(result: _Result) -> _Result:
    """With personal data masked too. The runs of one result were all checked under the same rules."""
    return masked(result, result.runs[0].redact if result.runs else RedactSpec(), personal=True)


def is_masked(format: str, asked: bool | None) -> bool:
    """Unless it is asked otherwise, the formats that are for sharing are."""
    return format in ("markdown", "junit") if asked is None else asked
