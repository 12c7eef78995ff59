"""A server's wish for a pause."""

import time
from datetime import timezone
from email.utils import parsedate_to_datetime


def seconds_in(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            moment = parsedate_to_datetime(retry_after)
        except (ValueError, OverflowError):
            return None
    # One of HTTP's three forms of date names no zone, and means UTC all the same.
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() - time.time())
