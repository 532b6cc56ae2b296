"""From drawn samples to tensors on the device, fast enough to keep a GPU busy.

A batch of the paper's is 41 MB, and a GPU wants a hundred a second. A DataLoader alone would copy
each three times, through /dev/shm, which containers keep small. Here its processes write each
sample once, into memory that the GPU reads while it works on the batch before.
"""

import mmap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from pipeline.errors import UserError
from pipeline.learning.data import Batches, Drawn, stack
from pipeline.learning.hardware import Batch, Hardware

SECONDS_PER_WORKER = 0.3
"""Of loading. For less, starting a process would take longer than it saves."""
AHEAD = 2
"""Batches that each process may have ready."""


def stacked(drawn: Drawn) -> Batch:
    return stack(drawn.samples) | drawn.about


def load(batches: Batches, hardware: Hardware, start: int = 0) -> Iterator[Batch]:
    """The batches from `start` on, on the device."""
    if start >= len(batches):
        return
    began, first = time.perf_counter(), stacked(batches[start])
    numbers = range(start + 1, len(batches))
    seconds = len(numbers) * (time.perf_counter() - began)
    workers = min(hardware.loader_workers, len(numbers), int(seconds / SECONDS_PER_WORKER))
    yield hardware.send(first)
    if not workers:
        yield from (hardware.send(stacked(batches[number])) for number in numbers)
        return
    ring = _Ring(batches, first, slots=AHEAD * workers + 2)
    loader = DataLoader(
        ring,
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        prefetch_factor=AHEAD,
        collate_fn=lambda filled: filled,
        multiprocessing_context="fork",
        generator=torch.Generator(),  # or starting it would draw from the network's
    )
    filled = iter(loader)  # forks before the ring is pinned, which would hide it from children
    with _uploader(ring.memory, hardware) as upload:
        for number, rest in zip(numbers, filled, strict=True):
            if isinstance(rest, UserError):
                raise rest
            yield upload(ring.batch(number, rest))


class _Ring(Dataset[Batch | UserError]):
    """Memory that forked processes share, with batch n in slot n modulo `slots`."""

    def __init__(self, batches: Batches, first: Batch, slots: int) -> None:
        self.batches, self.slots = batches, slots
        layout = {name: value for name, value in first.items() if isinstance(value, np.ndarray)}
        sizes = [-(-slots * values.nbytes // 64) * 64 for values in layout.values()]
        self.memory = np.frombuffer(mmap.mmap(-1, sum(sizes)), np.uint8)
        self.arrays = {
            name: np.ndarray((slots, *values.shape), values.dtype, self.memory, offset)
            for (name, values), offset in zip(layout.items(), np.cumsum([0, *sizes]), strict=False)
        }

    def __getitem__(self, number: int) -> Batch | UserError:
        """Fill the batch's slot, and return whatever has no place in it."""
        try:
            samples, rest = self.batches[number]
        except UserError as error:  # a DataLoader would bury its message in a traceback
            return error
        batch: Batch = dict(rest)
        for name, first in samples[0].items():
            rows, slots = [sample[name] for sample in samples], self.arrays.get(name)
            if slots is not None and (slots.shape[2:], slots.dtype) == (first.shape, first.dtype):
                np.stack(rows, out=slots[number % self.slots, : len(rows)])
                batch[name] = None
            else:
                batch[name] = np.stack(rows)
        return batch

    def batch(self, number: int, rest: Batch) -> Batch:
        slot = number % self.slots, slice(len(rest["items"]))
        return {k: self.arrays[k][slot] if value is None else value for k, value in rest.items()}


@contextmanager
def _uploader(memory: np.ndarray, hardware: Hardware) -> Iterator[Any]:
    """A function that takes a batch out of `memory`. Its slot is free once the next is taken."""
    if hardware.device != "cuda":
        yield lambda batch: hardware.send({name: value.copy() for name, value in batch.items()})
        return
    copying, computing, cuda = torch.cuda.Stream(), torch.cuda.current_stream(), torch.cuda.cudart()

    def upload(batch: Batch) -> Batch:
        copying.synchronize()
        with torch.cuda.stream(copying):
            batch = hardware.send(batch)
        computing.wait_stream(copying)
        for tensor in filter(torch.is_tensor, batch.values()):
            tensor.record_stream(computing)
        return batch

    torch.cuda.check_error(cuda.cudaHostRegister(memory.ctypes.data, memory.nbytes, 0))
    try:
        yield upload
    finally:
        copying.synchronize()
        cuda.cudaHostUnregister(memory.ctypes.data)
