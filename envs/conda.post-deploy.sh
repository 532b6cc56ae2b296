#!/usr/bin/env bash
# Snakemake runs this once, inside the new environment. The Snakefile sets CSHAPES_ENVS.
# It builds another when this file changes, so `make pins` notes the pins' checksum here.
# Pins: 00291222d89428c9
set -euo pipefail
pins="$CSHAPES_ENVS/requirements.txt"
# Only a CUDA build of torch brings in the CUDA packages. --user packages must not pass for ours.
mapfile -t packages < <(grep -Ev '^(cuda-|nvidia-|triton=)' "$pins")
python -s -m pip install --constraint "$pins" "${packages[@]}"
