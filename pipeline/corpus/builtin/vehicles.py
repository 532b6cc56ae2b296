"""Airplanes, cars and watercraft."""

import numpy as np
from numpy.random import Generator

from pipeline.corpus.builtin.primitives import Part, Parts, box, loft, rod, sheet, slab, tube


def airplane(rng: Generator) -> Parts:
    radius, nose = rng.uniform([0.06, 0.1], [0.095, 0.24])
    sections = [(-0.5, 0.015, -0.01), (nose / 3 - 0.5, 0.65 * radius, 0), (nose - 0.5, radius, 0)]
    yield "body", tube([*sections, (0.2, radius, 0), (0.5, 0.035, 0.03)], 10)
    canopy = [(0, 0.01, 0), (0.05, 0.6 * radius, 0), (0.13, 0.6 * radius, 0), (0.2, 0.01, 0)]
    yield "glass", tube(canopy, 6).moved(y=0.6 * radius, z=0.55 * nose - 0.5)

    kind = rng.choice(["airliner", "fighter", "propeller"], p=[0.5, 0.25, 0.25])
    if kind == "airliner":
        span, chord, sweep, edge = rng.uniform([0.4, 0.2, 0.12, -0.2], [0.55, 0.3, 0.27, -0.1])
        yield "body", _wings(span, chord, sweep).moved(y=-0.02, z=edge)
        for share in [(0.42,), (0.36, 0.68)][rng.integers(2)]:
            x, z = share * span, edge + share * sweep
            yield "trim", rod((x, -0.065, z - 0.07), (x, -0.065, z + 0.09), 0.042, 8).paired()
    elif kind == "fighter":
        span, chord = rng.uniform([0.28, 0.38], [0.4, 0.56])
        yield "body", _wings(span, chord, chord - 0.1).moved(z=0.32 - chord)
        yield "dark", rod((0.06, 0, 0.1), (0.06, 0, 0.5), 0.045, 8).paired()
    else:
        span, chord, edge = rng.uniform([0.48, 0.18, -0.28], [0.62, 0.25, -0.18])
        yield "trim", _wings(span, chord, 0.03).moved(y=rng.choice([-0.03, radius]), z=edge)
        yield "dark", (box(0.28, 0.05, 0.03) + box(0.05, 0.28, 0.032)).moved(z=-0.47)

    fin, tail = rng.uniform([0.18, 0.16], [0.28, 0.24])
    yield "trim", slab(0.06, [(0.24, 0.02), (0.48, 0.02), (0.52, fin), (0.43, fin)])
    yield (
        "trim",
        _wings(tail, 0.15, 0.08).moved(y=fin - 0.04 if rng.random() < 0.2 else 0.03, z=0.35),
    )


def car(rng: Generator) -> Parts:
    width, wheel, body, cabin = rng.uniform([0.38, 0.075, 0.11, 0.1], [0.48, 0.115, 0.19, 0.17])
    floor, belt = 0.75 * wheel, 0.75 * wheel + body
    roof, nose = belt + cabin, belt - body * rng.uniform(0.15, 0.45)
    side = [(-0.5, floor), (0.5, floor), (0.5, belt - 0.02), (0.46, belt), (-0.25, belt)]
    yield "body", slab(width, [*side, (-0.5, nose)])

    kind = rng.choice(["saloon", "estate", "van", "pickup"], p=[0.45, 0.25, 0.12, 0.18])
    front = rng.uniform(-0.38, -0.3) if kind == "van" else rng.uniform(-0.26, -0.14)
    rear = {"saloon": rng.uniform(0.3, 0.4), "pickup": 0.14}.get(kind, 0.47)
    start = front + rng.uniform(0.08, 0.15)
    end = rear - (rng.uniform(0.08, 0.15) if kind == "saloon" else 0.03)
    windows = [(front, belt - 0.03), (rear, belt - 0.03), (end, roof), (start, roof)]
    yield "glass", slab(width - 0.05, windows)
    yield "body", box(width - 0.035, (roof - 0.012, roof + 0.015), (start - 0.01, end + 0.01))
    yield "body", box(width - 0.04, (belt, roof), 0.035).moved(z=(start + end) / 2)
    if kind == "pickup":
        yield "body", box((width / 2 - 0.06, width / 2), (belt, belt + 0.05), (0.14, 0.47)).paired()
    elif kind == "saloon" and rng.random() < 0.3:
        yield (
            "trim",
            slab(width, [(0.4, belt), (0.46, belt), (0.52, belt + 0.07), (0.43, belt + 0.06)]),
        )

    x, axle = width / 2, rng.uniform(0.27, 0.34)
    yield "dark", rod((x - 0.07, wheel, axle), (x + 0.02, wheel, axle), wheel, 10).at_corners()
    yield "light", rod((x, wheel, axle), (x + 0.026, wheel, axle), wheel / 2).at_corners()
    yield "light", box((x - 0.12, x - 0.03), (nose - 0.045, nose - 0.005), (-0.508, -0.49)).paired()


def watercraft(rng: Generator) -> Parts:
    beam, deck, bow, stern = rng.uniform([0.11, 0.1, 0.25, 0.65], [0.19, 0.17, 0.45, 0.95])
    # Sections from bow to stern: z, half width, height of the keel, height of the deck.
    sections = [
        (-0.5, 0.012, deck, deck + 0.05),
        (bow / 2 - 0.5, 0.7 * beam, 0.01, deck + 0.02),
        (bow - 0.5, beam, 0, deck),
        (0.25, beam, 0, deck),
        (0.5, stern * beam, 0.03, deck),
    ]
    rings = [
        [(-x, top, z), (-x / 2, keel, z), (x / 2, keel, z), (x, top, z)]
        for z, x, keel, top in sections
    ]
    yield "body", loft(rings)

    kind = rng.choice(["sailing", "steamer", "launch"], p=[0.35, 0.4, 0.25])
    if kind == "sailing":
        mast, top, boom = rng.uniform(-0.15, 0), rng.uniform(0.65, 0.9), deck + 0.08
        yield "trim", rod((0, deck - 0.02, mast), (0, top, mast), 0.034)
        yield "light", slab(0.06, [(mast, boom), (rng.uniform(0.32, 0.46), boom), (mast, top)])
        if rng.random() < 0.6:
            yield "light", sheet([(0, boom - 0.04, -0.46), (0, boom, mast), (0, 0.9 * top, mast)])
        return

    width, front, rear = 1.5 * beam, rng.uniform(-0.22, -0.05), rng.uniform(0.2, 0.4)
    for _ in range(rng.integers(1, 4) if kind == "steamer" else 1):
        top = deck + rng.uniform(0.07, 0.11)
        yield "light", slab(width, [(front, deck), (rear, deck), (rear, top), (front + 0.05, top)])
        yield "glass", box(width + 0.008, (top - 0.05, top - 0.02), (front + 0.02, rear - 0.03))
        deck, width, front, rear = top, 0.82 * width, front + 0.06, rear - 0.03
    if kind == "steamer":
        for z in np.linspace(front, rear, rng.integers(3, 5))[1:-1]:
            yield "trim", rod((0, deck - 0.02, z), (0, deck + 0.13, z + 0.02), 0.042, 8)


def _wings(span: float, chord: float, sweep: float) -> Part:
    """A pair, from a leading edge at z = 0 to tips `span` out and `sweep` back."""
    rings = [
        [
            (x, y, z),
            (x, y + half, z + length / 4),
            (x, y, z + length),
            (x, y - half, z + length / 4),
        ]
        for x, y, z, length, half in [
            (0, 0, 0, chord, 0.045),
            (span, 0.05 * span, sweep, max(0.1, min(0.16, chord - sweep)), 0.032),
        ]
    ]
    return loft(rings).paired()
