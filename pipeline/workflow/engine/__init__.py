"""The only place that touches the insides of Snakemake or SLURM."""

from pathlib import Path

PACKAGE = Path(__file__).parents[2]
WORKFLOW = PACKAGE if (PACKAGE / "Snakefile").exists() else PACKAGE.parent
"""The folder with the Snakefile: inside the package of a wheel, above it in a checkout."""
