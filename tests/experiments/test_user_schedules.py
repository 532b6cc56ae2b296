"""Schedules as a config declares them. The test corpus has airplane, car, chair and table."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipeline.corpus.taxonomy import NAMES, SHAPENET13
from pipeline.errors import UserError
from pipeline.experiments.class_orders import class_named
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

SYNSETS = {name: synset for synset, name in NAMES.items()}


@pytest.fixture
def run_seed(plan):
    def made(schedule, like="SDFNET", seed=0, **settings):
        whole = plan(f"runs: {{a: {{like: {like}, schedule: {schedule}}}}}", **settings)
        return whole.run_seed(whole.runs["a"], seed)

    return made


def photograph(path, colour):
    Path(path).parent.mkdir(exist_ok=True)
    Image.new("RGB", (8, 8), colour).save(path)


@pytest.mark.parametrize(
    "schedule",
    [
        "[[chair, car], [airplane], [chair]]",
        "[[03001627, 02958343], 02691156, '03001627']",
        "[[3001627, Car, car], ' airplane', CHAIR]",
        "{classes: [[chair, car], airplane, chair]}",
    ],
)
def test_a_list_is_taught_as_written_under_every_seed(run_seed, schedule):
    for made in (run_seed(schedule), run_seed(schedule, "CLASSIFIER", seed=1)):
        assert made.exposures == (("chair", "car"), ("airplane",), ("chair",))
        assert list(made.scored) == ["airplane", "car", "chair"]


def test_cifars_classes_go_by_name_or_label(run_seed):
    made = run_seed("{order: [99, 0, Oak_Tree], sizes: [2, 1]}", "CLASSIFIER", preset="paper")
    assert made.exposures == (("worm", "apple"), ("oak_tree",))


def test_a_name_that_yaml_has_misread_is_found_unless_it_could_be_two():
    assert class_named(False, ["no", "0"]) == "no"
    assert class_named(8, ["010", "011"]) == "010"
    assert class_named(7, ["007", "008"]) == "007"
    with pytest.raises(UserError, match="could be '008' or '010'"):
        class_named(8, ["008", "010"])


@pytest.mark.parametrize(
    ("sizes", "lengths"),
    [("[2, 1, 1]", [2, 1, 1]), ("[1, 2, ...]", [1, 2, 1]), ("3", [3, 1]), ("['1', '3']", [1, 3])],
)
def test_sizes_cut_the_seeds_usual_order(plan, run_seed, sizes, lengths):
    paper = plan()
    usual = paper.run_seed(paper.runs["sdfnet-vc-2.5d-single"], 1).exposures
    exposures = run_seed(f"{{sizes: {sizes}}}", seed=1).exposures
    assert (list(map(len, exposures)), sum(exposures, ())) == (lengths, sum(usual, ()))


def test_sizes_that_leave_classes_out_leave_the_same_ones_out_for_every_seed(run_seed):
    order = {"shape_experiments": {"class_order": "table"}}
    seeds = [run_seed("{sizes: [1, 2]}", seed=seed, **order) for seed in range(4)]
    assert {made.exposures[0] for made in seeds} == {("table",)}
    assert len({frozenset(made.exposures[1]) for made in seeds}) == 1


@pytest.mark.parametrize("kind", ["U", "S", int])
def test_an_npz_file_is_read_once_and_names_the_run_by_its_content(run_seed, kind):
    rows = np.array([["03001627", "02958343"], ["04379243", "04379243"]]).astype(kind)
    np.savez("order.npz", all_classes=rows)
    made = run_seed("order.npz")
    assert made.exposures == (("chair", "car"), ("table",))
    assert made.name == run_seed("[[chair, car], [table]]").name
    frozen = made.datasets.study.freeze()
    np.savez_compressed("order.npz", all_classes=rows[::-1])
    job = Plan(Study.thaw(frozen))
    assert job.run_seed(job.runs["a"], 0).name == made.name != run_seed("order.npz").name


def test_the_papers_runs_take_files_shaped_like_the_authors(plan):
    names = sorted(set(NAMES.values()) - {"bicycle", "boat"})
    for number, name in enumerate(names):
        for split in ("train", "test"):
            Path("meshes", name, split).mkdir(parents=True)
            corners = f"v 0 0 0\nv 1 0 0\nv 0 {number + 2} {len(split)}\n"
            Path("meshes", name, split, f"{split}{number}.obj").write_text(f"{corners}f 1 2 3\n")
    rng = np.random.default_rng(0)
    single = rng.permutation(names).reshape(11, 5)
    repeated = np.concatenate([rng.permutation(list(SHAPENET13)) for _ in range(10)]).reshape(65, 2)
    files = {"rep_1_5_55.npz": single, "rep_10_2_13.npz": repeated}
    for file, rows in files.items():
        np.savez(file, all_classes=np.vectorize(SYNSETS.get)(rows))
    made = plan(preset="paper", meshes="meshes", shape_experiments={"class_order": list(files)})
    for schedule, rows in (("single", single), ("repeated", repeated)):
        for run_seed in made.run_seeds([made.runs[f"sdfnet-vc-2.5d-{schedule}"]]):
            assert list(map(set, run_seed.exposures)) == list(map(set, rows))
    core = made.run_seed(made.runs["sdfnet-vc-2.5d-core"], 2).exposures
    assert core == tuple((name,) for name in single.flat if name in SHAPENET13)


class Loaded:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_a_bad_order_file_is_named(refusal):
    np.savez("ragged.npz", all_classes=np.array([Loaded()]))
    np.savez("other.npz", perm=np.arange(3))
    np.savez("sofa.npz", all_classes=[["04256520"]])
    np.savez("twice.npz", all_classes=[["chair"], ["chair"]])
    np.savez_compressed("huge.npz", all_classes=np.zeros(1 << 20))
    Path("cut.npz").write_bytes(Path("sofa.npz").read_bytes()[:100])
    for file, why in {
        "ragged": "list those in the config",
        "other": "no array 'all_classes', only perm",
        "sofa": "unknown class 'sofa'",
        "huge": "too large",
        "cut": "not a whole .npz",
        "absent": "No such file",
    }.items():
        message = refusal(f"runs: {{a: {{like: SDFNET, schedule: {file}.npz}}}}")
        assert why in message
        assert f"{file}.npz" in message
    assert not Path("unpickled").exists()
    assert "just the core classes" in refusal("shape_experiments: {class_order: twice.npz}")


def test_the_spellings_of_a_stream_are_one_run(run_seed):
    plain = ("stream", "{stream: }", "{stream: true}", "{stream: 0.2}", "{stream: {overlap: 2e-1}}")
    assert len({run_seed(schedule).name for schedule in plain}) == 1
    beside, inside = "{stream: 0.5, sizes: 1}", "{stream: {blur: 0.5, classes_per_exposure: 1}}"
    assert run_seed(beside).name == run_seed(inside).name
    assert list(map(len, run_seed(beside).exposures)) == [2, 3, 3, 2]


def test_the_spellings_of_domains_are_one_run(run_seed):
    spellings = (
        "[clean, {name: low, elevation: [-90, 0], depth_noise: 0.01}]",
        "[{}, {low: {viewpoints: {elevation: [-90, 0]}, noise: 1e-2}}]",
        "{clean: , low: {views: {elevation: [-90, 0]}, depth-noise: '0.01'}}",
    )
    assert len({run_seed(f"{{domains: {domains}}}").name for domains in spellings}) == 1
    made = run_seed("{domains: [{azimuth: [0, 180]}, clean, {noise: 0.1}, clean]}")
    assert sum(made.exposures, ()) == ("azimuth 0 to 180", "clean", "depth noise 0.1", "clean")
    short = run_seed("{domains: {depth_noise: [0, 0.1]}}")
    assert short.name == run_seed("{domains: [clean, {noise: 0.1}]}").name
    dated = run_seed("{domains: {1: , 2020-01-01: {noise: 0.1}}}")
    assert dated.exposures == (("1",), ("2020-01-01",))
    assert run_seed("{domains: [clean], classes: [car]}").classes == ["car"]


def test_a_folder_of_backgrounds_names_the_run_by_its_content(run_seed):
    def on(folder):
        return run_seed(f"{{domains: [clean, {{name: b, backgrounds: {folder}}}]}}", "RGB")

    photograph("snow/a.png", "white")
    before = on("snow")
    shutil.copytree("snow", "copy")
    photograph("snow/a.png", "grey")
    assert on("copy").name == before.name != on("snow").name
    assert set(before.datasets.background_folders) <= set(before.training_inputs(2))


@pytest.mark.parametrize(
    ("like", "schedule", "message"),
    [
        ("SDFNET", "[[chair], [tabel]]", "unknown class 'tabel'; the nearest valid one is 'table'"),
        ("SDFNET", "[[chair], [04256520]]", "unknown class 'sofa'"),
        ("SDFNET", "[[chair], []]", "exposure 2 is no list of classes"),
        ("SDFNET", "[[chair], [[car]]]", "exposure 2 is no list of classes"),
        ("SDFNET", "[]", "names no classes"),
        ("SDFNET", "blurry", "a schedule is a list of exposures"),
        ("SDFNET", "{size: [2, 2]}", "the nearest valid one is 'sizes'"),
        ("SDFNET", "{sizes: [4, 1, 1]}", "need 6 classes, and there are 4"),
        ("SDFNET", "{sizes: [2.5, 0]}", "write sizes: [4, 1, 1]"),
        ("SDFNET", "{sizes: [...]}", "at least 1 item"),
        ("SDFNET", "{stream: {blur: 20}}", "write stream: {blur: 0.2}"),
        ("SDFNET", "{stream: {exposures: 50}}", "too few training items"),
        ("SDFNET", "{stream: 0.2, classes: [car, chair, car]}", "only one turn"),
        ("SDFNET", "{domains: [clean, noisy]}", "'noisy' does not say what changes; write domains"),
        ("sdfnet-vc-2.5d-batch", "stream", "give it `sizes`"),
        ("SDFNET", "{domains: 3}", "write domains: [clean"),
        ("SDFNET", "{domains: [clean], sizes: 2}", "neither sizes nor a stream"),
        ("SDFNET", "{domains: [{depth_nois: 0.1}]}", "nearest valid one is 'depth_noise'"),
        ("SDFNET", "{domains: [{name: a}, {name: b}]}", "b: it does not differ from 'a'"),
        ("SDFNET", "{domains: [clean, {name: clean, noise: 1}]}", "two different domains"),
        ("SDFNET", "{domains: [{backgrounds: white}]}", "backgrounds cannot apply"),
        ("SDFNET", "{domains: [{views: [0, 90]}]}", "views are numbered 0 to 2"),
        ("SDFNET", "{domains: [{elevation: [89.9, 90]}]}", "no train object has a view"),
        ("SDFNET", "{domains: [{elevation: [30, 0]}]}", "from the lower angle"),
        ("RGB", "{domains: [{depth_noise: 0.1}]}", "depth_noise cannot apply"),
        ("RGB", "{domains: [{backgrounds: snow}]}", "snow is neither a folder nor a colour"),
        ("RGB", "{domains: [{backgrounds: }]}", "backgrounds: Input should be a valid string"),
        ("RGB", "{domains: [{backgrounds: .}]}", "results must not lie inside"),
        ("CLASSIFIER", "{domains: [{azimuth: [0, 90]}]}", "only pixel_noise can"),
    ],
)
def test_a_bad_schedule_is_named_in_one_line(refusal, like, schedule, message):
    line = refusal(f"runs: {{a: {{like: {like}, schedule: {schedule}}}}}")
    assert line.startswith("runs.a: schedule: ")
    assert message in line


def test_a_run_on_its_own_schedule_is_drawn_against_one_on_the_same_data(plan):
    made = plan("""
        runs:
          uneven: {like: SDFNET, schedule: {sizes: [2, 1, 1]}}
          ewc: {like: SDFNET, method: ewc, schedule: {sizes: [2, 1, 1]}}
          si: {like: SDFNET, method: si, schedule: [car, chair]}
          mas: {like: SDFNET, method: mas, schedule: [car, chair]}
          noisy: {like: si, schedule: {domains: [clean, {noise: 0.1}]}}
    """)
    against = {name: made.study.figures[name].runs[0] for name in made.study.settings.runs}
    assert against["uneven"].name == "sdfnet-vc-2.5d-batch"
    assert against["ewc"].name == "uneven"
    assert against["si"] == against["mas"]
    assert (against["si"].method, against["noisy"].method) == ("fine-tuning", "fine-tuning")
    assert against["si"].schedule == made.runs["si"].schedule
    batch = made.run_seed(against["noisy"], 0)
    assert (batch.exposures, batch.classes) == ((("clean", "depth noise 0.1"),), ["car", "chair"])


def test_the_run_that_lends_its_features_follows_the_schedule(run_seed):
    made = run_seed("[car, [chair, table]]", "nearest-mean-shape")
    assert made.features_of.exposures == made.exposures == (("car",), ("chair", "table"))
