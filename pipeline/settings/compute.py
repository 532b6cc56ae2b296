"""The hardware that jobs use."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from pipeline.settings.section import Section


class ComputeSettings(Section):
    """The hardware that jobs use."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """For torch and Cycles. `cuda` without a GPU is an error."""
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is bfloat16 where the hardware has it; else float16 on a GPU, and float32 on a CPU."""
    compile: Literal["auto"] | bool = False
    """Whether networks are compiled. `auto` does so for long fits of built-in code on a GPU."""
    threads: PositiveInt = 8
    """Cores of each job that runs a network."""
    save_every: PositiveFloat = 120
    """Seconds between a job's saves of its progress: the most that an interruption costs."""
    checkpoints: Literal["whole", "weights", "scored"] = "whole"
    """How much of a checkpoint stays once it has been trained on: see [reruns](reruns.md#disk)."""
