"""Models of many independent operators, in forms that the compiler leaves to SHAVE kernels."""

import numpy as np
from onnx import TensorProto

SHAPE = (1, 6, 10, 14)


def activations(g):
    x = g.input(SHAPE)
    fraction = g.input(g.random.integers(1, 250, SHAPE).astype(np.float32) / 256)
    names = (
        "Abs Asinh Atan Ceil Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Mish Neg Relu"
    )
    for name in f"{names} Round Selu Sigmoid Sign Sin Sinh Softplus Softsign Tanh".split():
        g.output(name.lower(), getattr(g, name)(x))
    for name in ("Acos", "Asin", "Atanh", "Log", "Reciprocal", "Sqrt"):
        g.output(name.lower(), getattr(g, name)(fraction))
    g.output("acosh", g.Acosh(g.input(g.normal(*SHAPE, mean=9))))
    g.output("clip", g.Clip(x, -0.5, 0.75))
    g.output("swish", g.Mul(x, g.Sigmoid(g.Mul(x, 1.702))))
    g.output("hsigmoid", g.Div(g.Clip(g.Add(x, 3.0), 0.0, 6.0), 6.0))
    g.output("prelu", g.PRelu(x, g.input((6, 1, 1))))


def elementwise(g):
    x, y, positive = g.input(SHAPE), g.input((1, 6, 1, 14)), g.input(g.normal(1, 1, 10, 1, mean=5))
    i, j = (g.input(g.random.integers(1, 9, shape, np.int32)) for shape in (SHAPE, (1, 1, 10, 14)))
    for name in ("Add", "Sub", "Mul", "Max", "Min"):
        g.output(name.lower(), getattr(g, name)(x, y))
    for name in ("Add", "Sub", "Mul", "Div", "Mod", "BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        g.output(f"integer_{name.lower()}", getattr(g, name)(i, j))
    g.output("integer_not", g.BitwiseNot(i))
    g.output("div", g.Div(x, positive))
    g.output("fmod", g.Mod(g.input(g.normal(*SHAPE, deviation=9)), positive, fmod=1))
    g.output("pow", g.Pow(positive, x))
    g.output("squared_difference", g.Pow(g.Sub(y, x), 2.0))
    g.output("truncated", g.Cast(x, to=TensorProto.INT32))
    tests = {name: getattr(g, name)(i, j) for name in ("Equal", "Less", "LessOrEqual", "GreaterOrEqual")}
    tests["Greater"] = g.Greater(x, y)
    tests |= {name: getattr(g, name)(tests["Less"], tests["Greater"]) for name in ("And", "Or", "Xor")}
    tests |= {"Not": g.Not(tests["Xor"]), "Unequal": g.Not(g.Equal(j, i))}
    for name, test in tests.items():
        g.output(name.lower(), g.Cast(test, to=TensorProto.FLOAT))
    g.output("where", g.Where(tests["Greater"], positive, x))


def reductions(g):
    x = g.input(SHAPE)
    for name in ("L1", "L2", "Max", "Mean", "Min", "Prod", "Sum"):
        for axes in ([2], [1, 3]):
            source = g.input(g.normal(*SHAPE, mean=1, deviation=0.1)) if name == "Prod" else x
            result = getattr(g, f"Reduce{name}")(source, axes, keepdims=len(axes) - 1)
            g.output(f"{name.lower()}{len(axes)}", result)
    whole = g.input(g.random.integers(-9, 9, SHAPE, np.int32))
    g.output("integer_sum", g.ReduceSum(whole, [3]))
    g.output("integer_max", g.ReduceMax(whole, [1]))
    g.output("cumsum", g.CumSum(x, 2))
    g.output("cumsum_back", g.CumSum(x, 3, exclusive=1, reverse=1))
    distinct = g.input(g.random.permutation(840).reshape(SHAPE).astype(np.float32))
    for axis, largest in ((3, 1), (1, 0)):
        values, indices = g.TopK(distinct, [3], axis=axis, largest=largest, results=2)
        g.output(f"top_values{axis}", values)
        g.output(f"top_indices{axis}", indices)
    g.output("argmax", g.ArgMax(distinct, axis=2))


def normalisations(g):
    x = g.input(SHAPE)
    for axis in (1, 2, 3):
        g.output(f"softmax{axis}", g.Softmax(x, axis=axis))
        g.output(f"log_softmax{axis}", g.LogSoftmax(x, axis=axis))
        g.output(f"l2_{axis}", g.Div(x, g.Max(g.ReduceL2(x, [axis]), 1e-6)))
    g.output("lp", g.LpNormalization(x, axis=1))
    for axes in ([1], [2], [1, 3], [2, 3], [1, 2, 3]):
        g.output(f"mvn{''.join(map(str, axes))}", g.MeanVarianceNormalization(x, axes=axes))
    g.output("lrn", g.LRN(x, size=3, alpha=0.5, beta=0.75, bias=2.0))
    g.output("rms", g.rms_norm(g.input((1, 10, 64)), 64))
    g.output("root_mean_square", g.Sqrt(g.Add(g.ReduceMean(g.Pow(g.input((1, 10, 256)), 2.0), [-1]), 1e-5)))
    g.output("group", g.group_norm(x, SHAPE, 3))
    large = g.conv(g.input((1, 16, 256, 256)), 16, 16)
    g.output("large_instance", g.InstanceNormalization(large, *g.scale_and_bias(16)))
    g.output("large_group", g.group_norm(large, [1, 16, 256, 256], 1))


def movement(g):
    x = g.input(SHAPE)

    def indices(limit, *shape):
        return g.input(g.random.integers(0, limit, shape))

    for axis in (1, 3):
        g.output(f"gather{axis}", g.Gather(x, indices(6, 2, 3), axis=axis))
    g.output("gather_elements", g.GatherElements(x, indices(10, 1, 6, 4, 14), axis=2))
    g.output("gather_nd", g.GatherND(g.input((6, 10, 14)), indices(6, 5, 2)))
    g.output("gather_nd_batch", g.GatherND(g.input((6, 10, 14)), indices(10, 6, 3, 1), batch_dims=1))
    g.output(
        "scatter_nd", g.ScatterND(g.input((6, 10, 14)), g.input(np.array([[4, 1], [0, 7]])), g.input((2, 14)))
    )
    places = g.input(g.random.random(SHAPE).argsort(axis=2)[:, :, :3])
    g.output("scatter_elements", g.ScatterElements(x, places, g.input((1, 6, 3, 14)), axis=2))
    for mode in ("constant", "edge", "reflect"):
        g.output(f"pad_{mode}", g.Pad(x, [0, 1, 2, 3, 0, 2, 1, 4], 1.5, mode=mode))
    g.output("tile", g.Tile(x, [1, 2, 3, 2]))
    g.output("slice", g.Slice(x, [1, 0, 2], [6, 9, 13], [1, 2, 3], [2, 3, 4]))
    g.output("flip", g.Slice(x, [-1], [-99], [2], [-1]))
    g.output("transpose", g.Transpose(g.input((2, 3, 4, 5, 6)), perm=[3, 0, 4, 2, 1]))
    for mode in ("DCR", "CRD"):
        g.output(f"depth_to_space_{mode}", g.DepthToSpace(g.input((1, 18, 5, 7)), blocksize=3, mode=mode))
    g.output("space_to_depth", g.SpaceToDepth(x, blocksize=2))
    g.output("one_hot", g.OneHot(indices(7, 3, 5), 7, [0.5, 2.0], axis=1))


def resampling(g):
    x = g.input(SHAPE)
    for mode in ("nearest", "linear", "cubic"):
        for coordinates in ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"):
            y = g.Resize(x, "", "", [1, 6, 23, 9], mode=mode, coordinate_transformation_mode=coordinates)
            g.output(f"{mode}_{coordinates}", y)
    g.output("tiled", g.Resize(g.input((1, 3, 200, 300)), "", "", [1, 3, 431, 517], mode="cubic"))
    window = {"kernel_shape": [3, 4], "strides": [2, 1], "pads": [1, 2, 1, 1]}
    g.output("average", g.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4))
    g.output("average_dilated", g.AveragePool(x, dilations=[2, 2], **window))
    g.output("max_dilated", g.MaxPool(x, dilations=[2, 2], **window))
    volume, cube = (
        g.input((1, 3, 6, 10, 14)),
        {"kernel_shape": [2, 3, 3], "strides": [2, 2, 1], "pads": [1] * 6},
    )
    g.output("average_3d", g.AveragePool(volume, count_include_pad=1, **cube))
    g.output("max_3d", g.MaxPool(volume, **cube))
    g.output(
        "max_wide", g.MaxPool(g.input((1, 3, 40, 40)), kernel_shape=[17, 13], strides=[9, 11], pads=[3] * 4)
    )
    grid = g.input(g.normal(1, 7, 9, 2, deviation=0.6))
    g.output("grid_zeros", g.GridSample(x, grid))
    g.output("grid_border", g.GridSample(x, grid, padding_mode="border", align_corners=1))


def quantisation(g):
    x = g.input(SHAPE)
    scales, zeros = 2.0 ** -g.random.integers(3, 7, 6), np.full(6, 100, np.uint8)
    g.output("quantise", g.QuantizeLinear(x, 1 / 64, np.uint8(120)))
    g.output(
        "round_trip", g.DequantizeLinear(g.QuantizeLinear(x, 1 / 32, np.uint8(98)), 1 / 32, np.uint8(98))
    )
    g.output("per_channel", g.DequantizeLinear(g.QuantizeLinear(x, scales, zeros), scales, zeros))
    y = g.DequantizeLinear(g.QuantizeLinear(g.Abs(x), 1 / 64, np.uint8(0)), 1 / 64, np.uint8(0))
    g.output("between_kernels", g.Sqrt(y))
    codes = g.input(g.random.integers(0, 256, SHAPE, np.uint8))
    g.output("dequantise", g.DequantizeLinear(codes, scales, zeros))


def recurrent(g):
    def weights(directions, gates):
        shapes = (gates * 64, 32), (gates * 64, 64), (2 * gates * 64,)
        return [g.normal(directions, *shape, deviation=0.2) for shape in shapes]

    x = g.input((8, 1, 32))
    g.output("lstm", g.LSTM(x, *weights(1, 4), hidden_size=64))
    g.output("gru", g.GRU(x, *weights(1, 3), hidden_size=64, linear_before_reset=1))
