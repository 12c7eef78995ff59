"""Before Python 3.12, one event stands for start and resumption, and one for return, yield and failure."""

from __future__ import annotations

from opcode import opmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .running import Running


def is_starting(frame: FrameType) -> bool:
    if "RESUME" not in opmap:
        return frame.f_lasti < 0
    return frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2] == bytes([opmap["RESUME"], 0])


def report(watched: Running, frame: FrameType, value: object, error: BaseException | None, thrown_at: int) -> bool:
    """Returns whether the call is over. `error` is the last exception in the frame, caught or not."""
    this, following = (frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 4 : 2] + b"\0")[:2]
    is_at_a_yield = this == opmap["YIELD_VALUE"] or following == opmap.get("YIELD_FROM")
    if this == opmap["RETURN_VALUE"]:
        watched.returned(value)
    elif is_at_a_yield and (value is not None or thrown_at != frame.f_lasti):
        if value is not None or watched.is_traced:  # untraced, being closed looks like a yield of None
            watched.suspended(value)
        elif not watched.is_async:
            watched.leave()
    elif error is not None:
        watched.raised(error)
    else:
        watched.vanished("it raised an exception, which a debugger or coverage tool hid")
    return watched.step.ended
