"""Jobs that need the network. Their rules are local, since compute nodes are often offline."""

import hashlib
import shutil
import urllib.request
from pathlib import Path

from pipeline.corpus import cifar
from pipeline.errors import UserError
from pipeline.store.atomic import writing
from pipeline.workflow.plan.targets import Plan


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
    local = Path(source).expanduser()
    if not local.is_file():
        from huggingface_hub import hf_hub_download

        try:
            local = Path(hf_hub_download(source, "model.safetensors"))
        except Exception as error:  # the hub's client raises those of several libraries
            reason = str(error).partition("\n")[0]
            raise UserError(
                f"Cannot download the weights {source} ({reason}). "
                "Name a local .safetensors file in their place."
            ) from None
    with writing(plan.root / output) as scratch:
        shutil.copyfile(local, scratch)
