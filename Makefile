# Every target first sets up .venv, so a fresh machine needs only Python 3.11 or newer and Make.
PYTHON ?= python3
VENV ?= .venv
VIDEO ?= build/demo.mp4
BIN := $(VENV)/bin
export VT_VIDEO = $(value VIDEO)

.DELETE_ON_ERROR:
.PHONY: demo test lint bench manual

demo: $(VENV)/demo.installed $(if $(filter file,$(origin VIDEO)),build/demo.mp4)
	@$(BIN)/vt score -- "$$VT_VIDEO"

test: $(VENV)/test.installed
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY="score search" runs just those benchmarks.
bench: $(VENV)/bench.installed
	$(BIN)/python -m benchmarks $(ONLY)

manual: $(VENV)/demo.installed
	$(BIN)/python -m scripts.manual

build/demo.mp4: scripts/demo_clip.py | $(VENV)/demo.installed
	mkdir -p build
	$(BIN)/python -m scripts.demo_clip $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

.PRECIOUS: $(VENV)/%.installed
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
