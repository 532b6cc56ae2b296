"""Lamps, displays, loudspeakers, rifles and guitars."""

import numpy as np
from numpy.random import Generator

from pipeline.corpus.builtin.primitives import Parts, box, lathe, loft, rod, sheet, slab, tube


def lamp(rng: Generator) -> Parts:
    foot, rim, height, taper = rng.uniform([0.14, 0.18, 0.22, 0.35], [0.24, 0.36, 0.42, 0.9])
    yield "trim", lathe([(foot, 0), (0.9 * foot, 0.07)], 4 if rng.random() < 0.25 else 12)
    kind = rng.choice(["pole", "vase", "desk"], p=[0.45, 0.3, 0.25])
    if kind == "desk":
        elbow, head = (0, rng.uniform(0.45, 0.6), 0.2), (0, 0.9, rng.uniform(-0.3, -0.12))
        yield "trim", rod((0, 0.04, 0), elbow, 0.04) + rod(elbow, head, 0.04)
        shade = lathe([(0.75 * rim, -0.24), (0.5 * rim, -0.06), (0.05, 0.05)])
        yield "body", shade.leaning(rng.uniform(10, 40)).moved(*head)
        return

    bottom = 1 - height
    yield "trim", rod((0, 0.04, 0), (0, 0.97, 0), rng.uniform(0.036, 0.05), 8)
    if kind == "vase":
        belly, level = rng.uniform([0.11, 0.3], [0.19, 0.6])
        yield "body", lathe([(0.07, 0.06), (belly, level * bottom), (0.05, 0.92 * bottom)], 10)
    sides = 4 if rng.random() < 0.2 else 14
    # The top is closed, or a shade with no thickness would float free of its pole.
    yield "light", lathe([(taper * rim, 0.94), (taper * rim, 1)], sides)
    shade = lathe([(rim, bottom), (taper * rim, 0.94)], sides, capped=rng.random() < 0.85)
    yield "light", shade


def display(rng: Generator) -> Parts:
    height, depth, bezel, stand = rng.uniform([0.52, 0.07, 0.03, 0.1], [0.82, 0.12, 0.07, 0.26])
    case = box(1, (0, height), depth)
    if rng.random() < 0.45:
        plan = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        steps = [(0.42, depth / 2), (0.25, depth / 2 + rng.uniform(0.05, 0.32))]
        case += loft([[(s * x, height * (0.5 + s * y), z) for x, y in plan] for s, z in steps])
    x, top, z = 0.5 - bezel, height - bezel, -depth / 2 - 0.003
    screen = sheet([(-x, bezel, z), (-x, top, z), (x, top, z), (x, bezel, z)])
    lean = rng.uniform(0, 10)
    yield "dark" if rng.random() < 0.5 else "body", case.leaning(lean).moved(y=stand)
    yield "glass", screen.leaning(lean).moved(y=stand)

    base = rng.choice(["round", "square", "feet"], p=[0.4, 0.4, 0.2])
    width, reach = rng.uniform([0.36, 0.26], [0.6, 0.4])
    neck = box(rng.uniform(0.08, 0.2), (0.03, stand + 0.06), 0.07).moved(z=0.02)
    if base == "round":
        yield "trim", neck + lathe([(0.5, 0), (0.45, 0.06)]).scaled(x=width, z=reach)
    elif base == "square":
        yield "trim", neck + box(width, (0, 0.06), reach)
    else:
        yield "trim", (neck + box(0.1, (0, 0.06), reach)).moved(x=0.33).paired()


def loudspeaker(rng: Generator) -> Parts:
    width, depth, taper = rng.uniform([0.32, 0.32, 0.6], [0.8, 0.7, 1.3])
    x, z, back = width / 2, depth / 2, min(taper, 1) * width / 2
    plan = [(-x, -z), (x, -z), (back, z), (-back, z)]
    yield "body", loft([[(a, y, b) for a, b in plan] for y in (0, 1)], convex=True)
    if rng.random() < 0.4:
        yield "trim", box(width + 0.1, (-0.06, 0), depth + 0.1)

    # Drivers grow downwards, from the tweeter to the woofer.
    shares = np.linspace(rng.uniform(0.4, 0.8), 1, rng.integers(2, 5 if width < 0.5 else 3))
    pitches = 0.92 * shares / shares.sum()
    for pitch, y in zip(pitches, 0.96 - np.cumsum(pitches) + pitches / 2, strict=True):
        radius = 0.44 * min(pitch, width)
        rim = tube([(0, radius, 0), (-0.045, radius, 0), (-0.008, 0.4 * radius, 0)], 12)
        yield "dark", rim.moved(y=y, z=-z)
        yield "light", tube([(0, 0.4 * radius, 0), (-0.04, 0.2 * radius, 0)], 6).moved(y=y, z=-z)


def rifle(rng: Generator) -> Parts:
    barrel, guard, butt, drop = rng.uniform([0.03, -0.36, 0.2, 0.1], [0.037, -0.2, 0.28, 0.17])
    yield "dark", rod((0, 0.01, -0.5), (0, 0.01, 0), barrel, 8)
    yield "dark", box(0.07, (-0.05, 0.05), (-0.08, butt))
    yield "body", box(0.08, (-rng.uniform(0.04, 0.06), 0.035), (guard, -0.08))
    yield "body", slab(0.066, [(butt, 0.035), (butt, -0.045), (0.5, -drop), (0.5, 0.025)])
    yield "dark", box(0.03, (0.02, 0.075), (-0.47, -0.44))
    if rng.random() < 0.8:
        grip = box(0.06, (-rng.uniform(0.13, 0.18), 0), 0.065)
        yield "body", grip.leaning(-20).moved(y=-0.02, z=butt - 0.08)
    if rng.random() < 0.7:
        magazine = box(0.06, (-rng.uniform(0.1, 0.23), 0), rng.uniform(0.065, 0.1))
        yield "trim", magazine.leaning(rng.uniform(0, 22)).moved(y=-0.02, z=-0.01)
    if rng.random() < 0.55:
        lens, y = rng.uniform(-0.14, -0.04), 0.105
        scope = [(lens, 0.042, y), (lens + 0.07, 0.03, y), (0.13, 0.03, y), (0.18, 0.036, y)]
        yield "trim", tube(scope) + box(0.05, (0.04, y), (0.03, 0.11))


def guitar(rng: Generator) -> Parts:
    bout, length, upper, waist = rng.uniform([0.14, 0.34, 0.65, 0.52], [0.26, 0.56, 0.92, 0.7])
    acoustic = rng.random() < 0.55
    z = (rng.uniform(0.09, 0.14) if acoustic else rng.uniform(0.06, 0.08)) / 2
    widths = bout * np.array([0.4, 0.85, 1, 0.9, waist, upper, 0.9 * upper, 0.3])
    heights = length * np.array([0, 0.1, 0.28, 0.45, 0.62, 0.8, 0.93, 1])
    levels = zip(widths, heights, strict=True)
    yield "body", loft([[(-x, y, -z), (x, y, -z), (x, y, z), (-x, y, z)] for x, y in levels])
    if acoustic:
        yield "dark", tube([(-z - 0.004, 0.055, 0), (0, 0.055, 0)], 10).moved(y=0.6 * length)
    else:
        horn = rod((0.5 * bout, 0.8 * length, 0), (0.7 * bout, 1.2 * length, 0), 0.9 * z)
        yield "body", horn.paired() if rng.random() < 0.6 else horn
        for share in (0.45, 0.62):
            yield "light", box(0.09, 0.03, 0.02).moved(y=share * length, z=-z)
    yield "dark", box(0.13, 0.03, 0.03).moved(y=0.26 * length, z=-z)
    yield "dark", box(0.064, (0.76 * length, 0.88), 0.06).moved(z=0.02 - z)
    head = box(rng.uniform(0.09, 0.12), (-0.01, rng.uniform(0.1, 0.15)), 0.06)
    yield "trim", head.leaning(12).moved(y=0.87, z=0.02 - z)
