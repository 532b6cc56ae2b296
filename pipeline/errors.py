"""Errors that are the input's fault, and so are shown without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something that the user can mend. The message names the cause in a line or two."""


class MeshError(UserError):
    """One mesh cannot be used. A dataset skips it, and keeps the message as the reason."""


class TransientError(MeshError):
    """One mesh failed for a cause that may lie in the machine: a time-out, a crash, a GPU fault.

    It is no verdict on the mesh. A dataset does without the object, and every run tries it again.
    """


def changed_meanwhile(what: object) -> UserError:
    """A job would store one content under the name of another."""
    return UserError(f"{what} has changed since the workflow started; run it again")


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with just the message. Snakemake would add a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
