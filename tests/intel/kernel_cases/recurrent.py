import numpy as np
from openvino import opset14 as ops

from kernel_cases import emits


def weights_of(g, shapes, are_inputs):
    arrays = [g.normal(shape, 1 / np.sqrt(shape[-1])) for shape in shapes]
    return [g.input(array) for array in arrays] if are_inputs else arrays


def lstm(g, direction, units, *, batch=1, steps=6, weights_are_inputs=False, lengths=None):
    ways = 2 if direction == "bidirectional" else 1
    x, hidden, cell = (
        g.input([batch, steps, 24]),
        g.input([batch, ways, units]),
        g.input([batch, ways, units]),
    )
    shapes = [[ways, 4 * units, 24], [ways, 4 * units, units], [ways, 4 * units]]
    lengths = np.full(batch, steps, np.int32) if lengths is None else g.input(np.int32(lengths))
    weights = weights_of(g, shapes, weights_are_inputs)
    return g.apply_all(ops.lstm_sequence, x, hidden, cell, lengths, *weights, units, direction)


def gru(g, direction, *, linear, batch=1, width=10, units=12, weights_are_inputs=True):
    ways = 2 if direction == "bidirectional" else 1
    x, hidden = g.input([batch, 5, width]), g.input([batch, ways, units])
    shapes = [[ways, 3 * units, width], [ways, 3 * units, units], [ways, (3 + linear) * units]]
    operands = x, hidden, np.full(batch, 5, np.int32), *weights_of(g, shapes, weights_are_inputs)
    return g.apply_all(ops.gru_sequence, *operands, units, direction, linear_before_reset=linear)


@emits("lstm_gates", on="3720")
@emits("lstm_cell", on="4000 5010")
def lstm_cell(g):
    x, hidden, cell = g.input([1, 48]), g.input([1, 32]), g.input([1, 32])
    return g.apply_all(
        ops.lstm_cell, x, hidden, cell, *weights_of(g, [[128, 48], [128, 32], [128]], False), 32
    )


@emits("lstm_gates")
def lstm_with_weights_as_inputs(g):
    return lstm(g, "bidirectional", 20, batch=2, weights_are_inputs=True) + lstm(
        g, "reverse", 20, weights_are_inputs=True
    )


@emits("lstm_sequence", on="4000")
@emits("lstm_sequence lstm_dpu", on="5010")
def lstm_sequences(g):
    return lstm(g, "bidirectional", 48, batch=2) + lstm(g, "reverse", 16) + lstm(g, "bidirectional", 64)


@emits("lstm_sequence", on="4000")
@emits("lstm_sequence lstm_dpu", on="5010")
def lstm_with_lengths(g):
    return lstm(g, "bidirectional", 48, batch=2, lengths=[4, 2]) + lstm(g, "reverse", 64, lengths=[3])


@emits("lstm_sequence", on="4000")
@emits("lstm_dpu", on="5010")
def lstm_cut_into_parts(g):
    return lstm(g, "bidirectional", 128, steps=1500, lengths=[1100])


@emits("gru_sequence gru_sequence_last_part", quick=True)
def gru_with_weights_as_inputs(g):
    return gru(g, "forward", linear=False) + gru(g, "bidirectional", linear=True, batch=2)


@emits("gru_sequence_first_part gru_sequence_last_part", on="4000", release="2026.0.0", software=True)
def gru_too_large_for_cmx(g):
    return gru(g, "reverse", linear=False, width=400, units=400)


@emits("gru_gates", on="4000 5010")
def gru_with_constant_weights(g):
    return gru(g, "forward", linear=True, width=32, units=64, weights_are_inputs=False)
