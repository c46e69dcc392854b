"""Where `vpu_sim.compile` puts each node, and that the outputs are ONNX Runtime's all the same."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_graph import Graph
from split_models import (
    IMAGE,
    assert_same,
    compiled,
    conv,
    cpu_types,
    devices,
    mixed_network,
    reference,
    unsupported,
)

import vpu_sim
from vpu_sim._partition import npu_compiler
from vpu_sim._partition.folding import fold
from vpu_sim._partition.phases import order_in_phases
from vpu_sim._partition.work import macs


def test_only_the_unsupported_nodes_stay_on_the_cpu():
    g = mixed_network()
    package = vpu_sim.compile(g.model())
    assert list(package.placement) == [node.name for node in g.nodes]
    assert devices(package) == ["npu", "cpu", "npu"]
    assert cpu_types(package) == ["Hardmax", "Shrink"]
    assert set(package.reasons.values()) == {"the compiler refuses it: the operator is not supported"}
    assert package.npu_mac_percent == 100


@pytest.mark.parametrize("name", ["a#1", "two\nlines", "it's (Relu): not", "x" * 300])
def test_a_refusal_reaches_its_node_whatever_the_name(monkeypatch, name):
    g = Graph()
    g.output("y", conv(g, g.Hardmax(conv(g, g.input(IMAGE)))))
    model = g.model()
    next(node for node in model.graph.node if node.op_type == "Hardmax").name = name
    real_run, tries = npu_compiler.NpuCompiler._run, []

    def run(self, part):
        tries.append(any(node.op_type == "Hardmax" for node in part.graph.node))
        return real_run(self, part)

    monkeypatch.setattr(npu_compiler.NpuCompiler, "_run", run)
    assert vpu_sim.compile(model).reasons == {name: "the compiler refuses it: the operator is not supported"}
    assert sum(tries) == 1, "it was narrowed down by halves"


def test_a_side_branch_from_an_input_does_not_split_the_npu_part():
    g = Graph()
    x = g.input(IMAGE)
    g.output("y", conv(g, g.Add(conv(g, x), unsupported(g, x))))
    assert devices(compiled(g)) == ["cpu", "npu"]


def test_an_empty_slice_does_not_split_the_npu_part():
    g = Graph()
    x = conv(g, g.input(IMAGE))
    g.output("y", conv(g, g.Concat(x, g.Slice(x, [8], [99], [3]), axis=3)))
    assert devices(compiled(g)) == ["npu"]


def test_a_skip_connection_around_the_cpu_makes_no_cycle():
    g = Graph()
    x = conv(g, g.input(IMAGE))
    g.output("y", conv(g, g.Add(g.Add(x, unsupported(g, x)), g.Relu(g.input(IMAGE)))))
    package = compiled(g)
    assert devices(package) == ["npu", "cpu", "npu"]
    assert cpu_types(package) == ["Shrink"]


@pytest.mark.parametrize("seed", range(40))
def test_phases_are_in_order_and_as_few_as_the_longest_path_needs(seed):
    chance = random.Random(seed)
    g = Graph()
    tensors = [g.input((4,))]
    for _ in range(25):
        tensors.append(g.Add(chance.choice(tensors[-4:]), chance.choice(tensors)))
    g.output("y", tensors[-1])
    graph = fold(g.model(), {})
    on_cpu = {node for node in graph.nodes if chance.random() < 0.3}
    phases = order_in_phases(graph, on_cpu)

    known = set(graph.inputs)
    for phase in phases:
        for node in phase.nodes:
            assert known >= set(node.inputs)
            assert phase.on_npu == (node not in on_cpu)
            known.update(node.outputs)
    assert sum(len(phase.nodes) for phase in phases) == len(graph.nodes)

    visits = dict.fromkeys(graph.inputs, (0, False))  # to the NPU so far, and whether it is there
    for node in graph.nodes:
        here = node not in on_cpu
        count = max(visits[name][0] + (here and not visits[name][1]) for name in node.inputs)
        visits[node.outputs[0]] = (count, here)
    assert sum(phase.on_npu for phase in phases) == visits["y"][0]


def island_model():
    g = Graph()
    g.output("y", conv(g, unsupported(g, g.Relu(unsupported(g, conv(g, g.input(IMAGE)))))))
    return g


def test_a_small_island_stays_on_the_cpu_unless_asked_for():
    g = island_model()
    package = compiled(g)
    assert devices(package) == ["npu", "cpu", "npu"]
    assert "too small to repay its copies: 1024 operations for 8192 bytes" in package.reasons["Relu2"]
    for keywords in [{"pin": {"Relu2": "npu"}}, {"min_ops_per_byte": 0}]:
        assert devices(vpu_sim.compile(g.model(), **keywords)) == ["npu", "cpu", "npu", "cpu", "npu"]
    assert devices(vpu_sim.compile(g.model(), min_ops_per_byte=1000)) == ["cpu"]


def test_a_small_model_that_needs_no_cpu_is_no_island():
    g = Graph()
    g.output("y", g.Relu(g.input((4,))))
    assert devices(compiled(g)) == ["npu"]


def test_pins_take_names_and_patterns_and_later_ones_win():
    g = island_model()
    package = compiled(g, pin={"Conv*": "CPU", "Conv4": "npu"})
    assert devices(package) == ["cpu", "npu"]
    assert package.reasons["Conv0"] == "it is pinned to the CPU"
    assert package.npu_mac_percent == 50


def test_brackets_in_a_pattern_stand_for_themselves():
    model = island_model().model()
    model.graph.node[0].name, model.graph.node[4].name = "layers[0]/conv", "layers0/conv"
    placement = vpu_sim.compile(model, pin={"layers[0]/*": "cpu"}).placement
    assert (placement["layers[0]/conv"], placement["layers0/conv"]) == ("cpu", "npu")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pin": {"Conv9": "cpu"}}, "no node has that name"),
        ({"pin": {"Conv0": "gpu"}}, "the devices are npu and cpu"),
        ({"pin": {"Shrink1": "npu"}}, r"'Shrink1' \(Shrink\) is pinned to the NPU, but the compiler refuses"),
        ({"pin": ["Conv0"]}, "pin must be a dict by name, not a list"),
        ({"shapes": {"input0": "1x16x8x8"}}, "must be a list of integers, not '1x16x8x8'"),
        ({"min_ops_per_byte": -1}, "0 or more"),
        ({"shapes": {"x": [1]}}, "the inputs are input0"),
        ({"shapes": {"input0": [2, 16, 8, 8]}}, "is 1x16x8x8, so it cannot be made 2x16x8x8"),
        ({"set": {"dpu.clock": 1}}, "dpu.clock_mhz"),
        ({"config": "3720"}, "the compiler targets platform 4000"),
        ({"disable": "no-such-pass"}, "no-such-pass"),
    ],
)
def test_bad_options(keywords, message):
    with pytest.raises(vpu_sim.BadInput, match=message):
        vpu_sim.compile(island_model().model(), **keywords)


def test_bad_models(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    (tmp_path / "empty.onnx").touch()
    for name, message in [("text", "not an ONNX"), ("empty", "not an ONNX"), ("absent", "No such file")]:
        with pytest.raises(vpu_sim.BadInput, match=f"{name}.onnx: .*{message}"):
            vpu_sim.compile(tmp_path / f"{name}.onnx")

    model = island_model().model()
    model.graph.node[2].op_type = "Imaginary"
    with pytest.raises(vpu_sim.BadInput, match=r"neither the NPU nor the CPU.*Imaginary"):
        vpu_sim.compile(model)
    del model.graph.node[2]
    with pytest.raises(vpu_sim.BadInput, match="'Shrink3' needs 'Relu2_0', which nothing before it defines"):
        vpu_sim.compile(model)


def test_a_dynamic_input_must_be_fixed():
    g = island_model()
    model = g.model()
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    with pytest.raises(vpu_sim.BadInput, match=r"'input0' is \?x16x8x8"):
        vpu_sim.compile(model)
    g.inputs["input0"] = g.normal(2, 16, 8, 8)
    assert devices(compiled(g, model, shapes={"input0": (2, 16, 8, 8)})) == ["npu", "cpu", "npu"]


def test_nodes_without_names_get_their_own():
    g = island_model()
    model = g.model()
    for node, name in zip(model.graph.node, ["", "same", "same", "Conv_0", "", ""], strict=True):
        node.name = name
    names = ["Conv_0_0", "same", "same_2", "Conv_0", "Conv_4", "Identity_5"]
    assert list(vpu_sim.compile(model).placement) == names
    assert model.graph.node[0].name == ""


def test_shapes_that_depend_on_data_stay_on_the_cpu_until_they_are_known_again():
    g = Graph()
    x = conv(g, g.input(IMAGE))
    found = g.NonZero(g.Greater(g.input((5, 7)), 0.0))
    total = g.ReduceMean(g.Cast(found, to=TensorProto.FLOAT), keepdims=0)
    g.output("found", found)
    g.output("y", conv(g, g.Mul(x, total)))
    package = compiled(g)
    assert devices(package) == ["cpu", "npu"]
    assert "is known only at run time" in package.reasons["Cast3"]
    assert package.outputs[0]["shape"] is None


def test_shape_arithmetic_behind_an_unsupported_node_is_folded():
    g = Graph()
    x = unsupported(g, conv(g, g.input(IMAGE)))
    rows = g.Concat(g.Mul(g.Slice(g.Shape(x), [0], [2]), [1, 8]), [-1], axis=0)
    g.output("y", g.linear(g.Reshape(x, rows), 8, 64))
    package = compiled(g)
    assert cpu_types(package) == ["Shrink"]
    assert package.placement["Shape2"] == "npu"


def test_every_kind_of_tensor_crosses_or_stays():
    g = Graph()
    x = conv(g, g.input(IMAGE))
    pieces = g.SplitToSequence(x, axis=1)
    wide = g.Sqrt(g.Abs(g.input(np.array([1 + 1e-12, 4.0]))))
    y = conv(g, unsupported(g, x))
    again = g.ConcatFromSequence(g.SequenceInsert(pieces, g.Hardmax(y)), axis=1)
    g.output("again", g.ReduceSum(again, [2, 3]))
    g.output("wide", wide)
    g.output("positive", g.Greater(g.Where(g.input(g.normal(*IMAGE) > 0), y, -1.0), 1e3))
    g.output("scalar", g.ReduceMean(g.Abs(y), keepdims=0))
    g.output("half", g.Cast(y, to=TensorProto.FLOAT16))
    package = compiled(g, tolerance=2e-2)
    assert devices(package) == ["npu", "cpu", "npu", "cpu"]
    assert {package.placement[name] for name in ["positive", "scalar", "half"]} == {"npu"}
    assert package.reasons["wide"] == "its input 'Sqrt3_0' is double"


def test_a_name_that_no_blob_can_hold_stays_on_the_cpu():
    g = Graph()
    g.output("a\nb", conv(g, g.input(IMAGE)))
    assert "has a control character" in compiled(g).reasons["a\nb"]


def test_outputs_that_are_constants_or_inputs():
    g = Graph()
    x = g.input(IMAGE)
    g.output("y", conv(g, x))
    g.output("sizes", g.Shape(x))
    g.outputs += [x, g.operand([1.5, 2.5])]
    unused = g.Tan(x)
    package = compiled(g)
    assert package.reasons[unused.removesuffix("_0")] == "no output needs it"


def branch(name, *nodes):
    return helper.make_graph(nodes, name, [], [helper.make_empty_tensor_value_info(nodes[-1].output[0])])


def test_an_if_is_opened_if_its_condition_is_constant():
    def with_condition(condition):
        g = Graph()
        x = conv(g, g.input(IMAGE))
        yes, no = (branch(op, helper.make_node(op, [x], ["inner"])) for op in ["Abs", "Neg"])
        g.output("y", conv(g, g.If(condition(g, x), then_branch=yes, else_branch=no)))
        return compiled(g)

    assert devices(with_condition(lambda g, x: g.Equal(g.Size(x), np.int64(5)))) == ["npu"]
    assert cpu_types(with_condition(lambda g, x: g.input(np.array(True)))) == ["If"]


def test_functions_are_opened():
    g = Graph()
    g.output("y", conv(g, g.Twice(g.Twice(conv(g, g.input(IMAGE)), domain="own"), domain="own")))
    body = [helper.make_node("Add", ["a", "a"], ["sum"]), helper.make_node("Relu", ["sum"], ["b"])]
    g.nodes[1].domain = g.nodes[2].domain = ""
    model = g.model()
    model.graph.node[1].domain = model.graph.node[2].domain = "own"
    model.functions.append(helper.make_function("own", "Twice", ["a"], ["b"], body, model.opset_import))
    model.opset_import.append(helper.make_opsetid("own", 1))
    package = compiled(g, model)
    assert devices(package) == ["npu"]
    assert package.placement["Twice1"] == "npu"
    assert vpu_sim.compile(model, pin={"Twice1": "cpu"}).placement["Twice1"] == "cpu"


def test_onnx_runtimes_own_operators_run_on_the_cpu():
    g = Graph()
    g.output("y", conv(g, g.QuickGelu(conv(g, g.input(IMAGE)))))
    model = g.model()
    model.graph.node[1].domain = "com.microsoft"
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    assert devices(compiled(g, model)) == ["npu", "cpu", "npu"]


def test_quantised_tensors_cross_as_bytes_and_shared_weights_stay_integers():
    g = Graph()
    weights = g.DequantizeLinear(g.random.integers(-9, 9, (16, 16, 3, 3), np.int8), 0.02, np.int8(0))

    def quantised(x):
        return g.DequantizeLinear(g.QuantizeLinear(x, 0.05, np.uint8(128)), 0.05, np.uint8(128))

    def layer(x):
        return g.Conv(x, weights, pads=[1] * 4)

    bytes_ = g.QuantizeLinear(layer(quantised(g.input(IMAGE))), 0.05, np.uint8(128))
    late = layer(quantised(unsupported(g, g.DequantizeLinear(bytes_, 0.05, np.uint8(128)))))
    g.output("y", g.Add(late, g.DequantizeLinear(bytes_, 0.05, np.uint8(128))))
    package = compiled(g, tolerance=3e-2)
    assert devices(package) == ["npu", "cpu", "npu"]
    assert bytes_ in package.parts[2]["inputs"]
    assert [node["runs"] for node in package.nodes][:2] == [False, True]


@pytest.mark.parametrize("opset", [7, 11, 24])
def test_old_and_new_opsets(opset):
    g = Graph()
    g.output("y", conv(g, g.Hardmax(conv(g, g.input(IMAGE)), axis=3)))
    assert devices(vpu_sim.compile(g.model(opset))) == ["npu", "cpu", "npu"]


def test_external_weights(tmp_path):
    g = island_model()
    onnx.save(g.model(), tmp_path / "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    package = vpu_sim.compile(tmp_path / "m.onnx")
    with pytest.raises(vpu_sim.BadInput, match="give its path"):
        vpu_sim.compile((tmp_path / "m.onnx").read_bytes())
    (tmp_path / "w").unlink()
    assert_same(package.run(g.inputs), reference(g.model(), g.inputs))
    with pytest.raises(vpu_sim.BadInput, match="external weights cannot be read"):
        vpu_sim.compile(tmp_path / "m.onnx")


def test_a_layer_too_large_for_cmx_goes_to_the_cpu():
    g = Graph()
    x = g.linear(g.input((1, 16)), 16, 16)
    g.output("y", g.Softmax(g.Mul(g.input((1, 300_000)), g.ReduceMean(x))))
    package = vpu_sim.compile(g.model(), set={"cmx.size_kib": 512})
    assert "KiB of CMX" in package.reasons["Softmax4"]


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        (lambda ops: "Tanh" in ops, ["npu", "cpu", "npu"]),
        (lambda ops: ops.count("Conv") > 1, ["npu", "npu"]),
    ],
)
def test_a_failure_that_names_no_node_is_narrowed_down(monkeypatch, fails, expected):
    real_run = npu_compiler.NpuCompiler._run

    def run(self, model):
        if fails([node.op_type for node in model.graph.node]):
            raise vpu_sim.Crash("vpu-sim died")
        return real_run(self, model)

    monkeypatch.setattr(npu_compiler.NpuCompiler, "_run", run)
    g = Graph()
    g.output("y", conv(g, g.Tanh(conv(g, g.input(IMAGE)))))
    package = compiled(g)
    assert devices(package) == expected
    assert "vpu-sim died" in " ".join([*package.reasons.values(), *package.notices])


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda g: g.conv(g.input(IMAGE), 16, 32, 3, 2, groups=4), 32 * 4 * 4 * 4 * 9),
        (lambda g: g.ConvTranspose(g.input(IMAGE), g.normal(16, 4, 2, 2), strides=[2, 2]), 1024 * 16),
        (lambda g: g.Gemm(g.input((5, 3)), g.normal(7, 5), transA=1, transB=1), 3 * 5 * 7),
        (lambda g: g.MatMul(g.input((2, 3, 5)), g.input((5, 7))), 2 * 3 * 5 * 7),
        (lambda g: g.Einsum(g.input((2, 3, 5)), g.input((5, 7)), equation="...ij,jk->...ik"), 210),
        (lambda g: g.LSTM(g.input((6, 2, 3)), g.normal(1, 20, 3), g.normal(1, 20, 5), hidden_size=5), 1920),
        (lambda g: g.Relu(g.input(IMAGE)), 0),
        (
            lambda g: g.MatMul(
                g.Compress(g.input((3, 5)), g.input(np.ones(3, bool)), axis=0), g.normal(5, 2)
            ),
            None,
        ),
    ],
)
def test_macs(build, expected):
    g = Graph()
    g.output("y", build(g))
    graph = fold(g.model(), {})
    assert macs(graph, graph.nodes[-2]) == expected


def test_the_share_of_macs_is_unknown_if_some_depend_on_the_data():
    g = Graph()
    g.output("y", conv(g, g.input(IMAGE)))
    rows = g.Compress(g.input((3, 5)), g.input(np.ones(3, bool)), axis=0)
    g.output("z", g.MatMul(rows, g.normal(5, 2)))
    package = compiled(g)
    report = package.simulate()
    assert package.npu_mac_percent is report.json["npu_mac_percent"] is None
    assert any("share of the MACs is unknown" in notice for notice in report.notices)


def test_sparse_weights_are_read():
    g = Graph()
    g.output("y", g.MatMul(g.input((4, 3)), "sparse"))
    model = g.model()
    values, places = np.array([2, 3], np.float32), np.array([1, 4])
    sparse = helper.make_sparse_tensor(
        numpy_helper.from_array(values, "sparse"), numpy_helper.from_array(places), [3, 2]
    )
    model.graph.sparse_initializer.append(sparse)
    assert devices(compiled(g, model)) == ["npu"]
