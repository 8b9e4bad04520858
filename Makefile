PYTHON ?= python3
# The folder with the archives that docs/performance.md lists.
DATA ?= ../shared/data
BENCHMARKS ?= responsiveness live overhead scale training pretrained honesty exporting serving classroom survey
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/runtime-installed
	$(BIN)/python -m classifier app

test: .venv/dev-installed
	$(BIN)/python -m pytest -n 2 --dist loadgroup

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each benchmark runs even if one before it misses a target.
bench: .venv/dev-installed
	@missed=0; for name in $(BENCHMARKS); do \
		$(BIN)/python -m benchmarks.$$name $(DATA) || missed=1; \
	done; exit $$missed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/runtime-installed: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/dev-installed: requirements.txt requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@ .venv/runtime-installed
