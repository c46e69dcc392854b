"""Each operator in its usual and its awkward forms, alone in a model."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx_cases import worst_error, write_case

IMAGE = (1, 12, 10, 14)
CLIPS = (2, 6, 5, 7, 8)
PADDED = np.tile(np.arange(10) < 8, (10, 1))


def weights(g, *shape):
    return g.normal(*shape, deviation=0.2)


def positive(g, x):
    return g.Add(g.Abs(x), 0.5)


def grid(*indices):
    return np.stack(np.meshgrid(*indices, indexing="ij"), axis=-1)


def places(g, size, *shape):
    return g.random.integers(-size, size, shape)


def keys_and_values(g, *shape):
    return g.input((*shape, 14)), g.input((*shape, 6))


def causal_mask(g, x):
    ones = g.ConstantOfShape(g.Shape(x, start=2), value=numpy_helper.from_array(np.ones(1, np.float32)))
    return g.Add(x, g.Where(g.Cast(g.Trilu(ones, upper=0), to=TensorProto.BOOL), 0.0, -3.0))


def positions(g, x):
    steps = g.Cast(g.Range(0, g.Gather(g.Shape(x), -1), 1), to=TensorProto.FLOAT)
    return g.Mul(x, g.Expand(g.Cos(g.Div(steps, 3.0)), g.Slice(g.Shape(x), [-2], [99])))


def moved_weights(g, x):
    first, second = g.Split(g.Transpose(g.normal(14, 10)), [3, 7], results=2)
    rows = g.Concat(g.Slice(second, [-1], [-99], [1], [-1]), g.Tile(g.Gather(first, [-1]), [3, 1]), axis=0)
    return g.Add(x, rows)


def half_precision(g, x):
    y = g.Conv(g.Cast(x, to=TensorProto.FLOAT16), weights(g, 8, 12, 3, 3).astype(np.float16))
    return g.Relu(y)


def written_out_block(g, x):
    """Layer normalisation and GELU, as exporters write them for old opsets."""
    centred = g.Sub(x, g.ReduceMean(x, axes=[-1]))
    y = g.Div(centred, g.Sqrt(g.Add(g.ReduceMean(g.Pow(centred, 2.0), axes=[-1]), 1e-5)))
    y = g.linear(y, 14, 32)
    return g.Mul(g.Mul(y, g.Add(g.Erf(g.Div(y, 2**0.5)), 1.0)), 0.5)


def trained_quantised(g, *shape):
    """Float weights behind a quantiser for each of their first axis, as training leaves them."""
    parameters = g.random.uniform(0.004, 0.008, shape[0]), np.zeros(shape[0], np.int8)
    return g.DequantizeLinear(g.QuantizeLinear(weights(g, *shape), *parameters, axis=0), *parameters, axis=0)


def rounded(g, x):
    return g.DequantizeLinear(g.QuantizeLinear(x, 1 / 32, np.int8(3)), 1 / 32, np.int8(3))


WINDOW = {"kernel_shape": [3, 3], "strides": [2, 2]}
UNARY = "Relu LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Gelu Erf Elu Softplus Mish Exp Neg Abs Identity"

# A function of the graph and its input; then that input's shape and the opset, where they are not the usual.
CASES = {
    **{name: lambda g, x, name=name: getattr(g, name)(x) for name in UNARY.split()},
    **{
        name: lambda g, x, name=name: getattr(g, name)(positive(g, x))
        for name in ("Sqrt", "Log", "Reciprocal")
    },
    **{
        f"{name}-{'x'.join(map(str, shape))}": lambda g, x, name=name, shape=shape: getattr(g, name)(
            x, positive(g, g.input(shape))
        )
        for name in ("Add", "Sub", "Mul", "Div", "Max")
        for shape in (IMAGE, (12, 1, 1), (10, 1))
    },
    **{
        f"Reduce{name}-{axes}": lambda g, x, name=name, axes=axes: getattr(g, f"Reduce{name}")(
            x, axes, keepdims=len(axes) - 1
        )
        for name in ("Mean", "Sum", "Max", "L2")
        for axes in ([1], [-1], [2, 3])
    },
    **{f"Softmax-{axis}": lambda g, x, axis=axis: g.Softmax(x, axis=axis) for axis in (1, 2, 3)},
    **{
        f"Pad-{mode}": lambda g, x, mode=mode: g.Pad(x, [0, 0, 2, 3, 0, 0, 1, 4], 1.5, mode=mode)
        for mode in ("constant", "edge", "reflect")
    },
    **{
        f"Resize-{mode}": lambda g, x, mode=mode: g.Resize(x, "", "", [1, 12, 23, 9], mode=mode)
        for mode in ("nearest", "linear", "cubic")
    },
    "Conv-dilated": lambda g, x: g.Conv(x, weights(g, 20, 12, 3, 3), dilations=[2, 3], pads=[2, 3, 2, 3]),
    "Conv-grouped": lambda g, x: g.conv(x, 12, 18, 3, groups=3),
    "Conv-multiplier": lambda g, x: g.conv(x, 12, 24, 3, groups=12),
    "Conv-same": lambda g, x: g.Conv(x, weights(g, 8, 12, 4, 3), strides=[2, 2], auto_pad="SAME_LOWER"),
    "Conv-wide-padding": lambda g, x: g.conv(x, 12, 8, 3, pad=3),
    "Conv-patches": (lambda g, x: g.conv(x, 3, 32, 16, 16, pad=0), (1, 3, 64, 48)),
    "Conv-batch": (lambda g, x: g.conv(x, 12, 20, 3), (3, 12, 7, 9)),
    "Conv-1d": (lambda g, x: g.Conv(x, weights(g, 8, 12, 5), pads=[2, 2]), (1, 12, 50)),
    "ConvTranspose": lambda g, x: g.ConvTranspose(
        x, weights(g, 12, 8, 3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]
    ),
    "ConvTranspose-same": lambda g, x: g.ConvTranspose(
        x, weights(g, 12, 4, 3, 4), strides=[2, 2], group=2, auto_pad="SAME_UPPER"
    ),
    "MaxPool-ceil": lambda g, x: g.MaxPool(x, ceil_mode=1, **WINDOW),
    "AveragePool-ceil": lambda g, x: g.AveragePool(x, ceil_mode=1, count_include_pad=1, **WINDOW),
    "AveragePool-padded": lambda g, x: g.AveragePool(x, pads=[1] * 4, **WINDOW),
    "AveragePool-counted": lambda g, x: g.AveragePool(x, pads=[1] * 4, count_include_pad=1, **WINDOW),
    "GlobalAveragePool": lambda g, x: g.GlobalAveragePool(g.Abs(x)),
    "GlobalMaxPool": lambda g, x: g.GlobalMaxPool(x),
    "MatMul-computed": lambda g, x: g.MatMul(x, g.input((12, 14, 5))),
    "MatMul-weights-first": lambda g, x: g.MatMul(weights(g, 6, 10), x),
    "Gemm": (lambda g, x: g.Gemm(x, weights(g, 9, 5), g.normal(5), transA=1, alpha=0.5, beta=2.0), (9, 7)),
    "PRelu": lambda g, x: g.PRelu(x, weights(g, 12, 1, 1)),
    "Pow": lambda g, x: g.Pow(x, 2.0),
    "Mean": lambda g, x: g.Mean(x, g.Relu(x), g.input(IMAGE)),
    "Where": lambda g, x: g.Where(g.Greater(x, 0.25), x, g.input(IMAGE)),
    "LogSoftmax": lambda g, x: g.LogSoftmax(x),
    "BatchNormalization": lambda g, x: g.batch_norm(x, 12),
    "BatchNormalization-folded": lambda g, x: g.batch_norm(g.conv(x, 12, 20, 3), 20),
    "BatchNormalization-transposed": lambda g, x: g.batch_norm(
        g.ConvTranspose(x, weights(g, 12, 5, 2, 2)), 5
    ),
    "LayerNormalization": lambda g, x: g.layer_norm(x, 14),
    "InstanceNormalization": lambda g, x: g.InstanceNormalization(x, *g.scale_and_bias(12)),
    "GroupNormalization": (
        lambda g, x: g.GroupNormalization(x, *g.scale_and_bias(12), num_groups=3),
        IMAGE,
        21,
    ),
    "ArgMax": lambda g, x: g.ArgMax(x, axis=1),
    "LRN": lambda g, x: g.LRN(x, size=3, alpha=0.5),
    "Transpose": (lambda g, x: g.Transpose(x, perm=[3, 0, 4, 2, 1]), (2, 3, 4, 5, 6)),
    "Reshape": lambda g, x: g.Reshape(g.conv(x, 12, 20), [0, -1, 7]),
    "Slice": lambda g, x: g.Slice(x, [1, 0, 2], [6, 9, 13], [1, 2, 3], [2, 3, 4]),
    "Slice-backwards": lambda g, x: g.Slice(x, [-1], [-99], [2], [-1]),
    "Split": lambda g, x: g.Split(x, axis=3, num_outputs=3, results=3)[2],
    "Concat": lambda g, x: g.Concat(g.conv(x, 12, 5), x, g.normal(1, 2, 10, 14), axis=1),
    "Gather": lambda g, x: g.Gather(x, [[3, -1], [0, 3]], axis=2),
    "Gather-computed": lambda g, x: g.Add(x, g.Gather(g.normal(50, 14), g.input(np.arange(0, 50, 5)))),
    **{
        f"GatherElements-{axis}": lambda g, x, axis=axis: g.GatherElements(
            x, places(g, IMAGE[axis], 1, 11, 7, 14 if axis == 1 else 9), axis=axis
        )
        for axis in (0, 1, -2, 3)
    },
    "GatherElements-computed": lambda g, x: g.GatherElements(x, g.input(places(g, 10, 1, 12, 33, 5)), axis=2),
    "GatherElements-table": lambda g, x: g.GatherElements(
        g.normal(9), g.input(places(g, 9, 20).astype(np.int32))
    ),
    "GatherElements-folded": lambda g, x: g.Add(x, g.GatherElements(g.normal(4, 20), places(g, 4, 10, 14))),
    "GatherElements-large": (lambda g, x: g.GatherElements(x, places(g, 900, 3000, 3), axis=1), (3000, 900)),
    "GatherND": lambda g, x: g.GatherND(g.Relu(x), grid([0], [9, 6, 3], [-4, -2])),
    "ScatterND": lambda g, x: g.ScatterND(
        g.conv(x, 12, 12), grid([0], [1, 4], [2, 3, 4]), g.input((1, 2, 3, 14))
    ),
    "ScatterND-constant": (lambda g, x: g.ScatterND(weights(g, 6, 9), grid([1, 2], [0, 4, 8]), x), (2, 3)),
    "Tile": lambda g, x: g.Tile(x, [1, 2, 3, 2]),
    "Expand": (lambda g, x: g.Expand(x, [2, 1, 5, 1]), (3, 1, 7)),
    "DepthToSpace": lambda g, x: g.DepthToSpace(x, blocksize=2, mode="CRD"),
    "SpaceToDepth": lambda g, x: g.SpaceToDepth(x, blocksize=2),
    "Conv-fp16": half_precision,
    "Conv-quantised": lambda g, x: g.Conv(rounded(g, x), trained_quantised(g, 20, 12, 3, 3)),
    "Conv-large": (lambda g, x: g.conv(x, 3, 8, 3, 2), (1, 3, 720, 1280)),
    "MatMul-quantised": lambda g, x: g.MatMul(rounded(g, x), g.Transpose(trained_quantised(g, 20, 14))),
    "MatMul-quantised-computed": lambda g, x: g.MatMul(rounded(g, x), rounded(g, g.input((14, 6)))),
    "MatMul-vector": (lambda g, x: g.MatMul(x, weights(g, 40, 7)), (40,)),
    "MatMul-long": (lambda g, x: g.linear(x, 25088, 40), (1, 25088)),
    "QuantizeLinear": lambda g, x: g.QuantizeLinear(x, 1 / 32, np.uint8(120)),
    "ReduceSum-all": lambda g, x: g.ReduceSum(g.Abs(x), keepdims=0),
    "Concat-empty": lambda g, x: g.Concat(x, np.zeros((1, 0, 10, 14)), x, axis=1),
    "Concat-empty-slice": lambda g, x: g.Concat(g.Relu(x), g.Slice(x, [14], [99], [3]), axis=3),
    "ReduceSum-branches": lambda g, x: g.ReduceSum(
        g.Reshape(g.conv(x, 12, 48), [1, 3, 16, 10, 14]), [1], keepdims=0
    ),
    "constant-output": lambda g, x: g.Cast(g.Shape(x), to=TensorProto.FLOAT),
    "Conv-3d": (
        lambda g, x: g.Conv(x, weights(g, 10, 6, 3, 2, 3), weights(g, 10), pads=[1, 0, 1] * 2),
        CLIPS,
    ),
    "Conv-3d-groups": (
        lambda g, x: g.Conv(x, weights(g, 4, 3, 2, 3, 3), group=2, strides=[2, 1, 2], dilations=[2, 1, 1]),
        CLIPS,
    ),
    "Conv-3d-time": (
        lambda g, x: g.Conv(x, weights(g, 8, 6, 3, 1, 1), pads=[1, 0, 0] * 2, strides=[2, 1, 1]),
        CLIPS,
    ),
    "MaxPool-3d": (
        lambda g, x: g.MaxPool(x, kernel_shape=[2, 3, 3], strides=[2] * 3, pads=[0, 1, 1] * 2),
        CLIPS,
    ),
    "AveragePool-3d": (lambda g, x: g.AveragePool(x, kernel_shape=[3, 3, 2], pads=[1, 1, 0] * 2), CLIPS),
    "CumSum": lambda g, x: g.CumSum(x, -2),
    "Einsum": lambda g, x: g.Einsum(x, g.input((1, 12, 9, 14)), equation="bhlk,bhtk->bhlt"),
    "Einsum-implicit": lambda g, x: g.Einsum(x, weights(g, 14, 5), equation="...k, ka"),
    "Einsum-three": lambda g, x: g.Einsum(x, weights(g, 10, 3), weights(g, 14, 3), equation="bchw,hr,wr->rb"),
    "Einsum-outer": (lambda g, x: g.Einsum(x, g.input((5,)), equation="i,j->ji"), (7,)),
    "Einsum-diagonal": (lambda g, x: g.Einsum(x, equation="iji->ji"), (5, 3, 5)),
    "opset23-Attention": (
        lambda g, x: g.Attention(x, *keys_and_values(g, 1, 4, 7), g.input((10, 7))),
        IMAGE,
        23,
    ),
    "opset23-Attention-causal": (
        lambda g, x: g.Attention(
            x, *keys_and_values(g, 1, 12, 10), g.input(PADDED), is_causal=1, softcap=2.0
        ),
        IMAGE,
        23,
    ),
    "opset23-Attention-tokens": (
        lambda g, x: g.Attention(x, *keys_and_values(g, 2, 7), q_num_heads=6, kv_num_heads=2, scale=0.3),
        (2, 5, 42),
        23,
    ),
    "opset23-RMSNormalization": (lambda g, x: g.RMSNormalization(x, weights(g, 10, 14), axis=2), IMAGE, 23),
    "opset23-RotaryEmbedding": (
        lambda g, x: g.RotaryEmbedding(
            x, weights(g, 30, 7), weights(g, 30, 7), g.input(np.arange(5, 15)[None])
        ),
        IMAGE,
        23,
    ),
    "opset23-RotaryEmbedding-interleaved": (
        lambda g, x: g.RotaryEmbedding(
            x, weights(g, 2, 5, 4), weights(g, 2, 5, 4), interleaved=1, num_heads=3, rotary_embedding_dim=8
        ),
        (2, 5, 42),
        23,
    ),
    "opset24-Swish": (lambda g, x: g.Swish(x, alpha=1.5), IMAGE, 24),
    "opset11-block": (written_out_block, IMAGE, 11),
    "folded-mask": causal_mask,
    "folded-positions": positions,
    "folded-moves": moved_weights,
    "opset9-Clip": (lambda g, x: g.Clip(g.Dropout(x), min=-0.5, max=0.75), IMAGE, 9),
    "opset9-Pad": (lambda g, x: g.Pad(x, pads=[0, 0, 1, 2, 0, 0, 3, 0], value=2.0), IMAGE, 9),
    "opset9-Slice": (lambda g, x: g.Slice(x, starts=[2], ends=[-1], axes=[3]), IMAGE, 9),
    "opset9-Upsample": (lambda g, x: g.Upsample(x, [1.0, 1, 2, 3]), IMAGE, 9),
    "opset11-Softmax": (lambda g, x: g.Softmax(x, axis=2), IMAGE, 11),
    "opset11-Squeeze": (lambda g, x: g.Unsqueeze(g.Squeeze(x, axes=[0]), axes=[1, -1]), IMAGE, 11),
    "opset13-ReduceMean": (lambda g, x: g.ReduceMean(x, axes=[2]), IMAGE, 13),
}


@pytest.mark.parametrize("name", CASES)
def test_operator_matches_onnx_runtime(vpu_sim, tmp_path, name):
    def write(apply, shape=IMAGE, opset=20):
        return write_case(lambda g: g.output("y", apply(g, g.input(shape))), tmp_path, opset=opset)

    case = write(*CASES[name]) if isinstance(CASES[name], tuple) else write(CASES[name])
    assert worst_error(vpu_sim, case) <= 1e-3
