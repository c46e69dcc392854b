"""`--expect` judges each channel on its own scale."""

import json

import numpy as np
import onnx
import pytest
from onnx_graph import Graph

SMALL = 5


@pytest.fixture
def verdict(vpu_sim, tmp_path):
    """Compares with an output whose whole is within the tolerance, and gives the wrong part."""

    def run(g, expected, *options):
        onnx.save(g.model(), tmp_path / "net.onnx")
        np.save(tmp_path / "x.npy", g.inputs["input0"])
        np.save(tmp_path / "y.npy", expected)
        vpu_sim("compile", "net.onnx", "-o", "net.blob", cwd=tmp_path, check=True)
        command = ["run", "net.blob", "--input=x.npy", "--expect=y.npy", "--json=-", *options]
        result = vpu_sim(*command, cwd=tmp_path)
        said = json.loads(result.stdout)["tensors"]["outputs"][0]["expected"]
        assert said["relative_l2_error"] <= said["tolerance"]
        assert said["matches"] == (said["wrong_part"] is None) == (result.returncode == 0)
        assert (said["wrong_part"] or "") in result.stderr
        return said["wrong_part"]

    return run


def with_small_channel(shape):
    """A graph whose last axis has a channel that is 300 times smaller than the others, and its output."""
    g = Graph()
    x, weights = g.input((*shape, 16)), g.normal(16, 32)
    weights[:, SMALL] /= 300
    g.output("y", g.MatMul(x, weights))
    return g, g.inputs[x] @ weights


@pytest.mark.parametrize("shape", [(1, 64), (4,), (1,)])
@pytest.mark.parametrize("factor", [1, 0, -1, 3])
def test_a_small_channel_counts_as_much_as_a_large_one(verdict, shape, factor):
    g, expected = with_small_channel(shape)
    expected[..., SMALL] *= factor
    wrong = verdict(g, expected)
    assert wrong is None if factor == 1 else wrong.startswith(f"index {SMALL} of axis {len(shape)} ")


def test_a_channel_may_be_off_by_three_times_the_tolerance(verdict):
    g, expected = with_small_channel((64,))
    expected[:, SMALL] *= 1.05
    assert verdict(g, expected) is not None
    assert verdict(g, expected, "--tolerance=0.02") is None


@pytest.mark.parametrize(("change", "is_wrong"), [(1, False), (100, True)])
def test_one_integer_that_is_far_off_is_wrong(verdict, change, is_wrong):
    g = Graph()
    x = g.input(g.random.integers(0, 150, (1, 16, 64, 64), np.uint8))
    g.output("y", g.Transpose(x, perm=[0, 2, 3, 1]))
    expected = g.inputs[x].transpose(0, 2, 3, 1).copy()
    expected[0, 1, 2, 3] += change
    assert (verdict(g, expected) is not None) == is_wrong
