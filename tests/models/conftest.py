"""A loopback server that speaks the three providers' protocols, and a way to ask a model."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.models.choice import KEY_VARIABLES
from gatewright.models.model import open_model


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for names in KEY_VARIABLES.values():
        for name in names:
            monkeypatch.delenv(name, raising=False)


@pytest.fixture
def opened():
    @contextmanager
    def opened(model, **options):
        with start_run("test", load_settings({"model": model, **options})) as run, open_model(run) as model:
            yield model

    return opened


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append({"time": time.monotonic(), "headers": str(self.headers), "body": body})
        status, headers, answer = server.faults.pop(0) if server.faults else (200, {}, None)
        server.hook()
        if status == 200 and answer is None:
            limits = body.get("generationConfig", body)
            limit = limits.get("max_tokens") or limits.get("max_output_tokens") or limits["maxOutputTokens"]
            answer = self.completion(min(server.length, limit), cut=server.length > limit)
        content = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def completion(self, length, cut):
        if "/chat/completions" in self.path:
            message = {"role": "assistant", "content": "hello"}
            return {
                "id": "1",
                "object": "chat.completion",
                "created": 1,
                "model": "m",
                "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}],
                "usage": {"prompt_tokens": 10, "completion_tokens": length, "total_tokens": 10 + length},
            }
        if "/responses" in self.path:
            text = {"type": "output_text", "text": "hello", "annotations": []}
            return {
                "id": "1",
                "object": "response",
                "created_at": 1,
                "model": "m",
                "status": "incomplete" if cut else "completed",
                "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
                "output": [{"id": "2", "type": "message", "role": "assistant", "content": [text]}],
                "usage": {"input_tokens": 10, "output_tokens": length, "total_tokens": 10 + length},
            }
        if "/messages" in self.path:
            return {
                "id": "1",
                "type": "message",
                "role": "assistant",
                "model": "m",
                "content": [{"type": "text", "text": "hello"}],
                "stop_reason": "max_tokens" if cut else "end_turn",
                "usage": {"input_tokens": 10, "output_tokens": length},
            }
        content = {"role": "model", "parts": [{"text": "hello"}]}
        return {
            "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": length},
        }

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    servers = []

    def serve(handler):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(serve):
    """Answers "hello" in `length` tokens, after any `faults`: each a status, headers and a body."""
    server = serve(Provider)
    server.seen, server.faults, server.length, server.hook = [], [], 100, lambda: None
    return server
