"""Errors that are the input's fault, and so are shown without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause in a line or two."""


class MeshError(UserError):
    """One mesh cannot be used. A dataset skips it, and keeps the message as the reason."""
