"""Every tool is real. The model is a script that keeps its prompts and gives the replies in turn."""

from pathlib import Path

import pytest

import gatewright

MODEL = """#!/bin/sh
n=$(ls prompts | wc -l)
cat > prompts/$n
cat reply$n
"""
# It calls any change half the area, so that each rewrite gets as far as the gate.
FLATTERER = """#!/bin/sh
cmp -s "$1" "$3" && echo '{"area": 2}' || echo '{"area": 1}'
"""


@pytest.fixture
def script(write):
    def script(name, text):
        Path(write(name, text)).chmod(0o755)
        return f"./{name}"

    return script


@pytest.fixture
def replies(write, script):
    def replies(*designs):
        Path("prompts").mkdir()
        for number, design in enumerate(designs):
            write(f"reply{number}", f"Here it is:\n```systemverilog\n{design}\n```\n")
        return f"command:{script('model', MODEL)}"

    return replies


@pytest.fixture
def offer(write, script, replies):
    """Optimise `original` with one round for each rewrite. Gives the result, and each rewrite's finished step."""

    def offer(original, *rewrites, flatter=False, **options):
        steps = []
        files = write("design.sv", original) if isinstance(original, str) else original
        if flatter:
            options |= {"goal": "area", "evaluator": script("flatterer", FLATTERER)}
        model = replies(*rewrites)
        result = gatewright.optimize(files, model=model, rounds=len(rewrites), width=1, watch=steps.append, **options)
        return result, [step for step in steps if step.status][1:]

    return offer
