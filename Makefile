# Each target sets up what it needs. Only Python 3.10 or newer and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all test-frameworks test-ollama test-servers lint bench docs

demo: $(VENV)/.base
	@$(BIN)/unsilent demo

test: $(VENV)/.dev
	$(BIN)/pytest -q

# These install and start what they test against: see docs/development.md.
test-all: test-frameworks test-ollama test-servers

# Frameworks, clients and Node.
test-frameworks: $(VENV)/.dev
	$(BIN)/pytest -q -m 'services and not ollama' tests/services

test-ollama: $(VENV)/.dev
	$(BIN)/pytest -q -m ollama tests/services

# PostgreSQL, Prometheus, Alertmanager, Dask and Chromium.
test-servers: $(VENV)/.dev
	$(BIN)/pytest -q -m services --ignore tests/services

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/all.py $(BENCH)

docs: $(VENV)/.base
	$(BIN)/python scripts/write_rule_pages.py > docs/rules.md
	$(BIN)/python scripts/write_api_page.py
	$(BIN)/python scripts/write_reference.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	@touch $@ $(VENV)/.base
