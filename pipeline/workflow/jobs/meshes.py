"""Jobs that write the built-in corpus, and the list of a built dataset."""

import json
import tempfile
from pathlib import Path

from pipeline.store.atomic import move, write_text
from pipeline.store.tables import write_csv
from pipeline.workflow.plan.targets import Plan

COLUMNS = ("class", "id", "split", "status", "reason", "note")


def generate_corpus(plan: Plan, output: str, threads: int) -> None:
    from pipeline.corpus.builtin.writer import write_object

    names = {}
    for found in plan.study.corpus.objects:
        synset = Path(found.path).parts[0]
        names[synset] = found.class_name
        with tempfile.TemporaryDirectory(prefix="cshapes-") as scratch:
            write_object(Path(scratch), synset, found.id)
            for file in filter(Path.is_file, sorted(Path(scratch).rglob("*"))):
                move(file, plan.mesh_path(found).parents[1] / file.relative_to(scratch))
    write_text(plan.root / output, json.dumps(names, indent=2))


def list_objects(plan: Plan, output: str, threads: int) -> None:
    corpus, skipped, notes = plan.study.corpus, plan.skipped(), plan.notes()
    rows = []
    for found in sorted(corpus.objects):
        name = found.class_name, found.id
        status = "skipped" if name in skipped else "ok"
        rows.append((*name, found.split, status, skipped.get(name, ""), notes.get(name, "")))
    rows += [("", path, "", "unused", why, "") for path, why in sorted(corpus.unused.items())]
    write_csv(plan.root / "objects.csv", COLUMNS, rows)
    plan.datasets.index.save(plan.root)
