"""The only place that touches the insides of Snakemake or SLURM."""
