"""Graphs just beyond what a pass may rewrite, whose values must not change."""

import numpy as np
import pytest
from onnx_cases import worst_error, write_case


def features(g):
    return g.conv(g.input((1, 16, 20, 20)), 16, 16)


def padded(g, x, before=16, after=0):
    return g.Pad(x, [0, before, 0, 0, 0, after, 0, 0])


def ramp(g, start, end):
    return g.input(np.linspace(start, end, 4096).astype(np.float16).astype(np.float32).reshape(1, 64, 64))


def sum_whose_halves_overflow(g):
    halves = np.concatenate([np.full((1, 16, 64, 128), value, np.float32) for value in (20, -19)], 2)
    return g.ReduceSum(g.Conv(g.input(halves), np.eye(16, dtype=np.float32).reshape(16, 16, 1, 1)), [2, 3])


def root_that_is_mostly_epsilon(g):
    x = features(g)
    return g.Sqrt(g.Add(g.Mul(g.ReduceMean(g.Mul(x, x), [1]), 1e-9), 10.0))


def deep_dilated_convolution(g):
    weights = g.normal(16, 4096, 3, 3, deviation=0.02)
    return g.Conv(g.input((1, 4096, 6, 6)), weights, dilations=[2, 2], pads=[2] * 4)


CASES = {
    "channels padded before": lambda g: padded(g, features(g)),
    "channels padded after, then a curve": lambda g: g.Sigmoid(padded(g, features(g), 0, 16)),
    "channels padded after a curve and a clamp": lambda g: padded(g, g.Relu(g.Tanh(features(g)))),
    "a ramp within one chord": lambda g: g.HardSigmoid(ramp(g, 0, 1), alpha=10.0, beta=-7.0),
    "a ramp too steep for the table": lambda g: g.HardSigmoid(ramp(g, 8, 12), alpha=10.0, beta=-100.25),
    "a sum whose halves overflow": sum_whose_halves_overflow,
    "a root that is mostly epsilon": root_that_is_mostly_epsilon,
    "a deep dilated convolution": deep_dilated_convolution,
}


@pytest.mark.parametrize("platform", ["4000", "5010"])
@pytest.mark.parametrize("name", CASES)
def test_values_match_onnx_runtime(vpu_sim, tmp_path, name, platform):
    case = write_case(lambda g: g.output("y", CASES[name](g)), tmp_path)
    assert worst_error(vpu_sim, case, chip=[f"--config={platform}"]) <= 2e-3
