"""Moved to the store."""

from pipeline.store.timings import FOLDER, Timing, read_timings

__all__ = ["FOLDER", "Timing", "read_timings"]
