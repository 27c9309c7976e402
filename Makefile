PYTHON ?= python3
PROFILE ?= demo
ARGS ?=

BIN := .venv/bin
RUN := $(BIN)/python -m orchestrator run
# `report` shares only --workdir with `run`.
WORKDIR_ARG = $(filter --workdir=%,$(subst --workdir ,--workdir=,$(strip $(ARGS))))

.PHONY: demo translit-all translation speech-cascade tables test test-unit test-pythons test-slow lint benchmark pins
.NOTPARALLEL:

demo: translit-all translation speech-cascade
	$(BIN)/python -m orchestrator report $(WORKDIR_ARG)

translit-all: .venv/installed
	$(RUN) translit --profile $(PROFILE) $(ARGS)

translation speech-cascade: .venv/installed
	$(RUN) $@ --profile $(PROFILE) $(ARGS)

tables: .venv/installed
	$(BIN)/python -m orchestrator report --all $(if $(filter command,$(origin PROFILE)),--profile $(PROFILE)) $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

test-unit: .venv/installed-dev
	$(BIN)/python -m pytest tests/unit $(ARGS)

test-pythons: .venv/installed
	.ci/pythons

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -m slow $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

pins: .venv/installed
	$(BIN)/uv pip compile --quiet --group runtime --universal --python-version 3.12 --no-python-downloads \
		--no-header --no-annotate --output-file configs/runtime-pins.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch .venv/installed $@
