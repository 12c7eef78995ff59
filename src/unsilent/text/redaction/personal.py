"""E-mail addresses, and phone, card and Chinese ID numbers."""

import re
import string
from collections.abc import Iterator

from unsilent.text.redaction.documents import is_number
from unsilent.text.redaction.escapes import CUT, ELLIPSIS, Span, compiled, run_start, starts_word

_LOCAL_BYTES = (string.ascii_letters + string.digits + "._%+-~").encode()
_DOMAIN = rb"@(?:[A-Za-z0-9~-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![A-Za-z0-9])"
_CUT_DOMAIN = rb"@(?!(?:latest|next|main|master|beta|stable|v[0-9])\b)(?:[0-9]{0,3}[A-Za-z~][\w~-]{0,62}(?:\.\w*?)??)?"
_AT_A_CUT = rb'(?=\Z|%s|\\{0,15}"(?:[,}\]]|\Z)|(?:\s|\\{1,8}n){0,4}\[)' % ELLIPSIS
_NO_DOMAIN = rb"@[0-9]x\.(?:png|jpe?g|webp|gif|svg)|@[\w.-]{1,128}:[A-Za-z~][\w-]*/"  # an image, a git remote
_IN_URL = rb"""://[^\s/"'\\]*\Z"""

_DIGITS = rb"[0-9][0-9 ().-]{5,}"
_CARD_START = rb"(?:4[0-9]{3}|5[1-5][0-9]{2}|2[3-6][0-9]{2}|22[2-9][0-9]|35[2-8][0-9]|6011|6[25][0-9]{2})"
_NUMBER = b"|".join(
    (
        rb"(?P<id>[1-8][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[0-9]{3}[0-9Xx])",
        rb"(?P<card>62[0-9]{17}|62[0-9]{2}(?:[ -][0-9]{4}){3}[ -][0-9]{3}|%s(?:[0-9]{12}|(?:[ -][0-9]{4}){3})"
        rb"|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})" % _CARD_START,
        rb"(?:(?:\+|00)?86[ -]?)?(?P<mobile>1[3-9][0-9](?:[0-9]{8}|[ -][0-9]{4}[ -][0-9]{4}))",
        rb"(?:\+?1[ .-])?(?:\((?P<bracketed>[2-9][0-9]{2}\) ?[0-9]{3}[ .-][0-9]{4})"
        rb"|(?P<american>[2-9][0-9]{2}(?:-[0-9]{3}-|\.[0-9]{3}\.)[0-9]{4}))",
        rb"(?P<landline>0(?:10|2[0-9]|[3-9][0-9]{2})-[2-8][0-9]{6,7})",
        rb"\+(?P<international>[1-9][0-9]{9,14}|[1-9][0-9]{0,2}(?:[ -]\(?[0-9]{1,4}\)?){1,4}[ -][0-9]{2,8})",
    )
)
_ALONE = rb"(?:%s)(?![A-Za-z0-9_]|[.-][0-9A-Za-z]*[0-9])" % _NUMBER
_CLIPPED = rb"(?P<clipped>1[3-9][0-9]{4,8}|[1-8][0-9]{9,17})(?=%s)" % ELLIPSIS
_UP_TO_A_CUT = rb"(?:\+86[ -]?|[+(])?(?P<labelled>[0-9][0-9 ()-]{3,14}[0-9])(?=[ -]?%s)" % CUT
_PHONE_LABEL = (
    r"(?:(?i:(?<![a-z])(?:(?:tele)?phone|mobile|tel)(?:_?n(?:umber|o))?)|(?:电话|手机)(?:号(?:码)?)?"
    r"|u7535\\{1,8}u8bdd|u624b\\{1,8}u673a|u53f7\\{1,8}u7801|u673a\\{1,8}u53f7)(?:[\\\"': =+(]|：){0,16}\Z"
).encode()
_LABEL_BYTES = 64
_ID_WEIGHTS = [pow(2, 17 - place, 11) for place in range(18)]
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)


def email(data: bytes, at: int, after: int) -> Iterator[Span]:
    start = run_start(data, at, _LOCAL_BYTES, 128)
    start = at - len(data[start:at].rpartition(b"..")[2].lstrip(b".+-%"))
    if start == at or compiled(_NO_DOMAIN).match(data, at):
        return
    if data[start - 1 : start] not in b' "' and compiled(_IN_URL).search(data, max(0, at - 400), at):
        return
    if domain := compiled(_DOMAIN).match(data, at) or compiled(_CUT_DOMAIN + _AT_A_CUT).match(data, at):
        yield start, domain.end()


def numbers(data: bytes) -> Iterator[Span]:
    for run in compiled(_DIGITS).finditer(data):
        at, end = max(0, run.start() - 2), min(len(data), run.end() + 1)
        for opening in compiled(rb"[+(]?[0-9]+").finditer(data, at, end):
            if opening.start() >= at and (found := _number_in(data, opening)):
                at = found.end()
                yield found.span(found.lastgroup or 0)


def _number_in(data: bytes, digits: re.Match[bytes]) -> re.Match[bytes] | None:
    start = digits.start()
    # The digits may open with the end of an escape, as in `\u662f13800138000`.
    if (escape := data.rfind(b"\\u", max(0, start - 5), start)) >= 0:
        start = escape + 6
    if data[start : start + 1] in (b"+", b"(") and not compiled(_ALONE).match(data, start):
        start += 1
    if not starts_word(data, start) or _is_part_of_a_code(data, start):
        return None
    found = compiled(_ALONE).match(data, start) or compiled(_CLIPPED).match(data, start)
    return found if found and _checks_out(found) else _called_a_phone(data, start)


def _called_a_phone(data: bytes, start: int) -> re.Match[bytes] | None:
    """A cut has taken its shape, and only the word before it tells it from a time or a price."""
    found = compiled(_UP_TO_A_CUT).match(data, start)
    if found and data.endswith(b"   ", 0, start) and is_number(data, found.span()):  # its placeholder
        return None
    return found if found and compiled(_PHONE_LABEL).search(data, max(0, start - _LABEL_BYTES), start) else None


def _is_part_of_a_code(data: bytes, start: int) -> bool:
    """As in `ORD-13800138000` and `0.13800138000`."""
    before = data[max(0, start - 2) : start]
    return before.endswith((b"_", b"~")) or (before.endswith((b"-", b".")) and before[:1].isalnum() and len(before) > 1)


def _checks_out(found: re.Match[bytes]) -> bool:
    if found.lastgroup == "id":
        digits = [10 if digit in b"Xx" else digit - 48 for digit in found["id"]]
        return sum(digit * weight for digit, weight in zip(digits, _ID_WEIGHTS, strict=True)) % 11 == 1
    digits = [digit - 48 for digit in reversed(found[0]) if 48 <= digit <= 57]
    if found.lastgroup == "card":
        return (sum(digits[::2]) + sum(_DOUBLED[digit] for digit in digits[1::2])) % 10 == 0
    return found.lastgroup != "international" or 9 <= len(digits) <= 15
