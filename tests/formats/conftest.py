import numpy as np
import pytest

from pipeline.worker import Worker


@pytest.fixture(scope="package")
def picture():
    """int (S, S, 3): a model's render from the front, always under the same light."""
    with Worker(time_limit=120, restart_after=1000) as worker:

        def picture(model, pose=None, size=32):
            poses, rng = (np.eye(3) if pose is None else pose)[None], np.random.default_rng(0)
            options = {"size": size, "samples": 8, "denoise": False, "device": "cpu"}
            (rgba,) = worker.call(
                "pipeline.render.blender:render_rgb", model, poses, rng, **options
            )
            return rgba[..., :3].astype(int) * rgba[..., 3:] // 255

        yield picture
