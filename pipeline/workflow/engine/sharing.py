"""One built dataset for several studies.

The shards lie in the shared folder, and each study links to them. Snakemake deletes a job's output
before it runs the job, and so can only ever delete a link.
"""

import json

from pipeline.settings.fingerprint import fingerprint
from pipeline.store.atomic import write_text, writing
from pipeline.workflow.plan.cleaning import BORROWERS
from pipeline.workflow.plan.targets import Plan


def link_shard(plan: Plan, shard: str) -> None:
    if (home := plan.shard_home(shard)).exists() and not (plan.root / shard).exists():
        with writing(plan.root / shard) as scratch:
            scratch.symlink_to(home)


def link_shared_shards(plan: Plan) -> None:
    """Link to what is built already, and tell the folder's owner which shards are in use."""
    if not (shared := plan.study.settings.shared_dataset):
        return
    for shard in plan.datasets.members:
        link_shard(plan, shard)
    note = shared / BORROWERS / f"{fingerprint(str(plan.root))}.json"
    try:
        write_text(note, json.dumps(str(plan.root)))
    except OSError:  # a colleague's folder may be read-only
        if not (shared / "cache").is_dir():
            raise
