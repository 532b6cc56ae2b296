"""The text of an OBJ file as numbers. A million faces would crawl in a loop over its lines.

So array operations read it, a block at a time, since they take many times the text's memory.
The text stays bytes, and its encoding does not matter.
"""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.errors import MeshError

BLOCK_BYTES = 1 << 20
_NEWLINE, _SPACE = b"\n "


def read_blocks(path: Path) -> Iterator["Records"]:
    """Each ends with a whole statement."""
    with path.open(encoding="latin-1") as file:  # which makes any line ending a line feed
        while text := file.read(BLOCK_BYTES):
            lines = [text + file.readline()]
            while lines[-1].endswith("\\\n"):
                lines.append(file.readline())
            yield Records("".join(lines).encode("latin-1"))


class Records:
    """Some lines of an OBJ file, looked up by keyword."""

    def __init__(self, text: bytes) -> None:
        if b"\0" in text:
            raise MeshError("NUL bytes: the file is damaged or is not text")
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ")
        if _is_cut_short(text[text.rfind(b"\n") + 1 :].split()):
            raise MeshError("the file is truncated")
        # A backslash continues a list of numbers. Elsewhere it may end a Windows path.
        text = re.sub(rb"\\\n(?= *[-+.\d])", b" ", text)
        text = re.sub(rb"\n +", b"\n", text).lstrip() + b"\n"

        self._bytes = np.frombuffer(text, dtype=np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        self._lengths = np.diff(ends, prepend=0)
        self._starts = ends - self._lengths

    def find(self, keyword: bytes) -> np.ndarray:
        """The numbers of the lines that start with `keyword`."""
        lines = np.arange(len(self._starts))
        for offset, byte in enumerate(keyword + b" "):
            lines = lines[self._bytes[self._starts[lines] + offset] == byte]
        return lines

    def arguments(self, keyword: bytes) -> bytes:
        """Those lines, without the keyword and without comments."""
        return re.sub(rb"#.*", b"", self._select(keyword))

    def names(self, keyword: bytes) -> list[bytes]:
        """The rest of each of those lines, in which `#` and spaces are ordinary letters."""
        return [line.strip() for line in self._select(keyword).splitlines()]

    def _select(self, keyword: bytes) -> bytes:
        lines = self.find(keyword)
        chosen = np.zeros(len(self._starts), dtype=bool)
        chosen[lines] = True
        keep = np.repeat(chosen, self._lengths)
        keep[self._starts[lines, None] + np.arange(len(keyword))] = False
        return self._bytes[keep].tobytes()


def _is_cut_short(words: list[bytes]) -> bool:
    """Whether a last line, which has no line break, stops in the middle of a vertex or face."""
    if words[:1] not in ([b"v"], [b"f"]):
        return False
    if len(words) < 4 or words[-1].endswith(b"-"):
        return True
    return words[-1].endswith(b"/") and not words[-2].endswith(b"/")


def read_numbers(text: bytes, width: int) -> np.ndarray:
    """The first `width` numbers of each line (N, width), with NaN where a line has fewer."""
    if not text:
        return np.empty((0, width))
    padded = text.replace(b"\n", b" nan" * width + b"\n")
    return np.loadtxt(io.BytesIO(padded), usecols=range(width), ndmin=2)


def read_corners(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Each face's size (P,), and each corner's vertex and uv index (C, 2), with 0 for no uv."""
    letters = np.frombuffer(text, dtype=np.uint8)
    in_word = letters > _SPACE
    after_word = np.roll(in_word, 1) & ~in_word
    words_so_far = np.searchsorted(
        np.flatnonzero(after_word), np.flatnonzero(letters == _NEWLINE), side="right"
    )
    sizes = np.diff(words_so_far, prepend=0)
    if not sizes.any():
        return sizes, np.empty((0, 2), dtype=np.int64)

    # One corner per line, padded so that `1`, `1/2`, `1//3` and `1/2/3` all have two columns.
    words = np.where(in_word, letters, np.uint8(_NEWLINE))[in_word | after_word].tobytes()
    table = io.BytesIO(words.replace(b"\n", b"/0\n").replace(b"//", b"/0/"))
    return sizes, np.loadtxt(table, dtype=np.int64, delimiter="/", usecols=(0, 1), ndmin=2)
