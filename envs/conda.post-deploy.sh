#!/usr/bin/env bash
# Snakemake runs this once, inside the new environment. The Snakefile sets CSHAPES_ENVS.
set -euo pipefail
python -m pip install --requirement "$CSHAPES_ENVS/requirements.txt"
