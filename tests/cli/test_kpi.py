"""`vpu-sim kpi`: the project's own gate, and each way in which a gate must fail."""

import json
import shutil
import xml.etree.ElementTree as ET

import pytest
from blob_edits import TRACES, BlobFile

OWN_SUITE = TRACES.parent / "configs" / "kpi.yaml"
SLOW = ("--set", "dpu.clock_mhz=700")
DEVICE = {"metric": "device_us", "tolerance_percent": 1}
LAYER = "conv1/WithoutBiases"


def entry(*checks, **keys):
    return {"blob": "net.blob", "checks": list(checks), **keys}


@pytest.fixture
def suite(tmp_path):
    """Writes a suite beside a copy of an example blob. JSON is YAML too."""
    shutil.copy(TRACES / "tiny-cnn.4000.profiled.blob", tmp_path / "net.blob")

    def write(*entries, **keys):
        path = tmp_path / "suite.yaml"
        path.write_text(json.dumps({"entries": entries, **keys}, ensure_ascii=False))
        return path

    return write


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "suite.baseline.json"


def test_the_examples_hold_their_baseline(vpu_sim):
    result = vpu_sim("kpi", OWN_SUITE)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_examples_regress_on_a_slow_clock(vpu_sim):
    result = vpu_sim("kpi", OWN_SUITE, *SLOW)
    assert result.returncode == 1
    assert "block2.depthwise/WithoutBiases" in result.stdout


@pytest.mark.parametrize("metric", ["device_us", "firmware_us", "end_to_end_us", "throughput_fps"])
def test_worse_fails_and_better_is_reported(vpu_sim, suite, metric):
    path = suite(entry({"metric": metric, "tolerance_percent": 0}, set={"dpu": {"clock_mhz": 1000}}))
    vpu_sim("kpi", path, "--update", check=True)
    for clock, status, verdict in [(1000, 0, "passed"), (700, 1, "regressed"), (1500, 0, "improved")]:
        result = vpu_sim("kpi", path, "--set", f"dpu.clock_mhz={clock}", "--json", "-")
        (judged,) = json.loads(result.stdout)["entries"]
        assert (result.returncode, judged["result"]) == (status, verdict)
        assert (LAYER in [layer["name"] for layer in judged["moved_layers"]]) == (verdict != "passed")


def test_values_are_those_of_run(vpu_sim, suite, tmp_path):
    (tmp_path / "chip.yaml").write_text("extends: 4000\ndpu: {clock_mhz: 900}\n")
    checks = [{"metric": "throughput_fps", "min": 1}, {"layer": LAYER, "max": 1000}]
    result = vpu_sim("kpi", suite(entry(*checks, config="chip.yaml", requests=3)), "--json", "-", check=True)
    run = vpu_sim("run", "net.blob", "--config", "chip.yaml", "--requests", 3, "--json", "-", cwd=tmp_path)
    report = json.loads(run.stdout)
    row = next(row for row in report["layers"] if row["name"] == LAYER)
    expected = [report["throughput_fps"], row["dpu_us"] + row["shave_us"] + row["dma_us"]]
    values = [check["value"] for check in json.loads(result.stdout)["entries"][0]["checks"]]
    assert values == pytest.approx(expected, abs=0.002)


def test_a_layer_is_found_by_the_name_that_the_model_gave_it(vpu_sim, suite):
    checks = [{"layer": name, "max": 1000} for name in (LAYER, "conv1")]
    result = vpu_sim("kpi", suite(entry(*checks)), "--json", "-", check=True)
    as_compiled, as_modelled = json.loads(result.stdout)["entries"][0]["checks"]
    assert as_compiled["value"] == as_modelled["value"] > 0


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ({"metric": "device_us", "max": 1000}, 1),
        ({"metric": "device_us", "tolerance_percent": 500}, 0),
        (DEVICE | {"tolerance_absolute": 100}, 0),
    ],
)
def test_only_a_tolerance_replaces_the_suites_tolerance(vpu_sim, suite, check, status):
    path = suite(entry(check), checks=[DEVICE])
    vpu_sim("kpi", path, "--update", check=True)
    assert vpu_sim("kpi", path, *SLOW).returncode == status


def test_update_is_repeatable_and_shows_what_it_accepts(vpu_sim, suite, baseline):
    path = suite(entry(DEVICE), entry(DEVICE, name="old"))
    vpu_sim("kpi", path, "--update", check=True)
    first = baseline.read_text()
    vpu_sim("kpi", path.name, "--update", cwd=path.parent, check=True)
    assert baseline.read_text() == first
    account = vpu_sim("kpi", suite(entry(DEVICE)), "--update", *SLOW, check=True).stdout
    assert "worse than the baseline" in account
    assert "Dropped 'old'" in account


@pytest.mark.parametrize(
    ("other", "status", "cause"),
    [
        (entry({"metric": "device_us", "max": 1}), 1, "above its budget"),
        (entry({"metric": "throughput_fps", "min": 1e9}), 1, "below its minimum"),
        (entry(DEVICE, blob="stalls.blob"), 1, "waits for barrier"),
        (entry(DEVICE, blob="absent.blob"), 2, "absent.blob"),
        (entry({"layer": "conv1/WithoutBias", "max": 99}), 2, f"nearest is '{LAYER}'"),
        (entry({"metric": "device", "max": 99}), 2, "device_us"),
        (entry(DEVICE, set={"dpu.clok_mhz": 1}), 2, "dpu.clock_mhz"),
    ],
)
def test_a_failing_entry_blocks_the_update(vpu_sim, suite, baseline, other, status, cause):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "link"), 0)
    baseline.with_name("stalls.blob").write_bytes(blob.data)
    vpu_sim("kpi", suite(entry(DEVICE)), "--update", check=True)
    before = baseline.read_text()
    for options in [(), ("--update", *SLOW)]:
        result = vpu_sim("kpi", suite(entry(DEVICE), other | {"name": "other"}), *options)
        assert result.returncode == status
        assert cause in result.stdout
        assert baseline.read_text() == before


def test_a_missing_baseline_fails(vpu_sim, suite, baseline):
    path = suite(entry(DEVICE))
    result = vpu_sim("kpi", path, "--junit", "-")
    assert (result.returncode, ET.fromstring(result.stdout).get("errors")) == (2, "1")
    assert str(baseline) in result.stderr

    vpu_sim("kpi", path, "--update", check=True)
    baseline.write_text(baseline.read_text().replace("device_us", "other_us"))
    assert vpu_sim("kpi", path).returncode == 2


@pytest.mark.parametrize("content", ["", "<<<<<<< HEAD", "{}", '{"baseline_format": 2, "entries": {}}'])
def test_what_is_not_a_baseline_is_neither_used_nor_overwritten(vpu_sim, suite, baseline, content):
    baseline.write_text(content)
    result = vpu_sim("kpi", suite(entry(DEVICE)), "--update")
    assert (result.returncode, baseline.read_text()) == (2, content)
    assert str(baseline) in result.stderr


@pytest.mark.parametrize(
    ("entries", "keys", "cause"),
    [
        ([], {}, "nothing to check"),
        ([entry()], {}, "nothing to check"),
        ([entry({"metric": "device_us"})], {}, "checks nothing"),
        ([entry({"metric": "device_us", "maxi": 1})], {}, "'max'"),
        ([entry({"metric": "device_us", "tolerance_percent": -1})], {}, "tolerance_percent"),
        ([entry(DEVICE, DEVICE)], {}, "same metric"),
        ([entry(DEVICE), entry(DEVICE)], {}, "its own 'name'"),
        ([entry(DEVICE)], {"format": 2}, "newer"),
    ],
)
def test_faulty_suites(vpu_sim, suite, entries, keys, cause):
    result = vpu_sim("kpi", suite(*entries, **keys), "--update")
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_suite_saved_on_windows(vpu_sim, suite):
    path = suite(entry(DEVICE))
    vpu_sim("kpi", path, "--update", check=True)
    expected = vpu_sim("kpi", path).stdout
    text = "Entries:\n\n- Blob: .\\net.blob\n  Checks:\n  - Metric: Device_US\n    Tolerance-Percent: 1\n"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert vpu_sim("kpi", path, check=True).stdout == expected


def test_no_result_overwrites_the_baseline(vpu_sim, suite, baseline):
    result = vpu_sim("kpi", suite(entry(DEVICE)), "--update", "--json", baseline)
    assert (result.returncode, baseline.exists()) == (2, False)


def test_names_stay_text(vpu_sim, suite, tmp_path):
    name = '<b>|*"&]]>`\uffff'.ljust(len(LAYER) - 2, "_")
    path = suite(entry({"layer": name, "tolerance_percent": 1}, name="a|<i>\n\x1b"))
    path.write_text(path.read_text().replace("\uffff", "\\uffff"))
    blob = tmp_path / "net.blob"
    blob.write_bytes(blob.read_bytes().replace(LAYER.encode(), name.encode()))
    vpu_sim("kpi", path, "--update", check=True)
    result = vpu_sim("kpi", path, *SLOW, "--junit", "r.xml", "--markdown", "r.md", cwd=tmp_path)
    assert result.returncode == 1
    assert "\x1b" not in result.stdout

    junit = ET.parse(tmp_path / "r.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("1", "1")
    assert junit.find(".//testcase").get("classname") == r"a|<i>\x0a\x1b"
    assert '<b>|*"&' in junit.find(".//failure").text
    markdown = (tmp_path / "r.md").read_text()
    assert "<" not in markdown
    assert r"| &lt;b&gt;\|\*&quot;&amp;" in markdown
