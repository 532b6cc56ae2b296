# Python and make are all that a fresh clone needs: uv fetches Python 3.13 if this is another.
PYTHON ?= python3
BIN := .venv/bin
UV := $(or $(shell command -v uv),.bootstrap/bin/uv)
READY := .venv/.ready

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

# The pins are constraints, so a CPU build of torch brings none of the CUDA packages among them.
# Without compiled bytecode, every job would start seconds later.
$(READY): pyproject.toml envs/requirements.txt | $(UV)
	$(UV) venv --allow-existing --python 3.13 .venv
	$(UV) pip install --python .venv --compile-bytecode --constraints envs/requirements.txt \
		--editable '.[dev,mesh-to-sdf]'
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
