"""Blobs from every release of Intel's compiler, and in the forms that older ones wrote."""

import json

import numpy as np
import pytest
from blobs import blob_of, outputs_of
from older_blob import with_driver_relocations
from openvino import opset14 as ops
from openvino_graph import Graph

from vpu_sim._intel.options import Options

MINOR_RELEASES = ["2026.0.0", "2026.1.0", "2026.2.1", "2026.3.0", "2026.4.1", "2026.5.1"]
WITHOUT_MANAGEMENT = ["optimization-level=0"]  # in 2026.0.0


def convolve(g, x):
    weights = g.normal([x.shape[1], x.shape[1], 3, 3], (9 * x.shape[1]) ** -0.5)
    return g.apply(ops.convolution, x, weights, [1, 1], [1, 1], [1, 1], [1, 1])


def residual_blocks(g, count=1):
    x = g.input([1, 32, 28, 28])
    for _ in range(count):
        inner = convolve(g, g.apply(ops.relu, convolve(g, x)))
        x = g.apply(ops.tanh, g.apply(ops.add, x, inner))
    return [x]


def transformer_block(g):
    def linear(x, width):
        return g.apply(ops.matmul, x, g.normal([width, x.shape[-1]], x.shape[-1] ** -0.5), False, True)

    def normalised(x):
        return g.apply(ops.mvn, x, np.int64([-1]), True, 1e-5, "inside_sqrt")

    x = g.input([1, 64, 128])
    seen = normalised(x)
    scores = g.apply(ops.matmul, linear(seen, 16), linear(seen, 16), False, True)
    x = g.apply(
        ops.add, x, g.apply(ops.matmul, g.apply(ops.softmax, scores, 2), linear(seen, 128), False, False)
    )
    return [g.apply(ops.add, x, linear(g.apply(ops.gelu, linear(normalised(x), 256), "erf"), 128))]


def interpolation(g):
    sizes, axes, modes = np.int64([33, 17]), np.int64([2, 3]), ("nearest", "linear_onnx", "cubic")
    return [
        g.apply(ops.interpolate, g.input([1, 3, 20, 24]), sizes, mode, "sizes", axes=axes) for mode in modes
    ]


def padding(g):
    x, before, after = g.input([1, 5, 12, 14]), np.int64([0, 0, 2, 3]), np.int64([0, 0, 1, 4])
    filled = g.apply(ops.pad, x, before, after, "constant", np.float32(1.5))
    return [filled, *(g.apply(ops.pad, x, before, after, mode) for mode in ("edge", "reflect"))]


def top_k(g):
    distinct = g.random.permutation(1200).reshape(1, 4, 300).astype(np.float32)
    return g.apply_all(ops.topk, g.input(distinct), np.int64(5), 2, "max", "value")


def lstm(g):
    states = [g.input([1, 6, 32]), g.input([1, 1, 16]), g.input([1, 1, 16]), np.int32([6])]
    weights = [g.normal(shape, 0.2) for shape in ([1, 64, 32], [1, 64, 16], [1, 64])]
    return g.apply_all(ops.lstm_sequence, *states, *weights, 16, "forward")


MODELS = [residual_blocks, transformer_block, interpolation, padding, top_k, lstm]


def report_of(vpu_sim, blob):
    return json.loads(vpu_sim("run", blob, "--json", "-", check=True).stdout)


@pytest.fixture
def checked_blob(vpu_sim, tmp_path):
    """Compiles the model, and requires a safe schedule that gives the CPU's values."""

    def make(build, options, release):
        g = Graph(0)
        outputs = build(g)
        model, inputs = g.model(outputs)
        blob = blob_of(model, options, tmp_path, release)
        assert vpu_sim("check", blob).returncode == 0, release
        got, _ = outputs_of(vpu_sim, blob, inputs, tmp_path)
        assert all(value.admits(got[f"output{index}"]) for index, value in enumerate(outputs)), release
        return blob

    return make


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize("build", MODELS)
def test_every_release_gives_the_values_and_a_like_time(vpu_sim, checked_blob, build, platform):
    # Miscompiled: up to 2026.3, every mode gets the blob of a bilinear interpolation.
    releases = MINOR_RELEASES[4:] if (build, platform) == (interpolation, "5010") else MINOR_RELEASES
    blobs = [checked_blob(build, Options(platform), release) for release in releases]
    times_us = [report_of(vpu_sim, blob)["latency_us"]["device"] for blob in blobs]
    print(build.__name__, platform, np.round(times_us, 1))
    assert max(times_us) < 1.25 * min(times_us)


@pytest.mark.slow
@pytest.mark.parametrize("tiles", [1, 4, 6])
@pytest.mark.parametrize("build", [transformer_block, lstm, lambda g: residual_blocks(g, 40)])
def test_a_blob_without_workload_management(vpu_sim, checked_blob, tmp_path, build, tiles):
    """Forty blocks go round every ring."""
    blob = checked_blob(build, Options(tiles=tiles, parameters=WITHOUT_MANAGEMENT), "2026.0.0")
    assert "runtime management" in vpu_sim("inspect", blob).stdout
    assert vpu_sim("run", blob, "--jitter=1", "--jitter-spread=20", "--requests=2").returncode == 0
    (tmp_path / "older.blob").write_bytes(with_driver_relocations(blob.read_bytes())[0])
    assert report_of(vpu_sim, tmp_path / "older.blob")["latency_us"] == report_of(vpu_sim, blob)["latency_us"]


def test_addresses_that_the_loader_fills_in_change_nothing(vpu_sim, corpus, tmp_path):
    blob, older = corpus / "options" / "encoder.4000.openvino-2026.0.0.blob", tmp_path / "older.blob"
    content, types = with_driver_relocations(blob.read_bytes())
    assert types == {11, 12, 13, 14, 18, 19}
    older.write_bytes(content)
    assert report_of(vpu_sim, older)["latency_us"] == report_of(vpu_sim, blob)["latency_us"]
    inputs = {"input0": np.load(corpus / "ops" / "encoder" / "input0.npy")}
    wanted, got = (outputs_of(vpu_sim, one, inputs, tmp_path)[0]["output0"] for one in (blob, older))
    assert np.array_equal(got, wanted)
