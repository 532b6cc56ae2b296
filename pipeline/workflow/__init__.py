"""What the Snakefile plans, and what its jobs do."""
