"""Credentials in the environment, whose values are then known wherever they turn up."""

import re
from collections.abc import Mapping

from unsilent.model import RedactSpec
from unsilent.text.redaction.names import Names
from unsilent.text.redaction.values import is_credential

# A value that is short, or could be a word, a path or an address, also stands in texts for other reasons.
_TELLING = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9])[\w+=-][\w+/=.~!@#%^*-]{11,1023}", re.ASCII)


def credentials_in(environment: Mapping[str, str], rules: RedactSpec) -> tuple[bytes, ...]:
    names = Names(rules.fields, rules.keep_fields)
    named = ((names.secrecy(name), value.encode()) for name, value in environment.items() if _TELLING.fullmatch(value))
    secret = (value for secrecy, value in named if secrecy not in ("none", "kept") and is_credential(value, secrecy))
    return tuple(sorted(set(secret)))
