"""Each way of lowering an operator, with and without the passes, against ONNX's reference evaluator."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_graph import Graph

IMAGE = (1, 24, 14, 18)
TOKENS = (1, 21, 48)

PASSES = """
    fuse-gelu fuse-swish fuse-layer-norm fuse-gather matmul-to-convolution scale-shift-to-depthwise
    low-precision fuse-dequantise input-layout-in-dpu output-layout-in-dpu transpose-in-dpu
    convert-output-in-dpu average-pool-to-depthwise fuse-scale-shift fuse-activations fuse-quantise
    fuse-permute implicit-concat pack-first-layer align-softmax fuse-pad resize-in-dpu fuse-rms-norm
"""


def image(g):
    """One that a DPU wrote, so that its channels are innermost."""
    return g.conv(g.input(IMAGE), 24, 24)


def tokens(g):
    return g.linear(g.input(TOKENS), 48, 48)


def convolve(g, shape, weights, operator="Conv", **attributes):
    return getattr(g, operator)(g.input(shape), g.normal(*weights, deviation=0.1), **attributes)


def attention(g):
    x = tokens(g)
    query, key, value = (g.Reshape(g.linear(x, 48, 48), [1, 21, 2, 24]) for _ in range(3))
    scores = g.MatMul(g.Transpose(query, perm=[0, 2, 1, 3]), g.Transpose(key, perm=[0, 2, 3, 1]))
    weights = g.Softmax(g.Add(g.Div(scores, 5.0), g.input((1, 1, 1, 21))))
    heads = g.MatMul(weights, g.Transpose(value, perm=[0, 2, 1, 3]))
    return g.Add(x, g.linear(g.Reshape(g.Transpose(heads, perm=[0, 2, 1, 3]), TOKENS), 48, 48))


def written_out(g):
    x = tokens(g)
    centred = g.Sub(x, g.ReduceMean(x, [-1]))
    x = g.Div(centred, g.Sqrt(g.Add(g.ReduceMean(g.Pow(centred, 2.0), [-1]), 1e-5)))
    x = g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5)
    return g.Mul(g.silu(x), g.Mul(x, g.HardSigmoid(x, alpha=1 / 6)))


def shuffle(g):
    x = g.Transpose(g.Reshape(image(g), [1, 2, 12, 14, 18]), perm=[0, 2, 1, 3, 4])
    first, second = g.Split(g.Reshape(x, IMAGE), axis=1, num_outputs=2, results=2)
    return g.Concat(g.conv(second, 12, 32), first, g.conv(first, 12, 5), axis=1)


def rounded(g, x, scale, zero_point, **attributes):
    return g.DequantizeLinear(
        g.QuantizeLinear(x, scale, zero_point, **attributes), scale, zero_point, **attributes
    )


def quantised_block(g, kind):
    def conv(x, inputs, groups=1):
        weights = g.random.integers(-127, 128, (32, inputs // groups, 3, 3)).astype(np.int8)
        scales = g.random.uniform(0.002, 0.004, 32) * np.sqrt(groups / inputs)
        weights = g.DequantizeLinear(weights, scales, np.zeros(32, np.int8), axis=0)
        return g.Conv(x, weights, g.normal(32, deviation=0.1), pads=[1] * 4, group=groups)

    zero = np.uint8(120) if kind == np.uint8 else np.int8(-8)
    x = rounded(g, conv(rounded(g, g.input((1, 3, 16, 32)), 0.0313, zero), 3), 0.0313, zero)
    y = rounded(g, g.Add(x, rounded(g, g.Relu(conv(x, 32, 32)), 0.0217, zero)), 0.0419, zero)
    y = rounded(g, g.Concat(y, rounded(g, conv(y, 32), 0.0283, zero), axis=1), 0.0419, zero)
    y = rounded(g, g.MaxPool(y, kernel_shape=[3, 3], pads=[1] * 4), 0.0419, zero)
    return g.AveragePool(y, kernel_shape=[2, 2], strides=[2, 2])


def resize(g, scale, **attributes):
    return g.Resize(image(g), "", [1.0, 1.0, scale, scale], **attributes)


CASES = {
    "first layer": lambda g: g.Relu(g.conv(g.input((1, 3, 32, 32)), 3, 16, 7, 2)),
    "odd first layer": lambda g: g.Clip(g.conv(g.input((1, 3, 19, 21)), 3, 10, 3, 2), 0.0, 1.5),
    "small first layer": lambda g: g.conv(g.input((1, 2, 7, 9)), 2, 10, 3),
    "batch": lambda g: g.LeakyRelu(g.conv(g.input((3, 8, 9, 9)), 8, 20, 3), alpha=0.1),
    "one axis": lambda g: convolve(g, (1, 8, 50), (12, 8, 5), pads=[2, 1], strides=[2]),
    "groups": lambda g: g.conv(g.input((1, 160, 6, 6)), 160, 160, 3, groups=20),
    "depthwise": lambda g: g.conv(image(g), 24, 24, 5, 2, groups=24),
    "depth multiplier": lambda g: g.conv(image(g), 24, 48, 3, groups=24),
    "dilated": lambda g: convolve(g, IMAGE, (8, 24, 3, 3), dilations=[2, 3], pads=[2, 3, 2, 3]),
    "dilated depthwise": lambda g: convolve(
        g, IMAGE, (24, 1, 3, 3), dilations=[2, 2], pads=[2] * 4, group=24
    ),
    "far depthwise": lambda g: convolve(g, IMAGE, (24, 1, 3, 3), dilations=[7, 1], pads=[7, 1] * 2, group=24),
    "large depthwise": lambda g: g.conv(image(g), 24, 24, 13, 2, groups=24),
    "patches": lambda g: g.conv(g.input((1, 3, 42, 56)), 3, 32, 14, 14, pad=0),
    "wide padding": lambda g: g.conv(image(g), 24, 8, 3, pad=3),
    "transposed": lambda g: convolve(g, IMAGE, (24, 8, 4, 3), "ConvTranspose", strides=[2, 2], pads=[1] * 4),
    "transposed to blocks": lambda g: convolve(g, IMAGE, (24, 8, 2, 3), "ConvTranspose", strides=[2, 3]),
    "padded first": lambda g: g.conv(g.Pad(image(g), [0, 0, 0, 1, 0, 0, 1, 0]), 24, 8, 3, 2, pad=0),
    "long sum": lambda g: g.linear(g.input((2, 17000)), 17000, 5),
    "large groups": lambda g: g.layer_norm(g.input((2, 70000)), 70000),
    "bilinear enlargement": lambda g: g.Resize(image(g), "", [1.0, 1.0, 2.0, 3.0], mode="linear"),
    "large planes": lambda g: g.Resize(g.input((1, 2, 90, 100)), "", [1.0, 1.0, 2.5, 1.7], mode="linear"),
    "max pool": lambda g: g.MaxPool(image(g), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    "large max pool": lambda g: g.MaxPool(image(g), kernel_shape=[13, 13], pads=[6] * 4),
    "average pool": lambda g: g.AveragePool(image(g), kernel_shape=[3, 3], pads=[1] * 4),
    "global average": lambda g: g.GlobalAveragePool(image(g)),
    "global maximum": lambda g: g.GlobalMaxPool(g.Sub(image(g), 9.0)),
    "flatten": lambda g: g.linear(g.Flatten(g.conv(image(g), 24, 4)), 1008, 10),
    "gemm": lambda g: g.Gemm(
        g.input((20, 7)), g.normal(9, 20), g.normal(9), transA=1, transB=1, alpha=0.5, beta=2.0
    ),
    "broadcast product": lambda g: g.MatMul(g.input((2, 1, 5, 20)), g.input((3, 20, 7))),
    "attention": attention,
    "written out": written_out,
    "gate": lambda g: g.Mul(x := image(g), g.Sigmoid(g.GlobalAveragePool(x))),
    "broadcasts": lambda g: g.Max(g.Sub(image(g), g.input((14, 1))), g.input((1, 1, 14, 18))),
    "constants": lambda g: g.Sub(1.5, g.Mul(g.Add(image(g), g.normal(24, 1, 1)), g.normal(24, 1, 1))),
    "activations": lambda g: g.Clip(g.Elu(g.Tanh(g.PRelu(image(g), g.normal(24, 1, 1)))), -0.3, 0.8),
    "expanded operand": lambda g: g.Tanh(g.Expand(g.GlobalMaxPool(image(g)), IMAGE)),
    "selection": lambda g: g.Where(g.Greater(x := g.input(TOKENS), 0.25), x, g.Cast(g.Less(x, -1.0), to=1)),
    "softmax of channels": lambda g: g.LogSoftmax(image(g), axis=1),
    "softmax of columns": lambda g: g.Softmax(image(g)),
    "layer norm": lambda g: g.layer_norm(tokens(g), 48),
    "RMS norm": lambda g: g.rms_norm(tokens(g), 48),
    "group norm": lambda g: g.group_norm(image(g), IMAGE, 4),
    "batch norm": lambda g: g.batch_norm(g.Relu(image(g)), 24),
    "reductions": lambda g: g.Add(g.ReduceSum(x := image(g), [1, 3]), g.ReduceMax(x, [2])),
    "arg max": lambda g: g.ArgMax(g.input(IMAGE), axis=1, keepdims=0),
    "nearest": lambda g: resize(g, 2.0, coordinate_transformation_mode="asymmetric", nearest_mode="floor"),
    "bilinear": lambda g: resize(g, 1.5, mode="linear"),
    "constant pad": lambda g: g.Pad(image(g), [0, 1, 2, 0, 0, 2, 1, 3], 1.5),
    "reflected pad": lambda g: g.Pad(image(g), [0, 0, 2, 1, 0, 0, 1, 3], mode="reflect"),
    "edge pad": lambda g: g.Pad(image(g), [0, 0, 2, 1, 0, 0, 1, 3], mode="edge"),
    "slice": lambda g: g.Slice(image(g), [3, -2], [20, 0], [1, 3], [2, -3]),
    "shuffle": shuffle,
    "blocks": lambda g: g.SpaceToDepth(g.DepthToSpace(image(g), blocksize=2, mode="CRD"), blocksize=2),
    "tile": lambda g: g.Tile(g.Expand(g.input((3, 1, 5)), [2, 3, 4, 5]), [1, 2, 1, 3]),
    "picked channels": lambda g: g.Gather(image(g), [5, 4, -1, 7, 8, 9], axis=1),
    "embedding": lambda g: g.Gather(g.normal(3000, 48), g.input(g.random.integers(0, 3000, (1, 9)))),
    "unsigned": lambda g: quantised_block(g, np.uint8),
    "signed": lambda g: quantised_block(g, np.int8),
    "quantiser per axis": lambda g: rounded(
        g, g.input(IMAGE), np.linspace(0.03, 0.04, 24), np.zeros(24, np.int8)
    ),
    "bytes in and out": lambda g: g.QuantizeLinear(
        g.DequantizeLinear(g.input(g.random.integers(0, 256, IMAGE).astype(np.uint8)), 0.5, np.uint8(100)),
        0.25,
        np.int8(3),
    ),
}


def error_of(vpu_sim, folder, case, options):
    graph = Graph()
    graph.output("result", CASES[case](graph))
    model = graph.model()
    onnx.save(model, folder / "model.onnx")
    compiled = vpu_sim("compile", folder / "model.onnx", "-o", folder / "model.blob", *options)
    assert compiled.returncode == 0, compiled.stderr

    inputs = []
    for name, value in graph.inputs.items():
        np.save(folder / f"{name}.npy", value)
        inputs += ["--input", f"{name}={folder / name}.npy"]
    ran = vpu_sim("run", folder / "model.blob", *inputs, "--output-dir", folder)
    assert ran.returncode == 0, ran.stderr

    (expected,) = ReferenceEvaluator(model).run(None, graph.inputs)
    result = np.load(folder / "result.npy")
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    return np.linalg.norm(result.astype(float) - expected) / np.linalg.norm(expected)


def tolerance(case):
    """A value near the middle of two levels of a quantiser may take the other one."""
    return 1e-2 if case in ("unsigned", "signed", "quantiser per axis") else 3e-3


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("disabled", [[], PASSES.split()], ids=["optimised", "plain"])
def test_operator(vpu_sim, tmp_path, case, disabled):
    options = [word for name in disabled for word in ("--disable", name)]
    assert error_of(vpu_sim, tmp_path, case, options) < tolerance(case)


@pytest.mark.parametrize("case", ["first layer", "odd first layer", "unsigned"])
@pytest.mark.parametrize("way", ["on-shave", "in-cmx"])
def test_other_layout_conversions(vpu_sim, tmp_path, case, way):
    options = ["--enable", f"input-layout-{way}", "--enable", f"output-layout-{way}"]
    assert error_of(vpu_sim, tmp_path, case, options) < tolerance(case)
