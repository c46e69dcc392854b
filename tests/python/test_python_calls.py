"""run and check, against the program itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from blob_edits import TRACES

import vpu_sim as package

BLOB = TRACES / "tiny-cnn.4000.blob"
IMAGE = np.random.default_rng(1).standard_normal((1, 3, 64, 64)).astype(np.float16)


def test_run_gives_the_report_of_the_command(vpu_sim):
    options = ["--config", "board-4000-dma", "--set", "dpu.clock_mhz=900", "--requests", 2, "--jitter", 0]
    expected = json.loads(vpu_sim("run", BLOB, *options, "--explain", "--json", "-").stdout)
    result = package.run(
        BLOB, config="board-4000-dma", set={"dpu.clock_mhz": 900}, requests=2, jitter=0, explain=True
    )
    assert result.json == expected
    assert result.latency_us._asdict() == expected["latency_us"]
    assert result.throughput_fps == expected["throughput_fps"]
    assert result.outputs == {}


def test_rows_have_the_fields_that_their_types_name(stalling_blob):
    result = package.run(BLOB)
    for row, kind in [
        (result.layers[0], package.Layer),
        (result.engines[0], package.Engine),
        (result.findings[0], package.Finding),
        (package.check(stalling_blob).findings[0], package.Hazard),
    ]:
        assert row.keys() >= kind.__annotations__.keys()


def test_pandas_takes_the_tables():
    result = package.run(BLOB)
    assert pandas.DataFrame(result.layers).latency_us.sum() == pytest.approx(result.latency_us.device)


def test_calls_repeat_from_threads():
    def run(clock_mhz):
        return package.run(BLOB.read_bytes(), set={"dpu.clock_mhz": clock_mhz})

    clocks = [500, 1000, 2000]
    alone = [run(clock) for clock in clocks]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(run, 4 * clocks)) == 4 * alone
    assert alone[0].latency_us.device > alone[1].latency_us.device > alone[2].latency_us.device
    assert alone[0].json["blob"]["path"] == "<bytes>"


def test_output_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = package.run(BLOB, json="-r.json", csv="r.csv", html="r.html", perfetto="r.pftrace", vcd="r.vcd")
    assert json.loads((tmp_path / "-r.json").read_text()) == result.json
    assert list(pandas.read_csv("r.csv").name) == [layer["name"] for layer in result.layers]
    assert all((tmp_path / f"r.{kind}").stat().st_size for kind in ["html", "pftrace", "vcd"])


def test_tensors_equal_those_of_the_command(vpu_sim, tmp_path):
    np.save(tmp_path / "image.npy", IMAGE)
    vpu_sim("run", BLOB, "--input", tmp_path / "image.npy", "--output-dir", tmp_path, check=True)
    expected = np.load(tmp_path / "features.npy")
    assert expected.std() > 0
    for inputs in [{"image": IMAGE}, IMAGE, np.asfortranarray(IMAGE), {"image": IMAGE.tolist()}]:
        np.testing.assert_array_equal(package.run(BLOB, inputs=inputs).outputs["features"], expected)


@pytest.mark.parametrize("name", ["/a/b:0 c", ".-_é€", "-out.put"])
def test_an_output_keeps_a_name_that_no_file_can_have(name):
    blob = BLOB.read_bytes().replace(b"features", name.encode())
    assert package.run(blob, inputs=IMAGE).outputs[name].shape == (1, 16, 16, 16)


@pytest.mark.parametrize(
    ("blob", "options", "message"),
    [
        ("absent.blob", {}, "absent.blob"),
        ("--help", {}, "--help"),
        (b"no blob", {}, "^<bytes>: "),
        (BLOB, {"set": {"dpu.clok_mhz": 1}}, "dpu.clock_mhz"),
        (BLOB, {"requests": 0}, "requests"),
        (BLOB, {"inputs": {}}, "image"),
        (BLOB, {"inputs": {"picture": IMAGE}}, "picture"),
        (BLOB, {"inputs": {"image": IMAGE[0, 0]}}, "image"),
        (BLOB, {"inputs": {"image": None}}, "'image' is not an array"),
    ],
)
def test_bad_input(blob, options, message):
    with pytest.raises(package.BadInput, match=message):
        package.run(blob, **options)


def test_a_stall_raises_with_its_report(stalling_blob):
    with pytest.raises(package.Stall, match=r"waits for barrier \d+") as raised:
        package.run(stalling_blob)
    assert raised.value.json["stall"]


def test_check(stalling_blob):
    assert package.check(BLOB).ok
    result = package.check(stalling_blob)
    assert not result.ok
    assert result.findings[0]["kind"] == "barrier-count"
