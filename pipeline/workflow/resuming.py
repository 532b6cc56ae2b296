"""Moved to the store."""

from pipeline.store.progress import resumable

__all__ = ["resumable"]
