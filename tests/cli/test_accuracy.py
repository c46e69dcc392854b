"""The shipped configs against silicon, and the directions in which faster hardware must move a network.

The shipped values were fitted to these measurements, so the limits guard against regressions.
docs/accuracy.md has the cross-validated figures.
"""

import csv
import io
import json
import statistics

import numpy as np
import pytest
import yaml

PLATFORMS = ["3720", "4000", "5010"]
THROUGHPUT_REQUESTS = {"3720": 4, "4000": 8, "5010": 8}
SPEEDS = ["dpu.clock_mhz", "fabric.clock_mhz", "shave.clock_mhz", "ddr.bandwidth_gb_s"]


@pytest.fixture
def cost_errors(vpu_sim, silicon):
    def errors(file, platform, predicted, measured):
        rows = csv.DictReader(io.StringIO(vpu_sim("cost", silicon / file, check=True).stdout))
        return [abs(float(r[predicted]) / float(r[measured]) - 1) for r in rows if r["arch"] == platform]

    return errors


@pytest.fixture
def inference_us(vpu_sim):
    """The latency with one request, or the time from one result to the next with several."""

    def run(blob, *options, requests=1, level="end_to_end"):
        result = vpu_sim("run", blob, "--json", "-", "--requests", requests, *options, check=True)
        report = json.loads(result.stdout)
        return report["latency_us"][level] if requests == 1 else 1e6 / report["throughput_fps"]

    return run


@pytest.fixture
def scaled(vpu_sim):
    def option(platform, key, factor):
        section, name = key.split(".")
        config = yaml.safe_load(vpu_sim("config", platform, check=True).stdout)
        return f"--set={key}={config[section][name] * factor}"

    return option


@pytest.mark.parametrize(
    ("platform", "median", "ninetieth"),
    [("3720", 0.022, 0.068), ("4000", 0.007, 0.019), ("5010", 0.026, 0.102)],
)
def test_dpu_cycles_match_silicon(cost_errors, platform, median, ninetieth):
    errors = cost_errors("dpu.csv", platform, "predicted_cycles", "cycles")
    assert all(np.percentile(errors, [50, 90]) <= [median, ninetieth])


@pytest.mark.parametrize(("platform", "median", "ninetieth"), [("3720", 0.012, 0.064), ("4000", 0.054, 0.23)])
def test_dma_times_match_silicon(cost_errors, platform, median, ninetieth):
    errors = cost_errors("dma.csv", platform, "predicted_us", "duration_us")
    assert all(np.percentile(errors, [50, 90]) <= [median, ninetieth])


def test_networks_match_the_published_figures(vpu_sim, validation_blobs, silicon):
    result = vpu_sim("cost", silicon / "validation.csv", "--blobs", validation_blobs, timeout=600)
    assert (result.returncode, result.stderr) == (0, "")
    rows = [row for row in csv.DictReader(io.StringIO(result.stdout)) if row["fidelity"] != "C"]
    value, predicted, low, high = (
        np.array([float(row[column]) for row in rows])
        for column in ("value", "predicted", "predicted_low", "predicted_high")
    )
    errors = abs(predicted / value - 1)
    assert all(np.percentile(errors, [50, 90]) <= [0.038, 0.13])
    for platform, limit in {"3720": 0.046, "4000": 0.061, "5010": 0.032, "5020": 0.04}.items():
        assert np.median(errors[[row["platform"] == platform for row in rows]]) <= limit, platform
    assert 0.88 <= np.mean((low <= value) & (value <= high)) <= 0.95
    assert np.median(high / predicted) <= 1.18


def test_the_device_alone_matches_the_npus_busy_time(vpu_sim, validation_blobs, silicon):
    runs = list(csv.DictReader((silicon / "ramp.csv").read_text().splitlines()))
    rows = [f"validation/{run['network']}/5010.blob,device,ms,mean of 36,0\n" for run in runs]
    table = "blob,metric,unit,statistic,warm_ups\n" + "".join(rows)
    result = vpu_sim("cost", "-", "--blobs", validation_blobs, input=table, timeout=600, check=True)
    predicted = csv.DictReader(io.StringIO(result.stdout))
    errors = [
        abs(36 * float(row["predicted"]) / float(run["engine_ms_of_36_runs"]) - 1)
        for row, run in zip(predicted, runs, strict=True)
    ]
    assert statistics.median(errors) <= 0.05


@pytest.mark.parametrize(
    ("platform", "chip"),
    [
        ("3720", "core-ultra-7-155h"),
        ("4000", "core-ultra-9-288v"),
        ("5010", "core-ultra-9-386h"),
        ("5020", "core-5-320"),
    ],
)
def test_the_default_is_the_chip_of_the_published_figures(vpu_sim, platform, chip):
    assert vpu_sim("config", platform, check=True).stdout == vpu_sim("config", chip, check=True).stdout


@pytest.mark.parametrize("platform", PLATFORMS)
def test_half_the_bandwidth_slows_resnet_far_more_than_mobilenet(inference_us, scaled, corpus, platform):
    resnet, mobilenet = (
        corpus / "nets" / name / f"{platform}.blob" for name in ("resnet50-fp16-timing", "mobilenetv2-int8")
    )

    def added_us(blob):
        alike = "--set=ddr.snoop_us_per_mb=0"  # so that a byte of the image weighs as one of the weights
        halved = scaled(platform, "ddr.bandwidth_gb_s", 0.5)
        return inference_us(blob, alike, halved) - inference_us(blob, alike)

    assert added_us(resnet) > 0.2 * inference_us(resnet)
    # In microseconds, which the host's time does not enter. It moves some 13 times the bytes.
    assert added_us(resnet) > 12 * added_us(mobilenet)


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize(
    ("metric", "factors"),
    [
        ("latency", [1.1, 2]),
        pytest.param("latency", [1.01, 1.03, 1.25, 1.5, 4], marks=pytest.mark.slow),
        pytest.param("throughput", [1.03, 1.1, 1.5, 2], marks=pytest.mark.slow),
    ],
)
def test_nothing_faster_makes_a_network_slower(inference_us, scaled, corpus, platform, metric, factors):
    load = {"requests": THROUGHPUT_REQUESTS[platform]} if metric == "throughput" else {"level": "device"}
    options = [scaled(platform, key, factor) for key in SPEEDS for factor in factors]
    blobs = [blob for blob in corpus.glob(f"nets/*/{platform}*.blob") if "profiled" not in blob.name]
    assert blobs
    slower = {}
    for blob in blobs:
        before = inference_us(blob, **load)
        for option in options:
            if (ratio := inference_us(blob, option, **load) / before) > 1.01:
                slower[f"{blob.parent.name}/{blob.name} {option}"] = round(ratio, 3)
    assert not slower


@pytest.mark.slow
@pytest.mark.parametrize("key", SPEEDS)
@pytest.mark.parametrize("factor", [1.05, 1.5])
def test_nothing_faster_makes_a_measured_network_slower(inference_us, scaled, validation_blobs, key, factor):
    blobs = list(validation_blobs.glob("validation/*/*.blob"))
    assert blobs
    faster = {blob: scaled(blob.name[:4], key, factor) for blob in blobs}
    ratios = {
        blob: inference_us(blob, option, level="device") / inference_us(blob, level="device")
        for blob, option in faster.items()
    }
    assert not {blob: ratio for blob, ratio in ratios.items() if ratio > 1.01}
