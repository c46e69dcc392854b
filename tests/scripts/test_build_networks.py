"""scripts/build-networks, against stand-ins for the exporter and the compiler; the slow test uses neither."""

import ast
import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
with (ROOT / "measurements" / "validation.csv").open(newline="") as table:
    ROWS = list(csv.DictReader(table))
TIMELINE_BLOBS = {f"ops/age-gender-head/{platform}.profiled.blob" for platform in ("3720", "4000")}

# The environment's Python. Its model is the words that it was given, and it notes each call.
EXPORTER = """#!/bin/sh
shift 5
echo "$1" >>"$XDG_CACHE_HOME/exports"
echo "$1" $3 >"$2"
[ "$1" != vgg13 ] || { echo "out of memory"; exit 1; }
"""

# Its blob is the model and the properties that it was given.
COMPILER = """
import json
class Core:
    inputs = []
    def get_versions(self, device):
        return {}
    def read_model(self, path):
        self.path = path
        return self
    def compile_model(self, model, device, properties):
        self.blob = {"model": model.path.read_text().strip(), **properties}
        if self.blob["model"] == "resnet18":
            raise RuntimeError("unsupported operator")
        return self
    def export_model(self, stream):
        stream.write(json.dumps(self.blob).encode())
"""


def build_networks(*arguments, root=ROOT, **environment):
    command = [sys.executable, root / "scripts" / "build-networks", *arguments]
    variables = os.environ | {key: str(value) for key, value in environment.items()}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def blobs(tmp_path):
    return tmp_path / "blobs"


@pytest.fixture
def build(tmp_path):
    """Runs the script with the stand-ins installed, and without Wine."""
    site, environment = tmp_path / "site", tmp_path / "vpu-sim" / "networks-env"
    write(site / "openvino" / "__init__.py", COMPILER)
    write(site / "openvino" / "libs" / "libopenvino_intel_npu_compiler.so", "")
    write(site / "openvino-2026.5.1.dist-info" / "METADATA", "Name: openvino\nVersion: 2026.5.1\n")
    write(environment / "bin" / "python", EXPORTER)
    (environment / "bin" / "python").chmod(0o755)
    shutil.copy(ROOT / "scripts" / "networks" / "requirements.txt", environment)
    isolated = {"PYTHONPATH": site, "PATH": "", "XDG_CACHE_HOME": tmp_path}
    return lambda *arguments, **more: build_networks(*arguments, **isolated, **more)


def test_every_blob_has_a_builder_and_the_options_of_its_row(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from networks.blobs import measured_blobs
    from networks.recipes import recipe_of

    known = {blob.path: blob for blob in measured_blobs()}
    assert set(known) == {row["blob"] for row in ROWS} | TIMELINE_BLOBS
    for row in ROWS:
        blob = known[row["blob"]]
        assert (blob.options().platform, blob.openvino) == (row["platform"], row["compiled_openvino"])
        assert (recipe_of(blob.network).precision == "int8") == ("-int8" in row["network"])
    for blob in known.values():
        recipe = recipe_of(blob.network)
        module, name = recipe.builder.split(".")
        source = ast.parse((ROOT / "scripts" / "networks" / f"{module}.py").read_text())
        functions = {node.name: node for node in source.body if isinstance(node, ast.FunctionDef)}
        assert len(functions[name].args.args) == len(recipe.arguments), blob.path


def test_a_file_name_chooses_the_options(build, blobs, tmp_path):
    expected = {
        "nets/mobilenetv2-int8/3720.u8.blob": {"model": "mobilenetv2-int8 --u8"},
        "nets/mobilenetv2-int8/4000.u8.throughput.blob": {
            "model": "mobilenetv2-int8 --u8",
            "PERFORMANCE_HINT": "THROUGHPUT",
        },
        "ops/age-gender-head/4000.profiled.blob": {"model": "age-gender-head", "PERF_COUNT": "YES"},
        "validation/matmul_u8_128x1024x1024/4000.tiles6.blob": {
            "model": "matmul_u8_128x1024x1024",
            "NPU_TILES": "6",
        },
    }
    result = build(blobs, *expected)
    assert result.returncode == 0, result.stderr
    assert files_in(blobs) == set(expected)
    for path, special in expected.items():
        usual = {"NPU_COMPILER_TYPE": "PLUGIN", "NPU_PLATFORM": Path(path).name[:4]}
        assert json.loads((blobs / path).read_text()) == usual | special
    assert (tmp_path / "exports").read_text().split().count("mobilenetv2-int8") == 1


def test_failures_are_named_and_the_rest_is_built_or_kept(build, blobs):
    write(blobs / "validation/yolo11n_640/3720.blob", "old")
    result = build(blobs, "vgg13", "resnet18", "yolo11n*")
    assert result.returncode == 2
    assert "exporting vgg13 failed:\nout of memory" in result.stderr
    assert "unsupported operator" in result.stderr
    assert result.stderr.endswith("2 of 3 failed: validation/resnet18/3720.blob validation/vgg13/3720.blob\n")
    assert files_in(blobs) == {"validation/yolo11n_640/3720.blob", "validation/yolo11n_640/4000.blob"}
    assert (blobs / "validation/yolo11n_640/3720.blob").read_text() == "old"


def test_a_full_folder_needs_nothing(blobs, tmp_path):
    for path in {row["blob"] for row in ROWS} | TIMELINE_BLOBS:
        write(blobs / path, "old")
    result = build_networks(blobs, PATH="", XDG_CACHE_HOME=tmp_path / "cache")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("folder", "pattern", "reason"),
    [
        ("blobs", "alexnet", "matches alexnet"),
        ("file", "vgg13", "File exists"),
        ("blobs", "*/yolo26n_640/5010.blob", "apt install wine"),  # its release is not the installed one
    ],
)
def test_what_cannot_work_is_refused_before_any_export(build, tmp_path, folder, pattern, reason):
    write(tmp_path / "file", "")
    result = build(tmp_path / folder, pattern)
    assert result.returncode == 2
    assert reason in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "exports").exists()


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("validation/alexnet/4000.blob", "no recipe for alexnet"),
        ("validation/vgg13/4000.turbo.blob", "the path is not"),
        ("../vgg13/4000.blob", "the path is not"),
    ],
)
def test_a_bad_row_is_named(build, blobs, tmp_path, path, reason):
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "scripts", copy / "scripts")
    write(copy / "measurements" / "validation.csv", f"blob,compiled_openvino\n{path},2026.5.1\n")
    result = build(blobs, path, root=copy)
    assert result.returncode == 2
    assert f"{path}: " in result.stderr
    assert reason in result.stderr
    assert not files_in(blobs)


@pytest.mark.slow
def test_a_real_build_has_the_tasks_of_the_corpus_blob(vpu_sim, corpus, blobs):
    paths = ["nets/mobilenetv2-int8/3720.u8.blob", "ops/age-gender-head/4000.profiled.blob"]
    result = build_networks(blobs, *paths)
    assert result.returncode == 0, result.stderr
    for path in paths:
        built, reference = (
            json.loads(vpu_sim("run", folder / path, "--json", "-", check=True).stdout)
            for folder in (blobs, corpus)
        )
        assert built["counts"] == reference["counts"]
        assert built["latency_us"]["device"] == pytest.approx(reference["latency_us"]["device"], rel=0.01)
