PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint bench schemas

demo: .venv/.installed
	rm -rf build/demo
	$(BIN)/screening run jobs/demo.toml
	$(BIN)/screening search build/demo jobs/demo-query.msp --top 3

test: .venv/.dev
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the reference data in $SCREENING_DATA. ARGS picks parts, as in `make bench ARGS=throughput`.
bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

schemas: .venv/.installed
	$(BIN)/python schemas/generate.py

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --editable '.[dev,quantum,s3,slurm]'
	touch $@
