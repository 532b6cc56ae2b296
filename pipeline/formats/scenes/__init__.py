"""glTF, FBX, USD and .blend files, as Blender evaluates them.

Blender may crash, hang or leak, so it only ever runs in a `Worker`'s child. The modules of this
package are imported there alone.
"""

import atexit
import functools
import os
import threading
from pathlib import Path

from pipeline import worker
from pipeline.blender import import_blender, require_blender
from pipeline.formats.model import Model

TIME_LIMIT = 900.0
FILES_PER_CHILD = 128


def read_scene(path: Path, *, appearance: bool) -> Model:
    """Every face that a render would show, with y up and in the file's own units."""
    if not worker.in_child():
        own = _worker_of(os.getpid(), threading.get_ident())
        return own.call(f"{__name__}:read_scene", path.absolute(), appearance=appearance)
    import_blender(one_thread=True)
    from pipeline.formats.scenes.assembly import scene_model

    return scene_model(path.absolute(), appearance)


@functools.cache
def _worker_of(process: int, thread: int) -> worker.Worker:
    """Kept, since Blender takes longer to start than to read most files."""
    require_blender()
    own = worker.Worker(TIME_LIMIT, FILES_PER_CHILD)
    atexit.register(own.close)
    return own
