"""The real llama.cpp with the real SmolLM2-135M-Instruct.

Its makers publish it as safetensors only, so it is converted here and offered by a loopback stand-in for the hub.
"""

import hashlib
import json
import os
import struct
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.home import cache_dir
from gatewright.models.local import PACKAGE
from gatewright.models.weights import pick_files
from gatewright.tools.install import require

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASKS = """
import os
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.models.model import open_model

settings = load_settings({"model": "local:test/smol-GGUF", "reply_tokens": 12})
with start_run("test", settings) as run, open_model(run) as model:
    reply = model.ask("coder", "What is the capital of France? Then describe it at length.")
    print(reply.text, reply.cut_off, reply.output_tokens, reply.cost)
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("no process is left")
"""


def convert(source, target):
    import gguf
    import numpy

    config, tokenizer, chat = (
        json.loads((source / f"{name}.json").read_text()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType["CONTROL" if token in special else "NORMAL"] for token in vocabulary])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    writer.add_sampling_top_k(1)  # so that the answer is always the same

    content = (source / "model.safetensors").read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            first, last = (start + offset for offset in entry["data_offsets"])
            values = (numpy.frombuffer(content[first:last], "<u2").astype("<u4") << 16).view("<f4")  # from bfloat16
            if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the halves of each rotary pair
                values = values.reshape(count, 2, -1, entry["shape"][1]).swapaxes(1, 2)
            values = values.reshape(entry["shape"]).astype("<f2" if len(entry["shape"]) == 2 else "<f4")
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def llama():
    try:
        return require(PACKAGE)
    except InfrastructureError as error:
        pytest.skip(str(error))


@pytest.fixture
def weights(tmp_path):
    from huggingface_hub import snapshot_download

    try:
        source = snapshot_download(SOURCE, allow_patterns=["model.safetensors", "config.json", "tokenizer*.json"])
    except Exception as error:
        pytest.skip(f"{SOURCE} cannot be downloaded: {type(error).__name__}")
    convert(Path(source), tmp_path / "smol.gguf")
    content = (tmp_path / "smol.gguf").read_bytes()
    (tmp_path / "smol.gguf").unlink()
    return content


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        weights = self.server.weights
        listing = [{"type": "file", "path": "smol-f16.gguf", "size": len(weights), "oid": "0"}]
        self.content = json.dumps(listing).encode() if self.path.startswith("/api/") else weights
        self.server.paths.append(self.path)
        self.send_response(200 if "/test/smol-GGUF/" in self.path else 404)
        self.send_header("Content-Length", str(len(self.content)))
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", "1" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *arguments):
        pass


def test_a_local_model_is_fetched_once_answers_and_is_stopped(llama, weights, serve, tmp_path):
    hub = serve(Hub)
    hub.weights, hub.paths = weights, []
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/programs").symlink_to(cache_dir() / "programs")
    places = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "GATEWRIGHT_CACHE": str(tmp_path / "cache")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | places

    def run(script):
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    answer = run(ASKS)
    assert "Paris" in answer
    assert answer.endswith(" True 12 None\nno process is left\n")
    hub.paths.clear()
    fetched = run("from gatewright.models.weights import fetch; print(fetch('test/smol-GGUF'))")
    assert hub.paths == []
    Path(fetched.strip()).resolve().unlink()


def test_a_file_that_is_no_model_is_reported(llama, opened, write):
    with opened(f"local:{write('bad.gguf', 'text')}") as model, pytest.raises(InfrastructureError, match="not load"):
        model.ask("coder", "hi")


def test_the_usual_quantisation_is_picked_with_all_its_parts():
    parts = ["Q4_K_M/m-Q4_K_M-00001-of-00002.gguf", "Q4_K_M/m-Q4_K_M-00002-of-00002.gguf"]
    files = ["README.md", "mmproj-Q4_K_M.gguf", "m-Q8_0.gguf", *reversed(parts)]
    assert pick_files(files, "a/b") == parts
    assert pick_files(files, "a/b", "q8_0") == ["m-Q8_0.gguf"]
    assert pick_files(["m-q4_k_m-00001-of-00001.gguf", "m-q4_k_m.gguf"], "a/b") == ["m-q4_k_m.gguf"]
    with pytest.raises(InputError, match="to choose among"):
        pick_files(files, "a/b", "Q2_K")
    with pytest.raises(InputError, match="no GGUF file"):
        pick_files(["model.safetensors"], "a/b")
