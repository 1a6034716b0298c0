import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gatewright.core.errors import BudgetError, InfrastructureError, InputError
from gatewright.models import hosted
from gatewright.models.choice import KEY_VARIABLES

MODELS = ["openai:gpt-4o", "anthropic:claude-sonnet-4-6", "google:gemini-3.1-pro-preview"]
KEY = "made-up-key-for-a-test"
each_provider = pytest.mark.parametrize("name", MODELS)


def error(message, **more):
    return {"error": {"message": message, **more}}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch, no_keys):
    monkeypatch.setattr(hosted, "_FIRST_WAIT", 0.001)
    for names in KEY_VARIABLES.values():
        monkeypatch.setenv(names[0], f"{KEY}\n")


def ask_many(model, count):
    with ThreadPoolExecutor(count) as pool:
        asked = [pool.submit(model.at(str(index)).ask, "coder", "hi") for index in range(count)]
    return [future.exception() for future in asked if future.exception()]


@each_provider
def test_a_reply_comes_with_its_tokens_and_cost(opened, server, name):
    with opened(name, base_url=server.url) as model:
        reply = model.ask("coder", "hi")
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.cut_off) == ("hello", 10, 100, False)
    assert 0.0005 < reply.cost < 0.005
    assert KEY in server.seen[0]["headers"]


@each_provider
def test_a_cut_off_reply_is_noticed(opened, server, name):
    with opened(name, base_url=server.url, reply_tokens=50) as model:
        assert model.ask("coder", "hi").cut_off
        assert model.usage().cut_off == 1


@each_provider
def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(opened, server, name):
    server.faults = [(429, {"Retry-After": 1}, error("slow down", code=429)), (503, {}, error("busy", code=503))]
    with opened(name, base_url=server.url) as model:
        assert model.ask("coder", "hi").text == "hello"
        assert model.usage().requests == 1
    assert len(server.seen) == 3
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 1


@each_provider
def test_retries_end(opened, server, name):
    server.faults = [(500, {}, error("broken", code=500))] * 30
    with opened(name, base_url=server.url) as model, pytest.raises(InfrastructureError, match="HTTP 500"):
        model.ask("coder", "hi")
    assert len(server.seen) == hosted.RETRIES + 1


@each_provider
@pytest.mark.parametrize(("status", "kind"), [(401, InputError), (404, InputError), (400, InfrastructureError)])
def test_a_refusal_is_not_retried_and_never_shows_the_key(opened, server, caplog, name, status, kind):
    caplog.set_level(logging.DEBUG, "gatewright")
    server.faults = [(status, {}, error(f"bad request from {KEY}", code=status))]
    with opened(name, base_url=server.url) as model, pytest.raises(kind, match=f"HTTP {status}") as raised:
        model.ask("coder", "hi")
    assert len(server.seen) == 1
    assert KEY not in str(raised.value) + caplog.text + Path(".gatewright/ledger.sqlite").read_text("latin-1")


@each_provider
@pytest.mark.parametrize("answer", ["<html>a login page</html>", {"unexpected": 1}])
def test_an_answer_in_another_protocol_is_the_services_fault(opened, server, name, answer):
    server.faults = [(200, {}, answer)] * 10
    with opened(name, base_url=server.url) as model, pytest.raises(InfrastructureError):
        model.ask("coder", "hi")


def test_openai_itself_is_asked_on_its_responses_api_and_told_to_store_nothing(opened, server, monkeypatch):
    monkeypatch.setattr(hosted, "_OPENAI_HOST", "127.0.0.1")
    with opened(MODELS[0], base_url=server.url, reply_tokens=50) as model:
        reply = model.ask("coder", "hi")
    assert (reply.text, reply.output_tokens, reply.cut_off) == ("hello", 50, True)
    assert server.seen[0]["body"]["store"] is False


def test_a_server_that_is_not_there_is_reported(opened):
    with socket.socket() as ours:  # bound but not listening
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        with opened("openai:x", base_url=url) as model, pytest.raises(InfrastructureError, match="--base-url"):
            model.ask("coder", "hi")


def test_a_server_on_this_machine_needs_no_key_and_is_not_reached_through_a_proxy(opened, server, serve, monkeypatch):
    proxy = serve(server.RequestHandlerClass)
    monkeypatch.delenv("OPENAI_API_KEY")
    for variable, value in {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}.items():
        monkeypatch.setenv(variable, value)
    with opened("openai:my-own", base_url=server.url) as model:
        assert model.ask("coder", "hi").cost is None
    assert len(server.seen) == 1


def test_a_model_with_a_lower_limit_on_replies_is_asked_for_less(opened, server):
    server.faults = [(400, {}, error("max_tokens is too large: 16000"))]
    with opened("openai:small", base_url=server.url) as model:
        model.ask("coder", "hi")
    assert [seen["body"]["max_tokens"] for seen in server.seen] == [16000, 8000]


def test_requests_run_side_by_side(opened, server):
    server.hook = threading.Barrier(4, timeout=20).wait
    with opened(MODELS[0], base_url=server.url) as model:
        assert ask_many(model, 4) == []


@pytest.mark.parametrize(
    ("cap", "limit", "used"),
    [
        ("max_requests", 3, lambda usage: usage.requests),
        ("max_tokens", 3500, lambda usage: usage.input_tokens + usage.output_tokens),
        ("max_cost", 0.035, lambda usage: usage.cost),
    ],
)
def test_caps_hold_under_concurrency(opened, server, cap, limit, used):
    server.length = 10**6
    with opened(MODELS[0], base_url=server.url, reply_tokens=1000, **{cap: limit}) as model:
        refusals = ask_many(model, 8)
        assert 0.9 * limit < used(model.usage()) <= limit
    assert len(server.seen) == 8 - len(refusals)
    assert all(isinstance(refusal, BudgetError) and cap.replace("_", "-") in str(refusal) for refusal in refusals)


def test_what_a_request_set_aside_and_did_not_use_serves_the_next(opened, server):
    with opened(MODELS[0], base_url=server.url, max_tokens=5000) as model:
        assert ask_many(model, 8) == []


def test_the_deadline_ends_a_wait_for_a_rate_limit(opened, server):
    server.faults = [(429, {"Retry-After": 300}, error("slow down"))]
    started = time.monotonic()
    with opened(MODELS[0], base_url=server.url, timeout=0.5) as model, pytest.raises(BudgetError, match="--timeout"):
        model.ask("coder", "hi")
    assert time.monotonic() - started < 100


def test_a_temperature_is_sent_only_when_asked_for(opened, server):
    with opened("openai:some-coder", base_url=server.url) as model:
        model.ask("coder", "hi")
        model.sampling_at(0.6).at("1").ask("judge", "hi")
    assert [each["body"].get("temperature") for each in server.seen] == [None, 0.6]
