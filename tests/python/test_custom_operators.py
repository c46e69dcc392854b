"""Operators that the calling process defines, against NumPy on whole tensors."""

import math
import threading

import numpy as np
import pytest
from custom_models import ROOT, CustomGraph, build_plugin, in_half
from onnx import helper

import vpu_sim
from vpu_sim._operators import custom_output_types, is_custom


def define(name, function, cycles=lambda call: call.elements, **keywords):
    return vpu_sim.operator(f"test.{name}", cycles=cycles, **keywords)(function)


def outputs_of(graph, folder, *options, **outputs):
    blob = graph.blob(folder, *options, **outputs)
    assert vpu_sim.check(blob).ok
    return vpu_sim.run(blob, inputs=graph.inputs).outputs


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def one_node(folder, shape=(4, 8), dtype=np.float32, **attributes):
    graph = CustomGraph()
    x = graph.input(graph.normal(*shape).astype(dtype))
    return graph.blob(folder, y=graph.custom("Op", x, **attributes)), graph.inputs


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((), ()),
        ((1009,), (1,)),
        ((3, 7, 5), (7, 1)),
        ((1, 24, 9, 7), (24, 1, 1)),
        ((1, 3, 20, 20), (20,)),
        ((40,), (3, 37, 40)),
        ((1, 70_000), (1, 70_000)),
    ],
)
def test_elements_are_broadcast_and_each_is_seen_once(tmp_path, first, second):
    seen = []

    def mix(a, b, *, gain):
        assert a.ndim == 1
        assert a.shape == b.shape
        seen.append(a.size)
        return a * gain - b

    define("Mix", mix, cut="elements")
    graph = CustomGraph()
    a, b = (np.asarray(graph.normal(*shape)) for shape in (first, second))
    y = graph.custom("Mix", graph.input(a), graph.input(b), gain=2.0)
    assert_same(outputs_of(graph, tmp_path, y=y)["y"], in_half(a * 2 - b))
    assert sum(seen) == np.broadcast(a, b).size


@pytest.mark.parametrize("cut", ["none", "rows", "elements"])
def test_between_dpu_layers(tmp_path, cut):
    def function(x):
        return -x if cut == "elements" else x[..., ::-1]

    define("Op", function, cut=cut)
    graph = CustomGraph()
    x = graph.normal(1, 24, 9, 11)
    copy = np.eye(24).reshape(24, 24, 1, 1)
    y = graph.Conv(graph.custom("Op", graph.Relu(graph.Conv(graph.input(x), copy))), 2 * copy)
    np.testing.assert_allclose(outputs_of(graph, tmp_path, y=y)["y"], 2 * function(x.clip(0)), atol=1e-4)


def test_rows_with_broadcast_inputs_a_table_and_two_outputs(tmp_path):
    def project(x, angles, gain, table):
        assert (x.shape[1:], angles.shape, gain.shape, table.shape) == ((10,), (len(x), 1), (10,), (10, 3))
        return ((x * angles * gain).astype(np.float64) @ table, x.argmax(-1))

    def outputs(call):
        rows = call.inputs[0].shape[:-1]
        return [(np.float32, (*rows, call.inputs[3].shape[1])), (np.int64, rows)]

    define("Project", project, cut="rows", whole_inputs=[3], outputs=outputs)
    graph = CustomGraph()
    x, angles, gain, table = (graph.normal(*shape) for shape in [(2, 3, 7, 10), (7, 1), (10,), (10, 3)])
    y, best = graph.custom("Project", graph.input(x), graph.input(angles), gain, table, results=2)
    results = outputs_of(graph, tmp_path, y=y, best=best)
    assert_same(results["y"], in_half((x * angles * gain).astype(np.float64) @ table))
    assert_same(results["best"], x.argmax(-1))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.int32, np.uint32, np.int64])
@pytest.mark.parametrize("cut", ["none", "elements"])
def test_integers_keep_every_bit(tmp_path, dtype, cut):
    define("Xor", np.bitwise_xor, cut=cut)
    graph = CustomGraph()
    limits = np.iinfo(dtype)
    a, b = graph.random.integers(limits.min, limits.max, (2, 5, 6, 7), dtype)
    y = graph.custom("Xor", graph.Transpose(graph.input(a.T.copy())), b)
    assert_same(outputs_of(graph, tmp_path, y=y)["y"], a ^ b)


@pytest.mark.parametrize("zero", [np.int8(-3), np.uint8(100)])
def test_quantised_neighbours(tmp_path, zero):
    define("Halve", lambda q: q // 2, cut="elements")
    define("Negate", lambda x: -x, cut="elements")
    graph = CustomGraph()
    steps = graph.random.integers(-90, 90, (1, 16, 6, 6))
    q = graph.QuantizeLinear(graph.input((steps / 4).astype(np.float32)), 0.25, zero)
    halved = graph.DequantizeLinear(graph.custom("Halve", q), 0.25, zero)
    negated = graph.custom("Negate", graph.DequantizeLinear(q, 0.25, zero))
    results = outputs_of(graph, tmp_path, halved=halved, negated=negated)
    np.testing.assert_array_equal(results["halved"], ((steps + zero) // 2 - zero) / 4)
    np.testing.assert_array_equal(results["negated"], -steps / 4)


def test_attributes_of_every_kind_reach_all_three_functions(tmp_path):
    given = {"count": -(2**40), "limit": math.inf, "mode": "größe", "axes": [1, -2], "gains": [0.5, 2.0]}
    seen = {}

    def function(x, *, spare=7, **attributes):
        seen["values"] = attributes | {"spare": spare}
        return x

    def note(key, result):
        return lambda call: (seen.update({key: call.attributes}), result(call))[1]

    define("Op", function, note("cycles", lambda _: 1), outputs=note("outputs", lambda call: call.outputs))
    blob, inputs = one_node(tmp_path, **given)
    vpu_sim.run(blob, inputs=inputs)
    assert seen == dict.fromkeys(["values", "cycles", "outputs"], given | {"spare": 7})


@pytest.mark.parametrize("cut", ["rows", "elements"])
def test_a_tensor_larger_than_cmx_is_streamed(tmp_path, cut):
    define("Op", lambda x: -x, cut=cut)
    graph = CustomGraph()
    x = graph.normal(3, 700, 500)
    results = outputs_of(graph, tmp_path, "--tiles", "1", y=graph.custom("Op", graph.input(x)))
    assert_same(results["y"], -x)


def test_an_uncut_operator_larger_than_cmx_is_refused_with_the_remedy(tmp_path):
    define("Op", lambda x: x)
    with pytest.raises(vpu_sim.BadInput, match=r"'Op0' needs at least \d+ KiB of CMX.*test.Op.*rows"):
        one_node(tmp_path, (3, 700, 500))


def test_it_can_replace_one_of_onnxs_operators_and_is_never_folded(tmp_path):
    vpu_sim.operator("Relu", cycles=lambda _: 5)(lambda x: x + 1)
    graph = CustomGraph()
    x, constant = graph.normal(2, 4, 16)
    blob = graph.blob(tmp_path, y=graph.Relu(graph.input(x)), z=graph.Relu(constant))
    result = vpu_sim.run(blob, inputs=x)
    assert_same(result.outputs["y"], in_half(x + 1))
    assert_same(result.outputs["z"], in_half(constant + 1))
    assert [layer["type"] for layer in result.layers].count("ai.onnx.Relu") == 2


def test_time_follows_the_formula_and_the_blob_does_not(tmp_path):
    def measure(cycles, **changes):
        define("Op", lambda x: x, lambda _: cycles)
        blob, _ = one_node(tmp_path)
        result = vpu_sim.run(blob, set={"shave.clock_mhz": 1000} | changes)
        (layer,) = [layer for layer in result.layers if layer["type"] == "test.Op"]
        return blob.read_bytes(), layer

    (free_blob, free), (slow_blob, slow) = measure(0), measure(500_000)
    assert free_blob == slow_blob
    assert slow["shave_us"] - free["shave_us"] == pytest.approx(500)
    assert slow["bound"] == "SHAVE: user's cost formula"
    assert measure(500_000, **{"shave.kernel_speedup": 2})[1]["shave_us"] - free["shave_us"] == pytest.approx(
        250
    )


def test_a_cut_operator_runs_on_every_shave(tmp_path):
    latencies = {}
    for cut in ("none", "rows"):
        define("Op", lambda x: x, lambda call: 1000 * call.elements, cut=cut)
        latencies[cut] = vpu_sim.run(one_node(tmp_path, (64, 64))[0]).latency_us.device
    assert latencies["none"] / latencies["rows"] == pytest.approx(8, rel=0.1)


def test_forked_workers_and_threads_reach_a_closure(tmp_path):
    threads = threading.active_count()
    offset = 3
    define("Op", lambda x: x + offset, lambda call: 100 * call.elements, cut="elements")
    blob, inputs = one_node(tmp_path, (64, 64))
    requests = [vpu_sim.exec_async(blob, inputs=inputs, explain=True) for _ in range(3)]
    for request in requests:
        assert_same(request.get_result().outputs["y"], in_half(inputs["input0"] + 3))

    rows = vpu_sim.sweep(blob, {"shave.kernel_speedup": [1, 2, 4, 8]}, jobs=4).rows
    alone = [vpu_sim.run(blob, set={"shave.kernel_speedup": each}).latency_us.device for each in (1, 8)]
    assert [rows[0]["device_us"], rows[3]["device_us"]] == pytest.approx(alone)
    for thread in threading.enumerate()[threads:]:
        thread.join(10)
    assert threading.active_count() == threads


def test_a_users_exception_names_the_operator_and_keeps_its_traceback(tmp_path):
    define("Op", lambda x: {}["gone"])
    blob, inputs = one_node(tmp_path)
    pattern = r"operator test.Op, its function raised KeyError: 'gone' \(test_custom_operators.py, line \d+\)"
    with pytest.raises(vpu_sim.BadInput, match=pattern) as caught:
        vpu_sim.run(blob, inputs=inputs)
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    ("dtype", "function", "message"),
    [
        (np.float32, lambda x: x.T, r"must have the shape \(4, 8\), not \(8, 4\)"),
        (np.float32, lambda x: None, "must be an array, not NoneType"),
        (np.float32, lambda x: (x, x), "gives 2 arrays for 1 outputs"),
        (np.float32, lambda x: x.astype(int), "must hold floats, not int64"),
        (np.int8, lambda x: x / 2, "must hold integers, not float64"),
        (np.int8, lambda x: np.full(x.shape, 200), "holds 200, which does not fit int8"),
    ],
)
def test_wrong_values_are_refused(tmp_path, dtype, function, message):
    define("Op", function)
    blob, inputs = one_node(tmp_path, dtype=dtype)
    with pytest.raises(vpu_sim.BadInput, match=f"test.Op.*{message}"):
        vpu_sim.run(blob, inputs=inputs)


@pytest.mark.parametrize("cost", [-1, math.nan, math.inf, "many", None, 10**400])
def test_wrong_costs_are_refused(tmp_path, cost):
    define("Op", lambda x: x, lambda _: cost)
    with pytest.raises(
        vpu_sim.BadInput, match=r"in the cost formula of test.Op, it (must give|raised Overflow)"
    ):
        vpu_sim.run(one_node(tmp_path)[0])


@pytest.mark.parametrize(
    ("keywords", "attributes", "message"),
    [
        ({}, {"gain": 1}, "unexpected keyword argument 'gain'"),
        ({}, {"names": ["a"]}, "attribute 'names' must be a number"),
        ({"outputs": lambda _: (4, 8)}, {}, r"must give \(dtype, shape\)"),
        ({"outputs": lambda _: (np.complex64, (4,))}, {}, "no tensors of type complex64"),
        ({"outputs": lambda _: (np.int32, (0,))}, {}, "output 0 is empty"),
        ({"outputs": lambda call: call.outputs * 2}, {}, "lists 2, and the node has 1"),
        ({"outputs": lambda _: (np.int32, (32,)), "cut": "elements"}, {}, "must be 4x8, not 32"),
        ({"outputs": lambda _: (np.int32, (2, 8)), "cut": "rows"}, {}, "only in the last axis"),
    ],
)
def test_a_node_that_does_not_fit_is_refused_when_it_is_compiled(tmp_path, keywords, attributes, message):
    define("Op", lambda x: x, **keywords)
    with pytest.raises(vpu_sim.BadInput, match=rf"(?s)\(test.Op\).*{message}"):
        one_node(tmp_path, **attributes)


@pytest.mark.parametrize(
    "keywords", [{"name": "a b"}, {"cycles": 3}, {"cut": "columns"}, {"whole_inputs": [0]}, {"outputs": 1}]
)
def test_a_wrong_definition_is_refused(keywords):
    with pytest.raises(vpu_sim.BadInput, match=next(iter(keywords))):
        vpu_sim.operator(**({"name": "test.Op", "cycles": len} | keywords))


def test_without_the_operator_a_blob_is_checked_but_not_run(tmp_path):
    define("Op", lambda x: x)
    blob, inputs = one_node(tmp_path)
    vpu_sim.remove_operator("test.Op")
    assert vpu_sim.check(blob).ok
    for given in (None, inputs):
        with pytest.raises(vpu_sim.BadInput, match=r"test.Op is not loaded.*--operators"):
            vpu_sim.run(blob, inputs=given)


def test_a_damaged_signature_is_refused_or_harmless(tmp_path):
    define("Op", lambda x, **_: x)
    blob, inputs = one_node(tmp_path, k=[1])
    content = blob.read_bytes()
    start = content.index(b"vpu-sim operator 1\n") + len("vpu-sim operator ")
    refused = 0
    for place in range(start, start + 72, 3):
        try:
            vpu_sim.run(content[:place] + b"\xff" + content[place + 1 :], inputs=inputs)
        except vpu_sim.BadInput:
            refused += 1
    assert refused >= 18


def test_a_plugin_in_c(tmp_path):
    library = build_plugin(ROOT / "tests/python/plugin_cases.c", tmp_path / "cases.so")
    assert vpu_sim.load_operators(library) == ["test.Label"]

    def labels(**attributes):
        graph = CustomGraph()
        x, table = graph.normal(3, 11, 6), np.arange(6, dtype=np.int32) * 100_001
        y = graph.custom("Label", graph.input(x), table, **attributes)
        return outputs_of(graph, tmp_path, y=y)["y"], table[x.argmax(-1)] + 5

    assert_same(*labels(offsets=[1, 5]))
    with pytest.raises(vpu_sim.BadInput, match=r"test.Label.*it needs offsets"):
        labels()
    with pytest.raises(vpu_sim.BadInput, match=r"test.Label, the plug-in says: too cold"):
        labels(offsets=[1], complaint="too cold")

    node = helper.make_node("Label", ["x", "t"], ["y"], domain="test", offsets=[1])
    types = [(np.dtype(np.float32), (3, 11, 6)), (np.dtype(np.int32), (6,))]
    assert is_custom(node)
    assert custom_output_types(node, types) == [(np.int32, (3, 11))]
    vpu_sim.remove_operator("test.Label")
    assert not is_custom(node)
    assert custom_output_types(node, types) is None

    later = build_plugin(ROOT / "tests/python/plugin_cases.c", tmp_path / "later.so", "-DVERSION=2")
    with pytest.raises(vpu_sim.BadInput, match=r"later.so: it was built for version 2"):
        vpu_sim.load_operators(later)
