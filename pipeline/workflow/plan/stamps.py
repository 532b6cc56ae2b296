"""What a stamp says: those things behind a result that are known only once jobs have run."""

import json
from pathlib import Path

from pipeline.workflow.plan.skips import Gaps, gaps_in
from pipeline.workflow.plan.targets import Plan


def stamp_text(plan: Plan, stamp: str, figure: str | None) -> str:
    """The unfinished objects that it may reflect, and for the score tables, their runs."""
    stages = plan.stages_for([figure] if figure else [])
    return _text(plan, Path(stamp), gaps_in(plan, plan.datasets.files(stages)))


def stamp_holds(plan: Plan, stamp: Path) -> bool:
    """A shard that was built after it cannot have played a part."""
    text = stamp.read_bytes()
    try:
        shards = json.loads(text)["gaps"]
    except (ValueError, KeyError):
        return False
    return text == _text(plan, stamp, gaps_in(plan, shards)).encode()


def _text(plan: Plan, stamp: Path, gaps: Gaps) -> str:
    tabled = plan.tabled_run_seeds() if stamp.name == Path(plan.tables_stamp).name else []
    return json.dumps({"gaps": gaps, "runs": [run_seed.all_scores[-1] for run_seed in tabled]})
