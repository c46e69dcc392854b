"""A weightless export, with the model's weights, gives what an export that holds them gives."""

import shutil
import struct

import numpy as np
import onnx
import pytest
from blobs import blob_of, outputs_of
from onnx import helper, numpy_helper
from openvino import opset14 as ops
from openvino_graph import Graph
from test_releases import lstm, residual_blocks, transformer_block

import vpu_sim as api
from vpu_sim._intel.compiler import compile_model
from vpu_sim._intel.options import Options

WEIGHTLESS = {"ENABLE_WEIGHTLESS": "YES", "CACHE_MODE": "OPTIMIZE_SIZE"}


@pytest.fixture
def conv(corpus):
    return corpus / "ops" / "conv3x3-relu"


@pytest.fixture
def export(corpus):
    return corpus / "wrapped" / "weightless.blob"


@pytest.fixture
def run(vpu_sim_binary, conv, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    return lambda blob, **more: api.run(blob, inputs=np.load(conv / "input0.npy"), threads=1, **more)


def test_the_weights_come_from_the_model_or_from_the_container(run, conv, export, tmp_path):
    wanted = run(conv / "4000.blob").outputs["output0"]
    pool, payload = (conv / "model.bin").read_bytes(), export.read_bytes()
    container = b"OVGLOBAL" + struct.pack("<HIQ", 2, 0, len(pool)) + pool
    container += struct.pack("<2IcBIQ", 1, 1, b"a", 2, 0, len(payload)) + payload
    checked = [
        run(export, weights=conv / "model.bin"),
        run(export, weights=conv / "model.xml"),
        run(container),
    ]
    unchecked = run(export, weights=shutil.copy(conv / "model.bin", tmp_path))
    for result in (*checked, unchecked):
        assert np.array_equal(result.outputs["output0"], wanted)
        assert ("no IR beside" in " ".join(result.notices)) == (result is unchecked)


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        (None, "pass --weights MODEL.bin"),
        ("../conv1x1/model.bin", "other weights: .*conv1x1/model.bin has no constant"),
        ("../encoder/model.bin", "other weights: .*encoder/model.xml has no constant"),
        ("absent.bin", "absent.bin: there is no such file"),
        ("model.onnx", "external data"),
    ],
)
def test_missing_and_foreign_weights_are_refused(run, conv, export, weights, reason):
    with pytest.raises(api.BadInput, match=reason):
        run(export, weights=weights and conv / weights)


@pytest.mark.parametrize(("given", "written"), [("model.xml", "model.bin"), ("model.bin", "model.xml")])
def test_neither_half_of_the_model_is_overwritten(vpu_sim, conv, export, tmp_path, given, written):
    for name in (given, written):
        shutil.copy(conv / name, tmp_path)
    files = ["--weights", tmp_path / given, "--json", tmp_path / written]
    assert vpu_sim("run", export, "--input", conv / "input0.npy", *files).returncode == 2
    assert (tmp_path / written).read_bytes() == (conv / written).read_bytes()


def test_the_only_real_input_needs_no_name(vpu_sim, conv, export):
    shape = "x".join(map(str, np.load(conv / "input0.npy").shape))
    result = vpu_sim("run", export, "--shape", shape)
    assert result.returncode == 0, result.stderr


def compressed_weights(g):
    """Whose sizes are odd."""

    def product(x, codes, scales):
        weights = ops.multiply(ops.convert(ops.constant(codes), np.float32), scales)
        return ops.matmul(x, weights, False, True)

    codes = g.random.integers(-127, 128, [77, 131], np.int8)
    return [g.apply(product, g.input([5, 131]), codes, g.uniform([77, 1], 0.001, 0.002))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "release"), [("3720", "2026.5.1"), ("4000", "2026.3.0"), ("5010", "2026.5.1")]
)
@pytest.mark.parametrize("build", [residual_blocks, transformer_block, lstm, compressed_weights])
def test_an_export_of_intels_compiler(vpu_sim, tmp_path, build, platform, release):
    g = Graph(0)
    outputs = build(g)
    model, inputs = g.model(outputs)
    blob = blob_of(model, Options(platform, overrides=WEIGHTLESS), tmp_path, release)
    assert "weightless" in vpu_sim("inspect", blob).stdout
    got, _ = outputs_of(
        lambda *words: vpu_sim(*words, "--weights", tmp_path / "model.bin"), blob, inputs, tmp_path
    )
    assert all(value.admits(got[f"output{index}"]) for index, value in enumerate(outputs))


@pytest.mark.slow
def test_an_onnx_model_with_external_data(vpu_sim, tmp_path):
    x, first, second = np.random.default_rng(0).normal(0, 0.2, [3, 64, 64]).astype(np.float32)
    nodes = [
        helper.make_node("Gemm", ["x", "first"], ["product"], transB=1),
        helper.make_node("Relu", ["product"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "second"], ["y"], transB=1),
    ]
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, x.shape)] for name in "xy"]
    weights = [numpy_helper.from_array(first, "first"), numpy_helper.from_array(second, "second")]
    graph = helper.make_graph(nodes, "net", *ports, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.data")
    blob = tmp_path / "net.blob"
    compile_model(tmp_path / "net.onnx", blob, Options(overrides=WEIGHTLESS))
    assert "weightless" in vpu_sim("inspect", blob).stdout
    got, _ = outputs_of(
        lambda *words: vpu_sim(*words, "--weights", tmp_path / "net.data"), blob, {"x": x}, tmp_path
    )
    wanted = np.maximum(x @ first.T, 0) @ second.T
    assert np.linalg.norm(got["y"] - wanted) < 2e-3 * np.linalg.norm(wanted)
