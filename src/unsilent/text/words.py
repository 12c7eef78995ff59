"""The words that say what a text is about. Chinese has no spaces, so its words are pairs of characters."""

from unsilent.text.patterns import compiled

HAN = compiled("[\u3400-\u9fff]")

_WORD = compiled(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_HAN_RUN = compiled("[\u3400-\u9fff]{2,}")
_HAN_GLUE = compiled(
    "所有|全部|一共|总共|多少|哪些|什么|怎么|一下|这些|那些|我们|你们|可以|需要|现在|[的了吗呢吧啊是有在和与我你他她它这那请帮把给就都也还个里]"
)
_COMMON = """
about above after again all also and any are been before but can could did does each every find for from get give had
has have here how into its just know let like look many more most much need not now one only other our out over page
please return see should show some tell than thank that the their them then there these they this those through tool
total use using want was were what when where which who whole why will with would you your array description function
integer name number object parameter property required string title type
two three four five six seven eight nine ten
"""
_GLUE = frozenset(_COMMON.split())


def content_words(text: str) -> frozenset[str]:
    words = {_singular(word) for word in map(str.lower, _WORD.findall(text)) if len(word) > 2 and word not in _GLUE}
    for run in () if text.isascii() else _HAN_RUN.findall(_HAN_GLUE.sub(" ", text)):
        words.update(run[start : start + 2] for start in range(len(run) - 1))
    return frozenset(words - _GLUE)


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us")) else word
