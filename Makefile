PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# ArviZ needs Python 3.12 or later, so its tests have an environment of their own.
NEWER_VENV ?= .venv-ecosystem
PYENV_ROOT ?= $(shell pyenv root 2>/dev/null || echo "$$HOME/.pyenv")
NEWER_PYTHON ?= $(shell \
	for python in $(PYTHON) python3.14 python3.13 python3.12 "$(PYENV_ROOT)"/versions/3.1[3-9]*/bin/python "$(PYENV_ROOT)"/versions/*/bin/python; do \
		"$$python" -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)' \
			2>/dev/null && break; \
	done)

.PHONY: demo test lint ecosystem

demo: $(VENV)/installed
	$(BIN)/posterity fit examples/demo/model.txt examples/demo/data.csv --seed 1

test: $(VENV)/developing
	$(BIN)/pytest -q -n auto

lint: $(VENV)/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ecosystem: $(NEWER_VENV)/installed
	$(NEWER_VENV)/bin/pytest -q tests/ecosystem

$(NEWER_VENV)/bin/python:
	"$(or $(NEWER_PYTHON),$(error No Python 3.12 or later was found: set NEWER_PYTHON))" -m venv $(NEWER_VENV)

$(NEWER_VENV)/installed: pyproject.toml | $(NEWER_VENV)/bin/python
	$(NEWER_VENV)/bin/python -m pip install -q -e '.[ecosystem]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/developing: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/installed
