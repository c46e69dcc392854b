"""Compiles a model with Intel's compiler, and computes its outputs on the simulator."""

import hashlib
import re
from pathlib import Path

import numpy as np
import openvino as ov

from vpu_sim._intel.compiler import compile_model
from vpu_sim._intel.releases import DEFAULT_VERSION
from vpu_sim._intel.tools import ToolError

CACHE = Path(__file__).resolve().parents[2] / "build" / "intel-blobs"


class CompilerRefused(Exception):
    pass


class Refused(Exception):
    pass


def blob_of(model, options, folder, release=DEFAULT_VERSION):
    """Compiling takes most of a test's time, so blobs are kept."""
    path = folder / "model.xml"
    ov.save_model(model, path, compress_to_fp16=False)
    # Nodes are numbered by a counter of the process.
    graph = re.sub(r'(name="\w*?)\d+', r"\1", path.read_text())
    key = hashlib.sha256(f"{graph}{options}{release}".encode() + path.with_suffix(".bin").read_bytes())
    blob = CACHE / f"{key.hexdigest()[:20]}.blob"
    if not blob.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        try:
            compile_model(path, blob, options, version=release)
        except ToolError as error:
            if str(error).startswith("compiling"):
                raise CompilerRefused(error) from error
            raise
    return blob


def outputs_of(vpu_sim, blob, inputs, folder):
    """The outputs by name, and what the program printed on standard error."""
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    arguments = [f"--input={name}={folder / name}.npy" for name in inputs]
    result = vpu_sim("run", blob, *arguments, "--output-dir", folder / "out", "--threads=1")
    if result.returncode == 2:
        raise Refused(result.stderr)
    assert result.returncode == 0, result.stderr
    return {path.stem: np.load(path) for path in (folder / "out").iterdir()}, result.stderr
