# Snakemake reads this profile by itself. Cached files are named after all that shapes them, so its
# other triggers (code, params, set of inputs) could only redo work that is still right.
rerun-triggers: [mtime]
# Every output appears whole or not at all, so one that outlived its controller is good.
ignore-incomplete: true
# Snakemake's lock guards the working folder and goes stale. store/lease.py guards the results.
nolock: true
# The default solver would start another program for each job, and there is nothing to optimise.
scheduler: greedy
# Leaves the terminal to the view of the run. `--verbose` shows Snakemake's own log.
logger: [cshapes]
