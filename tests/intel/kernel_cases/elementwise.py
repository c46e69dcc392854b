import numpy as np
from openvino import opset15 as ops
from openvino import opset17

from kernel_cases import emits


@emits("eltwise_isfinite eltwise_isinf")
def infinities(g):
    x = g.input(g.random.choice(np.float32([0, -2, 1e30, np.inf, -np.inf, np.nan]), [3, 20]))
    return [g.apply(ops.is_finite, x), g.apply(ops.is_inf, x)]


@emits("eltwise_bitwise_left_shift eltwise_bitwise_right_shift eltwise_bitwise_not")
def shifts_and_complements(g):
    outputs = []
    for kind in (np.int32, np.uint8, np.int8):
        limits = np.iinfo(kind)
        x = g.input(g.random.integers(limits.min, limits.max, [3, 20], kind))
        places = g.input(g.random.integers(0, limits.bits, [20], kind))
        outputs += [g.apply(shift, x, places) for shift in (ops.bitwise_left_shift, ops.bitwise_right_shift)]
        outputs.append(g.apply(ops.bitwise_not, x))
    return outputs


@emits("activation_clamp")
def clamped_indices(g):
    rows = g.apply(ops.clamp, g.input(g.random.integers(-9, 20, [12])), 1, 7)
    return g.apply(ops.gather, g.input([10, 4]), rows, np.int32(0))


@emits("activation_erfinv")
def inverse_error_function(g):
    return g.apply(opset17.erfinv, g.input(g.uniform([200], -0.999, 0.999)))


@emits("eye")
def eye(g):
    return [
        g.apply(ops.eye, np.int32([4]), np.int32([6]), g.input(np.int32([1])), "f32"),
        g.apply(ops.eye, np.int32([5]), np.int32([3]), g.input(np.int32([-2])), "i32", np.int32([2, 3])),
    ]


@emits("random_uniform", parameters="disabled-passes=convert-precision-to-fp16")
def random_uniform(g):
    def draw(kind, name, low, high):
        limits = g.input(np.array([low], kind)), g.input(np.array([high], kind))
        return g.apply(ops.random_uniform, np.int32([2, 3, 7]), *limits, name, 150, 10)

    return [draw(np.float32, "f32", -1, 3), draw(np.float16, "f16", 0, 1), draw(np.int32, "i32", -5, 90)]
