"""Whether torch can use this machine's GPU, and if not, which build of torch could.

`python -m pipeline.learning.cuda` prints the answer.
"""

import subprocess
import sys
import warnings
from typing import NamedTuple

import torch

from pipeline.errors import UserError


class Card(NamedTuple):
    """As nvidia-smi reports it, which needs no working torch."""

    name: str
    driver: str
    capability: float


class Build(NamedTuple):
    """One of PyTorch's published CUDA builds."""

    name: str
    oldest_driver: int
    oldest_card: float
    newest_card: float


BUILDS = (Build("cu130", 580, 7.5, 12.1), Build("cu126", 525, 5.0, 9.0))


def check_gpu() -> str:
    """Run a convolution and a matrix product on the GPU, and describe it; or raise a UserError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 4, 4, device="cuda")
            (torch.conv2d(ones, ones) + ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:  # a CPU build of torch asserts
        raise UserError(diagnosis(_first_card(), str(error).partition("\n")[0])) from None
    card = torch.cuda.get_device_properties()
    return f"{card.name} with {card.total_memory / 2**30:.0f} GiB, torch {torch.__version__}"


def diagnosis(card: Card | None, reason: str) -> str:
    """What stands between this torch and `card`, and how to mend it."""
    if card is None:
        return (
            f"This job needs a GPU, but nvidia-smi shows no GPU or driver ({reason}). "
            "To work without one, set compute.device to cpu."
        )
    problem = (
        f"torch {torch.__version__} cannot use the {card.name} (compute capability "
        f"{card.capability}) with driver {card.driver}: {reason.rstrip('.')}."
    )
    suitable = [b for b in BUILDS if b.oldest_card <= card.capability <= b.newest_card]
    if not suitable:
        return f"{problem} None of the builds {', '.join(b.name for b in BUILDS)} has its kernels."
    usable = [build for build in suitable if build.oldest_driver <= int(card.driver.split(".")[0])]
    if not usable:
        build = suitable[-1]
        return f"{problem} It needs the {build.name} build, and driver {build.oldest_driver}."
    if (installed := f"cu{torch.version.cuda}".replace(".", "")) in {b.name for b in usable}:
        return f"{problem} This {installed} build suits both, so the GPU may be busy or faulty."
    version = torch.__version__.partition("+")[0]
    return (
        f"{problem} The {usable[0].name} build would work: `uv pip install --reinstall "
        f"--torch-backend {usable[0].name} torch=={version} torchvision`."
    )


def _first_card() -> Card | None:
    query = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60)
        name, driver, capability = listed.stdout.partition("\n")[0].split(", ")
        return Card(name, driver, float(capability))
    except (OSError, subprocess.SubprocessError, ValueError):
        return None


if __name__ == "__main__":
    try:
        print(check_gpu())
    except UserError as error:
        sys.exit(str(error))
