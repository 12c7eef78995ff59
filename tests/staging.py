"""Run a program of `programs/hooked`, and look at the steps of each of its scenes."""

import json
import os
import subprocess
from functools import cache

from frameworks import PROGRAMS, frameworks_environment, frameworks_python
from probing import probed

FOLDER = PROGRAMS / "hooked"


def _command(program, *flags):
    """`SCENES_PYTHON` names an environment with other versions, or with the clients that are too large for CI."""
    return [os.environ.get("SCENES_PYTHON") or str(frameworks_python()), "-B", *flags, program]


class Played:
    def __init__(self, program, *flags):
        self._lines = (FOLDER / program).read_text(encoding="utf-8").splitlines()
        self.run = probed(FOLDER, command=_command(program, *flags), env=frameworks_environment(), timeout=300)
        assert self.run.status == 0, self.run.stderr
        self.results, self._steps = self.run.json(), self.run.steps()

    def steps(self, scene, *kinds):
        """Each names its `parent`, has the code at its `site`, and has its documents as texts."""
        names = {step["id"]: step.get("name") for step in self._steps}
        runs = {step["id"] for step in self._steps if step["kind"] == "run" and step["name"] == scene}
        steps = [dict(step) for step in self._steps if step.get("run") in runs and step["kind"] != "run"]
        for step in steps:
            assert "ended" in step
            step["parent"] = names.get(step.get("parent"))
            step["limits"] = [tuple(limit.values()) for limit in step.get("limits", ())]
            step["error"] = step.get("error", {}).get("type")
            if "site" in step:
                step["site"] = self._lines[int(step["site"].rpartition(":")[2]) - 1].strip()
            for body in {"documents", "candidates"} & step.keys():
                step[body] = [document["text"] for document in json.loads(step[body])]
        return [step for step in steps if not kinds or step["kind"] in kinds]

    def table(self, scene, fields, *kinds):
        return [tuple(step.get(field) for field in fields.split()) for step in self.steps(scene, *kinds)]

    def outline(self):
        return {scene: sorted(self.table(scene, "kind name parent total call_id"), key=str) for scene in self.results}


played = cache(Played)


def unrecorded(program):
    environment = {**os.environ, **frameworks_environment()}
    done = subprocess.run(_command(program), cwd=FOLDER, env=environment, capture_output=True, text=True, check=True)
    return done.stdout, done.stderr
