"""The kernels that most networks use."""

from dataclasses import replace

import fresh_operators
import numpy as np
import onnx_graph
import openvino as ov
from onnx_operator import imported
from openvino import opset14 as ops
from random_operators import real

from kernel_cases import emits

IMAGE = [1, 6, 10, 14]


def written_in_onnx(g, build):
    graph = onnx_graph.Graph()
    build(graph)
    return g.apply_all(lambda *inputs: imported(graph.model(), *inputs), *map(g.input, graph.inputs.values()))


def named(prefix, endings):
    return "".join(f" {prefix}{ending} " for ending in endings.split())


@emits(
    named("activation_", "abs acos acosh asin asinh atan atanh ceil clamp cos cosh elu erf exp floor gelu")
    + named("activation_", "hardsigmoid hsigmoid hswish log mish selu sigmoid sign sin sinh softplus")
    + "activation_softsign activation_sqrt activation_swish activation_tanh prelu_fp16 round_fp16",
    on="4000",
)
def activations(g):
    return written_in_onnx(g, fresh_operators.activations)


@emits(
    "eltwise_select eltwise_bitwise_and eltwise_bitwise_or eltwise_bitwise_xor", on="4000", release="2026.0.0"
)
@emits(
    named(
        "eltwise_", "add and bitwise_and_p00 bitwise_or_p00 bitwise_xor_p00 div equal greater greater_equal"
    )
    + named("eltwise_", "less less_equal logical_or logical_xor max min mod mul power select_p00 sub"),
    on="4000",
)
def arithmetic(g):
    return written_in_onnx(g, fresh_operators.elementwise)


@emits("activation_negative cum_sum topk" + named("reduce_", "l1 l2 max mean min prod sum"), on="4000")
def reductions(g):
    return written_in_onnx(g, fresh_operators.reductions)


@emits(
    "log_softmax lrn mvn1 mvn1_mean_var mvn1_norm mvn1_sum mvn6 normalize_l2 reduce_square rms_norm_p00",
    on="4000",
)
def normalisations(g):
    return written_in_onnx(g, fresh_operators.normalisations)


@emits("gather reorder tile", on="4000", software=True)
@emits(
    "gatherND gather_elements onehot reverse_sequence scatter_elements_update scatter_nd_update", on="4000"
)
def movement(g):
    return written_in_onnx(g, fresh_operators.movement)


@emits("avg_pool avg_pool16 grid_sample interpolate max_pool max_pool8", on="4000")
def resampling(g):
    return written_in_onnx(g, fresh_operators.resampling)


@emits("adaptive_pool eltwise_mul_inner_bcst3 eltwise_squared_difference pad", on="5010")
def forms_that_onnx_lacks(g):
    x = g.input(IMAGE)
    return [
        g.apply(ops.adaptive_avg_pool, x, [3, 4]),
        g.apply(ops.multiply, g.input([1, 16, 32, 3]), g.input([1, 16, 32, 1])),
        g.apply(ops.squared_difference, x, g.input([1, 6, 1, 14])),
        g.apply(ops.pad, x, [0, 0, 1, 2], [0, 0, 2, 1], "symmetric"),
    ]


@emits("depth_to_space", on="4000 5010")
def depth_to_space(g):
    def spread(channels, block):
        weights = g.normal([channels, 16, 1, 1], 0.2)
        x = g.apply(ops.convolution, g.input([1, 16, 64, 64]), weights, [1, 1], [0, 0], [0, 0], [1, 1])
        return g.apply(ops.sin, g.apply(ops.depth_to_space, x, "depth_first", block))

    return [spread(128, 4), spread(64, 2)]


@emits("scatter_update", on="3720 4000")
def rows_replaced_in_cmx(g):
    return g.apply(ops.scatter_update, g.input(IMAGE), g.input(np.int32([7, 2])), g.input([1, 6, 2, 14]), 2)


@emits(
    "activation_tan activation_relu activation_clamp leaky_relu_fp16 reduce_mean", on="4000", software=True
)
def usually_on_the_dpu(g):
    x = g.input(g.uniform(IMAGE, -1.3, 1.3))
    return [
        g.apply(ops.tan, x),
        g.apply(ops.relu, x),
        g.apply(ops.clamp, x, -0.5, 0.75),
        g.apply(ops.prelu, x, real([0.2])),
        g.apply(ops.reduce_mean, x, [1, 3]),
    ]


@emits("reduce_and reduce_or eltwise_select_p01 eltwise_not_equal eltwise_logical_not eltwise_floor_mod")
def logic(g):
    i, j = (g.input(g.random.integers(1, 4, IMAGE, np.int32)) for _ in range(2))
    differs = g.apply(ops.not_equal, i, j)
    return [
        g.apply(ops.reduce_logical_and, differs, [1]),
        g.apply(ops.reduce_logical_or, g.apply(ops.logical_not, differs), [1]),
        g.apply(ops.select, differs, i, g.apply(ops.negative, j)),
        g.apply(ops.floor_mod, i, j),
    ]


@emits("convert convert_p00 convert_p01 convert_p02", on="4000 5010")
def conversions(g):
    kinds = np.uint8, np.int8, np.int32, np.int64, np.float16, np.float32
    inputs = [g.input(g.random.integers(0, 100, IMAGE).astype(kind)) for kind in kinds]
    pairs = [(x, kind) for x in inputs for kind in kinds if kind != x.exact.dtype]
    return [
        g.apply(ops.convert, x, kind)
        for x, kind in [*pairs, (g.input(np.float64(g.normal(IMAGE))), np.float32)]
    ]


@emits("convert_p03", on="4000 5010")
def conversion_to_four_bits(g):
    whole = g.input(g.random.integers(0, 16, [1, 6, 10, 16]).astype(np.float16))
    return replace(g.apply(ops.convert, whole, np.uint8), node=ops.convert(whole.node, ov.Type.u4).output(0))


@emits("rope rope_ilv", on="4000 5010")
def rotations(g):
    x, cosines, sines = g.input([1, 4, 10, 64]), g.input([1, 1, 10, 64]), g.input([1, 1, 10, 64])

    def halves(x):
        first, second = (ops.slice(x, [start], [start + 32], [1], [3]) for start in (0, 32))
        return ops.concat([ops.multiply(second, real(-1)), first], 3)

    def neighbours(x):
        first, second = ops.split(ops.reshape(x, [1, 4, 10, 32, 2], False), 4, 2).outputs()
        return ops.reshape(ops.concat([ops.multiply(second, real(-1)), first], 4), [1, 4, 10, 64], False)

    def rotate(x, cosines, sines, partners):
        return ops.add(ops.multiply(x, cosines), ops.multiply(partners(x), sines))

    return [g.apply(rotate, x, cosines, sines, partners) for partners in (halves, neighbours)]
