"""Which names of fields, headers, options and columns say that their value is a credential."""

from collections.abc import Iterable
from typing import Literal

from unsilent.text.redaction.escapes import compiled

Secrecy = Literal["secret", "header", "vault", "maybe", "kept", "none"]
"""`header` is secret up to the end of its line, `vault` unless the value is a secret's name, such as `mail-tls`, and
`maybe` only if the value looks random. `kept` is never masked."""

CHINESE = ("密码", "密碼", "密钥", "秘钥", "口令", "令牌")
LONG_WORDS = ("password", "passwd", "passphrase", "secret", "credential", "authorization", "cookie")
SHORT_WORDS = ("token", "key", "keys", "pwd", "pass", "auth", "sig", "signature")
"""These are part of much else, so they are searched for together with what ends a name."""
COMPOUNDS = ("_key", "-key", "apikey", "api key", "_token", "-token", "accesstoken", "pwd")
"""These are no words of a sentence, so they may also be an option or a column."""

_HEADER = r"(?:^|_)(?:authorization|cookies?)$"
_SECRET = (
    r"(?:password|passwd|passphrase|secret|apikey|accesskey|secretkey|privatekey|accesstoken|authtoken)(?:_?\d+|s)?$"
    r"|(?:api|access|secret|private|master|signing|encryption|subscription|account|admin|license|auth)_keys?$"
    r"|(?:access|refresh|auth|api|bearer|id|session|security|bot|private|secret|github|hf|oauth|jwt)_token$"
    r"|_(?:pwd)$|(?:db|smtp|mail|mysql|redis|admin|user)_pass$|^x_(?:amz|goog)_signature$|secret_key_base$"
    r"|password_hash$|secret_(?:string|value)$"
)
_MAYBE = r"(?:^|_)(?:token|auth|pass|credentials?)$|^pwd$|_key$|^(?:app|x)key$"
_HARMLESS = (
    r"(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|resumption|scroll"
    r"|start|starting|end|stop|eos|bos|pad|unk|first|last|progress|idempotency|cache|public|primary|foreign|sort|range"
    r"|partition|hash|row|object|s3|file|item|issue|project|routing|dedup|lookup|unique|group|record|doc|document"
    r"|order|session|thread|trace|request|client_request|evaluated|has|is|use)_(?:token|key)$"
    r"|^(?:has|is|use|show|require|requires|need|needs|forgot|allow)_"
)
_REMEMBERED = 4096


def normal(name: str) -> str:
    """`X-Api-Key`, `xApiKey` and `x.api_key` are one name."""
    return compiled(r"[\W_]+").sub("_", compiled(r"(?<=[a-z0-9])(?=[A-Z])").sub("_", name)).strip("_").lower()


class Names:
    def __init__(self, secret: Iterable[str], kept: Iterable[str]) -> None:
        self._secret = tuple(f"_{normal(name)}" for name in secret)
        self._kept = tuple(f"_{normal(name)}" for name in kept)
        self._judged: dict[str, Secrecy] = {}

    def own_words(self) -> set[str]:
        """The last word of each name that the user gave, which is the same in every spelling."""
        return {name.rpartition("_")[2] for name in self._secret + self._kept}

    def secrecy(self, name: str) -> Secrecy:
        if (known := self._judged.get(name)) is None:
            if len(self._judged) >= _REMEMBERED:
                self._judged.clear()
            known = self._judged[name] = self._judge(normal(name[-128:]))
        return known

    def _judge(self, name: str) -> Secrecy:
        if _is_among(name, self._kept):
            return "kept"
        if _is_among(name, self._secret) or name.endswith(CHINESE):
            return "secret"
        if name in ("secret", "secrets"):
            return "vault"
        if compiled(_HEADER).search(name):
            return "header"
        is_harmless = compiled(_HARMLESS).search(name) is not None
        if compiled(_SECRET).search(name) and (not is_harmless or name.endswith("session_token")):
            return "secret"
        return "maybe" if not is_harmless and compiled(_MAYBE).search(name) else "none"


def _is_among(name: str, endings: tuple[str, ...]) -> bool:
    return f"_{name}".endswith(endings) or any(name.endswith(end[1:]) for end in endings if not end.isascii())
