"""Jobs that need the network. Their rules are local, since compute nodes are often offline."""

import hashlib
import json
import logging
import re
import shutil
import urllib.request
from contextlib import suppress
from pathlib import Path

from pipeline.corpus import cifar
from pipeline.errors import UserError
from pipeline.store.atomic import writing
from pipeline.store.weights import store_weights
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
PINS = {
    "timm/resnet18.tv_in1k": (
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "timm/resnet34.tv_in1k": (
        "1b7b21cca82ff974d341713f777bf740c2db38c4",
        "0bb82595a564991a9d424708b33f5d843f5aaed7f6c0886ff10849ff97022235",
    ),
}
"""The revision and the SHA-256 of the paper's weights."""
TIMM_COPIES = {
    f"facebook/dinov2-{size}": f"timm/vit_{size}_patch14_dinov2.lvd142m"
    for size in ("small", "base", "large", "giant")
}
"""The same weights, under the names that timm's layers have."""


def fetch_cifar(plan: Plan, output: str, threads: int) -> None:
    advice = "Fetch it by other means, and name the archive with `images`."
    with writing(plan.root / output) as scratch, scratch.open("w+b") as file:
        try:
            with urllib.request.urlopen(cifar.URL, timeout=60) as response:
                shutil.copyfileobj(response, file)
        except OSError as error:
            raise UserError(f"Cannot download {cifar.URL} ({error}). {advice}") from None
        file.seek(0)
        if hashlib.file_digest(file, "md5").hexdigest() != cifar.MD5:
            raise UserError(f"{cifar.URL} arrived with the wrong checksum. {advice}")


def fetch_weights(plan: Plan, output: str, threads: int) -> None:
    (source,) = (source for source, path in plan.datasets.weights.items() if path == output)
    file = Path(source).expanduser()
    if not file.is_file():
        file = download_weights(source)
    store_weights(file, plan.root / output, _architecture(file))


def download_weights(source: str) -> Path:
    """A hub model's weights, checked, with its config.json beside them if it has one."""
    from huggingface_hub import errors, hf_hub_download

    name, _, revision = source.removeprefix("hf-hub:").partition("@")
    name = TIMM_COPIES.get(name, name)
    pinned, checksum = (revision, None) if revision else PINS.get(name, (None, None))
    try:
        file = Path(hf_hub_download(name, "model.safetensors", revision=pinned))
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, "config.json", revision=file.parent.name)
    except Exception as error:  # the hub's client raises those of several libraries
        reason = str(error).partition("\n")[0]
        raise UserError(
            f"Cannot download the weights {source} ({reason}). Name a local file in their place."
        ) from None
    # The hub's cache names a large file after its SHA-256.
    if re.fullmatch("[0-9a-f]{64}", checksum := checksum or file.resolve().name):
        with file.open("rb") as opened:
            if hashlib.file_digest(opened, "sha256").hexdigest() != checksum:
                raise UserError(
                    f"The weights {source} have the wrong checksum; delete {file.resolve()}"
                )
    log.info("Fetched %s@%s", name, file.parent.name)
    return file


def _architecture(file: Path) -> str | None:
    """From the config.json that timm saves beside its weights, or else from the file's name."""
    with suppress(OSError, ValueError, KeyError):
        config = json.loads(file.with_name("config.json").read_bytes())
        tag = config.get("pretrained_cfg", {}).get("tag")
        return config["architecture"] + f".{tag}" * bool(tag)
    import timm

    return next((name for name in (file.stem, file.parent.name) if timm.is_model(name)), None)
