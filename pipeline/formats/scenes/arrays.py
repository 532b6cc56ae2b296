"""A Blender mesh's data as arrays."""

from typing import Any

import numpy as np


def array_of(collection: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    """The property `name` of each of N items, (N, width)."""
    values: np.ndarray = np.empty((len(collection), width), dtype)
    collection.foreach_get(name, values.ravel())
    return values


def positions(mesh: Any) -> np.ndarray:
    return array_of(mesh.attributes["position"].data, "vector", 3)


class Triangles:
    """The F triangles of a mesh: `vertices` (F, 3), and the material's slot of each, (F,)."""

    def __init__(self, mesh: Any) -> None:
        self._mesh = mesh
        self._loops = array_of(mesh.loop_triangles, "loops", 3, np.int32)
        self._polygons = array_of(mesh.loop_triangle_polygons, "value", 1, np.int32)
        # The triangles offer these two themselves, but work them out one by one.
        self.vertices = self._integers(".corner_vert", len(mesh.loops))[self._loops]
        self.slots = self._integers("material_index", len(mesh.polygons))[self._polygons[:, 0]]

    def _integers(self, name: str, count: int) -> np.ndarray:
        """(count,) from one of Blender's own attributes, which it leaves out if they are all 0."""
        if found := self._mesh.attributes.get(name):
            return array_of(found.data, "value", 1, np.int32)[:, 0]
        return np.zeros(count, np.int32)

    def uv(self, name: str) -> np.ndarray | None:
        """(F, 3, 2) from the map of that name, or from the default one."""
        for layer in self._mesh.uv_layers:
            if layer.name == name or (not name and layer.active_render):
                return array_of(layer.uv, "vector", 2)[self._loops]
        return None

    def colours(self, name: str) -> np.ndarray | None:
        """Linear (F, 3, 3) from the attribute of that name, or from the default colours."""
        attributes = self._mesh.attributes
        found = attributes.get(name or attributes.default_color_name or "displayColor")
        rows = {"POINT": self.vertices, "CORNER": self._loops, "FACE": self._polygons.repeat(3, 1)}
        if found and found.domain in rows:
            if found.data_type in ("FLOAT_COLOR", "BYTE_COLOR"):
                return array_of(found.data, "color", 4)[rows[found.domain], :3]
            if found.data_type == "FLOAT_VECTOR":
                return array_of(found.data, "vector", 3)[rows[found.domain]]
        return None
