"""CIFAR-100 (Krizhevsky, 2009) in its official forms."""

import pickle
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from pipeline.errors import UserError

URL = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
MD5 = "eb9058c3a382ffc7106e4002c42a8d85"
CLASSES = """
    apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus butterfly
    camel can castle caterpillar cattle chair chimpanzee clock cloud cockroach couch crab crocodile
    cup dinosaur dolphin elephant flatfish forest fox girl hamster house kangaroo keyboard lamp
    lawn_mower leopard lion lizard lobster man maple_tree motorcycle mountain mouse mushroom
    oak_tree orange orchid otter palm_tree pear pickup_truck pine_tree plain plate poppy porcupine
    possum rabbit raccoon ray road rocket rose sea seal shark shrew skunk skyscraper snail snake
    spider squirrel streetcar sunflower sweet_pepper table tank telephone television tiger tractor
    train trout tulip turtle wardrobe whale willow_tree wolf woman worm
""".split()  # noqa: SIM905
"""In the order of the fine labels."""
PARTS = ("train", "test", "train.bin", "test.bin")


def read_cifar(path: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Labels (N,) and pixels (N, 32, 32, 3) by split, from the Python or the binary version."""
    try:
        parts = {name.removesuffix(".bin"): _decode(name, file) for name, file in _parts(path)}
        return {split: parts[split] for split in ("train", "test")}
    except (tarfile.TarError, pickle.UnpicklingError, EOFError, OSError, KeyError, ValueError) as e:
        raise UserError(f"images: {path} is not a whole CIFAR-100 archive ({e})") from None


def _parts(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        for name in PARTS:
            if (path / name).is_file():
                with (path / name).open("rb") as file:
                    yield name, file
        return
    with tarfile.open(path) as archive:
        for member in archive:
            if Path(member.name).name in PARTS and (content := archive.extractfile(member)):
                yield Path(member.name).name, content


def _decode(name: str, file: IO[bytes]) -> tuple[np.ndarray, np.ndarray]:
    if name.endswith(".bin"):
        records = np.frombuffer(file.read(), np.uint8).reshape(-1, 2 + 3 * 32 * 32)
        labels, planes = records[:, 1], records[:, 2:]
    else:
        content = _ArraysOnly(file, encoding="latin1").load()
        labels, planes = np.array(content["fine_labels"]), content["data"]
    return labels, planes.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


class _ArraysOnly(pickle.Unpickler):
    """The Python version is a pickle, and a pickle from elsewhere could run any code."""

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.split(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype")
        if is_array or (module, name) == ("_codecs", "encode"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it holds a {module}.{name}")
