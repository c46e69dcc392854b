"""Ports, weights and activations of the rarer types, in blobs from Intel's compiler."""

import json

import numpy as np
import openvino as ov
import pytest
from blobs import Refused, blob_of, outputs_of
from openvino import opset14 as ops
from openvino_graph import Graph

from vpu_sim._intel.options import Options

slow = pytest.mark.slow
FP8 = ["f8e4m3", "f8e5m2"]


def platforms(*others, quick):
    return pytest.mark.parametrize("platform", [*(pytest.param(each, marks=slow) for each in others), quick])


@pytest.fixture
def run(vpu_sim, tmp_path):
    """Gives the outputs, and the tasks as `inspect` lists them."""

    def compile_and_run(model, inputs, platform):
        blob = blob_of(model, Options(platform), tmp_path)
        assert vpu_sim("check", blob).returncode == 0
        outputs, _ = outputs_of(vpu_sim, blob, inputs, tmp_path)
        return outputs, json.loads(vpu_sim("inspect", blob, "--all", "--json", "-").stdout)["tasks"]

    return compile_and_run


def model_of(function, **types):
    """Applies the function to an input of 4x8 for each name. Its output is that name with `_out`."""
    parameters = [ops.parameter([4, 8], kind, name) for name, kind in types.items()]
    results = [function(parameter).output(0) for parameter in parameters]
    for name, parameter, result in zip(types, parameters, results, strict=True):
        parameter.output(0).set_names({name})
        result.set_names({f"{name}_out"})
    return ov.Model(results, parameters)


def transposed(x):
    return ops.transpose(x, np.array([1, 0]))


def doubled(x):
    return ops.convert(ops.multiply(ops.convert(x, np.float32), np.float32(2)), x.get_element_type())


@platforms("3720", "5010", "5020", quick="4000")
def test_ports_keep_their_types(run, platform):
    counts = np.arange(32).reshape(4, 8) * 31
    inputs = {name: counts.astype(name) for name in ("uint16", "uint32", "uint64")}
    inputs |= {"int16": (counts - 500).astype(np.int16), "float64": (counts - 500) / 8}
    if platform == "3720":  # its kernel cannot convert these
        del inputs["uint64"]
    model = model_of(doubled, **{name: array.dtype for name, array in inputs.items()})
    got, _ = run(model, inputs, platform)
    for name, array in inputs.items():
        np.testing.assert_array_equal(got[f"{name}_out"], 2 * array, strict=True)


@platforms("3720", "5010", "5020", quick="4000")
def test_a_boolean_port(run, platform):
    flags = np.arange(32).reshape(4, 8) % 3 == 0
    got, _ = run(model_of(ops.logical_not, x=bool), {"x": flags}, platform)
    np.testing.assert_array_equal(got["x_out"], ~flags, strict=True)


@slow
@pytest.mark.parametrize(("platform", "kind"), [("4000", "bf16"), ("5010", "f8e4m3"), ("5020", "f8e5m2")])
def test_a_narrow_float_port_is_float32(run, platform, kind):
    values = np.resize(np.array([0, -(2**-8), 0.375, 1.5, -7, 96], np.float32), (4, 8))
    function = (
        transposed if kind == "bf16" else lambda x: transposed(doubled(x))
    )  # no kernel converts to bf16
    got, _ = run(model_of(function, x=getattr(ov.Type, kind)), {"x": values}, platform)
    np.testing.assert_array_equal(got["x_out"], values.T * (1 if kind == "bf16" else 2), strict=True)


def test_a_u64_port_takes_its_whole_range_and_no_more(run):
    model = model_of(transposed, x=np.uint64)
    wide = np.resize(np.array([7, 2**32 - 2, 2**63 + 1, 2**64 - 1], np.uint64), (4, 8))
    narrowed = np.minimum(wide, 2**32 - 1)  # the blob moves them in 32 bits
    np.testing.assert_array_equal(run(model, {"x": wide}, "4000")[0]["x_out"], narrowed.T, strict=True)
    with pytest.raises(Refused, match="the value -1, which does not fit"):
        run(model, {"x": np.full((4, 8), -1)}, "4000")


def fp8_convolution(g, x, kind, codes, scales):
    weights = ops.multiply(ops.convert(ops.constant(codes, getattr(ov.Type, kind)), np.float32), scales)
    return g.apply(lambda x: ops.convolution(x, weights, [1, 1], [1, 1], [1, 1], [1, 1]), x)


def types_of(tasks, operand):
    return {task[operand]["type"] for task in tasks if operand in task and task["queue"].startswith("DPU")}


@pytest.mark.parametrize("kind", FP8)
@platforms("5020", quick="5010")
def test_fp8_weights(run, platform, kind):
    g = Graph(0)
    codes, scales = g.normal([32, 16, 3, 3], 20), g.uniform([32, 1, 1, 1], 2**-9, 2**-8)
    y = fp8_convolution(g, g.input([1, 16, 8, 8]), kind, codes, scales)
    got, tasks = run(*g.model([y]), platform)
    assert kind in types_of(tasks, "weight_table")
    assert y.admits(got["output0"])


@slow
@pytest.mark.parametrize("kind", FP8)
@pytest.mark.parametrize("platform", ["5010", "5020"])
def test_fp8_activations(run, platform, kind):
    """Every sum is exact in fp32, so only the conversions to fp8 round."""

    def narrowed(x, scale):
        return g.apply(ops.fake_convert, x, np.float32(scale), destination_type=kind)

    def convolved(x):
        codes = g.random.integers(-2, 3, [32, x.shape[1], 3, 3]).astype(np.float32)
        return fp8_convolution(g, x, kind, codes, np.full([32, 1, 1, 1], 2**-4, np.float32))

    g = Graph(0)
    x = narrowed(
        convolved(narrowed(g.input(g.random.integers(-3, 4, [1, 16, 8, 8]).astype(np.float32)), 8)), 8
    )
    x = narrowed(g.apply(ops.add, x, narrowed(convolved(x), 4)), 1)  # the compiler inverts any other scale
    y = convolved(narrowed(g.apply(ops.avg_pool, x, [2, 2], [0, 0], [0, 0], [2, 2], False), 4))
    got, tasks = run(*g.model([y]), platform)
    assert kind in types_of(tasks, "second_input") & types_of(tasks, "output")
    np.testing.assert_array_equal(got["output0"], y.exact)
