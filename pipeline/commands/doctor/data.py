"""Checks of the paths in a config, each without the others."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.commands.doctor.findings import Finding
from pipeline.commands.plan.disk import nearest_existing
from pipeline.corpus.corpus import Corpus
from pipeline.corpus.files import pictures
from pipeline.corpus.images import find_image_sets
from pipeline.corpus.splits import read_split
from pipeline.errors import UserError
from pipeline.learning.networks.encoders import image_encoder
from pipeline.settings.schema import Settings
from pipeline.store.pictures import read_picture
from pipeline.workflow.jobs.downloads import fetch_weights
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


def check_meshes(settings: Settings) -> Iterator[Finding]:
    corpus = Corpus.scan(settings)
    counts = f"{len(corpus.objects):,} objects in {len(corpus.by_class)} classes"
    yield Finding("ok", f"{settings.meshes or 'The built-in corpus'}: {counts}.")
    if problems := Counter(found.problem for found in corpus.objects if found.problem):
        text = f"{problems.total():,} will be skipped. The commonest reason: "
        yield Finding("note", text + problems.most_common(1)[0][0])
    if corpus.unused:
        path, reason = min(corpus.unused.items())
        text = f"{len(corpus.unused):,} files that look like models are not used"
        yield Finding("note", f"{text}, such as {path}: {reason}.")


def check_split(settings: Settings) -> Iterator[Finding]:
    if not settings.split:
        yield Finding("ok", "None is given, so objects are split by their folders or their ids.")
        return
    counts = Counter(row.split for row in set(read_split(settings.split_files)))
    listed = ", ".join(f"{count:,} {split}" for split, count in sorted(counts.items()))
    yield Finding("ok", f"{', '.join(map(str, settings.split_files))}: {listed}.")


def check_images(settings: Settings) -> Iterator[Finding]:
    sets = find_image_sets(settings)
    if "images" not in sets:
        yield Finding("ok", "The image experiments use the study's renders.")
    for found in sets.values():
        if found.path:
            yield Finding("ok", f"{found.path}: {found.title}, {len(found.classes)} classes.")
        else:
            remedy = "Without the internet, name its archive with `images`."
            yield Finding("note", f"{found.title} is downloaded on first use.", remedy)


def check_backgrounds(settings: Settings) -> Iterator[Finding]:
    if not settings.backgrounds:
        yield Finding("ok", "None are given, so they are generated.")
        return
    files, reason = pictures(settings.backgrounds), "it holds no pictures"
    for file in files:
        try:
            read_picture(file.path, 16)
        except UserError as error:
            reason = str(error)
        else:
            yield Finding("ok", f"{settings.backgrounds}: {len(files):,} pictures.")
            return
    remedy = "Name a folder of photographs, or leave `backgrounds` empty."
    yield Finding("FAIL", f"{settings.backgrounds}: {reason}.", remedy)


def check_weights(config: Mapping[str, Any]) -> Iterator[Finding]:
    """A local file is stored and loaded into its encoders, as jobs would. The hub is not asked."""
    with tempfile.TemporaryDirectory(prefix="cshapes-") as folder:
        plan = Plan(Study.scan({**config, "results": folder}))
        encoders = [plan.study.settings.imagenet_baseline, *(r.encoder for r in plan.runs.values())]
        if not plan.datasets.weights:
            yield Finding("ok", "None are named, so encoders start from random weights.")
        for source, stored in plan.datasets.weights.items():
            if Path(source).expanduser().is_file():
                fetch_weights(plan, stored, 1)
                for encoder in {e for e in encoders if e and e.weights == source}:
                    image_encoder(encoder, 3, plan.root / stored)
                yield Finding("ok", f"{source} fits its encoder.")
            else:
                text = f"{source} is no file, so it is sought on Hugging Face."
                yield Finding("note", text, "Without the internet, name a local file.")


def check_results(settings: Settings) -> Iterator[Finding]:
    return check_writable("results", settings.results)


def check_writable(key: str, path: Path) -> Iterator[Finding]:
    folder = nearest_existing(path)
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = f"Name another folder with `--config {key}=FOLDER`."
        yield Finding("FAIL", f"Cannot write in {folder}: {error.strerror}.", remedy)
    else:
        yield Finding("ok", f"{path} can be written.")
