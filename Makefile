PYTHON ?= python3
PROFILE ?= demo
ARGS ?=

BIN := .venv/bin
RUN := $(BIN)/python -m orchestrator run
# `report` shares only --workdir with `run`.
WORKDIR_ARG = $(filter --workdir=%,$(subst --workdir ,--workdir=,$(strip $(ARGS))))

.PHONY: demo demo-start translit-all translation speech-cascade tables
.PHONY: test test-package test-launchers test-unit test-pythons test-slow lint benchmark reference step-pins pins
.NOTPARALLEL:

# The quickest results come first.
demo: demo-start translation translit-all speech-cascade
	$(BIN)/python -m orchestrator report $(WORKDIR_ARG)

# The romanizer needs no toolkit, so its scores come before the large download.
demo-start: .venv/installed
	$(RUN) translit --profile $(PROFILE) --only '*/romanizer' $(ARGS)
ifeq ($(PROFILE),demo)
	@echo
	@echo "Those were the first scores, from rules. The models come next, and take about 15 minutes on two cores:"
	@echo "2 for translation, 4 for names and 8 for speech. Each task prints its scores as soon as it is done."
	@echo "The first time, it also downloads the toolkits (2.5 GB on disk, or 7.5 GB with CUDA), two voices and"
	@echo "Whisper. You may stop at any point: the same command resumes."
	@echo
endif

translit-all: .venv/installed
	$(RUN) translit --profile $(PROFILE) $(ARGS)

translation speech-cascade: .venv/installed
	$(RUN) $@ --profile $(PROFILE) $(ARGS)

tables: .venv/installed
	$(BIN)/python -m orchestrator report --all $(if $(filter command,$(origin PROFILE)),--profile $(PROFILE)) $(ARGS)

test: test-package test-launchers

test-package: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# The launchers import torch, so pytest is laid over the runtime. Each toolkit has a session of its own.
# pytest-forked cannot pass on the reports of pytest 9.2.
IN_RUNTIME = $(BIN)/uv run --quiet --no-project --with 'pytest<9' --with pytest-forked --with pytest-xdist --python \
	"$$($(BIN)/python -c 'from orchestrator.toolkits import runtime; runtime.ensure(); print(runtime.python())')"
LAUNCHER_TESTS := tests/toolkits/launchers

test-launchers: test-opennmt-launcher test-espnet-launcher

test-%-launcher: .venv/installed-dev
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(IN_RUNTIME) python -m pytest -p xdist -p pytest_forked -n 2 --forked \
		--capture=no -p no:logging -W ignore --confcutdir $(LAUNCHER_TESTS) $(LAUNCHER_TESTS)/$* $(ARGS)

test-unit: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 -m 'not whole and not toolkits' $(ARGS)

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

reference: .venv/installed
	$(BIN)/python -m tools.write_reference

step-pins: .venv/installed-dev
	PYTHONPATH=. $(BIN)/python tests/support/revisions.py $(ARGS)

pins: .venv/installed
	for group in runtime comet suber; do \
		$(BIN)/uv pip compile --quiet --group $$group --universal --python-version 3.12 --no-python-downloads \
			--no-header --no-annotate --output-file configs/$$group-pins.txt || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo "Downloading this package's libraries into .venv, once. This can take a few minutes."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch .venv/installed $@
