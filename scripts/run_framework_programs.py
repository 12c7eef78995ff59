"""Run every program in tests/programs/frameworks under `unsilent run`, and print a table of what was reported."""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from frameworks import PROGRAMS, run_framework_program
from running import alarms
from support import TRACES

wrong = 0
print("| Program | Truth | Reported | Counted | Right |\n|---|---|---|---|---|")
for name in sys.argv[1:] or sorted(path.name for path in (PROGRAMS / "frameworks").iterdir()):
    truth = json.loads((TRACES / "frameworks" / name / "truth.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        done, report = run_framework_program(name, folder)
    found = alarms(report)
    is_right = done.returncode == 0 and not report.damaged and len(found) == truth["lossy"]
    wrong += not is_right
    cells = (
        name,
        f"{truth.get('reached_output', truth['reached_model'])} of {truth['source_records']}"
        if truth["lossy"]
        else "clean",
        ", ".join(f"{finding.severity}[{finding.rule}]" for finding in found) or "quiet",
        ", ".join(f"{f.loss.after} of {f.loss.before}".replace("None", "?") for f in found if f.loss),
        "yes" if is_right else "NO",
    )
    print(f"| {' | '.join(cells)} |", flush=True)
sys.exit(bool(wrong))
