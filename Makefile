PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint lint-web bench lock

demo: $(READY)
	$(BIN)/hang-assets demo $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web:
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	npm run --silent check

bench: $(READY)
	$(BIN)/python benchmarks/bench.py $(ARGS)

lock: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra all --group dev \
		--no-header --no-annotate --output-file requirements.lock pyproject.toml

$(READY): pyproject.toml monitor/pyproject.toml requirements.lock
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements.lock --editable . --editable monitor
	$(BIN)/python -m compileall -q hang_assets monitor
	touch $@
