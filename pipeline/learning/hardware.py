"""Where a job's networks run, and in what precision."""

import ctypes
import logging
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

from pipeline.errors import UserError
from pipeline.learning.data import Sample
from pipeline.settings.compute import ComputeSettings

log = logging.getLogger(__name__)
Batch = dict[str, torch.Tensor]
BATCHES_PER_WORKER = 4
"""For fewer, starting a process to load them would take longer than it saves."""


@dataclass(frozen=True)
class Hardware:
    """The default is plain float32 on the CPU."""

    device: str = "cpu"
    bfloat16: bool = False
    loader_workers: int = 0
    compiles: bool = False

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
        _keep_freed_memory()
        # On the CPU the cores are better spent on the network than on loading.
        workers = threads - 1 if cuda else 0
        hardware = cls("cuda" if cuda else "cpu", bfloat16, workers, compute.compile)
        log.debug("%s with %d threads", hardware, threads)
        if cuda:
            torch.backends.cudnn.benchmark = True  # every step of a fit has the same shapes
            log.info("Running on %s", torch.cuda.get_device_name())
        return hardware

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bfloat16)

    def send(self, batch: Sample | Batch) -> Batch:
        return {
            name: torch.as_tensor(values).to(self.device, non_blocking=True)
            for name, values in batch.items()
        }

    def load(self, batches: Dataset[Sample], numbers: range) -> Iterator[Batch]:
        """These batches, on the device. For a GPU, processes read ahead into pinned memory."""
        loader = DataLoader(
            _PassingErrors(batches),
            batch_size=None,
            sampler=numbers,
            num_workers=min(self.loader_workers, len(numbers) // BATCHES_PER_WORKER),
            pin_memory=self.device == "cuda",
            generator=torch.Generator(),  # or starting it would draw from the network's
        )
        for batch in loader:
            if isinstance(batch, UserError):
                raise batch
            yield self.send(batch)


def thread_pool() -> ThreadPoolExecutor:
    """The job's threads, for work outside torch. None of them starts OpenMP threads of its own."""
    return ThreadPoolExecutor(
        torch.get_num_threads(), initializer=threadpool_limits, initargs=(1, "openmp")
    )


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which has to zero it for the next step."""
    if platform.libc_ver()[0] == "glibc":
        mmap_max, trim_threshold = -4, -1
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, -1)


@dataclass
class _PassingErrors(Dataset[Sample | UserError]):
    """A DataLoader would bury the message of an error from another process in its traceback."""

    batches: Dataset[Sample]

    def __getitem__(self, number: int) -> Sample | UserError:
        try:
            return self.batches[number]
        except UserError as error:
            return error
