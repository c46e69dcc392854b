"""Custom operators in models that are split between the NPU and the CPU."""

import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from custom_models import EXAMPLE, ROOT, CustomGraph, build_plugin
from onnx import helper

import vpu_sim as package

SCRIPT = EXAMPLE / "soft_clip.py"


def define(name, function, **keywords):
    package.operator(f"test.{name}", cycles=lambda call: call.elements, **keywords)(function)


def among_cpu_nodes(folder):
    """A SoftClip whose only neighbours the NPU cannot run: the model, its input and its output."""
    graph = CustomGraph()
    x = graph.normal(5, 3, 3)
    clipped = graph.SoftClip(graph.Det(graph.input(x)), limit=2.0)
    graph.nodes[-1].domain = "com.example"
    model = graph.save(folder, y=graph.Det(graph.Reshape(clipped, [5, 1, 1])))
    determinants = np.linalg.det(x)
    return model, x, determinants / (1 + np.abs(determinants) / 2)


def test_doubles_are_refused_while_compiling(tmp_path):
    define("Double", lambda x: x)
    graph = CustomGraph()
    result = graph.Double(graph.input(np.ones((4, 8))))
    graph.nodes[-1].domain = "test"
    with pytest.raises(package.BadInput, match="only the NPU runs, but its result is double"):
        package.compile(graph.save(tmp_path, y=result))


def test_compile_save_and_load_in_a_fresh_process(tmp_path):
    model, x, expected = among_cpu_nodes(tmp_path)
    with pytest.raises(package.BadInput, match=r"com.example:SoftClip.*--operators"):
        package.compile(model)
    package.load_operators(SCRIPT)
    compiled = package.compile(model, min_ops_per_byte=1e6)
    assert [compiled.placement[name] for name in ("Det0", "SoftClip1", "Det3")] == ["cpu", "npu", "cpu"]
    compiled.save(tmp_path / "model.vpkg")
    assert b"soft_clip" not in bytes(compiled)

    np.save(tmp_path / "x.npy", x)
    script = f"""import numpy, vpu_sim
vpu_sim.load_operators({str(SCRIPT)!r})
numpy.save("y.npy", vpu_sim.load("model.vpkg").run({{"input0": numpy.load("x.npy")}})["y"])"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "sim/python")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), expected, rtol=2e-3)

    with pytest.raises(package.BadInput, match=r"SoftClip1.*only the NPU runs, but it is pinned to the CPU"):
        package.compile(model, pin={"Soft*": "cpu"})
    package.remove_operator("com.example.SoftClip")
    with pytest.raises(package.BadInput, match="SoftClip is not loaded"):
        compiled.run(x)


def test_the_command_line_and_a_server(vpu_sim, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("VPU_SIM_PYTHON", sys.executable)
    model, x, expected = among_cpu_nodes(tmp_path)
    np.save(tmp_path / "x.npy", x)
    plugin = build_plugin(EXAMPLE / "soft_clip.cpp", tmp_path / "soft_clip.so")
    vpu_sim("compile", model, "-o", "model.vpkg", "--operators", "soft_clip.so", cwd=tmp_path, check=True)
    for folder, place in {
        "here": ["--operators", SCRIPT],
        "there": ["--target", serve("--operators", plugin).url],
    }.items():
        done = vpu_sim("run", "model.vpkg", "--input", "x.npy", "--output-dir", folder, *place, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert "cost formulas: com.example.SoftClip" in done.stdout
        np.testing.assert_allclose(np.load(tmp_path / folder / "y.npy"), expected, rtol=2e-3)


def test_other_types_and_constant_nodes_cross_between_the_devices(tmp_path):
    define("Positive", lambda x: x > 0, cut="elements", outputs=lambda call: (bool, call.inputs[0].shape))
    define(
        "Count", lambda mask: mask.sum(-1), cut="rows", outputs=lambda c: (np.int16, c.inputs[0].shape[:-1])
    )
    define("Double", lambda x: 2 * x)
    graph = CustomGraph()
    x, constant = graph.normal(4, 6, 2, 2), graph.normal(3, 1, 1)
    mask = graph.custom("Positive", graph.Det(graph.input(x)))
    doubled = graph.Det(graph.custom("Double", constant))
    model = graph.save(
        tmp_path, places=graph.NonZero(mask), counts=graph.custom("Count", mask), doubled=doubled
    )
    outputs = package.compile(model).run(x)
    positive = np.linalg.det(x) > 0
    np.testing.assert_array_equal(outputs["places"], np.nonzero(positive))
    np.testing.assert_array_equal(outputs["counts"], positive.sum(-1, np.int16), strict=True)
    np.testing.assert_array_equal(outputs["doubled"], 2 * constant.ravel())


def test_a_node_that_the_npu_cannot_take_is_an_error(tmp_path):
    define("Op", lambda x: x)
    graph = CustomGraph()
    dynamic = graph.save(tmp_path, y=graph.custom("Op", graph.NonZero(graph.input((4,)))))
    with pytest.raises(package.BadInput, match=r"'Op1' \(test.Op\).*known only at run time"):
        package.compile(dynamic)
    graph = CustomGraph()
    large = graph.save(tmp_path, y=graph.custom("Op", graph.input((3, 700, 500))))
    with pytest.raises(package.BadInput, match=r"'Op0' \(test.Op\).*KiB of CMX"):
        package.compile(large)

    inner = helper.make_node("Op", ["input0"], ["inner"], domain="test")
    branch = helper.make_graph([inner], "branch", [], [helper.make_empty_tensor_value_info("inner")])
    graph = CustomGraph()
    graph.input((4,))
    y = graph.If(graph.input(np.array(True)), then_branch=branch, else_branch=branch)
    with pytest.raises(package.BadInput, match=r"cannot hold the custom operator test.Op"):
        package.compile(graph.save(tmp_path, y=y))


def test_a_model_of_custom_nodes_needs_no_standard_opset():
    define("Op", lambda x: -x)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [3]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Op", ["x"], ["y"], domain="test")], "alone", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("test", 1)], ir_version=9)
    assert package.compile(model).run(np.float32([1, 2, 3]))["y"].tolist() == [-1, -2, -3]
