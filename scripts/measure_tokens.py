"""Print the estimator's error against exact tokenizers, as the table in `docs/tokens.md`.

Needs the `tokenizers` extra. Each text is cut into samples of 1,000 characters; UTF-8 files given as arguments are
measured too.
"""

import argparse
import base64
import gzip
import inspect
import json
import uuid
from pathlib import Path
from pydoc_data.topics import topics
from random import Random
from statistics import median

from unsilent.text.tokens import estimate, exact_counter

ROOT = Path(__file__).resolve().parent.parent
CHINESE_TRACE = ROOT / "tests/traces/frameworks/langchain-approx-tokens-chinese-lossy/wire.jsonl.gz"
SHOWN = ("o200k_base", "qwen3", "deepseek_v3", "llama2")
TOKENIZERS = (*SHOWN, "cl100k_base", "glm4", "llama3", "gemma3", "kimi_k2", "mistral_v3")
FORMAL_CHINESE = "随着人工智能技术的快速发展，政府有关部门出台了一系列政策措施，进一步推动经济社会高质量发展。"
SAMPLE_CHARS, SAMPLES = 1000, 40


def built_in_texts() -> dict[str, str]:
    random = Random(7)
    rows = [
        {
            "sku": f"SKU-{random.randrange(10**5):05}",
            "product": random.choice(["desk lamp", "kettle", "office chair", "monitor arm"]),
            "unit_price": round(random.uniform(1, 900), 2),
            "updated": f"2026-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        }
        for _ in range(1000)
    ]
    messages = json.loads(gzip.decompress(CHINESE_TRACE.read_bytes()).splitlines()[0])["request"]["messages"]
    chinese = max((message["content"] for message in messages), key=len)
    return {
        "English, a licence": " ".join((ROOT / "LICENSE").read_text(encoding="utf-8").split()),
        "English, a manual": "\n".join(topics.values()),
        "Chinese, inspection notes": chinese,
        "Chinese, formal": FORMAL_CHINESE * 40,
        "Chinese as `\\uXXXX`": json.dumps(chinese),
        "JSON records": json.dumps(rows),
        "JSON, indented": json.dumps(rows, indent=2),
        "CSV": "\n".join(",".join(map(str, row.values())) for row in rows),
        "Python": inspect.getsource(inspect),
        "UUIDs": "\n".join(str(uuid.UUID(int=random.getrandbits(128))) for _ in range(1000)),
        "base64": base64.b64encode(random.randbytes(30_000)).decode(),
    }


def row(name: str, text: str) -> str:
    starts = range(0, max(len(text) - SAMPLE_CHARS, 1), max(SAMPLE_CHARS, len(text) // SAMPLES))
    samples = [text[start : start + SAMPLE_CHARS] for start in starts]
    counts = [estimate(sample) for sample in samples]
    exact = {tokenizer: list(map(exact_counter(tokenizer), samples)) for tokenizer in TOKENIZERS}

    def errors(guesses: list[float], tokenizer: str) -> list[float]:
        return [round(100 * (guess / truth - 1)) for guess, truth in zip(guesses, exact[tokenizer], strict=True)]

    ours = [errors([count.likely for count in counts], tokenizer) for tokenizer in SHOWN]
    inside = [c.least <= truth <= c.most for truths in exact.values() for c, truth in zip(counts, truths, strict=True)]
    cells = [
        name,
        f"{median(errors([len(sample) / 4 for sample in samples], SHOWN[0])):+.0f}",
        f"{median(ours[0]):+.0f} ({min(ours[0]):+} to {max(ours[0]):+})",
        *(f"{median(some):+.0f}" for some in ours[1:]),
        f"{sum(inside)} of {len(inside)}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    own = {path.name: path.read_text(encoding="utf-8") for path in parser.parse_args().files}
    print(f"| Text | characters / 4 | {' | '.join(SHOWN)} | Inside the range |")
    print("|---" * (len(SHOWN) + 3) + "|")
    for name, text in (built_in_texts() | own).items():
        print(row(name, text))


if __name__ == "__main__":
    main()
