"""Seeded random models: a few operators in a row, with branches that join."""

import numpy as np
from openvino import opset14 as ops
from openvino_graph import Graph
from random_operators import OPERATORS

MOST_ELEMENTS = 1_500_000


def first_value(g):
    batch, channels = g.pick(*[1] * 9, 2), g.pick(1, 3, 3, 4, 8, 10, 16, 16, 24, 32, 32, 64, 96)
    # One in six is so large that the compiler cuts it up.
    sides = (56, 75, 112, 160) if g.chance(1 / 6) else (1, 4, 7, 8, 12, 14, 16, 19, 28)
    image = [batch, channels, g.pick(*sides), g.pick(*sides)]
    sequence = [batch, g.pick(1, 5, 16, 49, 128), g.pick(16, 30, 64, 96, 384)]
    shape = g.pick(*[image] * 8, sequence, sequence, sequence[1:], [*image[:2], 4, 6, g.pick(5, 8)])
    if g.chance(0.1):
        pixels = g.input(g.random.integers(0, 256, shape, np.uint8))
        centred = g.apply(ops.subtract, g.apply(ops.convert, pixels, np.float32), np.float32(128))
        return g.apply(ops.multiply, centred, np.float32(1 / 64))
    return g.input(shape)


def is_informative(y):
    """Large enough to compare, in fp16's range, and not so sensitive that any result would pass."""
    if y is None or y.rank < 2 or not 16 <= y.exact.size <= MOST_ELEMENTS or not np.isfinite(y.exact).all():
        return False
    steady = np.linalg.norm(y.rough - y.exact) < 0.15 * np.linalg.norm(y.exact)
    return steady and y.exact.std() > 0.01 and np.abs(y.exact).max() < 500


def next_value(g, x):
    for _ in range(200):
        operator = g.pick(*OPERATORS)
        try:
            y = operator(g, x)
        except RuntimeError:  # OpenVINO refuses these settings for this shape
            continue
        if is_informative(y):
            return y
    return x


def random_model(seed):
    """The graph, and the values that are its outputs. Odd seeds are quantised."""
    g = Graph(seed)
    signed = g.chance(0.3)
    x = first_value(g)
    for _ in range(g.between(1, 5)):
        if g.quantised and g.chance(0.85):
            x = g.quantise(x, 1 if g.chance(0.1) else None, signed=signed)
        g.values.append(x)
        x = next_value(g, x)
    outputs = [g.quantise(x, signed=signed) if g.quantised and g.chance(0.6) else x]
    if len(g.values) > 1 and g.chance(0.25):
        outputs += {g.pick(*g.values[1:])} - {*outputs}
    return g, outputs
