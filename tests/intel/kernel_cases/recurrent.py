from openvino import opset14 as ops

from kernel_cases import emits


@emits("lstm_gates", on="3720")
def lstm_cell_on_the_dpu(g):
    x, hidden, cell = g.input([1, 32]), g.input([1, 16]), g.input([1, 16])
    weights = [g.normal(shape, 0.2) for shape in ([64, 32], [64, 16], [64])]
    return g.apply_all(ops.lstm_cell, x, hidden, cell, *weights, 16)
