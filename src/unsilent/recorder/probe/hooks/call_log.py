"""One line for each model call, on the logger `unsilent`."""

from __future__ import annotations

from .. import calls


def install() -> None:
    if _log not in calls.after_response:
        calls.after_response.append(_log)


def _log(call: calls.ModelCall) -> None:
    import logging

    logger = logging.getLogger("unsilent")
    if logger.level == logging.NOTSET:
        logger.setLevel(logging.INFO)
    if not logger.isEnabledFor(logging.INFO):
        return
    try:
        from unsilent.recorder.call_line import describe_call
    except ImportError as error:
        calls.after_response[:] = [listener for listener in calls.after_response if listener is not _log]
        line: str | None = f"calls are not logged, since that needs `unsilent` in this environment: {error}"
    else:
        line = describe_call(call.url, call.request, call.status, call.response, call.streamed, call.site)
    if line and logger.hasHandlers():
        logger.info("%s", line)
    elif line:
        # A handler left on the logger would double each line once the program sets up logging.
        logging.StreamHandler().handle(logging.makeLogRecord({"msg": f"unsilent: {line}"}))
