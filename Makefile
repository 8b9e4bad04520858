PYTHON ?= python3
# The folder with the archives that docs/performance.md lists.
DATA ?= ../shared/data
BENCHMARKS ?= responsiveness live walk overhead scale training speedrun pretrained best honesty labelling exporting serving classroom survey
BIN := .venv/bin

.PHONY: run test quick dev lock lint bench

run:
	$(PYTHON) run.py

test quick dev lock:
	$(PYTHON) run.py $@

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 lint --error-on-warnings

# Each benchmark runs even if one before it misses a target.
bench: dev
	@missed=0; for name in $(BENCHMARKS); do \
		$(BIN)/python -m benchmarks.$$name $(DATA) || missed=1; \
	done; exit $$missed
