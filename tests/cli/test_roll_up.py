"""The sums of layers by module and by type."""

import json
from pathlib import Path

import onnx
import pytest
from onnx_graph import Graph

TRACES = Path(__file__).resolve().parents[2] / "traces"
FIGURES = ("latency_us", "energy_uj", "dpu_us", "shave_us", "dma_us", "ddr_bytes", "macs")
LONG = "a_very_long_name_" * 7
# A layer's name, and its module.
NAMES = {
    "/stages/stages.0/conv1/Conv": "stages.0.conv1",
    "Multiply_3377": "stages.0.act",
    "__module.stages.0.act/aten::_convolution/Convolution": "stages.0.act",
    "stages/1/Relu;stages/1/Conv2D": "stages.1",
    f"head.{LONG}.weight": f"head.{LONG}",
    "aten::_convolution/Convolution": None,
}


@pytest.fixture
def report_of(vpu_sim):
    return lambda *arguments: json.loads(vpu_sim("run", *arguments, "--json", "-", check=True).stdout)


def check_sum(total, layers):
    assert total["rows"] == len(layers)
    for figure in FIGURES:
        assert total[figure] == pytest.approx(sum(layer[figure] for layer in layers))


@pytest.mark.parametrize("network", ["minilm-int8-timing", "resnet50-int8-timing"])
def test_each_sum_is_that_of_its_layers(report_of, corpus, network):
    report = report_of(corpus / "nets" / network / "4000.profiled.blob")
    layers, device_us = report["layers"], report["latency_us"]["device"]
    for total in report["types"]:
        check_sum(total, [layer for layer in layers if layer["type"] == total["name"]])
    for total in report["modules"]:
        within = [
            each for each in layers if f"{each['module'] or '(no module)'}.".startswith(f"{total['name']}.")
        ]
        check_sum(total, within)
    outermost = [module for module in report["modules"] if module["depth"] == 0]
    for sums in (report["types"], outermost):
        assert sum(total["latency_us"] for total in sums) == pytest.approx(device_us)
        assert sum(total["energy_uj"] for total in sums) == pytest.approx(report["energy_uj"]["total"])
    assert outermost[-1]["name"] == "(no module)"
    assert outermost[-1]["latency_us"] < 0.15 * device_us


def test_recovered_layers_have_types_and_no_modules(vpu_sim, report_of):
    blob = TRACES / "long-chain.4000.blob"
    report = report_of(blob)
    assert (report["modules"], report["types"][0]["name"]) == ([], "conv")
    table = vpu_sim("run", blob, check=True).stdout
    assert "By module" not in table
    row = table.partition("By type")[2].splitlines()[1].split()
    assert row[:2] == ["conv", str(report["types"][0]["rows"])]
    assert float(row[4]) == pytest.approx(report["types"][0]["energy_uj"], abs=0.051)


def test_modules_are_read_from_each_frameworks_names_and_shown_whole(vpu_sim, report_of, tmp_path):
    graph = Graph()
    x = graph.input((1, 16, 8, 8))
    for name in NAMES:
        x = graph.Conv(x, graph.normal(16, 16, 3, 3), pads=[1] * 4)
        graph.nodes[-1].name = name
    graph.output("y", graph.MaxPool(x, kernel_shape=[2, 2]))
    onnx.save(graph.model(), tmp_path / "named.onnx")

    report = report_of(tmp_path / "named.onnx", "--profile")
    assert {layer["name"]: layer["module"] for layer in report["layers"] if layer["name"] in NAMES} == NAMES
    assert [(module["name"], module["depth"]) for module in report["modules"]] == [
        ("stages", 0),
        ("stages.0", 1),
        ("stages.0.conv1", 2),
        ("stages.0.act", 2),
        ("stages.1", 1),
        (f"head.{LONG}", 0),
        ("(no module)", 0),
    ]
    layers, _, modules = vpu_sim("run", tmp_path / "named.onnx", "--profile", check=True).stdout.partition(
        "By module"
    )
    assert all(name in layers for name in NAMES)
    assert all(module["name"] in modules for module in report["modules"])
