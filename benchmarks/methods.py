"""What each method costs beside fine-tuning, in its second exposure and at the demo's size."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.gpu.data import Generated
from benchmarks.measuring import Bench, Result, duration, timed
from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.learning.hardware import Hardware
from pipeline.settings.load import load_settings
from pipeline.workflow.jobs.data import MEMORY

METHODS = "er", "der++", "agem", "ewc", "si", "mas", "lwf", "yass", "icarl", "e2eil", "bic"
NETWORKS = {"SDFNet": "SDFNet", "the classifier": "ResNet-34 classifier"}
STEPS = 12


def measure(bench: Bench) -> list[Result]:
    settings = load_settings({"preset": "demo"})
    data, results = Generated(bench.scratch / "methods", settings, MEMORY), []
    with ThreadPoolExecutor(1) as pool:
        data.write(pool)
    hardware = Hardware.choose(settings.compute.but(device="cpu"), threads=1)

    def costs(model: str, method: str) -> tuple[float, float]:
        return _costs(data.trainer(model, hardware, method, epochs=1, min_steps=STEPS))

    for name, model in NETWORKS.items():
        for method in METHODS:
            if BUILT_IN_METHODS[method].classifiers_only and name == "SDFNet":
                continue
            (plain, plain_rest), (step, rest) = costs(model, "fine-tuning"), costs(model, method)
            overhead = f"{step / plain:.1f}x as long, and {max(0, rest - plain_rest):.1f} s once"
            work = f"A step of `{method}` on {name}"
            results.append(Result(work, duration(plain), duration(step), overhead))
    return results


def _costs(trainer: Any) -> tuple[float, float]:
    """The seconds of the exposure's fastest whole step, and of all that it does between steps."""
    trainer.advance()
    observe, steps = trainer.method.observe, dict[int, list[float]]()

    def measured(batch: Any, loss: Any) -> Any:
        seconds, value = timed(observe, batch, loss)
        steps.setdefault(len(batch["items"]), []).append(seconds)
        return value

    trainer.method.observe = measured
    total, _ = timed(trainer.advance)
    return min(steps[max(steps)]), total - sum(map(sum, steps.values()))
