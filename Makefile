# Python and make are all that a fresh clone needs: uv finds or fetches Python 3.13, which bpy needs.
PYTHON ?= python3
BIN := .venv/bin
UV := $(or $(shell command -v uv),.bootstrap/bin/uv)
READY := .venv/.ready
# pyenv hides the versions that are not selected, and uv may not be allowed to download one.
PYENV_313 = $(lastword $(wildcard $(shell pyenv root 2>/dev/null)/versions/3.13.*/bin))

.PHONY: figures test lint setup pins docs bench

figures: $(READY)
	$(BIN)/snakemake --cores all figures $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint --config preset=test

setup: $(READY)

# A .venv of another Python is replaced.
# The pins are constraints, so a CPU build of torch brings none of the CUDA packages among them.
# Without compiled bytecode, every job would start seconds later.
$(READY): pyproject.toml envs/requirements.txt | $(UV)
	$(BIN)/python --version 2>/dev/null | grep -q ' 3\.13\.' || \
		PATH="$(PYENV_313:%=%:)$$PATH" $(UV) venv --clear --python 3.13 .venv
	$(UV) pip install --python .venv --compile-bytecode --constraints envs/requirements.txt \
		--editable '.[dev,mesh-to-sdf]'
	$(BIN)/python -m compileall -q pipeline
	touch $@

.bootstrap/bin/uv:
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet uv

docs: $(READY)
	$(BIN)/python -m pipeline.settings.reference > docs/settings.md

pins: | $(UV)
	$(UV) pip compile pyproject.toml --all-extras --python-version 3.13 --python-platform linux \
		--no-header --no-annotate --quiet --output-file envs/requirements.txt
	sed -i "s/^# Pins: .*/# Pins: $$(sha256sum <envs/requirements.txt | cut -c-16)/" \
		envs/conda.post-deploy.sh
