"""Forms that only Intel's compiler writes, and whose values are easy to get wrong."""

import numpy as np
import pytest
from blobs import Refused, blob_of, outputs_of
from openvino import opset1
from openvino import opset14 as ops
from openvino_graph import Graph
from random_operators import real

from vpu_sim._intel.options import Options

LOWEST = np.finfo(np.float32).min


@pytest.fixture
def run(vpu_sim, tmp_path):
    """Gives the output, the notices and the blob's listing."""

    def compile_and_run(g, output, platform, *parameters):
        model, inputs = g.model([output])
        blob = blob_of(model, Options(platform, parameters=parameters), tmp_path)
        outputs, notices = outputs_of(vpu_sim, blob, inputs, tmp_path)
        return outputs["output0"], notices, vpu_sim("inspect", blob, "--all").stdout

    return compile_and_run


def convolve(g, x, channels, integers):
    shape = [channels, x.shape[1], 3, 3]
    codes = g.random.integers(-127, 128, shape, np.int8)

    def convolved(x):
        weights = ops.multiply(ops.convert(ops.constant(codes), np.float32), real(2**-10))
        return ops.convolution(x, weights if integers else real(codes / 1024), [1, 1], [1, 1], [1, 1], [1, 1])

    return g.apply(convolved, x)


@pytest.mark.parametrize("platform", ["5010", "5020"])
@pytest.mark.parametrize("activation", [ops.sigmoid, ops.tanh, ops.swish])
def test_a_lookup_table_gives_int8(run, platform, activation):
    g = Graph(0)
    y = g.quantise(g.apply(activation, convolve(g, g.quantise(g.input([1, 16, 8, 8])), 16, integers=True)))
    y = convolve(g, y, 16, integers=True)
    got, _, listing = run(g, y, platform)
    assert "activation_" not in listing
    assert y.admits(got)


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_quantiser_after_a_convolution_has_a_range_for_each_channel(run, platform):
    g = Graph(0)
    x = convolve(g, g.input([1, 16, 16, 16]), 16, integers=False)
    low, high = (g.uniform([1, 16, 1, 1], *ends) for ends in ((-1, -0.1), (0.1, 1)))
    y = g.apply(ops.fake_quantize, x, low, high, 2 * low, 2 * high, levels=1024)
    got, _, listing = run(g, y, platform)
    assert "fake_quantize" in listing
    assert y.admits(got)


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_max_pool_keeps_the_zero_point(run, platform):
    g = Graph(0)
    x = g.quantise(convolve(g, g.quantise(g.input([1, 16, 8, 8])), 16, integers=True))
    pooled = g.apply(opset1.max_pool, x, [2, 2], [0, 0], [0, 0], [2, 2])
    y = convolve(g, pooled, 16, integers=True)
    assert y.admits(run(g, y, platform)[0])


def test_a_storage_element_table_points_into_both_tiles(run):
    g = Graph(0)
    x = convolve(g, g.input([1, 32, 48, 40]), 32, integers=False)
    y = g.apply(ops.convolution_backprop_data, x, g.normal([32, 32, 3, 3], 0.1), [2, 2])
    assert y.admits(run(g, y, "3720", "enable-se-ptrs-operations=true")[0])


def test_the_dma_cannot_gather_from_the_end(run):
    g = Graph(0)
    y = g.apply(ops.gather, g.normal([300, 64]), g.input(np.int32([3, -1, 7])), 0)
    with pytest.raises(Refused, match="add the axis's size to negative indices"):
        run(g, y, "4000")


def attend(g, mask):
    queries, keys = (g.input([1, 4, 32, 16]) for _ in range(2))
    scores = g.apply(ops.multiply, g.apply(ops.matmul, queries, keys, False, True), real(8))
    return g.apply(ops.softmax, g.apply(ops.add, scores, mask), -1)


def keys_seen(count):
    return (np.arange(32) < count).reshape(1, 1, 1, 32)


MASKS = {
    "an input": lambda g: g.input(real(np.where(keys_seen(20), 0, LOWEST))),
    "an infinite input": lambda g: g.input(real(np.where(keys_seen(20), 0, -np.inf))),
    "a constant": lambda g: real(np.triu(np.full((32, 32), LOWEST), 1)),
    "a product": lambda g: g.apply(
        ops.multiply, g.apply(ops.subtract, real(1), g.input(real(keys_seen(20)))), real(LOWEST)
    ),
}


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize("mask", MASKS)
def test_an_attention_mask_is_no_overflow(run, platform, mask):
    g = Graph(0)
    y = attend(g, MASKS[mask](g))
    got, notices, _ = run(g, y, platform)
    assert notices == ""
    assert y.admits(got)


@pytest.mark.parametrize("wild_value", [0, LOWEST])
def test_fused_attention_tells_a_mask_from_a_value_beyond_fp16(run, wild_value):
    g = Graph(0)
    values = g.normal([1, 1, 32, 16])
    values[0, 0, 3, 5] = wild_value
    operands = g.input([1, 4, 8, 16]), g.input([1, 1, 32, 16]), g.input(values), MASKS["an input"](g)
    _, notices, listing = run(g, g.apply(ops.scaled_dot_product_attention, *operands), "5010")
    assert "kernel=attention" in listing
    assert ("overflow" in notices) == (wild_value != 0)


def test_a_mask_that_reaches_an_output_overflows(run):
    g = Graph(0)
    mask = MASKS["an input"](g)
    y = g.apply(ops.add, attend(g, mask), mask)
    assert "overflow" in run(g, y, "4000")[1]


@pytest.mark.parametrize("factor", [-1e4, 1e4])
def test_scores_beyond_fp16_overflow(run, factor):
    g = Graph(0)
    scores = g.apply(ops.multiply, g.input(g.uniform([1, 4, 32, 32], 7, 9)), real(factor))
    assert "overflow" in run(g, g.apply(ops.softmax, scores, -1), "4000")[1]
