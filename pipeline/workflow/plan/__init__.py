"""Which files a study has, and what each depends on. Nothing here needs Snakemake."""
