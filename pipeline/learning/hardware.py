"""Where a job's networks run, and in what precision."""

import logging
from dataclasses import dataclass

import numpy as np
import torch

from pipeline.errors import UserError
from pipeline.settings.schema import ComputeSettings

log = logging.getLogger(__name__)
Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Hardware:
    """The default is plain float32 on the CPU."""

    device: str = "cpu"
    bfloat16: bool = False
    loader_workers: int = 0

    @classmethod
    def choose(cls, compute: ComputeSettings, threads: int) -> "Hardware":
        cuda = compute.device != "cpu" and torch.cuda.is_available()
        if compute.device == "cuda" and not cuda:
            raise UserError("compute.device is cuda, but torch finds no GPU")
        if compute.precision != "auto":
            bfloat16 = compute.precision == "bfloat16"
        elif cuda:
            bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            bfloat16 = torch.cpu._is_avx512_bf16_supported()
        torch.set_num_threads(threads)
        # Adam's moments decay into denormal numbers, which CPUs handle a hundred times slower.
        torch.set_flush_denormal(True)
        # On the CPU the cores are better spent on the network than on loading.
        hardware = cls("cuda" if cuda else "cpu", bfloat16, threads - 1 if cuda else 0)
        log.debug("%s with %d threads", hardware, threads)
        return hardware

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bfloat16)

    def send(self, batch: dict[str, np.ndarray] | Batch) -> Batch:
        return {
            name: torch.as_tensor(values).to(self.device, non_blocking=True)
            for name, values in batch.items()
        }
