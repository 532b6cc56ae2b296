"""Chairs, tables, sofas, benches and cabinets."""

import numpy as np
from numpy.random import Generator

from pipeline.corpus.builtin.primitives import Part, Parts, box, lathe, rod, sheet


def chair(rng: Generator) -> Parts:
    width, depth, seat, back = rng.uniform([0.42, 0.42, 0.3, 0.42], [0.66, 0.58, 0.52, 0.66])
    thickness = rng.uniform(0.07, 0.12)
    yield "body", box(width, (seat - thickness, seat), depth)

    base = rng.choice(["legs", "swivel", "panels"], p=[0.68, 0.2, 0.12])
    if base == "legs":
        yield "trim", _legs(rng, width, seat - 0.03, depth)
    elif base == "swivel":
        yield "dark", rod((0, 0.04, 0), (0, seat - 0.03, 0), 0.05)
        for angle in np.linspace(0, 2 * np.pi, 5, endpoint=False):
            yield "dark", rod((0, 0.08, 0), (0.3 * np.sin(angle), 0.04, 0.3 * np.cos(angle)), 0.04)
    else:
        yield "trim", _end_panels(width, seat - thickness, depth)

    if rng.random() < 0.55:
        rest = box(width, (-0.03, back), thickness)
    else:
        rest = box(width, (back * rng.uniform(0.5, 0.8), back), 0.07)
        for x in np.linspace(-1, 1, rng.integers(2, 5)) * (width / 2 - 0.04):
            rest += box(0.07, (-0.03, back - 0.02), 0.064).moved(x=x)
    yield "body", rest.leaning(rng.uniform(2, 16)).moved(y=seat, z=depth / 2 - 0.04)
    if rng.random() < 0.35:
        yield "trim", _arms(width, seat, depth, rng.uniform(0.16, 0.23))


def table(rng: Generator) -> Parts:
    height, thickness = rng.uniform([0.32, 0.06], [0.75, 0.1])
    under = height - thickness
    if rng.random() < 0.25:
        yield "body", lathe([(0.5, under), (0.5, height)], 16).scaled(z=rng.uniform(0.7, 1))
        if rng.random() < 0.6:
            foot, stem = rng.uniform([0.2, 0.05], [0.32, 0.1])
            yield "trim", lathe([(foot, 0), (foot, 0.06), (stem, 0.12), (stem, under)])
        else:
            yield "trim", _legs(rng, 0.62, under + 0.02, 0.48)
        return

    depth, overhang = rng.uniform([0.42, 0.02], [0.85, 0.16])
    width, inner = 1 - overhang, depth - overhang / 2
    yield "body", box(1, (under, height), depth)
    if rng.random() < 0.75:
        yield "trim", _legs(rng, width, under + 0.02, inner)
    else:
        yield "trim", _end_panels(width, under, inner)
    extra = rng.choice(["none", "apron", "shelf", "drawers"], p=[0.4, 0.25, 0.2, 0.15])
    if extra == "apron":
        yield "trim", box(width - 0.04, (under - 0.07, under), inner - 0.04)
    elif extra == "shelf":
        yield "body", box(width - 0.03, 0.06, inner - 0.03).moved(y=0.35 * under)
    elif extra == "drawers":
        yield "body", box((0.14, width / 2 - 0.01), (0.4 * under, under), inner - 0.02)


def sofa(rng: Generator) -> Parts:
    depth, seat, back = rng.uniform([0.36, 0.13, 0.17], [0.52, 0.19, 0.3])
    arm, arm_height, feet = rng.uniform([0.08, 0.1, 0], [0.15, 0.18, 0.07])
    yield "body", box(0.98, (0, seat), depth)
    rest = box(0.96, (0, seat + back), (-0.11, 0)).leaning(rng.uniform(0, 12))
    yield "body", rest.moved(z=depth / 2)
    if feet > 0.025:
        yield (
            "dark",
            box((0.39, 0.46), (-feet, 0), (depth / 2 - 0.1, depth / 2 - 0.03)).at_corners(),
        )
    if rng.random() < 0.9:
        x, top, end = 0.5 - arm / 2, seat + arm_height, depth / 2 + 0.01
        yield "body", box(arm, (0.005, top), 2 * end).moved(x=x).paired()
        if rng.random() < 0.4:
            yield "body", rod((x, top, -end - 0.01), (x, top, end + 0.01), 0.65 * arm, 8).paired()

    places = int(rng.integers(2, 4))
    pitch = (1 - 2 * arm) / places
    for x in (np.arange(places) - (places - 1) / 2) * pitch:
        cushion = box(pitch - 0.015, (seat, seat + 0.06), (-depth / 2 - 0.02, depth / 2 - 0.1))
        pillow = box(pitch - 0.025, (0.05, back + 0.02), 0.07).leaning(12)
        yield "trim", (cushion + pillow.moved(y=seat, z=depth / 2 - 0.14)).moved(x=x)
    if rng.random() < 0.2:
        chaise = (-depth / 2 - rng.uniform(0.18, 0.32), -depth / 2)
        yield "trim", box((0.5 - arm - pitch, 0.5 - arm), (0, seat + 0.055), chaise)


def bench(rng: Generator) -> Parts:
    depth, seat, back, span = rng.uniform([0.22, 0.2, 0.2, 0.76], [0.36, 0.3, 0.3, 0.98])
    planks = int(rng.integers(1, 4))
    for z in (np.arange(planks) - (planks - 1) / 2) * depth / planks:
        yield "body", box(1, (seat - 0.06, seat), depth / planks - 0.012).moved(z=z)
    if rng.random() < 0.6:
        yield "trim", _legs(rng, span, seat - 0.03, depth)
    else:
        yield "trim", _end_panels(span, seat - 0.06, depth)
    if rng.random() < 0.3:
        yield "trim", box(span - 0.02, 0.06, depth - 0.1).moved(y=0.3 * seat)
    if rng.random() < 0.75:
        rest = box(0.065, (-0.04, back - 0.01), 0.056).moved(x=span / 2 - 0.04).paired()
        rails = [(0.4, 1)] if rng.random() < 0.5 else [(0.22, 0.52), (0.7, 1)]
        for low, high in rails:
            rest += box(1, (low * back, high * back), 0.062)
        yield "body", rest.leaning(rng.uniform(5, 18)).moved(y=seat, z=depth / 2 - 0.03)
        if rng.random() < 0.5:
            yield "trim", _arms(span, seat, depth, 0.14)


def cabinet(rng: Generator) -> Parts:
    width, height, depth = rng.uniform([0.45, 0.5, 0.3], [1, 1, 0.48])
    front = -depth / 2
    yield "body", box(width + 0.04, (height, height + 0.06), depth + 0.04)
    if rng.random() < 0.5:
        yield "dark", _legs(rng, width, 0.14, depth).moved(y=-rng.uniform(0.06, 0.13))

    closed = height * (rng.uniform(0.45, 0.65) if rng.random() < 0.3 else 1)
    yield "body", box(width, (0, closed), depth)
    if closed < height:
        yield "body", _end_panels(width, height - closed, depth).moved(y=closed)
        x, z = width / 2, depth / 2 - 0.01
        yield "trim", sheet([(-x, closed, z), (-x, height, z), (x, height, z), (x, closed, z)])

    doors = rng.random() < 0.5
    columns = 2 if doors or width > 0.8 else 1
    rows = 1 if doors else int(rng.integers(2, 5))
    for column, row in np.ndindex(columns, rows):
        x, y = ((column + 0.5) / columns - 0.5) * width, (row + 0.5) / rows * closed
        panel = box(width / columns - 0.04, closed / rows - 0.04, 0.04)
        yield "trim", panel.moved(x, y, front)
        handle = box(0.04, 0.14, 0.06) if doors else box(0.14, 0.04, 0.06)
        yield "dark", handle.moved(np.sign(x) * 0.07 if doors else x, y, front - 0.03)


def _legs(rng: Generator, width: float, height: float, depth: float) -> Part:
    """Four legs, square or round, straight or splayed, under a top of this width and depth."""
    radius, sides = (rng.uniform(0.046, 0.062), 4) if rng.random() < 0.6 else (0.04, 8)
    x, z = width / 2 - radius, depth / 2 - radius
    splay = height * rng.uniform(0.05, 0.16) if rng.random() < 0.3 else 0
    return rod((x + splay, 0, z + splay), (x, height, z), radius, sides).at_corners()


def _end_panels(width: float, height: float, depth: float) -> Part:
    return box((width / 2 - 0.07, width / 2), (0, height), depth).paired()


def _arms(width: float, seat: float, depth: float, height: float) -> Part:
    top = seat + height
    rail = box(0.075, (top - 0.06, top), (-depth / 2, depth / 2 + 0.02))
    post = box(0.062, (seat - 0.03, top - 0.03), (-depth / 2 + 0.02, -depth / 2 + 0.085))
    return (rail + post).moved(x=width / 2 - 0.02).paired()
