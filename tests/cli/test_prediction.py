"""What `run` predicts beyond the device's own work: the harness, the pace and the range."""

import itertools
import json
import math
from pathlib import Path

import pytest
import yaml

HERE = Path(__file__).resolve().parent
TINY = HERE.parents[1] / "traces" / "tiny-cnn.4000.blob"


@pytest.fixture
def report(vpu_sim):
    return lambda blob, *options: json.loads(vpu_sim("run", blob, "--json=-", *options, check=True).stdout)


@pytest.fixture
def config(vpu_sim):
    return lambda name: flat(yaml.safe_load(vpu_sim("config", name, check=True).stdout))


def flat(tree, prefix=""):
    if not isinstance(tree, dict):
        return {prefix[:-1]: tree}
    return {
        path: leaf for key, value in tree.items() for path, leaf in flat(value, f"{prefix}{key}.").items()
    }


def items(report):
    return {item["item"]: item["time_us"] for item in report["latency_items"]}


def test_a_harness_that_copies_pays_for_a_large_output(report, config, validation_blobs):
    blob = validation_blobs / "validation/zoo_bisenet/5010.blob"
    filled, copied = report(blob), report(blob, "--harness=python")
    assert copied["chip"]["harness"] == "python"
    assert copied["latency_us"]["firmware"] == filled["latency_us"]["firmware"]
    assert "copying outputs" not in items(filled)
    output_mb = 19 * 512 * 512 * 4 / 1e6
    assert items(copied)["copying outputs"] == pytest.approx(
        output_mb * config("5010")["host.copy_out_us_per_mb"]
    )
    assert copied["findings"][0]["kind"] == "host"
    assert "copying tensors" in copied["findings"][0]["advice"]


def test_queued_jobs_pay_only_the_job_scheduler(report, config):
    chip, queued = config("4000"), report(TINY, "--requests=8")
    scheduler_us = chip["host.job_scheduler.submit_us"] + chip["host.job_scheduler.complete_us"]
    assert "waking the NPU" in items(report(TINY))
    assert "waking the NPU" not in items(queued)
    assert 1e6 / queued["throughput_fps"] == pytest.approx(
        queued["latency_us"]["device"] + scheduler_us, rel=0.02
    )


def test_an_occasional_inference_runs_as_on_a_chip_with_slower_clocks(report, config, corpus):
    blob, chip = corpus / "nets/resnet50-fp16-timing/5010.blob", config("5010")
    share = chip["power.idle_clock_share"]
    slower = [f"--set={key}={chip[key] * share}" for key in chip if key.endswith("clock_mhz")]
    occasional_us = report(blob, "--pace=occasional")["latency_us"]["device"]
    assert occasional_us == pytest.approx(report(blob, *slower)["latency_us"]["device"], rel=0.02)
    assert occasional_us > 1.3 * report(blob)["latency_us"]["device"]


def test_a_cold_inference_is_the_first_and_pays_the_set_up(report, config):
    cold, occasional = report(TINY, "--pace=cold"), report(TINY, "--pace=occasional")
    assert (cold["iterations"], cold["notices"]) == (1, [])
    extra_us = cold["latency_us"]["end_to_end"] - occasional["latency_us"]["end_to_end"]
    assert extra_us == pytest.approx(config("4000")["power.first_run_us"], rel=1e-3)


@pytest.mark.parametrize("option", ["--harness=java", "--pace=fast", "--set=host.harness=java"])
def test_an_unknown_harness_or_pace_is_refused_with_the_choices(vpu_sim, option):
    result = vpu_sim("run", TINY, option)
    assert result.returncode == 2
    assert ("occasional" if "pace" in option else "ultralytics") in result.stderr


def test_a_server_is_told_the_harness_and_the_pace(report, serve):
    options = ["--harness=Python", "--set=dpu.clock_mhz=900", "--pace=occasional"]
    remote = report(TINY, *options, "--target", serve().url)
    assert (remote["chip"]["harness"], remote["chip"]["pace"]) == ("python", "occasional")
    assert remote["latency_us"] == report(TINY, *options)["latency_us"]


def test_the_range_is_the_validated_one_where_nothing_is_assumed(vpu_sim, report, config):
    unstrided = ["--set=dma.cycles_per_run=0", "--set=dma.ddr_run_cycles=0"]
    run, factor = report(TINY, *unstrided), config("4000")["range.validated_factor"]
    for level, (low, high) in run["range_us"].items():
        assert [low * factor, high / factor] == pytest.approx([run["latency_us"][level]] * 2, abs=0.01)
    assert (
        "{:.1f} to {:.1f} us".format(*run["range_us"]["end_to_end"])
        in vpu_sim("run", TINY, *unstrided).stdout
    )


def test_the_range_widens_with_what_is_assumed(report, config, validation_blobs):
    run, chip = report(validation_blobs / "validation/yolo26n_640/5010.blob"), config("5010")
    latency_us = run["latency_us"]["end_to_end"]
    share = sum(run["assumed_us"].values()) / latency_us
    assert share > 0.5
    width = math.hypot(
        math.log(chip["range.validated_factor"]), share * math.log(chip["range.assumed_factor"])
    )
    assert run["range_us"]["end_to_end"] == pytest.approx(
        [latency_us / math.exp(width), latency_us * math.exp(width)]
    )


def test_strides_and_conversions_by_the_host_widen_the_range(report, corpus):
    def factor(run, level):
        return run["range_us"][level][1] / run["latency_us"][level]

    strided = report(corpus / "ops/resize-nearest/3720.blob")
    assert strided["assumed_us"]["strided_runs"] > 0.8 * strided["latency_us"]["device"]
    assert factor(strided, "device") > 1.7
    converted = report(TINY, "--harness=npu_library", "--set=host.convert_us_per_mb=1e6")
    assert factor(converted, "end_to_end") > 1.9


@pytest.mark.parametrize("pace", ["sustained", "occasional"])
@pytest.mark.parametrize("requests", [2, 3, 4])
@pytest.mark.parametrize("platform", [3720, 5020])
def test_a_faster_chip_that_falls_idle_loses_no_throughput(report, platform, requests, pace):
    blob = TINY.with_name(f"tiny-cnn.{platform}.blob")
    options = [f"--requests={requests}", f"--pace={pace}"]
    rates = [
        report(blob, *options, f"--set=dpu.clock_mhz={mhz}")["throughput_fps"]
        for mhz in (300, 700, 1400, 4200)
    ]
    assert all(faster > 0.99 * slower for slower, faster in itertools.pairwise(rates))


def test_a_package_has_a_range_and_takes_no_harness(vpu_sim, report):
    package = HERE.parent / "python" / "format-1.vpkg"
    run = report(package)
    low, high = run["range_us"]["end_to_end"]
    assert 1.1 * low < run["latency_us"]["end_to_end"] < high / 1.1
    refused = vpu_sim("run", package, "--harness=python")
    assert (refused.returncode, "copies are measured" in refused.stderr) == (2, True)


def test_a_stored_cost_of_strides_still_counts_in_ddr(report, corpus):
    blob, stored = corpus / "ops/resize-nearest/3720.blob", f"--config={HERE / 'format-1/full-3720.yaml'}"
    assert (
        report(blob, stored)["latency_us"]["device"]
        < 0.9 * report(blob, stored, "--set=dma.cycles_per_run=2")["latency_us"]["device"]
    )


def test_a_diff_says_that_a_report_is_of_another_harness(vpu_sim, tmp_path):
    vpu_sim("run", TINY, "--harness=python", "--json", tmp_path / "python.json", check=True)
    assert "saved report, harness python" in vpu_sim("diff", TINY, tmp_path / "python.json").stdout


def test_engines_contend_for_cmx(report, corpus):
    blob = corpus / "nets/resnet50-fp16-timing/4000.blob"
    shared, apart = report(blob), report(blob, "--set=cmx.conflict_cycles=0")
    assert shared["cmx_conflicts_us"] > apart["cmx_conflicts_us"] == 0
    assert shared["latency_us"]["device"] > apart["latency_us"]["device"]


def test_a_blob_whose_kernels_borrow_the_dma_queues_runs_and_is_safe(vpu_sim, report, validation_blobs):
    blob = validation_blobs / "validation/yolo26n_640/5010.2026.5.1.blob"
    names = [layer["name"] for layer in report(blob)["layers"]]
    assert any(name.startswith("topk_dma") for name in names)
    assert any(name.startswith("output") for name in names)
    assert vpu_sim("check", blob).returncode == 0


@pytest.mark.parametrize("name", ["full-3720", "full-4000", "full-5010", "laptop"])
def test_a_config_of_the_first_release_keeps_every_value(report, config, name):
    path = HERE / "format-1" / f"{name}.yaml"
    stored, opened = flat(yaml.safe_load(path.read_text())), config(path)
    stored.pop("extends", None)
    assert opened | stored == opened
    # A whole config of that time has the waking in its host's layers.
    assert (opened["power.wake_us"] == 0) == name.startswith("full")
    run = report(TINY.with_name(f"tiny-cnn.{opened['platform']}.blob"), "--config", path)
    assert items(run)["job scheduler"] == sum(
        v for k, v in stored.items() if k.startswith("host.job_scheduler")
    )
