import numpy as np
import openvino as ov
from onnx_operator import from_onnx
from openvino import opset14 as ops
from openvino_graph import CORE, IN_FP32, Value
from random_operators import real

from kernel_cases import emits

DYNAMIC = {"NPU_COMPILER_DYNAMIC_QUANTIZATION": "YES"}
IMAGE = [1, 6, 10, 14]
RANGES = {"i8": (-128, 128), "u8": (0, 256), "i4": (-8, 8), "u2": (0, 4)}


def retype(parameter, kind):
    parameter.node.get_node().set_element_type(kind)
    parameter.node.get_node().validate_and_infer_types()


def codes_of(g, kind, shape):
    """An input that NumPy may lack a type for. The CPU takes its values a byte each."""
    low, high = RANGES[kind]
    codes = g.input(g.random.integers(low, high, shape, np.int8 if low < 0 else np.uint8))
    retype(codes, getattr(ov.Type, kind))
    return codes


def weights_of(g, kind, shape, has_zero=False):
    """As a language model's layers get them: codes, and a scale for each group, all of them inputs."""
    groups = [*shape[:-1], 1]
    zero = [codes_of(g, kind, groups)] if has_zero else []

    def unpack(codes, scales, *zero):
        weights, *offsets = (ops.convert(whole, np.float32) for whole in (codes, *zero))
        return ops.multiply(ops.subtract(weights, *offsets) if offsets else weights, scales)

    return g.apply(unpack, codes_of(g, kind, shape), g.input(g.uniform(groups, 0.01, 0.03)), *zero)


def times(g, rows, weights):
    matrix = g.apply(ops.reshape, weights, [weights.shape[0], -1], False)
    return g.apply(ops.matmul, g.input([1, rows, matrix.shape[1]]), matrix, False, True)


@emits("dynamic_dequantize", **DYNAMIC, quick=True)
def int4_by_groups(g):
    return [times(g, rows, weights_of(g, "i4", [64, 4, 128])) for rows in (1, 20)]


@emits("dynamic_dequantize", on="4000 5010", **DYNAMIC)
def other_codes(g):
    return [times(g, 3, weights_of(g, kind, [64, 8, 32], has_zero=kind[0] == "u")) for kind in ("i8", "u8")]


@emits("dynamic_dequantize", on="4000 5010", **DYNAMIC)
def two_bit_and_nf4_codes(g):
    shape = [256, 8, 64]
    real_codes = ops.convert(ops.constant(g.uniform(shape, -1, 1), ov.Type.nf4), np.float32)
    levels = CORE.compile_model(ov.Model([real_codes], []), "CPU", IN_FP32)()[0]
    codes = g.input(np.uint8(np.unique(levels, return_inverse=True)[1].reshape(shape)))
    retype(codes, ov.Type.nf4)
    unpacked = Value(ops.convert(codes.node, np.float32).output(0), levels, levels)
    nf4 = g.apply(ops.multiply, unpacked, g.input(g.uniform([256, 8, 1], 0.01, 0.03)))
    return [times(g, 64, weights) for weights in (nf4, weights_of(g, "u2", shape, has_zero=True))]


@emits("group_quant_correction", on="4000 5010", NPU_TILES="1", **DYNAMIC)
def two_bits_with_zero_points(g):
    """On several tiles the compiler points all but the first beyond their weight tables."""
    return times(g, 1, g.apply(ops.transpose, weights_of(g, "u2", [8, 96, 64], has_zero=True), [1, 0, 2]))


@emits("dynamic_quantize", on="4000", release="2026.0.0")
@emits("dynamic_quantize")
def activations_quantised_by_their_range(g):
    return g.apply_all(from_onnx("DynamicQuantizeLinear", 3), g.input([1, 3, 20, 30]))


@emits("fake_convert", on="5010")
def rounded_to_fp8(g):
    x, scales = g.input(IMAGE), g.input(real(2.0 ** g.random.integers(0, 9, [1, 6, 1, 1])))
    return [
        g.apply(ops.fake_convert, x, scales, g.input([1, 6, 1, 1]), kind) for kind in ("f8e4m3", "f8e5m2")
    ]


@emits("fake_quantize", on="5010", software=True)
def rounded_to_fp8_by_a_constant_scale(g):
    return [
        g.apply(ops.fake_convert, g.input(IMAGE), real([4]), destination_type=kind)
        for kind in ("f8e4m3", "f8e5m2")
    ]


@emits("quantize dequantize")
def sixteen_bit_codes(g):
    scale, zero = real(2**-12), np.array(30000, np.uint16)
    return [
        g.apply(from_onnx("QuantizeLinear"), g.input(IMAGE), scale, zero),
        g.apply(
            from_onnx("DequantizeLinear"), g.input(g.random.integers(0, 65536, IMAGE, np.uint16)), scale, zero
        ),
    ]


@emits("eltwise_mul_quantized_output")
def product_that_is_quantised(g):
    x = g.input([1, 10, 8, 28])
    product = g.quantise(g.apply(ops.multiply, g.apply(ops.cos, x), g.apply(ops.sigmoid, x)))
    return g.apply(ops.avg_pool, product, [1, 1], [0, 0], [0, 0], [3, 3], False)
