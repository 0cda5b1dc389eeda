PYTHON ?= python3
PEERS_PYTHON ?= python3.12
BIN := .venv/bin

.PHONY: setup demo test test-slow docs bench tuned results

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/python -m recsys

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: setup
	$(BIN)/pytest -m slow

docs: setup
	$(BIN)/python -m tools.reference
	$(BIN)/mkdocs build --strict

.venv-peers/installed: benchmarks/peers.txt
	test -x .venv-peers/bin/python || $(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	.venv-peers/bin/pip install --quiet --no-deps recbole==1.2.1
	touch $@

bench: setup .venv-peers/installed
	$(if $(ARGS),$(BIN)/python -m benchmarks.against_peers $(ARGS),$(BIN)/python -m tools.performance $(TABLES))
	$(if $(BASELINE),$(BIN)/python -m benchmarks.against_commit $(BASELINE))

tuned: setup
	$(BIN)/python -m tools.results.tune

results: setup
	$(BIN)/python -m tools.results.run
	$(BIN)/python -m tools.results.write
