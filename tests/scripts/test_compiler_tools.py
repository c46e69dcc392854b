"""The scripts around Intel's compiler, against a stand-in for OpenVINO; the slow tests use the real one."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import xxhash

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "traces").glob("*.blob"))

# Its blob is the properties that it was given, or a copy of the file in STAND_IN_BLOB.
STAND_IN = """
import json, os, pathlib, signal
class Core:
    def compile_model(self, model, device, properties):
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
        ("net.onnx -o old.blob --openvino 2026.0.0", "apt install wine wine64 gcc-mingw-w64"),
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


def kernel_image(name, code, entry=0x1D000000):
    """A 32-bit ELF executable with a helper function and an entry function."""
    symbols = struct.pack("<3IB3x", 1, entry + 16, 0, 0x12) + struct.pack("<3IB3x", 8, entry, 0, 0x12)
    strings = b"\0helper\0" + name + b"\0.text\0.symtab\0.strtab\0"
    sections = {b".text": code, b".symtab": symbols, b".strtab": strings}
    body, table = b"", b""
    for title, content in sections.items():
        table += struct.pack("<I12x2I16x", strings.index(title), 52 + len(body), len(content))
        body += content
    header = struct.pack("<24s3I10x3H", b"\x7fELF\x01\x01", entry, 0, 52 + len(body), 40, 3, 2)
    return header + body + table


def test_labels_are_added_to_those_of_other_releases(work):
    runtime = kernel_image(b"runtime", b"loop", entry=0x1C000000)
    (work / "old.dll").write_bytes(b"MZ" + kernel_image(b"softmax", b"one") + runtime + b"\x7fELF\x01\x01")
    (work / "new.dll").write_bytes(kernel_image(b"softmax", b"two") + kernel_image(b"mvn1", b"three"))
    for release in ("old", "new"):
        result = script("label-kernels", release, "--library", f"{release}.dll", "--table", "t", cwd=work)
        assert result.returncode == 0, result.stderr
    lines = (work / "t").read_text().splitlines()
    kernels = {b"one": "softmax", b"two": "softmax", b"three": "mvn1"}
    assert lines[2] == "# OpenVINO releases: new old"
    assert lines[3:] == sorted(f"{xxhash.xxh3_64_hexdigest(code)} {name}" for code, name in kernels.items())


@pytest.mark.parametrize(("table", "reason"), [("t", "no SHAVE kernels"), ("net.onnx", "not a kernel table")])
def test_labelling_refuses_foreign_files(work, table, reason):
    result = script("label-kernels", "1", "--library", "net.onnx", "--table", table, cwd=work)
    assert result.returncode == 2
    assert reason in result.stderr
    assert {path.name: path.read_text() for path in work.iterdir()} == {"net.onnx": "model"}


@pytest.mark.slow
def test_intels_compiler_makes_an_example_again(work):
    result = script("make-examples", "tiny-cnn.4000", "--output-dir", ".", cwd=work)
    assert result.returncode == 0, result.stderr
    assert (work / "tiny-cnn.4000.blob").read_bytes() == (ROOT / "traces" / "tiny-cnn.4000.blob").read_bytes()


@pytest.mark.slow
def test_the_kernel_table_is_what_its_releases_give(work):
    table = (ROOT / "configs" / "shave" / "kernels.txt").read_text()
    releases = table.splitlines()[2].partition(":")[2].split()
    result = script("label-kernels", *releases, "--table", "t", cwd=work)
    assert result.returncode == 0, result.stderr
    assert (work / "t").read_text() == table
