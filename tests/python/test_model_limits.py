"""A small model cannot take the machine: it is refused by a limit that docs/reference/limits.md states."""

import resource

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_graph import Graph
from split_models import looping

import vpu_sim as api

HUGE = 100_000


def calling(levels, calls, recursive=False):
    """Each function calls the one before it so many times."""
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    functions = []
    for level in range(levels):
        inner = (f"f{(level - 1) % levels}", "local") if level or recursive else ("Neg", "")
        nodes = [helper.make_node(inner[0], [f"t{i}"], [f"t{i + 1}"], domain=inner[1]) for i in range(calls)]
        functions.append(helper.make_function("local", f"f{level}", ["t0"], [f"t{calls}"], nodes, opsets))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [4]) for name in "xy")
    graph = helper.make_graph(
        [helper.make_node(f"f{levels - 1}", ["x"], ["y"], domain="local")], "m", [x], [y]
    )
    return helper.make_model(graph, opset_imports=opsets, functions=functions, ir_version=10)


def of(build):
    g = Graph()
    g.output("y", g.ReduceMax(build(g, g.input((1, 1, 4, 4)))))
    return g.model()


def window(size, stride=1):
    return {"kernel_shape": [size] * 2, "pads": [size - 1] * 4, "strides": [stride] * 2}


def with_sparse_constant():
    model = of(lambda g, x: x)
    values, places = (onnx.numpy_helper.from_array(a, "s") for a in (np.float32([1]), np.int64([0])))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [HUGE, HUGE]))
    return model


TOO_LARGE = {
    "doubling calls": (lambda: calling(30, 2), "65536 nodes"),
    "deep calls": (lambda: calling(2000, 1), "64 nested calls"),
    "recursion": (lambda: calling(2, 1, recursive=True), "calls itself"),
    "endless loop": (looping, "the limit for loops"),
    "sparse constant": (with_sparse_constant, "limit for folded constants"),
    "pool": (lambda: of(lambda g, x: g.MaxPool(x, **window(HUGE))), "2 GiB"),
    "slow pool": (lambda: of(lambda g, x: g.AveragePool(x, ceil_mode=1, **window(3000))), "2^34"),
    "strided pool": (lambda: of(lambda g, x: g.MaxPool(x, **window(10 * HUGE, 10 * HUGE))), "2^34"),
    "slow convolution": (
        lambda: of(lambda g, x: g.Conv(x, g.Expand(1.0, [1, 1, 3000, 3000]), **window(3000))),
        "2^42 MACs",
    ),
    "fill": (lambda: of(lambda g, x: g.Add(g.ReduceMax(g.ConstantOfShape([HUGE, HUGE])), x)), "2 GiB"),
    "range": (lambda: of(lambda g, x: g.Range(0, HUGE**2, 1)), "2 GiB"),
    "Expand": (lambda: of(lambda g, x: g.Expand(x, [HUGE, HUGE, 4, 4])), "2 GiB"),
    "Resize": (lambda: of(lambda g, x: g.Resize(x, "", [1.0, 1.0, HUGE, HUGE])), "2 GiB"),
}


@pytest.fixture
def refusal(vpu_sim, monkeypatch):
    """Of a command that has 4 GB."""
    monkeypatch.setenv("VPU_SIM_LOOP_SECONDS", "0.2")

    def said(*arguments):
        done = vpu_sim(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, [4 << 30] * 2))
        assert done.returncode == 2
        assert not any(word in done.stderr for word in ("alloc", "out of memory", "MemoryError", "Traceback"))
        return done.stderr

    return said


@pytest.mark.parametrize("name", TOO_LARGE)
def test_compiling_is_refused(refusal, tmp_path, name):
    build, limit = TOO_LARGE[name]
    onnx.save(build(), tmp_path / "model.onnx")
    assert limit in refusal("compile", tmp_path / "model.onnx", "-o", tmp_path / "model.vpkg")
    if name != "sparse constant":  # a blob has no use for it
        refusal("compile", tmp_path / "model.onnx", "-o", tmp_path / "model.blob")


def filling():
    g = Graph()
    g.output("y", g.ReduceMax(g.ConstantOfShape(g.Cast(g.input((2,)), to=TensorProto.INT64))))
    return g.model()


def pooling():
    g = Graph()
    image = g.ConstantOfShape(g.Cast(g.input((4,)), to=TensorProto.INT64))
    g.output("y", g.ReduceMax(g.MaxPool(image, kernel_shape=[3000, 3000])))
    return g.model()


@pytest.mark.parametrize(
    ("build", "given", "limit"),
    [
        (lambda: looping(start="x"), [0] * 4, "the limit for loops"),
        (pooling, [1, 1, 6000, 6000], "the limit for loops"),
        (filling, [HUGE] * 2, "2 GiB at once"),
    ],
)
def test_running_is_refused(refusal, tmp_path, build, given, limit):
    api.compile(build()).save(tmp_path / "model.vpkg")
    np.save(tmp_path / "x.npy", np.float32(given))
    assert limit in refusal("run", tmp_path / "model.vpkg", "--input", tmp_path / "x.npy", "--threads=1")


@pytest.mark.parametrize(
    ("model", "wanted"),
    [(looping("few"), 33), (looping("few", "x"), 33), (calling(5, 2), 1), (calling(64, 1), -1)],
)
def test_what_is_within_the_limits_runs(model, wanted):
    assert list(api.compile(model).run(np.ones(4, np.float32))["y"]) == [wanted] * 4
