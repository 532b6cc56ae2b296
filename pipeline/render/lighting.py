"""The random part of an RGB view: how glossy the object is, and how each view is lit."""

from dataclasses import dataclass

import numpy as np

# Brightness is what a white, matte surface that faces the light shows, as a share of full scale.
# The ambient light keeps shadows readable, and the two together seldom clip.
AMBIENT_BRIGHTNESS = 0.22
LIGHT_BRIGHTNESS = (0.4, 0.8)
LIGHT_REGION = ((-2.0, -0.5, 2.0), (2.0, 2.5, 3.0))  # Corners of a box in the viewer frame.
TEMPERATURE = (5000.0, 7000.0)
SPECULAR = (0.6, 0.9)
ROUGHNESS = (0.1, 0.25)


@dataclass(frozen=True)
class Finish:
    """One object's reflectance, on the scales of Blender's Principled shader."""

    specular: float
    roughness: float


@dataclass(frozen=True)
class Light:
    """One view's light, in Blender's terms. `position` (3,) is in the viewer frame."""

    kind: str
    position: np.ndarray
    watts: float
    kelvin: float


def sample_finish(rng: np.random.Generator) -> Finish:
    return Finish(specular=rng.uniform(*SPECULAR), roughness=rng.uniform(*ROUGHNESS))


def sample_light(rng: np.random.Generator) -> Light:
    """An area or a point light on the camera's side, which is to be aimed at the origin."""
    kind = "AREA" if rng.random() < 0.5 else "POINT"
    position = rng.uniform(*LIGHT_REGION)
    # A point spreads its power over the sphere, so it needs four times an area light's.
    spread = np.pi if kind == "AREA" else 4 * np.pi
    watts = rng.uniform(*LIGHT_BRIGHTNESS) * np.pi * spread * float(position @ position)
    return Light(kind, position, watts, kelvin=rng.uniform(*TEMPERATURE))
