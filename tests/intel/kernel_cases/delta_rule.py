"""Linear attention as exporters write it: a loop over the tokens, which the compiler makes one kernel."""

import numpy as np
import openvino as ov
from openvino import opset14 as ops
from random_operators import real

from kernel_cases import emits

HEADS, TOKENS, WIDTH = 2, 24, 64


def one_token():
    sizes = [[1, WIDTH]] * 3 + [[1]] * 2 + [[WIDTH, WIDTH], [TOKENS, WIDTH]]
    step, *parts = (
        ops.parameter([], np.int32),
        *(ops.parameter([1, HEADS, *size], np.float32) for size in sizes),
    )
    query, key, value, decay, rate, state, results = parts
    query, key = (ops.unsqueeze(ops.squeeze(row, [2]), [-1]) for row in (query, key))
    faded = ops.multiply(state, ops.unsqueeze(ops.exp(decay), [-1]))
    error = ops.subtract(ops.squeeze(value, [2]), ops.reduce_sum(ops.multiply(faded, key), [-2], False))
    learnt = ops.add(faded, ops.multiply(key, ops.unsqueeze(ops.multiply(error, rate), [-2])))
    result = ops.reduce_sum(ops.multiply(learnt, query), [-2], True)
    outputs = [ops.constant(True), learnt, ops.scatter_update(results, ops.unsqueeze(step, 0), result, 2)]
    return ov.Model(outputs, [step, *parts])


def heads_first(x):
    return ops.transpose(x, [0, 2, 1, 3][: len(x.shape)]).output(0)


def of_unit_length(x):
    squares = ops.reduce_sum(ops.multiply(x, x), [-1], True)
    return ops.multiply(x, ops.divide(real(1), ops.sqrt(ops.add(squares, real(0.01)))))


def every_token(state, queries, keys, *others, normalises):
    if normalises:
        queries, keys = of_unit_length(queries), of_unit_length(keys)
    queries, *others = map(heads_first, (queries, keys, *others))
    width = ops.convert(ops.gather(ops.shape_of(queries), 3, 0), np.float32)
    scaled = ops.divide(queries, ops.power(width, real(0.5))).output(0)

    body, loop = one_token(), ops.loop(ops.constant(np.int32(TOKENS)), ops.constant(True))
    loop.set_function(body)
    loop.set_special_body_ports([0, 0])
    parts, (_, learnt, results) = body.get_parameters(), body.outputs
    for part, sequence in zip(parts[1:6], (scaled, *others), strict=True):
        loop.set_sliced_input(part, sequence, 0, 1, 1, -1, 2)
    loop.set_merged_input(parts[6], state, learnt)
    loop.set_merged_input(
        parts[7], ops.constant(real(np.zeros([1, HEADS, TOKENS, WIDTH]))).output(0), results
    )
    results, learnt = loop.get_iter_value(results, -1), loop.get_iter_value(learnt, -1)
    loop.validate_and_infer_types()
    return [heads_first(results), learnt]


@emits("gated_delta_net", on="4000 5010")
@emits("gated_delta_net", on="5010", release="2026.4.1")
def delta_rule(g):
    def layer(normalises):
        rows = [g.normal([1, TOKENS, HEADS, WIDTH], 0.1) for _ in range(3)]
        gates = [g.uniform([1, TOKENS, HEADS], *ends) for ends in ((-1, 0), (0, 1))]
        # The compiler fails where these are the model's own inputs.
        sequences = [g.apply(ops.tanh, g.input(array)) for array in rows + gates]
        return g.apply_all(every_token, g.input([1, HEADS, WIDTH, WIDTH]), *sequences, normalises=normalises)

    return layer(False) + layer(True)
