"""The worked example, and `--operators`."""

import json
import re
import runpy
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from custom_models import EXAMPLE, ROOT, build_plugin
from onnx import helper

import vpu_sim as package

SCRIPT = EXAMPLE / "soft_clip.py"
HEAD = "import os, vpu_sim\n@vpu_sim.operator('com.example.SoftClip', cycles=lambda call: 1)\n"


@pytest.fixture(scope="module", autouse=True)
def interpreter():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VPU_SIM_PYTHON", sys.executable)
        yield


@pytest.fixture(scope="module")
def example(tmp_path_factory, vpu_sim):
    """A folder with the example's model, input, plug-in and blob."""
    folder = tmp_path_factory.mktemp("example")
    runpy.run_path(EXAMPLE / "make_model.py")["write_model"](folder)
    build_plugin(EXAMPLE / "soft_clip.cpp", folder / "soft_clip.so")
    vpu_sim("compile", "model.onnx", "-o", "model.blob", "--operators", SCRIPT, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def expected(example):
    """From ONNX Runtime, with the operator spelled in ONNX's own: limit * softsign(x / limit)."""
    model = onnx.load(example / "model.onnx")
    first, _, second = model.graph.node
    steps = [
        helper.make_node("Constant", [], ["limit"], value_float=2.0),
        helper.make_node("Div", ["a", "limit"], ["scaled"]),
        helper.make_node("Softsign", ["scaled"], ["soft"]),
        helper.make_node("Mul", ["soft", "limit"], ["b"]),
    ]
    graph = model.graph
    graph.CopyFrom(
        helper.make_graph([first, *steps, second], "g", graph.input, graph.output, graph.initializer)
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {"x": np.load(example / "x.npy")})[0]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=5e-3)


def test_the_example_is_the_same_in_python_and_as_a_plugin(vpu_sim, example, expected, tmp_path):
    reports = []
    for operators in (SCRIPT, "soft_clip.so"):
        tensors = ["--input", "x=x.npy", "--output-dir", tmp_path]
        done = vpu_sim("run", "model.blob", "--operators", operators, *tensors, "--json", "-", cwd=example)
        assert done.returncode == 0, done.stderr
        assert_close(np.load(tmp_path / "y.npy"), expected)
        reports.append(json.loads(done.stdout))
    assert reports[0]["layers"] == reports[1]["layers"]
    assert vpu_sim("check", "model.blob", "--operators", "soft_clip.so", cwd=example).returncode == 0

    vpu_sim("compile", "model.onnx", "-o", tmp_path / "again", "--operators", "soft_clip.so", cwd=example)
    assert (tmp_path / "again").read_bytes() == (example / "model.blob").read_bytes()


def test_it_shows_under_its_own_name(vpu_sim, example, tmp_path):
    files = ["--json", tmp_path / "report", "--perfetto", tmp_path / "trace"]
    table = vpu_sim("run", "model.blob", "--operators", "soft_clip.so", *files, cwd=example).stdout
    assert re.search(r"clip +SoftClip ", table)
    assert "cost formulas: com.example.SoftClip" in table
    layers = {layer["name"]: layer for layer in json.loads((tmp_path / "report").read_text())["layers"]}
    assert layers["clip"]["type"] == "com.example.SoftClip"
    assert layers["clip"]["bound"] == "SHAVE: user's cost formula"
    assert b"com.example.SoftClip" in (tmp_path / "trace").read_bytes()

    tasks = json.loads(vpu_sim("inspect", example / "model.blob", "--json", "-").stdout)["tasks"]
    calls = [task for task in tasks if task.get("kernel") == "com.example.SoftClip"]
    assert sum(np.prod(call["tensors"][-1]["shape"]) for call in calls) == 32 * 28 * 28
    assert "com.example.SoftClip (custom" in vpu_sim("inspect", example / "model.blob").stdout
    assert "com.example.SoftClip  elements" in vpu_sim("operators", example / "soft_clip.so").stdout


def test_every_study_takes_operators(vpu_sim, example, tmp_path):
    blob = example / "model.blob"
    suite = {"baseline": "kpi.json", "checks": [{"metric": "device_us", "tolerance_percent": 1}]}
    (tmp_path / "suite.yaml").write_text(json.dumps({"format": 1, "entries": [{"blob": str(blob)}]} | suite))
    scenario = {"format": 1, "duration_ms": 2, "devices": {"npu": {"config": 4000}}}
    models = {"clip": {"blob": str(blob), "arrivals": "closed"}}
    (tmp_path / "app.yaml").write_text(json.dumps(scenario | {"models": models}))
    studies = [
        ["kpi", "suite.yaml", "--update"],
        ["diff", blob, blob],
        ["deploy", "app.yaml"],
        ["sweep", example / "model.onnx", "--vary", "shave.clock_mhz=500,1000", "--json", "-"],
    ]
    for study in studies:
        operators = SCRIPT if study[0] == "sweep" else example / "soft_clip.so"
        done = vpu_sim(*study, "--operators", operators, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert study[0] == "kpi" or "cost formulas" in done.stdout + done.stderr


@pytest.mark.parametrize("kind", ["script", "plugin"])
def test_python_loads_either_kind(example, expected, kind):
    names = package.load_operators(SCRIPT if kind == "script" else example / "soft_clip.so")
    assert names == ["com.example.SoftClip"]
    assert_close(
        package.run(example / "model.blob", inputs=np.load(example / "x.npy")).outputs["y"], expected
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("missing.py", None, "missing.py: No such file"),
        ("text.so", "words", "text.so: it is neither a .py file nor a library"),
        ("empty.py", "", "empty.py: it defines no operator"),
        ("broken.py", "\nimport absent_module", "No module named 'absent_module' (broken.py, line 2)"),
        ("quits.py", HEAD + "def f(x, limit): os._exit(3)", "SoftClip, the Python process that holds"),
    ],
)
def test_a_bad_file_is_refused(vpu_sim, example, tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    tensors = ["--input", f"x={example}/x.npy", "--output-dir", "out"]
    done = vpu_sim("run", example / "model.blob", "--operators", name, *tensors, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not (tmp_path / "out/y.npy").exists()


def test_files_neither_clash_nor_get_overwritten(vpu_sim, example):
    run = ["run", "model.blob", "--operators", "soft_clip.so"]
    assert vpu_sim(*run, "--operators", "./soft_clip.so", cwd=example).returncode == 0
    assert "already defined by soft_clip.so" in vpu_sim(*run, "--operators", SCRIPT, cwd=example).stderr
    assert "would overwrite the input" in vpu_sim(*run, "--json", "soft_clip.so", cwd=example).stderr


def test_the_program_carries_the_header(vpu_sim):
    assert (
        vpu_sim("operators", "--header").stdout
        == (ROOT / "sim/input/operators/vpu_sim_operator.h").read_text()
    )


def test_a_server_runs_its_own_operators_and_never_the_clients(vpu_sim, serve, example, expected):
    package.operator("com.example.SoftClip", cycles=lambda _: 1)(lambda x, limit: 0 * x)
    blob, x = example / "model.blob", np.load(example / "x.npy")
    for operators in (SCRIPT, example / "soft_clip.so"):
        server = serve("--operators", operators)
        assert_close(package.run(blob, inputs=x, target=server.url).outputs["y"], expected)
    with pytest.raises(package.BadInput, match="SoftClip is not loaded"):
        package.run(blob, inputs=x, target=serve().url)

    done = vpu_sim("serve", "--port=0", "--operators", example / "x.npy")
    assert done.returncode == 2
    assert "x.npy: it is neither" in done.stderr
