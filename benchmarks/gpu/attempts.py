"""Running measurements so that one failure does not cost the rest of a GPU's time."""

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchmarks.gpu import checks, speed
from benchmarks.gpu.data import Generated
from benchmarks.gpu.tables import Figures
from pipeline.learning.hardware import Hardware


def check_all(data: Generated, model: str, compiles: Any) -> Figures:
    hardware = replace(Hardware.choose(data.settings.compute, threads=2), compiles=False)
    figures: Figures = {}
    for check in (checks.against_cpu, checks.resumed, checks.on_small_card, checks.every_method):
        figures |= attempt(check, data, model, hardware)
    figures |= attempt(speed.compile_ahead, data, model, replace(hardware, compiles=compiles))
    checks.forget_peak()
    return figures


def attempt(measure: Callable[..., Figures], data: Generated, model: str, *more: Any) -> Figures:
    try:
        figures = measure(data, model, *more)
    except Exception as error:
        traceback.print_exc()
        figures = {f"failed {measure.__name__}": f"{measure.__name__} raised {error!r:.200}"}
    print(f"{time.strftime('%X')} {model}, {measure.__name__}: {figures}", file=sys.stderr)
    return figures
