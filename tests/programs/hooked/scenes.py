"""Runs a program's scenes, each as a run of its own when it is recorded, and prints what they returned or raised."""

import asyncio
import inspect
import json
import os
import sys
from contextlib import nullcontext

SCENES = []
scene = SCENES.append


def recorded_as(name, **tags):
    scope = sys.modules.get("_unsilent_recorder.scope")
    return scope.within(scope.Scope(scope.Run(name, tags))) if scope else nullcontext()


def mark(name):
    """Stands for whatever else is recorded at this point, such as a call to a model."""
    if steps := sys.modules.get("_unsilent_recorder.steps"):
        steps.emit("step", name)


def start_late():
    """`python -E` has left the recorder out. It starts now, as with `init()` below the imports."""
    sys.path.insert(0, os.environ["PYTHONPATH"].split(os.pathsep)[0])
    sys.modules.pop("sitecustomize", None)
    __import__("sitecustomize")


def play():
    if sys.flags.ignore_environment:
        start_late()
    results = {}
    for function in SCENES:
        with recorded_as(function.__name__):
            try:
                result = asyncio.run(function()) if inspect.iscoroutinefunction(function) else function()
            except Exception as error:
                result = f"raised {type(error).__name__}: {error}"
        results[function.__name__] = result
    print(json.dumps(results, default=repr))
