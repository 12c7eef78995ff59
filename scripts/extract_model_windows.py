"""Rebuild `src/unsilent/data/model_windows.json` and its licence notice from a LiteLLM wheel.

pip download --no-deps litellm
python scripts/extract_model_windows.py litellm-*.whl
"""

import argparse
import json
import zipfile
from datetime import date
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "src" / "unsilent" / "data"
TABLE = "litellm/model_prices_and_context_window_backup.json"
# The models' own makers only: resellers serve the same names with other windows.
MAKERS = {"openai", "anthropic", "gemini", "deepseek", "dashscope", "mistral", "xai", "moonshot", "zai", "cohere_chat"}


def windows(table: dict[str, dict]) -> dict[str, int]:
    found: dict[str, int] = {}
    for key, entry in table.items():
        window = entry.get("max_input_tokens")
        if entry.get("litellm_provider") in MAKERS and entry.get("mode") in ("chat", "responses") and window:
            name = key.rpartition("/")[2].lower()
            found[name] = max(int(window), found.get(name, 0))
    return dict(sorted(found.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    wheel = parser.parse_args().wheel
    version = wheel.name.split("-")[1]
    with zipfile.ZipFile(wheel) as archive:
        table = json.loads(archive.read(TABLE))
        licence = archive.read(f"litellm-{version}.dist-info/licenses/LICENSE").decode()
    extract = {
        "source": f"LiteLLM {version}",
        "licence": "MIT, see model_windows.LICENSE",
        "extracted": date.today().isoformat(),
        "max_input_tokens": windows(table),
    }
    (DATA / "model_windows.json").write_text(json.dumps(extract, indent=1) + "\n", encoding="utf-8")
    notice = f"model_windows.json is an extract of {TABLE}\nfrom LiteLLM {version} (github.com/BerriAI/litellm).\n\n"
    (DATA / "model_windows.LICENSE").write_text(notice + licence[licence.index("MIT License") :], encoding="utf-8")


if __name__ == "__main__":
    main()
