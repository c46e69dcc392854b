import os
import tempfile

import psutil
import pytest
from blob_edits import BlobFile

from vpu_sim._operator_registry import registry

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # before a test imports ONNX Runtime


@pytest.fixture(autouse=True)
def scratch(vpu_sim_binary, tmp_path_factory, monkeypatch):
    """Points the package at the build's program, and fails a test that leaves a file or a process behind."""
    folder = tmp_path_factory.mktemp("scratch") / "with ü"
    folder.mkdir()
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield folder
    assert not list(folder.glob("vpu-sim-*"))
    assert not [child for child in psutil.Process().children() if child.name() == "vpu-sim"]


@pytest.fixture(autouse=True)
def no_operators():
    yield
    registry.clear()


@pytest.fixture
def stalling_blob():
    blob = BlobFile("tiny-cnn.4000")
    producers = blob.barrier(0, "producers")
    blob.set(producers, blob.get(producers) + 1)
    return bytes(blob.data)
