# Snakemake reads this profile by itself. Cached files are named after all that shapes them, so its
# other triggers (code, params, set of inputs) could only redo work that is still right.
rerun-triggers: [mtime]
