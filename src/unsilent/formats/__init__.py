"""One module per trace format: recognise it by content, and read it into steps."""

from unsilent.formats.inputs import Input, find_inputs
from unsilent.formats.recordings import UnknownFormat, read_event_log, read_recording

__all__ = ["Input", "UnknownFormat", "find_inputs", "read_event_log", "read_recording"]
