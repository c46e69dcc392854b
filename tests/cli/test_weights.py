"""`weights` sizes the layers of a model or a blob under each codec, and dumps a stream."""

import csv
import json

import numpy as np
import onnx
import pytest
from blob_edits import TRACES
from onnx_graph import Graph

BLOB = TRACES / "tiny-cnn.4000.profiled.blob"


@pytest.fixture
def report(vpu_sim):
    def weights(path, *options):
        result = vpu_sim("weights", path, "--json", "-", *options)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    return weights


def save_convolution(folder, weights, zero_points=None):
    graph = Graph()
    source = graph.input((1, weights.shape[1], 8, 8))
    if zero_points is not None:
        weights = graph.DequantizeLinear(weights, np.ones(len(weights)), zero_points, axis=0)
    graph.output("y", graph.Conv(source, weights))
    onnx.save(graph.model(), folder / "model.onnx")
    return folder / "model.onnx"


@pytest.fixture
def ones(tmp_path):
    return save_convolution(tmp_path, np.ones((32, 16, 3, 3), np.uint8), np.zeros(32, np.uint8))


@pytest.mark.parametrize(("config", "size"), [("3720", 1408), ("4000", 1888)])
def test_a_model_gets_the_sizes_that_intel_publishes(report, ones, config, size):
    (layer,) = report(ones, "--config", config)["layers"]
    assert (layer["name"], layer["type"], layer["element"]) == ("Conv1", "Conv", "u8")
    assert (layer["bytes"], layer["bitcompactor_bytes"], layer["sparsity"]) == (4608, size, 0)


def test_floats_count_as_fp16(report, tmp_path):
    weights = np.zeros((16, 16, 1, 1), np.float32)
    weights[:4], weights[4] = 0.5, 1e-9
    (layer,) = report(save_convolution(tmp_path, weights))["layers"]
    assert (layer["element"], layer["bytes"], layer["sparsity"]) == ("f16", 512, 0.75)


def test_a_zero_is_the_zero_point_of_its_channel(report, tmp_path):
    zero_points = np.array([7, 9] * 8, np.uint8)
    model = save_convolution(tmp_path, np.full((16, 16, 1, 1), 7, np.uint8), zero_points)
    assert report(model)["total"]["sparsity"] == 0.5


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_the_layers_of_a_blob_are_those_of_run(vpu_sim, report, platform):
    blob = TRACES / f"tiny-cnn.{platform}.profiled.blob"
    sizes = report(blob)
    layers = json.loads(vpu_sim("run", blob, "--json", "-").stdout)["layers"]
    convolutions = {layer["name"] for layer in layers if layer["type"] == "Convolution"}
    assert convolutions
    assert convolutions <= {layer["name"] for layer in sizes["layers"] if layer["sparsity"] is not None}
    assert 0 < sizes["total"]["bytes"] < blob.stat().st_size
    for key in ["bytes", "bitcompactor_bytes", "vivante_bytes"]:
        assert sizes["total"][key] == sum(layer[key] for layer in sizes["layers"])


def test_table_and_csv_agree_with_json(vpu_sim, report):
    layers = report(BLOB)["layers"]
    rows = csv.DictReader(vpu_sim("weights", BLOB, "--csv", "-").stdout.splitlines())
    table = vpu_sim("weights", BLOB).stdout.split()
    for layer, row in zip(layers, rows, strict=True):
        for key in ["name", "bytes", "bitcompactor_bytes", "vivante_bytes"]:
            assert row[key] == str(layer[key])
            assert row[key] in table


def test_a_dump_shows_the_fields_of_the_configured_codec(vpu_sim, ones):
    lines = vpu_sim("weights", ones, "--dump", "Conv1", "--fields", "3").stdout.splitlines()
    assert lines[0] == "Conv1: 4608 bytes become 1888 under bitcompactor"
    assert [" ".join(line.split()) for line in lines[3:6]] == [
        "0 2 type 3 compressed block",
        "2 3 mode 0 plain",
        "5 3 width 3",
    ]
    assert lines[6].startswith("... and ")

    options = ["weights", ones, "--dump", "Conv1", "--fields", "0"]
    text = vpu_sim(*options, "--set", "dma.decompressor=vivante").stdout
    assert text == vpu_sim(*options, "--codec", "vivante").stdout
    assert "symbol_map" in text
    assert "byte 4607 is 0x01" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dump", "Conv"], "did you mean 'Conv1'"),
        (["--dump", "Conv1", "--set", "dma.decompressor=none"], "needs --codec"),
        (["--set", "dma.decompressor=zip"], "must be bitcompactor, vivante or none, not 'zip'"),
        (["--codec", "vivante"], "--dump"),
    ],
)
def test_bad_options_are_refused(vpu_sim, ones, options, message):
    result = vpu_sim("weights", ones, *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_dynamic_model_takes_a_shape(vpu_sim, report, ones):
    model = onnx.load(ones)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, ones)
    assert report(ones, "--shape", "input0=1,16,8,8")["total"]["bytes"] == 4608
    assert "is for a model" in vpu_sim("weights", BLOB, "--shape", "input0=1").stderr


def test_weights_have_the_same_zeros_whether_stored_sparse_or_dense(report, corpus):
    sparse = report(corpus / "ops/conv-sparse/4000.blob")["total"]
    dense = report(corpus / "options/conv-sparse.4000.dense.blob")["total"]
    assert sparse["bytes"] < dense["bytes"] / 2
    assert sparse["sparsity"] == pytest.approx(dense["sparsity"])
    assert dense["sparsity"] > 0.7


def test_what_is_not_counted_is_noted(report, corpus):
    assert "gathers" in report(corpus / "ops/embedding/4000.blob")["notices"][0]
    assert [layer["sparsity"] for layer in report(corpus / "ops/matmul/4000.blob")["layers"]] == [None]


def test_containers_are_opened_and_a_weightless_one_is_refused(vpu_sim, report, corpus):
    assert report(corpus / "wrapped/epcontext.onnx")["total"]["bytes"] > 0
    result = vpu_sim("weights", corpus / "wrapped/weightless.blob")
    assert result.returncode == 2
    assert "weightless" in result.stderr
