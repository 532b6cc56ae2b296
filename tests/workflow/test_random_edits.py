"""Whatever happens to a results folder, what it shows is what a fresh one would.

CSHAPES_STEPS and CSHAPES_SEED make for a longer or another walk.
"""

import csv
import os
import random
import shutil

from PIL import Image

STEPS, SEED = int(os.getenv("CSHAPES_STEPS", "6")), int(os.getenv("CSHAPES_SEED", "0"))
FIGURES = {"clouds": "own", "renders": "sdfnet-vc-rgb-single"}
METHOD = """
import importlib, os, sys
from pipeline import FineTuning

class Mine(FineTuning):
    def learn(self, exposure):
        sys.path.append(os.path.dirname(__file__))
        rate = importlib.import_module("rat" + "es").RATE
        self.learner.fit(exposure.items, learning_rate=rate, epochs={epochs})
"""


class Walk:
    """Each edit picks among few values, so that earlier states come back often."""

    def __init__(self, shop, memory):
        self.shop, self.rng, self.memory = shop, random.Random(SEED), str(memory)
        self.splits = {
            (c, f"{c}{n}"): s for c in ("bars", "tiles") for n, s in enumerate(("train", "test"))
        }
        self.slow, self.settings, self.theirs, self.added = [], {}, {}, 0
        shop.write("paint/paint.mtl", "newmtl m\nKd 1 1 1\nmap_Kd paint.png\n")
        (shop.folder / "backgrounds").mkdir()
        Image.new("RGB", (32, 32), "grey").save(shop.folder / "backgrounds/grey.png")
        for name in self.splits:
            self.reshape(name)
        self.repaint(), self.edit_method(), self.edit_helper()

    def save(self):
        rows = [f"{name},{id},{split}\n" for (name, id), split in self.splits.items()]
        self.shop.write("split.csv", "class,id,split\n" + "".join(rows))
        own = {"like": "sdfnet-vc-points-single", "method": "lab.mine:Mine"}
        figures = {
            f: {"curves": {"A": run}, "metrics": ["fscore@20"]} for f, run in FIGURES.items()
        }
        fixed = {"split": "split.csv", "backgrounds": "backgrounds", "runs": {"own": own}}
        self.shop.configure(figures=figures, **fixed, **self.settings)

    def reshape(self, name=None):
        """The file keeps its size and its date."""
        name = name or self.rng.choice(list(self.splits))
        number = int(name[1].removeprefix(name[0]))
        depth = 0.3 + 0.4 * (name[0] == "tiles") + number / 200
        file = self.shop.box("/".join(name), self.rng.choice([0.2, 0.5]), depth)
        lines = [
            line.replace(" ", "/1 ").replace("f/1", "f") + "/1" if line[0] == "f" else line
            for line in file.read_text().splitlines()
        ]
        file.write_text("\n".join(["mtllib ../../paint/paint.mtl", "usemtl m", "vt 0 0", *lines]))
        os.utime(file, (1e9, 1e9))

    def add_mesh(self):
        self.added += 1
        name = self.rng.choice(["bars", "tiles"])
        name = name, f"{name}{1 + self.added}"
        self.splits[name] = self.rng.choice(["train", "test"])
        self.reshape(name)
        return name

    def add_slow_mesh(self):
        self.slow = [self.add_mesh()[1]]

    def calm_down(self):
        self.slow = []

    def remove_mesh(self):
        for name in list(self.splits)[4:][:2]:
            del self.splits[name]
            (self.shop.folder / "meshes" / name[0] / f"{name[1]}.obj").unlink()

    def swap_splits(self):
        name = self.rng.choice(["bars", "tiles"])
        first, second = (name, f"{name}0"), (name, f"{name}1")
        self.splits[first], self.splits[second] = self.splits[second], self.splits[first]

    def repaint(self):
        colour = self.rng.choice(["red", "blue"])
        Image.new("RGB", (4, 4), colour).save(self.shop.folder / "paint/paint.png")

    def edit_method(self):
        self.shop.write("lab/mine.py", METHOD.format(epochs=self.rng.choice([2, 3])))

    def edit_helper(self):
        file = self.shop.write("lab/rates.py", f"RATE = {self.rng.choice([0.02, 0.05])}\n")
        os.utime(file, (1e9, 1e9))

    def change_setting(self):
        scoring = {"samples": 300, "resolution": 4, "thresholds": [20]}
        key, value = self.rng.choice(
            [
                ("seeds", 2),
                ("sdfnet", {"epochs": 3, "exposures_per_job": 1}),
                ("scoring", scoring | {"scaling": "own"}),
                ("scoring", scoring | {"thresholds": [20, 30]}),
                ("corpus", {"shard_size": 2}),
                ("views", {"count": 2}),
                ("compute", {"checkpoints": "weights", "save_every": 1e-9}),
            ]
        )
        self.settings = {} if len(self.settings) > 1 else self.settings | {key: value}

    def lose_a_file(self):
        patterns = "cache/*/*.h5", "cache/runs/**/*.h5", "figures/*", "*.csv"
        found = sorted(self.shop.results.glob(self.rng.choice(patterns)))
        for file in self.rng.sample(found, min(len(found), 1)):
            if file not in self.theirs:
                file.unlink()

    def leave_a_file(self):
        folders = sorted(f for f in self.shop.results.glob("cache/*") if f.is_dir())
        file = self.rng.choice([self.shop.results / "cache", *folders]) / "0123456789ab.txt"
        if file.parent.exists() and file.parent.name not in ("journals", "controller"):
            self.theirs[file] = file.write_text("mine")

    def get_killed(self):
        self.save()
        self.run(*FIGURES, "table3", ok=None, kill_after=self.rng.randint(1, 60))

    def clean(self):
        self.shop.cshapes("clean", "--delete", ok=None)

    def run(self, *words, **options):
        return self.shop.run(*words, slow=self.slow, remember=self.memory, **options)

    def step(self):
        edits = [
            *(self.reshape, self.add_mesh, self.add_slow_mesh, self.calm_down, self.remove_mesh),
            *(self.swap_splits, self.repaint, self.edit_method, self.edit_helper),
            *(self.change_setting, self.change_setting, self.lose_a_file, self.leave_a_file),
            *(self.get_killed, self.get_killed, self.clean, self.clean),
        ]
        for edit in self.rng.sample(edits, self.rng.randint(1, 4)):
            print(edit.__name__, end=" ")
            edit()
        self.save()
        targets = self.rng.sample([*FIGURES, "table3", "dataset"], self.rng.randint(1, 3))
        print("->", *targets, flush=True)
        self.run(*targets)
        return targets

    def check(self, targets):
        shown = self.shop.shown()
        files = {"dataset": "objects.csv"} | {f: f"figures/{f}.csv" for f in [*FIGURES, "table3"]}
        assert {files[target] for target in targets} <= shown.keys()
        scored = {
            row["run"] for row in csv.DictReader(shown.get("scores.csv", b"").decode().splitlines())
        }
        stems = {name.partition(".")[0] for name in shown}
        made = [t for t in files if files[t].partition(".")[0] in stems or FIGURES.get(t) in scored]
        shutil.rmtree(self.shop.folder / "fresh", ignore_errors=True)
        self.run(*made, "--config", "results=fresh")
        fresh = self.shop.shown("fresh")
        assert {FIGURES[target] for target in targets if target in FIGURES} <= scored
        for name in fresh.keys() & {"scores.csv", "summary.csv"}:  # a run's scores may be lost
            lines = fresh[name].splitlines(keepends=True)
            kept = (line for line in lines if line.split(b",")[0].decode() in {"run", *scored})
            fresh[name] = b"".join(kept)
        assert [name for name in shown if shown[name] != fresh.get(name)] == []
        assert all(file.exists() for file in self.theirs)


def test_a_folder_with_a_history_shows_what_a_fresh_one_does(empty_workshop, tmp_path):
    walk = Walk(empty_workshop, tmp_path)
    for number in range(STEPS):
        print(number, end=": ")
        walk.check(walk.step())
