"""Ids that follow from parsed JSON, so that layout, encoding and position in the file do not change them."""

import hashlib
import json

import msgspec


class ContentIds:
    """For one file. A value that comes again gets its number as well."""

    def __init__(self, digits: int) -> None:
        self._digits = digits
        self._seen: dict[str, int] = {}

    def of(self, value: object) -> str:
        try:
            encoded = msgspec.json.encode(value)
        except (ValueError, OverflowError):  # a lone surrogate
            encoded = json.dumps(value, default=repr).encode()
        digest = hashlib.sha256(encoded).hexdigest()[: self._digits]
        times = self._seen[digest] = self._seen.get(digest, 0) + 1
        return digest if times == 1 else f"{digest}-{times}"
