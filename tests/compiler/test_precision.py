"""What fp16 would get wrong in silence: integers, masks, squares, epsilons and angles."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_cases import worst_error, write_case

LOWEST = float(np.finfo(np.float32).min)
SCORES = (1, 2, 6, 6)


def integers(g, *shape, low=-90_000, high=90_000):
    return g.input(g.random.integers(low, high, shape))


def late_maximum(g):
    values = g.normal(3, 5000)
    values[[0, 1, 2], [4999, 2049, 3333]] = 9
    return g.ArgMax(g.input(values), axis=1, keepdims=0)


def as_float(g, x):
    return g.Cast(x, to=TensorProto.FLOAT)


EXACT = {
    "arithmetic": lambda g: g.Mod(g.Div(g.Mul(integers(g, 4, 9), integers(g, 9)), 7), 100_003),
    "comparison": lambda g: g.Equal(x := integers(g, 40), g.Add(x, integers(g, 40, low=0, high=2))),
    "index of a maximum": late_maximum,
    "index beside integers": lambda g: g.Concat(late_maximum(g), integers(g, 4), axis=0),
    "padding": lambda g: g.Pad(integers(g, 3, 5), [1, 0, 0, 2], 50_257),
    "Relu": lambda g: g.Relu(g.Cast(integers(g, 30), to=TensorProto.INT32)),
    "Clip": lambda g: g.Clip(integers(g, 30), -40_001, 50_001),
    "sum": lambda g: g.ReduceSum(integers(g, 5, 30), [1]),
    "running sum": lambda g: g.CumSum(integers(g, 3, 30), 1, exclusive=1, reverse=1),
    "far rows": lambda g: g.Gather(np.arange(60_000) * 3, integers(g, 2, 9, low=-60_000, high=60_000)),
    "through floats": lambda g: g.Cast(
        g.Floor(g.Div(as_float(g, integers(g, 50)), 4.0)), to=TensorProto.INT64
    ),
    "to floats": lambda g: as_float(g, integers(g, 50)),
    "bins of an input": lambda g: g.Cast(
        g.Clip(g.Mul(g.input((7, 9)), 9001.0), -9e3, 9e3), to=TensorProto.INT32
    ),
    "assignment": lambda g: g.ScatterND(integers(g, 5, 7), [[1], [3]], integers(g, 2, 7)),
    "IsNaN": lambda g: g.IsNaN(g.input(np.float32([1, np.nan, -np.inf, 0]))),
}


def left_padding(g):
    """With a causal mask, the first two rows see nothing."""
    return g.And(g.input(np.arange(6) >= 2), np.tri(6, dtype=bool))


def guarded_softmax(g, scores):
    weights = g.Softmax(scores)
    return g.Where(g.IsNaN(weights), 0.0, weights)


def additive_mask(g, value):
    return g.input(np.where((np.arange(6) >= 2) & np.tri(6, dtype=bool), 0, value).astype(np.float32))


def large(g, *shape):
    return g.input(g.normal(*shape, deviation=900))


def mean_square(g, x, axes=(-1,)):
    return g.Add(g.ReduceMean(g.Pow(x, 2.0), list(axes)), 1e-6)


def rotary_angles(g):
    positions = g.Unsqueeze(as_float(g, integers(g, 1, 12, low=3000, high=30_000)), [1])
    angles = g.Transpose(g.MatMul(np.geomspace(1, 1e-4, 8).reshape(1, 8, 1), positions), perm=[0, 2, 1])
    return g.Mul(g.input((1, 12, 16)), g.Cos(g.Concat(angles, angles, axis=-1)))


def with_zero_row(g):
    return g.input(g.normal(4, 20) * np.float32([[1], [0], [1], [1]]))


def gelu_tail(g):
    """Where the two forms differ most."""
    return g.input(np.linspace(-3.5, -2.5, 33, dtype=np.float32))


def written_out_tanh_gelu(g):
    x = gelu_tail(g)
    gate = g.Tanh(g.Mul(g.Add(x, g.Mul(g.Pow(x, 3.0), 0.044715)), np.sqrt(2 / np.pi)))
    return g.Mul(g.Mul(x, 0.5), g.Add(gate, 1.0))


CLOSE = {
    "rows that infinity masks": lambda g: guarded_softmax(
        g, g.Add(g.input(SCORES), g.Where(left_padding(g), 0.0, -np.inf))
    ),
    "rows that infinity replaces": lambda g: guarded_softmax(
        g, g.Where(left_padding(g), g.input(SCORES), -np.inf)
    ),
    "rows that an input masks": lambda g: guarded_softmax(
        g, g.Add(g.input(SCORES), additive_mask(g, -np.inf))
    ),
    "rows that the lowest float masks": lambda g: guarded_softmax(
        g, g.Add(g.input(SCORES), g.Where(left_padding(g), 0.0, LOWEST))
    ),
    "lowest float as an input": lambda g: g.Softmax(g.Add(g.input(SCORES), additive_mask(g, LOWEST))),
    "two masks": lambda g: g.Softmax(
        g.Add(
            g.Add(g.input(SCORES), g.Where(g.input(np.arange(6) < 4), 0.0, LOWEST)),
            np.triu(np.full((6, 6), LOWEST), 1),
        )
    ),
    "mask by a product": lambda g: g.Softmax(
        g.Add(g.input(SCORES), g.Mul(g.Sub(1.0, as_float(g, g.input(np.int64([1, 1, 1, 1, 0, 0])))), LOWEST))
    ),
    "infinite bias": lambda g: g.Softmax(g.Add(g.linear(g.input((5, 8)), 8, 4), [0, -np.inf, 0, 0])),
    "RMS norm": lambda g: g.rms_norm(large(g, 1, 5, 40), 40),
    "RMS norm by a power": lambda g: g.Mul(x := large(g, 5, 40), g.Pow(mean_square(g, x), -0.5)),
    "RMS norm of channels": lambda g: g.Div(x := large(g, 1, 20, 3, 4), g.Sqrt(mean_square(g, x, [1]))),
    "RMS norm of small values": lambda g: g.rms_norm(g.input(g.normal(5, 40, deviation=1e-3)), 40),
    "length": lambda g: g.Sqrt(g.ReduceSum(g.Mul(x := large(g, 3, 4, 30), x), [0, 2], keepdims=0)),
    "large groups": lambda g: g.layer_norm(large(g, 1, 70_000), 70_000),
    "epsilon as a bound": lambda g: g.Div(x := with_zero_row(g), g.Clip(g.ReduceL2(x, [1]), 1e-12)),
    "epsilon as a maximum": lambda g: g.Div(x := with_zero_row(g), g.Max(g.ReduceL2(x, [1]), 1e-12)),
    "epsilon as a term": lambda g: g.Div(x := with_zero_row(g), g.Add(g.ReduceL1(x, [1]), 1e-9)),
    "rotary angles": rotary_angles,
    "angles of an input": lambda g: g.Sin(g.Mul(g.input(np.float32([[981.3], [333.7]])), g.normal(24))),
    "GELU with tanh": lambda g: g.Gelu(gelu_tail(g), approximate="tanh"),
    "GELU with tanh, written out": written_out_tanh_gelu,
}


def error_of(vpu_sim, folder, build):
    return worst_error(vpu_sim, write_case(lambda g: g.output("y", build(g)), folder))


@pytest.mark.parametrize("name", EXACT)
def test_integers_are_exact(vpu_sim, tmp_path, name):
    assert error_of(vpu_sim, tmp_path, EXACT[name]) == 0


@pytest.mark.parametrize("name", CLOSE)
def test_floats_survive_the_range_of_fp16(vpu_sim, tmp_path, name):
    assert error_of(vpu_sim, tmp_path, CLOSE[name]) <= 1e-3


def test_stale_infinities_do_not_reach_spare_channels(vpu_sim, tmp_path):
    """With these passes off, the second kernel's result is staged where the first one's was."""

    def build(g):
        infinite = g.Exp(g.input(g.normal(64, 64, mean=40)))
        g.output("y", g.linear(g.Tanh(g.Slice(infinite, [0], [40], [1])), 40, 16))

    assert worst_error(vpu_sim, write_case(build, tmp_path), ["--disable", "keep-in-cmx,prefetch"]) <= 1e-3


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda g: g.ReduceSumSquare(integers(g, 9, low=0, high=99)), "integers of type i64 in fp16"),
        (lambda g: g.GatherElements(g.input((70_000,)), [5]), "its axis has more than 65536 elements"),
        (lambda g: g.GatherND(integers(g, 9), [[0], [1], [3]]), "its indices are not evenly spaced"),
    ],
)
def test_what_would_be_wrong_is_refused(vpu_sim, tmp_path, build, reason):
    case = write_case(lambda g: g.output("y", build(g)), tmp_path)
    result = vpu_sim("compile", case.model, "-o", tmp_path / "model.blob")
    assert result.returncode == 2
    assert reason in result.stderr
