PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench setup

run: setup ## Run the default mission. Pass options as ARGS="--seed 7".
	$(BIN)/satsuma run $(ARGS)

test: setup ## Run every test.
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: setup ## Style, types and the import rules.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup ## Time whole runs. docs/performance.md has the method.
	$(BIN)/python bench/scenarios.py $(ARGS)

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Satsuma needs Python 3.11 or later: name one with PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@
