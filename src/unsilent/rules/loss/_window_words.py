"""How `window-cut` words a cut, its remedy and the reasons that it cannot tell."""

from collections.abc import Sequence

from unsilent.ledger.reconcile import Cut, Reading
from unsilent.ledger.reconcile.servers import overflow_of
from unsilent.ledger.reconcile.signs import OLLAMA_DEFAULT_WINDOWS, is_round
from unsilent.model import Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._dropped import Dropped

_SERVER_NAMES = {"ollama": "Ollama", "vllm": "vLLM", "llama.cpp": "llama.cpp", "openrouter": "OpenRouter"}
_OPT_INS = {
    "truncate_prompt_tokens": ("the request sets truncate_prompt_tokens", "remove truncate_prompt_tokens"),
    "truncation_auto": ('the request sets truncation: "auto"', 'set truncation: "disabled"'),
    "middle_out": ("the request turns on OpenRouter's middle-out compression", "turn the compression off"),
}

_USAGE_SETTINGS = (
    ("langchain", "set ChatOpenAI(stream_usage=True)"),
    ("langgraph", "set ChatOpenAI(stream_usage=True)"),
    ("openai-agents", "set ModelSettings(include_usage=True)"),
    ("llama-index", 'set additional_kwargs={"stream_options": {"include_usage": True}} on the LLM'),
)


def headline(step: Step, reading: Reading, cut: Cut) -> str:
    server = _SERVER_NAMES.get(step.endpoint.server, "the server")
    if cut.sign == "shifted":
        return f"{server} discarded part of the prompt when the reply outgrew its {cut.limit:,}-token window"
    verb = "cut" if cut.certain else "probably cut"
    of = f" of about {reading.sent:,}" if reading.countable else ""
    return f"{server} {verb} the request: the model read {reading.reported:,}{of} tokens"


def cause(step: Step, reading: Reading, cut: Cut, part: Dropped | None) -> str:
    overflow, facts = overflow_of(step), [_sign(step, reading, cut)]
    if overflow in _OPT_INS:
        facts.append(_OPT_INS[overflow][0])
    elif overflow == "ollama" and part and cut.sign != "shifted":
        by_message = part.manner == "oldest_messages"
        facts.append(f"Ollama drops the {'oldest messages' if by_message else 'start of a prompt'} without saying so")
    if ignored := ignored_num_ctx(step):
        facts.append(f"the request asks for num_ctx {ignored}, which Ollama ignores on /v1")
    elif overflow == "ollama" and reading.window and cut.limit and cut.limit < reading.window.value:
        facts.append(f"the window of {calls.named(reading.window)} was not granted; Ollama stops at the trained length")
    limit = cut.limit or (reading.window.value if reading.window and not reading.window_is_hint else reading.reported)
    return "; ".join(facts) + (calls.character_guard(step, reading.sent, limit or 0) if reading.countable else "")


def _sign(step: Step, reading: Reading, cut: Cut) -> str:
    window = reading.window if reading.window and reading.window.value == cut.limit else None
    default = overflow_of(step) == "ollama" and cut.limit in OLLAMA_DEFAULT_WINDOWS
    source = f" ({window.setting})" if window else " (a default of Ollama's)" if default else ""
    if cut.sign == "at_limit":
        return f"the count is exactly the {'window' if window else 'limit'} of {cut.limit:,} tokens{source}"
    if cut.sign == "halved":
        return f"the count is what Ollama 0.30.11 and later leave of a window of {cut.limit:,} tokens{source}"
    if cut.sign == "round":
        return f"the count is exactly {cut.limit:,}, a usual window size{source}, and the request looks larger"
    if cut.sign == "shifted":
        total = (reading.reported or 0) + (calls.reply_of(step).usage.output or 0)
        return f"prompt and reply take {total:,} tokens{source}; a context shift drops half the window to make room"
    if cut.earlier:
        return (
            f"the request grew from about {cut.earlier[0]:,} to {reading.sent:,} tokens, "
            f"while the count went from {cut.earlier[1]:,} to {reading.reported:,}"
        )
    if window:
        return f"the request is larger than the window of {calls.named(window)}"
    if reading.count.least > (reading.reported or 0):
        return f"the request cannot take fewer than {reading.count.least:,} tokens"
    if reading.basis == "calibrated":
        return f"at the rate of this model's other calls the request takes about {reading.sent:,} tokens"
    return "the count is far under our own"


def ignored_num_ctx(step: Step) -> int | None:
    if step.endpoint.server != "ollama" or step.endpoint.protocol in ("ollama", ""):
        return None
    request = calls.request_of(step)
    options = request.params.get("options")
    asked = request.params.get("num_ctx") or (options.get("num_ctx") if isinstance(options, dict) else None)
    return request.window.value if request.window else asked if isinstance(asked, int) else None


def remedy(step: Step, reading: Reading) -> str:
    overflow, cap = overflow_of(step), calls.request_of(step).output_cap
    if overflow in _OPT_INS:
        return f"{_OPT_INS[overflow][1]} so that an overflow is an error, and send less in one request"
    # An estimate may be well under what this tokenizer spends, and advice that falls short is useless.
    needed = max(reading.sent, reading.count.most) if reading.basis == "estimate" else reading.sent
    larger = calls.window_remedy(step, needed + max(cap.value if cap else 0, 0))
    if overflow == "ollama" and step.endpoint.protocol == "ollama":
        return f'{larger}; send "truncate": false to get an error in place of a cut'
    return larger


def how_to_ask_for_usage(steps: Sequence[Step]) -> str:
    libraries = " ".join({step.library for step in steps}).lower().replace("_", "-")
    setting = next((setting for name, setting in _USAGE_SETTINGS if name in libraries), "")
    if not any(step.lane for step in steps):
        return setting or 'send stream_options: {"include_usage": true}'
    plain = 'pass stream_options={"include_usage": True} (in LangChain, ChatOpenAI(stream_usage=True))'
    return f"{setting or plain}, or record with --ask-usage"


def why_unknown(step: Step, reading: Reading, usage_help: str) -> tuple[str, str] | None:
    """Why this call cannot be checked for a cut, and how to record one that can."""
    request = calls.request_of(step)
    if reading.cut or calls.reply_of(step).edits or (reading.reported is None and calls.was_given_up(step)):
        return None
    if (
        reading.reported is None
        and request.streamed
        and step.endpoint.protocol in ("openai-chat", "openai-completions")
    ):
        return "the stream carries no token counts", usage_help
    if reading.reported is None:
        return "the recording has no count of input tokens", "record the usage that the server returns"
    if gap := next((gap for gap in step.gaps if gap.part == "input"), None):
        return gap.reason, gap.remedy
    if overflow_of(step) == "refuses":
        return None
    if not reading.countable:
        return "the model was given attachments or history that the recording does not hold as text", ""
    if reading.miscount and reading.may_cut:
        return reading.miscount, ""
    if overflow_of(step) != "ollama" or reading.basis != "estimate":
        return None
    if reading.window is None and is_round(reading.reported) and reading.reported < reading.count.most:
        return (
            f"the count of {reading.reported:,} tokens may be the window, or the request's true size",
            "give the model's window under `windows` in the configuration",
        )
    if (
        reading.window
        and calls.NEAR * reading.window.value < reading.reported
        and reading.window.value < reading.count.most
    ):
        return (
            "the request is so close to the window that an estimate cannot show whether messages were dropped",
            "name the model's tokenizer under `tokenizers` in the configuration",
        )
    return None
