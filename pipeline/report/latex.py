"""Tables for LaTeX's booktabs package, in which a user's text stays text."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from pipeline.store.atomic import write_text

SPECIALS = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a row's closing \\, these would be read as its options.
    | {"[": "{[}", "*": "{*}", "\n": " "}
)
Rows = Sequence[Sequence[object]]


class Markup(str):
    """A cell that is LaTeX already."""


def write_table(path: Path, caption: str, alignment: str, blocks: Sequence[Rows]) -> None:
    """A rule parts each block of rows from the next. The first holds the headings."""
    body = "\n\\midrule\n".join("\n".join(map(_row, rows)) for rows in blocks)
    label = re.sub(r"[^A-Za-z0-9]+", "-", path.stem)
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{latex(caption)}}}\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    write_text(path, "\n".join(lines) + "\n")


def with_interval(value: float, low: float, high: float) -> object:
    """A cell that gives the interval as a superscript and a subscript."""
    reach = f"^{{+{max(high - value, 0):.3f}}}_{{-{max(value - low, 0):.3f}}}"
    return value if math.isnan(value) else Markup(f"${value:z.3f}{reach}$")


def latex(cell: object) -> str:
    if isinstance(cell, float):
        return "--" if math.isnan(cell) else f"${cell:z.3f}$"
    return cell if isinstance(cell, Markup) else str(cell).translate(SPECIALS)


def _row(cells: Sequence[object]) -> str:
    return " & ".join(map(latex, cells)) + r" \\"
