"""Writes docs/settings.md from the schema and the presets: `make docs`."""

from collections.abc import Iterator
from typing import Any

from pipeline.settings.declarations import UserFigure, UserRun
from pipeline.settings.load import load_settings
from pipeline.settings.section import Section

INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from pipeline/settings. Do not edit. -->

A value comes from `--config`, else from a `--configfile`, else from `config.yaml` in the working
folder, else from the preset. Relative paths start at the working folder.

```sh
snakemake --cores all fig3a --config seeds=3 'sdfnet={learning_rate: 1e-3}'
```

```yaml
sdfnet:
  learning_rate: 1e-3
  encoder: {width: 48}
```

An unknown key, a bad value or a missing path stops the workflow before any job starts.
"""


def reference() -> str:
    paper, demo = (load_settings({"preset": preset}) for preset in ("paper", "demo"))
    parts = [INTRODUCTION, _table(_rows(paper, demo, nested=False))]
    for name, section in paper:
        if isinstance(section, Section):
            about = type(paper).model_fields[name].description or section.__doc__
            rows = _rows(section, getattr(demo, name), nested=True)
            parts += [f"## `{name}`\n\n{about}\n", _table(rows)]
    for name, declaration in (("runs", UserRun), ("figures", UserFigure)):
        keys = [f"| `{key}` | {f.description} |" for key, f in declaration.model_fields.items()]
        table = "\n".join(["| Key | Meaning |", "|---|---|", *keys, ""])
        parts += [f"## `{name}.NAME`\n\n{declaration.__doc__}\n", table]
    return "\n".join(parts)


def _rows(paper: Section, demo: Section, *, nested: bool, prefix: str = "") -> Iterator[str]:
    for name, field in type(paper).model_fields.items():
        values = [getattr(section, name) for section in (paper, demo)]
        if not isinstance(values[0], Section):
            shown = ["results/paper", "results/demo"] if name == "results" else map(_shown, values)
            meaning = " ".join(str(field.description).split())
            yield f"| `{prefix}{name}` | {' | '.join(shown)} | {meaning} |"
        elif nested:
            yield from _rows(values[0], values[1], nested=True, prefix=f"{name}.")


def _shown(value: Any) -> str:
    if value in (None, (), {}):
        return ""
    if isinstance(value, dict):
        return ", ".join(f"`{key}`: {_shown(each)}" for key, each in value.items())
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _table(rows: Iterator[str]) -> str:
    return "\n".join(["| Key | Paper | Demo | Meaning |", "|---|---|---|---|", *rows, ""])


if __name__ == "__main__":
    print(reference(), end="")
