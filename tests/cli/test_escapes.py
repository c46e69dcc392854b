"""No name in a blob or a model steers the terminal, whichever command shows it."""

import json
import re

import numpy as np
import onnx
import pytest
from blob_edits import BlobFile
from onnx_graph import Graph

# ESC, the one-character CSI and a carriage return.
STEERING = "\x1b\u009b\r"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
SHOWN = re.compile("x9b|u009b")


def with_steering(blob):
    """Each name keeps its length."""
    for name in (b"conv1", b"pool1", b"image", b"features", b"MaxPool", b".strtab"):
        assert name in blob.data
        blob.data = blob.data.replace(name, name[:-4] + STEERING.encode())
    return blob


def steering_model(last_operator, in_tensors=STEERING, width_name=None):
    """A package leaves a node on the CPU if the names of its tensors have control characters."""
    g = Graph()
    x = g.input((1, 16, 8, 8))
    g.output("y", getattr(g, last_operator)(g.Relu(g.conv(x, 16, 16, 3))))
    graph = (model := g.model()).graph
    if width_name:
        graph.input[0].type.tensor_type.shape.dim[3].dim_param = width_name
    for named in (graph, *graph.node):
        named.name += STEERING
    for tensor in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        tensor.name += in_tensors
    for node in graph.node:
        node.input[:] = [name + in_tensors for name in node.input]
        node.output[:] = [name + in_tensors for name in node.output]
    return model


def failing_model():
    """ONNX Runtime names the node whose indices leave its table."""
    g = Graph()
    g.output("y", g.Gather(g.normal(4), g.Cast(g.input((1, 16, 8, 8)), to=onnx.TensorProto.INT64)))
    g.nodes[1].name += STEERING
    return g.model()


@pytest.fixture(scope="module")
def folder(vpu_sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    blob, stalling = BlobFile("tiny-cnn.4000.profiled"), BlobFile("tiny-cnn.4000.profiled")
    stalling.set(stalling.barrier(3, "producers"), 99)
    (folder / "net.blob").write_bytes(with_steering(blob).data)
    (folder / "stalls.blob").write_bytes(with_steering(stalling).data)
    np.save(folder / "large.npy", np.full((1, 3, 64, 64), 1e6, np.float32))
    np.save(folder / "x.npy", np.full((1, 16, 8, 8), 6e4, np.float32))
    onnx.save(steering_model("Tanh"), folder / "net.onnx")
    onnx.save(steering_model("Det", in_tensors=""), folder / "mixed.onnx")
    onnx.save(steering_model("Unknown" + STEERING), folder / "unknown.onnx")
    onnx.save(steering_model("Tanh", width_name="width" + STEERING), folder / "dynamic.onnx")
    vpu_sim("compile", "mixed.onnx", "-o", "net.vpkg", "--pin=Conv*=npu", cwd=folder, check=True)
    onnx.save(failing_model(), folder / "failing.onnx")
    vpu_sim("compile", "failing.onnx", "-o", "failing.vpkg", "--pin=*=cpu", cwd=folder, check=True)
    vpu_sim("compile", "net.onnx", "-o", "cpu.vpkg", "--pin=*=cpu", cwd=folder, check=True)
    for name, blobs in [("suite", ("net.blob", "net.vpkg")), ("moved", ("net.blob", "cpu.vpkg"))]:
        entries = [{"name": str(index), "blob": blob} for index, blob in enumerate(blobs)]
        checks = [{"metric": "device_us", "tolerance_percent": 1}]
        (folder / f"{name}.yaml").write_text(
            json.dumps({"baseline": "baseline.json", "checks": checks, "entries": entries})
        )
    vpu_sim("kpi", "suite.yaml", "--update", cwd=folder, check=True)
    return folder


RUN_FORMS = ["", "--all", "--json -", "--csv -", "--html -"]
COMMANDS = [
    *(
        f"run {case} {form}"
        for case in ("net.blob --input large.npy", "net.vpkg --input x.npy")
        for form in RUN_FORMS
    ),
    "run net.blob --vcd -",
    "run net.blob --input x.npy",
    "run cpu.vpkg --input x.npy",
    "run cpu.vpkg --input large.npy",
    "run net.blob --input large.npy --expect x.npy",
    "run cpu.vpkg --input x.npy --expect x.npy",
    "run stalls.blob",
    "run failing.vpkg --input x.npy",
    *(
        f"inspect {file} {form}"
        for file in ("net.blob", "net.vpkg", "cpu.vpkg")
        for form in ("--all", "--json -")
    ),
    *(f"check stalls.blob {form}" for form in ("", "--json -")),
    *(f"weights {file} {form}" for file in ("net.blob", "net.onnx") for form in ("", "--json -", "--csv -")),
    "weights net.onnx --dump Conv0",
    f"weights net.onnx --dump Conv0{STEERING}",
    *(
        f"diff {pair} {form}"
        for pair in ("net.blob net.vpkg", "net.vpkg cpu.vpkg")
        for form in ("--all", "--json -")
    ),
    *(
        f"kpi moved.yaml --set dpu.clock_mhz=300 {form}"
        for form in ("", "--json -", "--junit -", "--markdown -")
    ),
    *(f"compile net.onnx --dump L{level}" for level in (5, 4, 3, 2)),
    "compile mixed.onnx -o out.vpkg",
    *(f"compile {name}.onnx -o out.{kind}" for name in ("unknown", "dynamic") for kind in ("blob", "vpkg")),
    *(f"sweep {name}.onnx --vary tiles=1,2 --jobs 1 --csv -" for name in ("unknown", "dynamic")),
]


def printed(vpu_sim, folder, command, *options):
    words = [word for word in command.split(" ") if word]
    result = vpu_sim(*words, *options, cwd=folder, text=False)
    return (result.stdout + result.stderr).decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_names_are_shown_escaped(vpu_sim, folder, command):
    text = printed(vpu_sim, folder, command)
    assert SHOWN.search(text), text
    assert not CONTROL.search(text)


@pytest.mark.parametrize("command", ["run net.blob --input large.npy", "run stalls.blob", "run net.vpkg"])
def test_nor_do_they_come_back_from_a_server(vpu_sim, serve, folder, command):
    text = printed(vpu_sim, folder, command, "--target", serve().url)
    assert SHOWN.search(text), text
    assert not CONTROL.search(text)
