PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: example test lint lock

example: $(READY)
	$(BIN)/gatewright build examples/crc16/spec.md --testbench examples/crc16/testbench.sv \
		--model replay:examples/crc16/replies.jsonl

test: $(READY)
	$(BIN)/pytest -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.lock

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@
