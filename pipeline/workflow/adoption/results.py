"""The tables, figures and report of an earlier release, and any that lack a journal."""

from pathlib import Path

from pipeline.store.shown import JOURNALS, STAMPS, journal_of

FILES = {
    "dataset": ("objects.csv", "dataset.json"),
    "report": ("report.html", "claims.csv", "context.csv"),
    "score_tables": ("scores.csv", "summary.csv"),
}


def released_results(root: Path) -> dict[Path, list[Path]]:
    """By their stamps. The score tables had none, and go with each figure's."""
    found = {}
    for stamp in sorted((root / STAMPS).glob("[!.]*." + "[0-9a-f]" * 12)):
        is_stamp = stamp.is_file() and stamp.read_bytes()[:7] in (b"", b'{"gaps"')
        if is_stamp and not (root / journal_of(stamp.name)).exists():
            is_drawn = (root / "figures" / f"{stamp.stem}.png").exists()
            suffixes = (".csv", ".pdf", ".png") if is_drawn else (".csv", ".tex")
            names = FILES.get(stamp.stem) or [f"figures/{stamp.stem}{s}" for s in suffixes]
            has_tables = (root / "logs/scores.log").exists() and not (root / JOURNALS).exists()
            found[stamp] = [root / name for name in (*names, *FILES["score_tables"] * has_tables)]
    return found
