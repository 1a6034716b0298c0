"""A model that is a script. It keeps its prompts, and answers by the first rule whose role and words fit."""

import json
import sys
from pathlib import Path

import pytest

MODEL = """
import json, os, sys, tempfile
role, prompt = os.environ["GATEWRIGHT_ROLE"], sys.stdin.read()
os.write(tempfile.mkstemp(prefix=role + ".", dir="prompts")[0], prompt.encode())
print(next((reply for own, words, reply in json.load(open(sys.argv[1])) if own == role and words in prompt), ""))
"""


@pytest.fixture
def scripted(write):
    Path("prompts").mkdir()
    write("model.py", MODEL)

    def scripted(*rules, name="rules.json"):
        return f"command:{sys.executable} -S model.py {write(name, json.dumps(rules))}"

    return scripted


@pytest.fixture
def prompts():
    return lambda role="*": [file.read_text() for file in Path("prompts").glob(f"{role}.*")]
