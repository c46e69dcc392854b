"""What a user sees of a blob whose inputs have bounds. kernel_cases/shapes.py has the kernels."""

import json

import numpy as np
import openvino as ov
import pytest
from blobs import blob_of
from kernel_cases.shapes import bounded_batch
from openvino_graph import Graph

from vpu_sim import run
from vpu_sim._intel.options import Options


class Compiled:
    def __init__(self, vpu_sim, folder, build, platform, layout=None):
        g = Graph(0)
        self.output = build(g)
        model, inputs = g.model([self.output])
        if layout:
            model.get_parameters()[0].set_layout(ov.Layout(layout))
        self.vpu_sim, self.folder, self.input = vpu_sim, folder, inputs["input0"]
        self.blob = blob_of(model, Options(platform), folder)

    def saved(self, name, array):
        np.save(self.folder / name, array)
        return self.folder / f"{name}.npy"

    def run(self, *arguments):
        return self.vpu_sim("run", self.blob, "--json", "-", *arguments)

    def report(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)


@pytest.fixture
def batch(vpu_sim, tmp_path):
    return Compiled(vpu_sim, tmp_path, bounded_batch, "5020")


def test_inspect_shows_the_bounds(vpu_sim, batch):
    assert "..8x16x8x8" in vpu_sim("inspect", batch.blob).stdout
    data, sizes = json.loads(vpu_sim("inspect", batch.blob, "--json", "-").stdout)["inputs"]
    assert (data["shape"], data["dynamic_axes"], sizes["sizes_of"]) == ([8, 16, 8, 8], [0], "input0")


def test_time_follows_the_shape(batch):
    def device_us(*arguments):
        return batch.report(*arguments)["latency_us"]["device"]

    given = device_us("--input", batch.saved("x", batch.input))
    assert given == device_us("--shape", "input0=3x16x8x8") < device_us("--shape", "8x16x8x8") == device_us()


def test_true_savings_are_not_taken_from_another_shape(batch):
    def has_savings(shape):
        findings = batch.report("--explain", "--shape", shape)["findings"]
        return any(finding.get("saving_us") is not None for finding in findings)

    assert has_savings("8x16x8x8")
    assert not has_savings("1x16x8x8")


@pytest.mark.parametrize(
    ("shape", "reason"), [((9, 16, 8, 8), "axis 0 has a bound of 8"), ((2, 16, 8, 4), "axis 3 is fixed at 8")]
)
def test_a_shape_must_fit(batch, shape, reason):
    zeros = batch.saved("x", np.zeros(shape, np.float32))
    for arguments in (["--shape", "x".join(map(str, shape))], ["--input", zeros]):
        result = batch.run(*arguments)
        assert result.returncode == 2
        assert "the input 'input0' is f32 ..8x16x8x8" in result.stderr
        assert reason in result.stderr


def test_an_input_must_have_the_shape_that_is_given(batch):
    result = batch.run("--shape", "2x16x8x8", "--input", batch.saved("x", batch.input))
    assert result.returncode == 2
    assert "is f32 2x16x8x8, and the tensor given for it is f32 3x16x8x8" in result.stderr


def test_an_output_is_compared_at_its_real_shape(batch):
    given = ["--input", batch.saved("x", batch.input), "--dump-layers", batch.folder / "layers", "--expect"]
    (output,) = batch.report(*given, batch.saved("y", batch.output.exact))["tensors"]["outputs"]
    assert output["shape"] == [3, 16, 8, 8]
    result = batch.run(*given, batch.saved("y", batch.output.exact[:2]))
    assert result.returncode == 1
    assert "its shape is 3x16x8x8, and 2x16x8x8 is expected" in result.stderr


def test_a_batch_that_openvino_splits(vpu_sim, tmp_path):
    split = Compiled(vpu_sim, tmp_path, bounded_batch, "4000", layout="NCHW")
    report = split.report("--input", split.saved("x", split.input), "--output-dir", tmp_path)
    assert report["blob"]["batch"] == 3
    assert split.output.admits(np.load(tmp_path / "output0.npy"))
    assert split.report("--shape", "5x16x8x8")["blob"]["batch"] == 5


def test_python_and_a_server_do_the_same(batch, serve, vpu_sim_binary, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    at_shape = batch.report("--shape", "3x16x8x8")["latency_us"]
    assert at_shape != batch.report()["latency_us"]
    for target in (None, serve().url):
        assert run(batch.blob, shapes={"input0": (3, 16, 8, 8)}, target=target).json["latency_us"] == at_shape
        assert batch.output.admits(run(batch.blob, inputs=batch.input, target=target).outputs["output0"])
