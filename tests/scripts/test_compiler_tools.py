"""The scripts around Intel's compiler, against a stand-in for OpenVINO; the slow tests use the real one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from vpu_sim._intel.releases import compiler_library, windows_package

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "traces").glob("*.blob"))

# Its blob is the properties that it was given, or a copy of the file in STAND_IN_BLOB.
STAND_IN = """
import json, os, pathlib, signal
class Core:
    inputs = []
    def get_versions(self, device):
        return {}
    def read_model(self, path):
        self.path = path
        return self
    def compile_model(self, _, device, properties):
        model = self.path
        if pathlib.Path(model).read_bytes() == b"broken":
            raise RuntimeError("unsupported operator")
        if pathlib.Path(model).read_bytes() == b"interrupted":
            os.kill(os.getppid(), signal.SIGTERM)
            signal.pause()
        if "enable-schedule-trace=true" in properties.get("NPU_COMPILATION_MODE_PARAMS", ""):
            pathlib.Path("compileTimeScheduleTrace.json").write_text("schedule")
        self.properties = properties
        return self
    def export_model(self, stream):
        blob = os.environ.get("STAND_IN_BLOB")
        stream.write(pathlib.Path(blob).read_bytes() if blob else json.dumps(self.properties).encode())
"""


def script(name, *arguments, cwd, **environment):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    variables = os.environ | {key: str(value) for key, value in environment.items()}
    return subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True, check=False)


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "net.onnx").write_text("model")
    return folder


@pytest.fixture
def native(tmp_path, work):
    """Runs a script with the stand-in installed, and without Wine."""
    site = tmp_path / "site"
    (site / "openvino" / "libs").mkdir(parents=True)
    (site / "openvino" / "__init__.py").write_text(STAND_IN)
    (site / "openvino" / "libs" / "libopenvino_intel_npu_compiler.so").touch()
    (site / "openvino-2026.5.1.dist-info").mkdir()
    (site / "openvino-2026.5.1.dist-info" / "METADATA").write_text("Name: openvino\nVersion: 2026.5.1\n")
    isolated = {"PYTHONPATH": site, "PATH": "", "XDG_CACHE_HOME": tmp_path}
    return lambda *arguments, **more: script(*arguments, cwd=work, **isolated, **more)


def test_an_interrupt_leaves_nothing(native, work):
    (work / "net.onnx").write_text("interrupted")
    assert native("compile-model", "net.onnx", "-o", "net.blob", TMPDIR=work).returncode == 143
    assert [path.name for path in work.iterdir()] == ["net.onnx"]


def test_options_reach_the_compiler(native, work):
    options = "--platform 5010 --profile --tiles 2 --estimate e.json --parameter b=2"
    properties = "--set NPU_COMPILATION_MODE_PARAMS=a=1 --set PERFORMANCE_HINT=THROUGHPUT"
    result = native("compile-model", "net.onnx", "-o", "net.blob", *options.split(), *properties.split())
    assert result.returncode == 0, result.stderr
    assert json.loads((work / "net.blob").read_text()) == {
        "NPU_COMPILER_TYPE": "PLUGIN",
        "NPU_PLATFORM": "5010",
        "NPU_TILES": "2",
        "PERF_COUNT": "YES",
        "PERFORMANCE_HINT": "THROUGHPUT",
        "NPU_COMPILATION_MODE_PARAMS": "a=1 b=2 enable-schedule-trace=true",
    }
    assert (work / "e.json").read_text() == "schedule"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("broken.onnx -o old.blob --estimate e.json", "unsupported operator"),
        ("absent.onnx -o old.blob", "absent.onnx: no such file"),
        ("net.onnx -o net.onnx", "it is the model"),
        ("net.onnx -o old.blob --estimate old.blob", "another output"),
        ("net.onnx -o old.blob --estimate absent/e.json", "cannot write absent/e.json"),
        ("net.onnx -o old.blob --platform 3720 --tiles 3", "from 1 to 2 on 3720"),
        ("net.onnx -o .", "it is a folder"),
        ("net.onnx -o old.blob --set NPU_TILES", "is not KEY=VALUE"),
        ("net.onnx -o old.blob --openvino 2026.0.0", "apt install wine wine64"),
    ],
)
def test_a_failure_says_why_and_changes_nothing(native, work, arguments, reason):
    (work / "broken.onnx").write_text("broken")
    (work / "old.blob").write_text("old")
    before = {path: path.read_text() for path in work.iterdir()}
    result = native("compile-model", *arguments.split())
    assert result.returncode == 2
    assert reason in result.stderr
    assert "Traceback" not in result.stderr
    assert {path: path.read_text() for path in work.iterdir()} == before


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_blob_with_shave_code_cannot_become_an_example(native, work, corpus, platform):
    blob = corpus / "ops" / "softmax" / f"{platform}.blob"
    result = native("make-examples", "tiny-cnn.4000", "--output-dir", ".", STAND_IN_BLOB=blob)
    assert result.returncode == 2
    assert "SHAVE code" in result.stderr
    assert [path.name for path in work.iterdir()] == ["net.onnx"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_has_a_recipe_and_no_shave_code(native, work, example):
    result = native("make-examples", example.stem, "--output-dir", ".", STAND_IN_BLOB=example)
    assert result.returncode == 0, result.stderr
    assert (work / example.name).read_bytes() == example.read_bytes()


@pytest.mark.slow
def test_intels_compiler_makes_an_example_again(work):
    result = script("make-examples", "tiny-cnn.4000", "--output-dir", ".", cwd=work)
    assert result.returncode == 0, result.stderr
    assert (work / "tiny-cnn.4000.blob").read_bytes() == (ROOT / "traces" / "tiny-cnn.4000.blob").read_bytes()


@pytest.mark.slow
def test_the_kernel_table_is_what_its_releases_give(vpu_sim, work, monkeypatch):
    def rows(table):
        """Some kernels kept their code and got a suffix."""
        return [line.removesuffix("_p00") for line in table.read_text().splitlines()[3:]]

    built_in = ROOT / "configs" / "shave" / "kernels.txt"
    releases = built_in.read_text().splitlines()[2].partition(":")[2].split()
    monkeypatch.setenv("VPU_SIM_KERNELS", str(work / "table"))
    vpu_sim("learn-kernels", *(compiler_library(windows_package(one)) for one in releases), check=True)
    assert rows(work / "table") == rows(built_in)
