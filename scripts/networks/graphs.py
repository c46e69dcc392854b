"""Small graphs, written in OpenVINO's operators."""

import numpy as np
from numpy.typing import ArrayLike
from openvino import Model, Node
from openvino import opset13 as ops


def half(values: ArrayLike) -> Node:
    return ops.constant(np.array(values, np.float16))


def fake_quantised(x: Node, step: ArrayLike) -> Node:
    low, high = half(np.multiply(step, -128)), half(np.multiply(step, 127))
    return ops.fake_quantize(x, low, high, low, high, 256)


def int8_matmul(form: str, rows: int, inner: int, columns: int) -> Model:
    """The input is quantised in the graph (`fq`) or comes quantised (`u8`)."""
    source = ops.parameter([rows, inner], np.uint8 if form == "u8" else np.float16)
    if form == "u8":
        x = (ops.convert(source, np.float16) - half(128)) * half(1 / 128)
    else:
        x = fake_quantised(source, 1 / 128)
    steps = np.full((columns, 1), 1 / 256)
    weights = ops.convert(ops.constant(np.ones((columns, inner), np.int8)), np.float16) * half(steps)
    return Model([ops.matmul(x, fake_quantised(weights, steps), False, True)], [source])


def matmul_with_fed_weights(rows: int, inner: int, columns: int) -> Model:
    """The int8 weights and their scales are inputs too, as in Intel's NPU Acceleration Library."""
    x = ops.parameter([rows, inner], np.float16)
    weights = ops.parameter([columns, inner], np.int8)
    scales = ops.parameter([1, columns], np.float16)
    product = ops.matmul(x, ops.convert(weights, np.float16), False, True)
    return Model([product * scales], [x, weights, scales])


def age_gender_head() -> Model:
    """The first layers of Intel's age and gender network, under the names that its timelines have."""
    random = np.random.default_rng(0)
    picture = ops.parameter([1, 3, 62, 62], np.float32)
    x, one, no_padding = picture, [1, 1], [0, 0]
    for layer, (inputs, outputs) in enumerate(((3, 48), (48, 64)), 1):
        filters = ops.constant(random.normal(0, 0.1, (outputs, inputs, 3, 3)).astype(np.float32))
        biases = ops.constant(random.normal(0, 0.1, (1, outputs, 1, 1)).astype(np.float32))
        x = ops.convolution(x, filters, one, no_padding, no_padding, one, name=f"conv{layer}")
        x = ops.add(x, biases, name=f"conv{layer}_bias")
        x = ops.max_pool(x, [2, 2], one, no_padding, no_padding, [3, 3], "ceil", name=f"pool{layer}")
        x = ops.relu(x.output(0), name=f"relu{layer}")
    return Model([x], [picture])
