PYTHON ?= python3
PEERS_PYTHON ?= python3.12
BIN := .venv/bin

.PHONY: setup demo test test-slow docs bench results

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
	$(BIN)/python -m benchmarks.against_peers $(ARGS)
	$(if $(BASELINE),$(BIN)/python -m benchmarks.against_commit $(BASELINE))

results: setup
	$(BIN)/recsys +sweep=published dataset=amazon_music,kuairec,kuairand run_dir=outputs/results/signed
	$(BIN)/recsys +sweep=published dataset=epinions run_dir=outputs/results/epinions \
		model=popularity,itemknn,ease,wmf,lightgcn,siren,sigrec,signed_filter
	$(BIN)/recsys +sweep=published dataset=amazon_music,kuairec,kuairand run_dir=outputs/results/ablation \
		model=sigrec_no_negative_encoder,sigrec_no_sign_loss
	$(BIN)/recsys +sweep=unseen run_dir=outputs/results/unseen
	$(BIN)/recsys +sweep=elsewhere run_dir=outputs/results/elsewhere
	$(BIN)/python -m benchmarks.results_page outputs/results
