"""Numbers at the ends of their types give ONNX Runtime's values, in a package and in a plain blob."""

import numpy as np
import onnx
import pytest
from onnx_graph import Graph
from split_models import IMAGE, assert_same, conv, devices, reference

import vpu_sim as api


def extremes(g, kind, shape=(5, 7)):
    """Over the whole range of an integer type, with its ends."""
    bounds = np.iinfo(kind)
    values = g.random.integers(bounds.min, bounds.max, shape, kind, endpoint=True)
    values.flat[:4] = [bounds.min, bounds.max, 0, 1][: values.size]
    return values


def neighbours(g, kind):
    """Those that a double or fp16 would take for one number."""
    return g.input(np.iinfo(kind).max - g.random.integers(0, 4, (5, 7), kind))


def divisors(g, kind):
    return g.input(
        g.random.choice([3, 7, 100] if kind == np.uint8 else [-7, -2, 3, 100], (5, 7)).astype(kind)
    )


def cast(g, x, kind):
    return g.Cast(x, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind)))


ON_INTEGERS = {
    "Add": lambda g, x, kind: g.Add(x, extremes(g, kind, 7)),
    "Sub": lambda g, x, kind: g.Sub(kind(100), x),
    "Mul": lambda g, x, kind: g.Mul(x, x),
    "Div": lambda g, x, kind: g.Div(x, divisors(g, kind)),
    "Mod": lambda g, x, kind: g.Mod(x, divisors(g, kind)),
    "Abs": lambda g, x, kind: g.Abs(x),
    "Neg": lambda g, x, kind: x if kind == np.uint8 else g.Neg(x),
    "Sign": lambda g, x, kind: g.Sign(x),
    "Clip": lambda g, x, kind: g.Clip(x, kind(3), kind(np.iinfo(kind).max - 2)),
    "Max": lambda g, x, kind: g.Max(neighbours(g, kind), g.Min(x, neighbours(g, kind))),
    "Less": lambda g, x, kind: g.Less(
        cast(g, neighbours(g, kind), np.int64), cast(g, neighbours(g, kind), np.int64)
    ),
    "Where": lambda g, x, kind: (
        x if kind == np.int8 else g.Where(g.input(g.normal(7) > 0), x, neighbours(g, kind))
    ),
    "ReduceMax": lambda g, x, kind: g.Add(g.ReduceMax(x, [1]), g.ReduceMin(x, [0])),
    "ArgMin": lambda g, x, kind: g.ArgMin(neighbours(g, kind), axis=1),
    "CumSum": lambda g, x, kind: g.CumSum(x, 1) if np.iinfo(kind).bits > 8 else x,
    "GatherElements": lambda g, x, kind: g.GatherElements(g.Reshape(x, [-1]), np.array([4, -5, 1])),
    "Gather": lambda g, x, kind: g.Gather(x, g.input(np.array([4, -5, 1]))),
    "ScatterND": lambda g, x, kind: g.ScatterND(x, [[1], [3]], extremes(g, kind, (2, 7))),
    "Cast to i32": lambda g, x, kind: cast(g, x, np.int32),
    "Cast to i8": lambda g, x, kind: cast(g, x, np.int8),
    "Cast to u8": lambda g, x, kind: cast(g, x, np.uint8),
    "Cast to bool": lambda g, x, kind: cast(g, x, bool),
    "folded": lambda g, x, kind: g.Add(x, g.Sub(g.Mul(extremes(g, kind), extremes(g, kind)[::-1]), kind(77))),
    "folded Cast": lambda g, x, kind: g.Add(x, cast(g, extremes(g, np.int64), kind)),
}


def spanning(g, least, most, shape=(4, 32)):
    return g.input(np.exp(g.random.uniform(np.log(least), np.log(most), shape)).astype(np.float32))


def tiny_or_zero(g):
    return g.input(np.float32([[0, 1e-9, -1e-30, 0.3, -0.0, 1e30, 256, -2]]))


def logits(g):
    return g.MatMul(g.input((8, 16)), 6 * np.eye(16))


def per_channel(odd, usual=1.0):
    return np.where(np.arange(16) % 4 == 1, odd, usual).astype(np.float32)


def scaled_image(g, factor):
    return g.input(g.normal(*IMAGE) * np.float32(factor))


def normalised(g, x, scale):
    zeros = np.zeros(16)
    return g.BatchNormalization(
        g.Conv(x, g.normal(16, 16, 3, 3, deviation=0.1)), scale, zeros, zeros, zeros + 1
    )


ON_THE_NPU = {
    "CastLike to bool": lambda g: g.CastLike(tiny_or_zero(g), np.array(True)),
    "CastLike to a computed bool": lambda g: g.CastLike(x := tiny_or_zero(g), g.Not(g.Less(x, 0.0))),
    "CastLike of a constant": lambda g: g.And(
        g.input(np.ones(3, bool)), g.CastLike([0.2, 0, 256], np.array(True))
    ),
    "large floats to i64": lambda g: cast(g, spanning(g, 1e3, 9e18), np.int64),
    "floats to bytes": lambda g: cast(g, g.input(np.float32([300, -1.5, 255.9, 7e4])), np.uint8),
    "Sign": lambda g: g.Sign(tiny_or_zero(g)),
    "ArgMax of near ties": lambda g: g.ArgMax(spanning(g, 1, 1.0001), axis=1),
    "places of a maximum": lambda g: g.Equal(x := spanning(g, 1, 1.001), g.ReduceMax(x, [1])),
    "ReduceL1 of no axes": lambda g: g.ReduceL1(g.input((2, 6)), noop_with_empty_axes=1),
    "ReduceL2 of no axes": lambda g: g.ReduceL2(g.input((2, 6)), np.int64([]), noop_with_empty_axes=1),
    "ReduceSumSquare of no axes": lambda g: g.ReduceSumSquare(g.input((2, 6)), noop_with_empty_axes=1),
    "ReduceL1 of a scalar": lambda g: g.ReduceL1(g.input(np.array(-2, np.float32))),
    "Log": lambda g: g.Log(spanning(g, 1e-12, 1e12)),
    "Log near 1": lambda g: g.Log(g.Add(spanning(g, 1e-4, 1e-3), 1.0)),
    "Acos near 1": lambda g: g.Acos(spanning(g, 0.9999, 1)),
    "integers through fp16": lambda g: cast(
        g, cast(g, g.input(np.int32([2049, 50001])), np.float16), np.int32
    ),
    "floats through fp16": lambda g: cast(
        g, cast(g, g.input(np.float32([2049, 3.9999])), np.float16), np.int32
    ),
    "a sharp softmax": lambda g: g.Softmax(g.Mul(scaled_image(g, 2**-14), 1e5)),
    "a tiny bias times beta": lambda g: g.Gemm(
        g.input((8, 16)), g.normal(16, 16) / 99, g.normal(16) * 1e-7, beta=1e6
    ),
    "Sqrt": lambda g: g.Sqrt(spanning(g, 1e-12, 1e-7)),
    "Reciprocal": lambda g: g.Reciprocal(spanning(g, 1e-9, 1e-5)),
    "Div": lambda g: g.Div(spanning(g, 1e-9, 1e-7), spanning(g, 1e-9, 1e-7)),
    "Pow": lambda g: g.Pow(spanning(g, 1e-12, 1e-7), 0.1),
    "Log of a softmax": lambda g: g.Log(g.Softmax(logits(g))),
    "Log of a sigmoid": lambda g: g.Log(g.Sigmoid(g.Sub(logits(g), 9.0))),
    "Log with an epsilon": lambda g: g.Log(g.Add(g.Relu(logits(g)), 1e-10)),
    "Log of padded squares": lambda g: g.Log(g.Pad(g.Mul(x := spanning(g, 1e-6, 1), x), [1, 0, 0, 1], 1e-9)),
    "ratio of exponentials": lambda g: g.Div(
        x := g.Exp(g.Sub(g.Tanh(g.input((4, 9))), g.input(np.float32([[0], [0], [0], [18]])))),
        g.ReduceSum(x, [1]),
    ),
    "tiny divisors": lambda g: g.Div(scaled_image(g, 2**-10), np.abs(g.normal(*IMAGE)) * 1e-7 + 1e-7),
    "tiny factors": lambda g: g.Mul(scaled_image(g, 2**13), g.normal(*IMAGE) * 1e-7),
    "huge factors": lambda g: g.Mul(scaled_image(g, 2**-10), g.normal(*IMAGE) * 1e6),
    "huge folded weights": lambda g: normalised(g, scaled_image(g, 2**-10), np.full(16, 2e6)),
    "some huge folded weights": lambda g: normalised(g, scaled_image(g, 2**-10), per_channel(2e6)),
    "huge weights and a slope": lambda g: g.LeakyRelu(
        normalised(g, scaled_image(g, 2**-10), per_channel(2e6))
    ),
    "tiny folded weights": lambda g: normalised(g, scaled_image(g, 2**13), per_channel(1e-6)),
    "tiny matrix": lambda g: g.MatMul(scaled_image(g, 2**13), g.normal(8, 8) * 1e-7),
    "huge dequantised weights": lambda g: g.Conv(
        scaled_image(g, 2**-10),
        g.DequantizeLinear(g.random.integers(-99, 99, (16, 16, 1, 1), np.int8), per_channel(2e3), axis=1),
    ),
}

# The NPU loses these, for what the inputs are or for what a layer makes of them.
BY_A_STAND_IN = {
    "huge inputs": lambda g: g.Mul(conv(g, scaled_image(g, 1e6)), 1e-3),
    "tiny inputs": lambda g: g.Conv(scaled_image(g, 1e-7), g.normal(16, 16, 1, 1) * 1e4),
    "a tiny input channel": lambda g: g.Mul(
        g.input(g.normal(4, 16) * per_channel(1e-7)), per_channel(1e4, 1e-3)
    ),
    "inputs close together": lambda g: g.layer_norm(g.input(g.normal(4, 32) + np.float32(3000)), 32),
    "a logarithm behind a pool": lambda g: g.Log(
        g.Add(
            g.MaxPool(g.input(np.float32(10 ** g.random.uniform(-12, 0, IMAGE))), kernel_shape=[1, 2]), 1e-10
        )
    ),
    "an exponential less one": lambda g: g.Sub(g.Exp(g.Relu(scaled_image(g, 1e-3))), 1.0),
    "a cosine plus minus one": lambda g: g.Add(g.Cos(g.Relu(scaled_image(g, 0.05))), -1.0),
    "a row of large scores": lambda g: g.Softmax(g.input(g.normal(2, 8) + np.float32([[0], [1e4]]))),
    "an overflow inside": lambda g: g.Mul(g.Mul(x := conv(g, scaled_image(g, 512)), x), 1e-3),
    "an underflow inside": lambda g: g.Mul(g.Mul(x := g.Relu(scaled_image(g, 2**-12)), x), 6e4),
    "a tiny channel inside": lambda g: g.Conv(
        g.Relu(normalised(g, g.input(IMAGE), per_channel(1e-7))),
        g.normal(16, 16, 1, 1) * per_channel(1e4, 1e-3).reshape(16, 1, 1),
    ),
    "an overflow between CPU parts": lambda g: g.Shrink(g.Exp(g.Shrink(conv(g, scaled_image(g, 8))))),
    "floats beyond i32": lambda g: cast(g, g.input(np.float32([3e9, 1, -3e9])), np.int32),
}


def built(build, opset=20):
    g = Graph()
    g.output("y", build(g))
    return g.model(opset), g.inputs


def through_package(model, inputs, **keywords):
    package = api.compile(model, min_ops_per_byte=0, **keywords)
    result = package.simulate(inputs)
    assert_same(result.outputs, reference(model, inputs), 5e-3)
    return package, any("are the CPU's" in notice for notice in result.notices)


@pytest.fixture
def blob_of(vpu_sim, tmp_path):
    def compile_blob(model):
        onnx.save(model, tmp_path / "model.onnx")
        done = vpu_sim("compile", tmp_path / "model.onnx", "-o", tmp_path / "model.blob")
        if done.returncode == 2:
            raise api.BadInput(done.stderr)
        done.check_returncode()
        return tmp_path / "model.blob"

    return compile_blob


def require_right_blob(blob, model, inputs):
    """A blob has bytes for booleans."""
    wanted = reference(model, inputs)
    given = {name: x.view(np.uint8) if x.dtype == bool else x for name, x in inputs.items()}
    outputs = api.run(blob, inputs=given).outputs
    for name, values in wanted.items():
        got = outputs[name].view(values.dtype).reshape(values.shape)
        assert_same({name: got}, {name: values}, 5e-3)
        for channel in range(values.shape[1] if values.ndim == 4 else 0):
            assert_same({name: got[:, channel]}, {name: values[:, channel]}, 1e-2)


@pytest.mark.parametrize("kind", [np.int64, np.int32, np.int8, np.uint8])
def test_integers_are_exact_and_wrap(blob_of, kind):
    g = Graph()
    x = g.input(extremes(g, kind))
    for name, build in ON_INTEGERS.items():
        g.output(name, build(g, x, kind))
    model = g.model()
    require_right_blob(blob_of(model), model, g.inputs)
    package, stood_in = through_package(model, g.inputs)
    assert (devices(package), stood_in) == (["npu"], False)


@pytest.mark.parametrize("name", ON_THE_NPU)
def test_the_npu_keeps_the_values(blob_of, name):
    model, inputs = built(ON_THE_NPU[name])
    require_right_blob(blob_of(model), model, inputs)


@pytest.mark.parametrize("name", BY_A_STAND_IN)
def test_the_cpu_stands_in_where_the_npu_loses_values(name):
    package, stood_in = through_package(*built(BY_A_STAND_IN[name]))
    assert "npu" in devices(package)
    assert stood_in


def test_a_suspicion_changes_nothing_where_the_npu_is_right():
    assert not through_package(*built(ON_THE_NPU["tiny folded weights"]))[1]


def test_a_pin_keeps_the_values_of_the_npu():
    model, inputs = built(BY_A_STAND_IN["an overflow inside"])
    with pytest.warns(RuntimeWarning, match="overflow"):
        outputs = api.compile(model, pin={"*": "npu"}).run(inputs)
    assert not np.allclose(outputs["y"], reference(model, inputs)["y"], rtol=0.1, atol=1)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize(
    ("operator", "opset", "scales"),
    [
        ("Resize", 10, [0.6, 0.6]),
        ("Resize", 10, [1.7, 0.4]),
        ("Resize", 10, [2, 3]),
        ("Upsample", 9, [1.7, 2.5]),
    ],
)
def test_old_resizes_pick_their_own_pixels(blob_of, operator, opset, scales, mode):
    model, inputs = built(
        lambda g: getattr(g, operator)(g.input((1, 4, 6, 8)), [1.0, 1, *scales], mode=mode), opset
    )
    require_right_blob(blob_of(model), model, inputs)


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.ReduceSum(g.input(extremes(g, np.int64)), [1]),
        lambda g: g.ReduceProd(g.input(extremes(g, np.int32)), [1]),
        lambda g: g.ReduceL1(g.input(extremes(g, np.int32)), [0]),
        lambda g: g.Pow(g.input(np.arange(3000, 3009)), 1.5),
        lambda g: g.Where(g.input(g.normal(9) > 0), g.input((9,)), -1e9),
        lambda g: g.Pad(g.input((3, 3)), [1] * 4, 1e7),
        lambda g: g.Relu(g.Sub(g.input((2, 2)), [[-1e6, 0], [0, -2e6]])),
        lambda g: g.ReduceMax(g.Add(g.input((2, 2)), [[-1e6, -3e6], [-4e6, -2e6]]), [1]),
        lambda g: g.Softmax(g.Add(g.input((2, 3)), [[1e6, 3e6, 0], [0, 4e6, 2e6]])),
        lambda g: g.MatMul(g.normal(8, 8) * 1e-7, scaled_image(g, 2**13)),
        lambda g: g.Gather(g.normal(9, 4) * 1e6, g.input(np.array([1, 8]))),
        lambda g: g.Resize(g.input((1, 3, 4, 4)), "", [1, 1.3, 2, 2], mode="nearest", nearest_mode="floor"),
    ],
)
def test_what_a_blob_refuses_a_package_computes(blob_of, build):
    model, inputs = built(build)
    with pytest.raises(api.BadInput, match=r"fp16|2\^53|as long as it is"):
        api.run(blob_of(model), inputs=inputs)
    through_package(model, inputs)


def test_a_resize_on_which_runtimes_differ_stays_on_the_cpu():
    settings = {"mode": "linear", "coordinate_transformation_mode": "tf_half_pixel_for_nn"}
    model, inputs = built(lambda g: g.Resize(g.input(IMAGE), np.float32([]), [1.0, 1, 1, 2], **settings), 11)
    assert devices(through_package(model, inputs)[0])[0] == "cpu"


def shifted_lookup(g, index):
    return g.Gather(g.normal(20, 16), g.Add(g.input(np.array([1, index - 2])), 2))


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda g: shifted_lookup(g, 20), "index 20 is outside an axis of size 20"),
        (lambda g: shifted_lookup(g, -21), "index -21 is outside"),
        (lambda g: shifted_lookup(g, 2**62), "is outside an axis of size 20"),
        (lambda g: g.Gather(g.input((4, 9)), cast(g, g.input(np.float32([9])), np.int32), axis=1), "index 9"),
        (lambda g: g.GatherElements(g.input((2, 9)), g.input(np.array([[1], [-3]]))), "index -3 is outside"),
        (lambda g: g.Div(g.input(np.arange(5)), g.input(np.arange(5))), "divided by zero"),
        (lambda g: g.Mod(g.input(np.arange(5)), np.arange(5)), "divided by zero"),
    ],
)
def test_what_onnx_makes_an_error_is_refused(blob_of, build, reason):
    model, inputs = built(build)
    for compiled in (blob_of(model), bytes(api.compile(model))):
        with pytest.raises(api.BadInput, match=reason):
            api.run(compiled, inputs=inputs)


MASKS = {
    "an input": lambda g, keep: g.input(np.where(keep, 0, np.finfo(np.float32).min).astype(np.float32)),
    "an infinite input": lambda g, keep: g.input(np.where(keep, 0, -np.inf).astype(np.float32)),
    "a product": lambda g, keep: g.Mul(g.Sub(1.0, g.input(keep.astype(np.float32))), -3.4e38),
    "a selection": lambda g, keep: g.Where(g.input(keep), 0.0, -np.inf),
    "two masks": lambda g, keep: g.Add(g.Where(g.input(keep), 0.0, -1e9), np.triu(np.full((8, 8), -1e9), 1)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MASKS)
def test_an_attention_mask_is_no_overflow(name):
    def attention(g):
        scores = g.MatMul(g.input(g.normal(1, 2, 8, 16, deviation=4)), g.input((1, 2, 16, 8)))
        return g.Softmax(g.Add(scores, MASKS[name](g, np.arange(8) < 5)))

    package, stood_in = through_package(*built(attention))
    assert (devices(package), stood_in) == (["npu"], False)


@pytest.mark.filterwarnings("error")
def test_a_mask_for_a_later_part_is_no_overflow():
    def attention(g):
        return g.Softmax(g.Add(g.input((1, 2, 8, 8)), MASKS["an input"](g, np.arange(8) < 5)))

    package, _ = through_package(*built(attention), pin={"Softmax*": "cpu"})
    assert devices(package)[:2] == ["npu", "cpu"]
