import pytest

from gatewright.core.settings import Settings
from gatewright.models.readiness import readiness


@pytest.mark.parametrize(
    ("settings", "ready", "message"),
    [
        ({}, True, "local:ggml-org/gpt-oss-20b-GGUF"),
        ({"model": "none"}, True, "tools only"),
        ({"model": "command:cat --key hidden"}, True, "command:cat: the program was found"),
        ({"model": "openai:x", "base_url": "http://localhost:1/v1"}, True, "no key is set"),
        ({"model": "anthropic:x"}, False, "set ANTHROPIC_API_KEY"),
        ({"model": "gpt-4o"}, False, "is not one of local[:REPO], hf:FOLDER, openai:NAME"),
        ({"model": "openai:"}, False, "is not one of"),
        ({"model": "command:./absent"}, False, "no program './absent'"),
        ({"model": "command:cat 'open"}, False, "no closing quotation"),
        ({"model": "replay:absent.jsonl"}, False, "absent.jsonl: no such file"),
        ({"model": "local:absent.gguf"}, False, "absent.gguf: no such file"),
        ({"model": "openai:x", "base_url": "localhost:8000"}, False, "--base-url must be an address"),
        ({"base_url": "http://localhost:1/v1"}, False, "add --model openai:NAME"),
    ],
)
def test_readiness_says_how_to_mend_the_model(settings, ready, message):
    found, line = readiness(Settings(**settings))
    assert found is ready
    assert message in line


def test_a_key_alone_does_not_choose_a_hosted_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-for-a-test")
    assert readiness(Settings())[1].startswith("local:")
