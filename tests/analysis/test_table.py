import json
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import pytest

from pipeline import UserError, load_scores
from pipeline.analysis.comparison import Entry, compare
from pipeline.analysis.intervals import over_items
from pipeline.analysis.table import SeedScores, write_tables
from pipeline.analysis.transfer import class_mean
from pipeline.experiments.domains import Domain
from pipeline.experiments.metrics import METRICS
from pipeline.experiments.runs import Run
from pipeline.experiments.scenarios import Scenario
from pipeline.experiments.schedules import Schedule
from pipeline.settings.recipes import ViewRecipe
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, read_scores, write_scores

RUN = Run("mine", "view-field", ViewRecipe(), Schedule("single"))


def seed_scores(path, items, exposures, rows, run=RUN, **options):
    results = [Scores(number, {"iou": np.array(row)}) for number, row in enumerate(rows)]
    write_scores(path, [Item(*item) for item in items], results, "")
    return SeedScores(run, 0, Scenario(exposures), [path], **options)


@pytest.mark.parametrize("name", ["03001627", "null", "=1+1", 'a,"b"'])
def test_the_tables_hold_class_means_and_come_back_as_they_were_written(tmp_path, name):
    items, rows = [(name, "x"), (name, "y"), ("z", "x")], [[0, 0, 0], [0.5, 1, nan], [0.25, nan, 1]]
    plain = seed_scores(tmp_path / "a.h5", items, ((name,), ("z",)), rows)
    swept = replace(plain, run=replace(RUN, name="swept", swept=(("recipe.epochs", 20),)))
    write_tables(tmp_path, [plain, swept], {})

    table = load_scores(str(tmp_path))
    assert list(table) == ["run", "seed", "exposure", "class", "metric", "value", "n"]
    assert table.query("run == 'mine' and exposure > 0").iloc[:, 2:].to_numpy().tolist() == [
        [1, name, "iou", 0.75, 2],
        [2, name, "iou", 0.25, 1],
        [2, "z", "iou", 1, 1],
    ]
    assert (tmp_path / "summary.csv").read_text().splitlines() == [
        "run,seed,metric,final,bwt,fwt,average,forgetting,recipe.epochs",
        "mine,0,iou,0.625,-0.5,,0.6875,0.5,",
        "swept,0,iou,0.625,-0.5,,0.6875,0.5,20",
    ]


def test_a_folder_with_no_scores(tmp_path):
    with pytest.raises(UserError, match=r"has no scores\.csv"):
        load_scores(tmp_path)
    write_tables(tmp_path, [], {})
    assert load_scores(tmp_path).empty


def test_views_of_one_object_count_as_one_item_and_keep_their_mean(tmp_path):
    views = [("a", "x/0"), ("a", "y/0"), ("a", "x/1"), ("b", "x/0")]
    rows = [[0] * 4, [1, 0.2, 0.6, 0.4]]
    seed = seed_scores(tmp_path / "a.h5", views, (("a", "b"),), rows, are_views=True)
    final = seed.by_item(METRICS["iou"]).final()
    assert list(final.index) == [("a", "x"), ("a", "y"), ("b", "x")]
    assert class_mean(final) == pytest.approx(0.5)


def test_one_object_in_several_domains_is_one_item(tmp_path):
    """Had each domain its own objects, the interval would be half as wide."""
    objects, values = ["a/0", "a/1", "a/2", "b/0", "b/1"], [0.1, 0.5, 0.6, 0.2, 0.9]

    def scores(domains):
        run = replace(
            RUN, schedule=Schedule("batch", domains=tuple(Domain(name=n) for n in domains))
        )
        items, rows = (
            [(name, id) for name in domains for id in objects],
            [values * len(domains)] * 2,
        )
        seed = seed_scores(tmp_path / f"{domains}.h5", items, (tuple(domains),), rows, run)
        return Entry(domains, run, [seed.by_item(METRICS["iou"])])

    one, four = (over_items([scores(domains).seeds[0].final()]) for domains in ("w", "wxyz"))
    assert four.interval == pytest.approx(one.interval)
    table = compare([scores("w"), scores("wx"), scores("yz")])
    assert list(table["final_difference"]) == pytest.approx([nan, 0, nan], nan_ok=True)
    assert set(table["classes"]) == {"seen domains"}


@pytest.mark.parametrize(("scaling", "prefix"), [("own", "published_"), ("truth", "")])
def test_scores_of_0_2_open_under_the_name_of_their_protocol(tmp_path, scaling, prefix):
    old = ["chamfer", "empty", "fscore@1", "normal_consistency"]
    new = [name if name == "empty" else prefix + name for name in old]
    path = tmp_path / "cache/runs/mine-seed0-abc/scores-def/1.h5"
    scores = Scores(1, dict.fromkeys(old, np.ones(1)))
    write_scores(path, [Item("a", "x")], [scores], json.dumps({"scaling": scaling}))
    rows = "".join(f"mine,0,1,a,{name},1,1\n" for name in old)
    (tmp_path / "scores.csv").write_text(f"run,seed,exposure,class,metric,value,n\n{rows}")
    assert list(read_scores(path)[1][0].values) == new
    assert list(load_scores(tmp_path)["metric"]) == new


def test_a_comparison_pairs_seeds_and_items(matrix):
    """Seeds and items vary far more than the runs differ."""
    rng = np.random.default_rng(0)
    levels = rng.uniform(0.3, 0.7, (3, 1, 1, 1)) + rng.uniform(0, 0.2, (2, 9, 1))

    def entry(label, lost):
        seeds = [
            matrix("ab", a=a * [0, 1, 1] - [0, 0, lost], b=b * [0, 0, 1], c=b * [0, 0, 0.5])
            for a, b in levels
        ]
        return Entry(label, RUN, seeds)

    table = compare([entry("Plain", 0.3), entry("Mine", 0)], held_out=True)
    plain, mine, _, held_out = (row for _, row in table.iterrows())
    assert mine["final_high"] - mine["final_low"] > 0.15
    for name, difference in (("final", 0.15), ("bwt", 0.3), ("forgetting", -0.3)):
        columns = [f"{name}_difference{end}" for end in ("_low", "", "_high")]
        assert list(mine[columns]) == pytest.approx([difference] * 3)
        assert plain[columns].isna().all()
    assert (plain["verdict"], mine["verdict"], mine["versus"]) == (
        "contradicted",
        "supported",
        "Plain",
    )
    assert held_out["final"] == pytest.approx(levels[:, 1].mean() / 2)
    assert pd.isna(held_out["bwt"]) and not held_out["verdict"]


def test_a_metric_of_unknown_direction_gets_no_verdict(matrix):
    seeds = [matrix("ab", "mine", a=[0, 1, 0.5])] * 2
    row = compare([Entry("A", RUN, seeds)]).iloc[0]
    assert (row["bwt"], row["verdict"], row["reason"][:17]) == (
        -0.5,
        "inconclusive",
        "direction unknown",
    )
