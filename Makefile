PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
EXTRAS := .venv/.extras
TORCH := torch==2.13.0

.PHONY: example test lint lock

example: $(READY)
	$(BIN)/gatewright build examples/crc16/spec.md --testbench examples/crc16/testbench.sv \
		--model replay:examples/crc16/replies.jsonl

test: $(EXTRAS)
	$(BIN)/pytest -n auto

lint: $(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyTorch stays out of the lock, which would otherwise hold everyone to its CUDA build.
lock: $(READY)
	echo torch | $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--excludes - pyproject.toml -o requirements.lock

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e .
	touch $@

# pip takes the build of PyTorch that it is configured for, or keeps the one that is installed.
$(EXTRAS): $(READY)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-compile --constraint requirements.lock $(TORCH)
	touch $@
