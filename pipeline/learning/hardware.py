"""Where a job's networks run, and in what precision."""

import ctypes
import logging
import platform
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from pipeline.learning.cuda import check_gpu
from pipeline.learning.networks import recomputation
from pipeline.settings.compute import ComputeSettings

log = logging.getLogger(__name__)
Batch = dict[str, Any]
"""Tensors with a row for each item. docs/extending.md lists the keys."""
Precision = Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Hardware:
    """The default is plain float32 on the CPU."""

    device: str = "cpu"
    precision: Precision = "float32"
    loader_workers: int = 0
    compiles: bool | Literal["auto"] = False

    @classmethod
    def choose(cls, compute: ComputeSettings, threads: int) -> "Hardware":
        """Also sets the process up for that hardware."""
        cuda = compute.device == "cuda" or (compute.device == "auto" and torch.cuda.is_available())
        if cuda:
            log.info("Running on %s", check_gpu())
            recomputation.memory_limit = torch.cuda.get_device_properties().total_memory
            torch.backends.cudnn.benchmark = True  # every step of a fit has the same shapes
            torch.backends.cudnn.allow_tf32 = False  # it would round float32 to 11 bits
        torch.set_num_threads(threads)
        # Adam's moments decay into denormal numbers, which CPUs handle a hundred times slower.
        torch.set_flush_denormal(True)
        _keep_freed_memory()
        hardware = cls(
            "cuda" if cuda else "cpu",
            _fastest_precision(cuda) if compute.precision == "auto" else compute.precision,
            threads - 1 if cuda else 0,  # a CPU's cores are better spent on the network
            compute.compile,
        )
        log.debug("%s with %d threads", hardware, threads)
        return hardware

    def autocast(self, enabled: bool = True) -> torch.autocast:
        """Without the cache of cast weights, in which a cast under `no_grad` would linger."""
        half = torch.float16 if self.precision == "float16" else torch.bfloat16
        mixed = enabled and self.precision != "float32"
        return torch.autocast(self.device, half, enabled=mixed, cache_enabled=False)

    def send(self, batch: Batch) -> Batch:
        """The batch, with its arrays on the device. From pinned memory, the host need not wait."""

        def sent(values: Any) -> Any:
            if not isinstance(values, np.ndarray | torch.Tensor):
                return values
            tensor = torch.as_tensor(values)
            if self.device == "cuda" and tensor.is_cpu:
                tensor = tensor.pin_memory()  # which copies nothing if it is pinned already
            return tensor.to(self.device, non_blocking=True)

        return {name: sent(values) for name, values in batch.items()}

    def place(self, network: torch.nn.Module) -> torch.nn.Module:
        """The network on the device, with the channels of its 2D convolutions last in memory."""
        for weight in network.to(self.device).parameters():
            if weight.ndim == 4:
                weight.data = weight.data.to(memory_format=torch.channels_last)
        return network


def thread_pool() -> ThreadPoolExecutor:
    """The job's threads, for work outside torch. None of them starts OpenMP threads of its own."""
    return ThreadPoolExecutor(
        torch.get_num_threads(), initializer=threadpool_limits, initargs=(1, "openmp")
    )


@cache
def can_compile_for_gpu() -> bool:
    """Triton needs a recent card, a C compiler and Python's headers, which many nodes lack."""
    try:
        torch.compile(lambda x: x.sin() + 1)(torch.ones(8, device="cuda")).sum().item()
    except Exception as error:  # whatever the compiler raises
        log.info("Training without torch.compile (%s)", str(error).partition("\n")[0])
        return False
    return True


def _fastest_precision(cuda: bool) -> Precision:
    if cuda:
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which has to zero it for the next step."""
    if platform.libc_ver()[0] == "glibc":
        mmap_max, trim_threshold = -4, -1
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, -1)
