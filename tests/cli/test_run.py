"""The interface of `vpu-sim run`. Nothing here depends on a calibrated value."""

import csv
import io
import json
import subprocess
import sys

import pytest
from blob_edits import TRACES

EXAMPLES = sorted(TRACES.glob("*.blob"))
TINY = TRACES / "tiny-cnn.4000.blob"
CHAIN = TRACES / "long-chain.4000.blob"
LAYER_TIMES = ["start_us", "end_us", "latency_us", "dpu_us", "shave_us", "dma_us"]

each_example = pytest.mark.parametrize("blob", EXAMPLES, ids=lambda path: path.stem)


@pytest.fixture(scope="session")
def output(vpu_sim):
    def run(*arguments):
        result = vpu_sim("run", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def report(output):
    return lambda *arguments: json.loads(output(*arguments, "--json", "-"))


def total(run, column):
    return sum(layer[column] for layer in run["layers"])


@each_example
def test_json_has_the_promised_fields(report, blob):
    run = report(blob)
    assert run["schema"] == 1
    assert run["blob"]["platform"] == blob.name.split(".")[1]
    assert run["blob"]["tiles"] >= 1
    assert run["blob"]["compiler_estimate_us"] > 0
    counts = run["counts"]
    assert all(isinstance(counts[key], int) for key in ("dma", "dpu_invariants", "dpu_variants", "shave"))
    assert counts["dma"] > 0
    assert counts["dpu_variants"] >= counts["dpu_invariants"] > 0
    assert counts["shave"] == 0
    for layer in run["layers"]:
        assert layer["name"]
        assert all(isinstance(layer[key], str) for key in ("name", "type", "bound"))
        assert all(layer[key] >= 0 for key in LAYER_TIMES)
        assert layer["start_us"] <= layer["end_us"]


@each_example
def test_the_figures_add_up(report, blob):
    run = report(blob)
    latency = run["latency_us"]
    assert 0 < latency["device"] < latency["firmware"] < latency["end_to_end"]
    assert total(run, "latency_us") == pytest.approx(latency["device"], abs=1e-6)
    assert sum(item["time_us"] for item in run["latency_items"]) == pytest.approx(latency["end_to_end"])
    assert run["throughput_fps"] == pytest.approx(1e6 / latency["end_to_end"], rel=0.01)
    for kind in ("DPU", "DMA"):
        busy_us = sum(engine["busy_us"] for engine in run["engines"] if engine["name"].startswith(kind))
        assert total(run, f"{kind.lower()}_us") == pytest.approx(busy_us)
    for key, count in run["counts"].items():
        assert sum(layer["counts"][key] for layer in run["layers"]) == count


@each_example
def test_two_runs_give_the_same_bytes(output, blob):
    for options in ([], ["--json", "-"], ["--csv", "-"], ["--requests", 3, "--json", "-"]):
        assert output(blob, *options) == output(blob, *options)


@pytest.mark.parametrize("option", ["--json", "--csv"])
def test_a_dash_replaces_the_table_and_a_file_does_not(output, tmp_path, option):
    path = tmp_path / "report"
    path.write_text("an older and longer report" * 10_000)
    assert output(TINY, option, path) == output(TINY)
    assert output(TINY, option, "-") == path.read_text()


def test_table_csv_and_json_agree(output, report):
    run = report(TINY)
    rows = list(csv.DictReader(io.StringIO(output(TINY, "--csv", "-"))))
    table = output(TINY, "--all")
    for row, layer in zip(rows, run["layers"], strict=True):
        assert row["name"] == layer["name"]
        assert f"\n{layer['name'][:12]}" in table  # it shortens long names
        assert [float(row[key]) for key in LAYER_TIMES] == pytest.approx([layer[key] for key in LAYER_TIMES])
    table_total = next(line for line in table.splitlines() if line.startswith("total")).split()[1]
    assert float(table_total) == pytest.approx(run["latency_us"]["device"], abs=0.05)


def test_a_long_table_says_how_to_see_all(output):
    short, whole = output(CHAIN), output(CHAIN, "--all")
    assert "--all" in short
    assert len(whole.splitlines()) > len(short.splitlines())


def test_names_are_the_models_only_in_a_profiled_blob(output, report):
    assert report(TRACES / "tiny-cnn.4000.profiled.blob")["layer_names"] == "profiled"
    assert report(TINY)["layer_names"] == "recovered"
    assert "--profile" in output(TINY)


def test_the_blob_picks_the_default_config(output):
    assert output(TINY, "--config", "4000", "--json", "-") == output(TINY, "--json", "-")


def test_a_config_file_extends_a_platform_and_set_overrides_it(report, tmp_path):
    config = tmp_path / "slow.yaml"
    config.write_text("extends: 4000\ndpu:\n  clock_mhz: 200\n")
    from_file = report(TINY, "--config", config)
    assert from_file["chip"]["dpu_clock_mhz"] == 200
    assert from_file["layers"] == report(TINY, "--set", "dpu.clock_mhz=200")["layers"]
    assert report(TINY, "--set", "dpu.clock_mhz=300", "--config", config)["chip"]["dpu_clock_mhz"] == 300


def test_config_lists_only_what_differs_from_the_stock_chip(vpu_sim, tmp_path):
    config = tmp_path / "slow.yaml"
    config.write_text("extends: 4000\ndpu:\n  clock_mhz: 200\ncmx:\n  size_kib: 1536\n")
    changes = vpu_sim("config", config, "--set", "tiles=2", "--changes", check=True).stdout
    assert changes.split() == ["tiles=2", "dpu.clock_mhz=200"]
    assert vpu_sim("config", "4000", "--changes", check=True).stdout == ""


@pytest.mark.parametrize(
    ("setting", "column"), [("dpu.clock_mhz=100", "dpu_us"), ("ddr.bandwidth_gb_s=1", "dma_us")]
)
def test_a_slower_part_slows_its_own_column(report, setting, column):
    usual, slow = report(TINY), report(TINY, "--set", setting)
    assert total(slow, column) > 2 * total(usual, column)
    assert slow["latency_us"]["device"] > usual["latency_us"]["device"]
    assert slow["counts"] == usual["counts"]


def test_iterations_lengthen_the_run_and_the_report_stays_that_of_one_inference(report):
    ten, hundred = report(TINY, "--iterations", 10), report(TINY, "--iterations", 100)
    assert (ten["iterations"], hundred["iterations"]) == (10, 100)
    assert hundred["counts"] == ten["counts"]
    added_us = hundred["simulated_us"] - ten["simulated_us"]
    assert added_us == pytest.approx(90 * ten["latency_us"]["end_to_end"], rel=0.01)


def test_requests_overlap_the_host_with_the_device(report):
    one, four = report(CHAIN), report(CHAIN, "--requests", 4, "--iterations", 40)
    assert (one["requests"], four["requests"]) == (1, 4)
    assert one["throughput_fps"] < four["throughput_fps"] <= 4 * one["throughput_fps"]
    assert four["counts"] == one["counts"]


def test_blobs_for_fewer_tiles_run_side_by_side(report):
    # A slow DPU makes the tiles the bottleneck, whatever the host costs.
    options = [TRACES / "tiny-cnn.4000.tiles2.blob", "--set", "dpu.clock_mhz=10", "--requests", 6]
    one_place, three_places = report(*options, "--set", "tiles=2"), report(*options, "--set", "tiles=6")
    assert 2 < three_places["throughput_fps"] / one_place["throughput_fps"] < 3.1


@pytest.mark.parametrize("timing", [[], ["--jitter", 1, "--jitter-spread", 20]], ids=["plain", "jitter"])
def test_a_synthetic_blob_with_weights_beyond_4_gib_runs_every_task(report, tmp_path, timing):
    blob = tmp_path / "synthetic.blob"
    script = TRACES.parent / "scripts" / "synthetic_blob.py"
    subprocess.run([sys.executable, script, "--tasks=2000", "--constant-mib=5000", "-o", blob], check=True)
    counts = report(blob, *timing)["counts"]
    assert 2000 <= counts["dma"] + counts["dpu_variants"] < 2200


def test_jitter_shows_the_spread_around_the_plain_latency(vpu_sim):
    blob = TRACES / "long-chain.4000.blob"
    plain = json.loads(vpu_sim("run", blob, "--json", "-").stdout)
    spread = json.loads(vpu_sim("run", blob, "--jitter", 1, "--json", "-").stdout)["latency_spread_us"]
    assert plain["latency_spread_us"]["least"] == plain["latency_spread_us"]["most"] == plain["latency_us"]
    assert spread["inferences"] == 20
    assert spread["least"]["device"] < spread["mean"]["device"] < spread["most"]["device"]
    assert spread["mean"]["device"] == pytest.approx(plain["latency_us"]["device"], rel=0.25)
    assert "Spread " in vpu_sim("run", blob, "--jitter", 1).stdout


def test_barrier_programming_takes_its_cost_for_every_virtual_barrier(vpu_sim):
    blob = TRACES / "long-chain.3720.blob"
    virtual = json.loads(vpu_sim("inspect", blob, "--json", "-").stdout)["barriers"]
    done = vpu_sim("run", blob, "--set", "runtime.program_barrier_ns=250", "--json", "-")
    use = json.loads(done.stdout)["barriers"]
    assert use["programming_us"] == pytest.approx(0.25 * len(virtual))
    assert 0 < use["programming_on_path_us"] <= use["programming_us"]
    assert 2 <= use["peak_in_use"] < len({barrier["physical"] for barrier in virtual})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--jitter", "1", "--jitter-spread", "nan"], "--jitter-spread: must be a number, not 'nan'"),
        (["--jitter", "-1"], "--jitter: must be between 0 and"),
        (["--requests", "1.5"], "--requests: must be a whole number"),
        (["--expect", "x.npy", "--tolerance", "nan"], "--tolerance: must be a number"),
        (["--json", "--all"], "--json: a name is missing before --all"),
        (["--output-dir", "--all"], "--output-dir: a name is missing before --all"),
        (["--dump-layers", "-"], "--dump-layers: a folder cannot go to standard output"),
        (["--dump-layers", "d", "--json", "d/index.json"], "both write to d/index.json"),
        (["--output-dir", "d", "--csv", "d/features.npy"], "both write to d/features.npy"),
        (["--output-dir", "d", "--csv", "d/e/layers.csv"], "there is no folder d/e"),
        (["--set", "dpu=3"], "the nearest valid key is 'dpu."),
    ],
)
def test_slips_in_options_are_named_and_write_nothing(vpu_sim, tmp_path, options, words):
    result = vpu_sim("run", TINY, *options, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_leading_zero_is_not_octal(report):
    assert report(TINY, "--iterations", "010")["iterations"] == 10


@pytest.mark.parametrize(("requests", "iterations", "cold"), [(1, 1, True), (4, 2, True), (2, 8, False)])
def test_a_run_too_short_for_a_steady_state_says_so(report, requests, iterations, cold):
    notices = report(TINY, "--requests", requests, "--iterations", iterations)["notices"]
    assert any("cold start" in notice for notice in notices) == cold
