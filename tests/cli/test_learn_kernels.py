"""`vpu-sim learn-kernels`, on libraries and wheels that the tests write."""

import json
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xxhash

ROOT = Path(__file__).resolve().parents[2]


def kernel_image(name, code, entry=0x1D000000):
    """A 32-bit ELF executable with a helper function and an entry function."""
    symbols = struct.pack("<3IB3x", 1, entry + 16, 0, 0x12) + struct.pack("<3IB3x", 8, entry, 0, 0x12)
    strings = b"\0helper\0" + name + b"\0.text\0.symtab\0.strtab\0"
    sections = [(b".text", 1, code), (b".symtab", 2, symbols), (b".strtab", 3, strings)]
    body, table = b"", b""
    for title, kind, content in sections:
        table += struct.pack("<2I8x3I12x", strings.index(title), kind, 52 + len(body), len(content), 2)
        body += content
    header = struct.pack("<24s3I10x3H", b"\x7fELF\x01\x01", entry, 0, 52 + len(body), 40, 3, 2)
    return header + body + table


def rows_of(kernels):
    return sorted(f"{xxhash.xxh3_64_hexdigest(code)} {name}" for code, name in kernels.items())


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """The user's cache is a folder of the test, and pip sees only the wheels in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VPU_SIM_KERNELS")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return tmp_path / "cache" / "vpu-sim" / "kernels.txt"


@pytest.fixture
def unseen(vpu_sim, corpus):
    """Writes unseen.blob and unseen.dll, as from a release that changed each kernel of known.blob."""
    blob = bytearray((corpus / "ops" / "softmax" / "4000.blob").read_bytes())
    Path("known.blob").write_bytes(blob)
    inspection = json.loads(vpu_sim("inspect", "known.blob", "--all", "--json", "-").stdout)
    names = {task["fingerprint"]: task["kernel"] for task in inspection["tasks"] if "fingerprint" in task}
    start, count = struct.unpack_from("<Q12xH", blob, 40)
    index = [section["name"] for section in inspection["sections"]].index("shave.text")
    assert len(inspection["sections"]) == count
    offset, size = struct.unpack_from("<2Q", blob, start + 64 * index + 24)
    library = b""
    for first in range(offset, offset + size, 1024):
        for end in range(first + 16, offset + size + 1, 16):
            if name := names.pop(xxhash.xxh3_64_hexdigest(blob[first:end]), None):
                blob[first] ^= 1
                library += kernel_image(name.encode(), blob[first:end])
    assert library and not names
    Path("unseen.blob").write_bytes(blob)
    Path("unseen.dll").write_bytes(library)
    (port,) = inspection["inputs"]
    np.save("x.npy", np.random.default_rng(0).normal(size=port["shape"]).astype(np.float32))
    return ["--input", f"{port['name']}=x.npy"]


def test_a_learned_release_gives_the_times_and_values_of_a_known_one(vpu_sim, unseen):
    def report(blob):
        return json.loads(vpu_sim("run", blob, "--json", "-", check=True).stdout)

    def values(blob):
        vpu_sim("run", blob, *unseen, "--output-dir", f"{blob}.out", check=True)
        return [path.read_bytes() for path in Path(f"{blob}.out").iterdir()]

    def sweep(blob):
        axis = ["--set", "shave.clock_mhz=900,1000", "--jobs", "2"]
        rows = vpu_sim("sweep", blob, *axis, "--csv", "-", check=True).stdout
        return rows.replace(blob, "").replace(blob.removesuffix(".blob"), "")

    known, before = report("known.blob"), report("unseen.blob")
    assert before["latency_us"] != known["latency_us"]
    assert "vpu-sim learn-kernels" in " ".join(before["notices"])
    refusal = vpu_sim("run", "unseen.blob", *unseen, "--output-dir", "out")
    assert refusal.returncode == 2
    assert "vpu-sim learn-kernels" in refusal.stderr

    assert vpu_sim("learn-kernels", "unseen.dll").returncode == 0
    after = report("unseen.blob")
    assert after["latency_us"] == known["latency_us"]
    assert any("Learned" in notice and "softmax" in notice for notice in after["notices"])
    assert values("unseen.blob") == values("known.blob")
    assert sweep("unseen.blob") == sweep("known.blob")


def test_kernels_are_added_to_those_of_other_releases(vpu_sim, table):
    runtime = kernel_image(b"runtime", b"loop", entry=0x1C000000)
    Path("old.dll").write_bytes(b"MZ" + kernel_image(b"softmax", b"one") + runtime + b"\x7fELF\x01\x01")
    with zipfile.ZipFile("openvino-2099.1.0-py3-none-win_amd64.whl", "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: openvino\nVersion: 2099.1.0\n"
        wheel.writestr("openvino-2099.1.0.dist-info/METADATA", metadata)
        wheel.writestr("openvino-2099.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr("openvino/libs/npu_compiler_loader.dll", "MZ")
        renamed = kernel_image(b"gelu", b"one")
        wheel.writestr("openvino/libs/npu_compiler.dll", renamed + kernel_image(b"mvn1", b"two"))
    for source in ("old.dll", "2099.1.0"):
        result = vpu_sim("learn-kernels", source)
        assert result.returncode == 0, result.stderr
    rows = rows_of({b"one": "softmax", b"two": "mvn1"})
    assert table.read_text().splitlines()[2:] == ["# OpenVINO releases: 2099.1.0", *rows]


def test_commands_at_the_same_time_lose_nothing(vpu_sim_binary, table):
    kernels = {str(number).encode(): f"kernel{number}" for number in range(8)}
    for code, name in kernels.items():
        Path(name).write_bytes(kernel_image(name.encode(), code))
    learners = [subprocess.Popen([vpu_sim_binary, "learn-kernels", name]) for name in kernels.values()]
    assert not any([learner.wait() for learner in learners])  # noqa: C419
    assert table.read_text().splitlines()[3:] == rows_of(kernels)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("net.onnx", "no SHAVE kernels"),
        ("2026.dll", "no such file"),
        ("2099.2.0", "downloading OpenVINO 2099.2.0 failed"),
    ],
)
def test_a_source_without_kernels_is_refused(vpu_sim, table, source, reason):
    Path("net.onnx").write_text("model")
    result = vpu_sim("learn-kernels", source)
    assert result.returncode == 2
    assert reason in result.stderr
    assert not table.exists()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a shopping list\n", "does not start with"),
        ("# format: 1\n0000000000000001 convert", "cut short"),
        ("# format: 1\n00000001 convert\n", "line 2 is not"),
        ("# format: 1\n0000000000000002 mvn1\n0000000000000001 mvn6\n", "line 3 is out of order"),
    ],
)
def test_a_damaged_table_stops_only_what_needs_it(vpu_sim, unseen, table, text, reason):
    table.parent.mkdir(parents=True)
    table.write_text(text)
    assert vpu_sim("run", "known.blob").returncode == 0
    for command in ("run unseen.blob", "check unseen.blob", "learn-kernels unseen.dll"):
        result = vpu_sim(*command.split())
        assert result.returncode == 2
        assert f"{table} is not a sound table" in result.stderr and reason in result.stderr
    assert table.read_text() == text
