"""The one token counter: an offline estimate, or an exact tokenizer from the `tokenizers` extra."""

import importlib.util
import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import TypeVar

from unsilent.text.estimator import Count, estimate
from unsilent.text.patterns import compiled

__all__ = [
    "Count", "TokenizerUnavailable", "by_model", "estimate", "estimate_tokens", "exact_counter", "tokenizer_for",
]  # fmt: skip

T = TypeVar("T")

# The first match wins: a distilled model has the vocabulary of its base.
_TOKENIZER_BY_NAME = (
    (r"qwen-?[23](?!\.[5-9])|qwen2\.5|qwq|distill-qwen", "qwen3"),
    (r"llama-?v?3", "llama3"),
    (r"code-?llama|llama-?2|tinyllama", "llama2"),
    (r"deepseek-(chat|reasoner|v3)", "deepseek_v3"),
    (r"gemma-?3", "gemma3"),
    (r"gemma-?2(?!b)", "gemma2"),
    (r"glm-?4", "glm4"),
    (r"kimi-k2", "kimi_k2"),
    (r"phi-?4(?!-(mini|multi))", "phi4"),
    (r"gpt-oss", "o200k_base"),
)
_OPENAI_TOKENIZER_BY_NAME = (
    (r"^(chat)?gpt-(4o|4\.[15]|5)|^o[134]($|-)", "o200k_base"),
    (r"^gpt-(4|3\.?5)", "cl100k_base"),
)
_SURROGATE = compiled("[\ud800-\udfff]")


class TokenizerUnavailable(Exception):
    """A tokenizer was asked for by name and cannot be loaded. The text says what to do."""


def estimate_tokens(text: str) -> int:
    return estimate(text).likely


def by_model(table: Mapping[str, T], model: str) -> T | None:
    """The entry for `model` in a table keyed by name or glob: the name itself, else the longest glob that matches."""
    if model in table:
        return table[model]
    names = {model.lower(), model.lower().removesuffix(":latest")}
    matching = [key for key in table if any(fnmatchcase(name, key.lower()) for name in names)]
    return table[max(matching, key=lambda key: len(key.replace("*", "")))] if matching else None


def tokenizer_for(model: str, configured: Mapping[str, str], *, local: bool = False) -> str | None:
    """The configured tokenizer, else the one that the model's name implies if the extra is installed.

    On a `local` server an OpenAI model name is only an alias.
    """
    if chosen := by_model(configured, model):
        return chosen
    name = model.lower().rpartition("/")[2]
    known = _TOKENIZER_BY_NAME if local else _TOKENIZER_BY_NAME + _OPENAI_TOKENIZER_BY_NAME
    implied = next((tokenizer for pattern, tokenizer in known if re.search(pattern, name)), None)
    return implied if implied and importlib.util.find_spec("splintr") else None


@cache
def exact_counter(tokenizer: str) -> Callable[[str], int]:
    """Load a tokenizer by its name, or from the path of a Hugging Face `tokenizer.json`."""
    try:
        import splintr
    except ImportError:
        raise TokenizerUnavailable(
            f"the tokenizer {tokenizer!r} needs an extra: pip install 'unsilent[tokenizers]'"
        ) from None
    load = splintr.from_json if tokenizer.endswith(".json") else splintr.Tokenizer.from_pretrained
    try:
        encode = load(tokenizer).encode_ordinary
    except (ValueError, OSError) as error:
        raise TokenizerUnavailable(f"cannot load the tokenizer {tokenizer!r}: {error}") from None
    return lambda text: len(encode(text if text.isascii() else _SURROGATE.sub("\ufffd", text)))
