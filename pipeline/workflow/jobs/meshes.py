"""Jobs that write the built-in corpus, and the list of a built dataset."""

import json
import logging
from pathlib import Path

from pipeline.store.atomic import write_text
from pipeline.store.shards import read_reasons
from pipeline.store.tables import write_csv
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def generate_corpus(plan: Plan, output: str, threads: int) -> None:
    from pipeline.corpus.builtin.writer import write_object

    names = {}
    for found in plan.study.corpus.objects:
        synset = Path(found.path).parts[0]
        names[synset] = found.class_name
        write_object(plan.mesh_path(found).parents[1], synset, found.id)
    write_text(plan.root / output, json.dumps(names, indent=2))


def list_objects(plan: Plan, output: str, threads: int) -> None:
    rows = []
    for name, objects in plan.study.corpus.by_class.items():
        shards = [path for stage in STAGES for path in plan.datasets.index.shards[stage][name]]
        reasons = {
            id: reason
            for shard in shards
            for id, reason in read_reasons(plan.root / shard).items()
            if reason
        }
        for found in objects:
            status = "skipped" if found.id in reasons else "ok"
            rows.append((name, found.id, found.split, status, reasons.get(found.id, "")))
    with plan.restamping(output):
        write_csv(plan.root / "objects.csv", ("class", "id", "split", "status", "reason"), rows)
        plan.datasets.index.save(plan.root)
    log.info("%d objects, %d skipped", len(rows), sum(row[3] == "skipped" for row in rows))
