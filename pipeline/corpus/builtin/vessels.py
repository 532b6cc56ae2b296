"""Mugs, bottles and bathtubs."""

import numpy as np
from numpy.random import Generator

from pipeline.corpus.builtin.primitives import Parts, box, circle, lathe, loft, rod


def mug(rng: Generator) -> Parts:
    rim, height, taper, bulge = rng.uniform([0.28, 0.58, 0.7, 0.97], [0.4, 1, 1.08, 1.12])
    wall, foot = rng.uniform(0.07, 0.09), taper * rim
    belly = bulge * (foot + rim) / 2
    outside = [(foot, 0), (belly, height / 2), (rim, height)]
    inside = [(radius - wall, max(y, wall)) for radius, y in reversed(outside)]
    yield "body", lathe(outside + inside, 14)
    if rng.random() < 0.25:
        yield "trim", lathe([(foot + 0.03, -0.05), (foot + 0.01, 0.02)], 14)

    # The handle is half an ellipse whose ends follow the slope of the wall and stay within it.
    reach, half, width = rng.uniform([0.22, 0.24 * height, 0.04], [0.32, 0.33 * height, 0.07])
    rings = []
    for angle in np.linspace(0, np.pi, rng.choice([5, 8])):
        ring = []
        for x, out in [(-width, -0.036), (width, -0.036), (width, 0.036), (-width, 0.036)]:
            y = 0.53 * height + (half + out) * np.cos(angle)
            radius = np.interp(y, [0, height / 2, height], [foot, belly, rim]) - wall / 2
            ring.append((x, y, radius + (reach + out) * np.sin(angle)))
        rings.append(ring)
    yield "trim" if rng.random() < 0.4 else "body", loft(rings)


def bottle(rng: Generator) -> Parts:
    radius, neck, shoulder, slope = rng.uniform([0.12, 0.045, 0.45, 0.1], [0.25, 0.075, 0.7, 0.22])
    waist = radius * (rng.uniform(0.72, 0.88) if rng.random() < 0.25 else 1)
    flat = rng.uniform(0.6, 0.8) if rng.random() < 0.2 else 1
    squareness = 4 if rng.random() < 0.2 else 2
    profile = [
        (0.85 * radius, 0),
        (radius, 0.04),
        (waist, shoulder / 2),
        (radius, shoulder),
        (0.75 * radius, shoulder + slope / 2),
        (neck, shoulder + slope),
        (neck, 0.96),
    ]
    yield "body", lathe(profile, squareness=squareness).scaled(z=flat)
    yield "trim", lathe([(1.25 * neck, rng.uniform(0.9, 0.95)), (1.25 * neck, 1)], 8)
    if waist == radius and rng.random() < 0.8:
        label = [
            (radius + 0.003, share * shoulder) for share in rng.uniform([0.2, 0.65], [0.4, 0.9])
        ]
        yield "light", lathe(label, squareness=squareness, capped=False).scaled(z=flat)


def bathtub(rng: Generator) -> Parts:
    width, height, squareness = rng.uniform([0.44, 0.24, 2.4], [0.7, 0.4, 6])
    built_in = rng.random() < 0.4
    foot = 1 if built_in else rng.uniform(0.7, 0.88)
    # Each ring is (scale, inset, y): an inset keeps the wall as thick at the sides as at the ends.
    outside = [(foot, 0.02, 0), (1, 0.02, height - 0.05), (1, 0, height - 0.05), (1, 0, height)]
    inside = [(1, 0.09, height), (0.92 * foot, 0.09, 0.07)]
    rings = []
    for index, (scale, inset, y) in enumerate(outside + inside):
        plan = circle(20, 30 if built_in and index < len(outside) else squareness)
        rings.append([(x, y, z) for x, z in plan * (scale * np.array([width, 1]) / 2 - inset)])
    yield "light" if rng.random() < 0.6 else "body", loft(rings)

    if not built_in and rng.random() < 0.65:
        x, z = 0.25 * foot * width, 0.3 * foot
        yield "trim", rod((x, 0.04, z), (x + 0.03, -0.08, z + 0.03), 0.04).at_corners()
    if rng.random() < 0.75:
        top = height + rng.uniform(0.1, 0.18)
        yield "trim", rod((0, height - 0.02, 0.455), (0, top - 0.01, 0.455), 0.034)
        yield "trim", box(0.06, (top - 0.05, top), (0.32, 0.49))
