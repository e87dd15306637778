PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: demo ui test lint reference pins

demo: $(READY)  ## Simulate a small world, and build its risk register.
	$(BIN)/marineguard run

ui: $(READY)  ## The demo in the Dagster UI.
	$(BIN)/marineguard ui

test: $(READY)
	@.ci/tools || echo "The tests that need those programs will skip."
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(READY)  ## Write the pages of docs/ that come from the code's declarations.
	$(BIN)/python scripts/write_reference.py docs

pins: $(READY)  ## Record the versions that are installed.
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
