"""The shipped configs against silicon, and the directions in which faster hardware must move a network.

The shipped values were fitted to these measurements, so the limits guard against regressions.
docs/accuracy.md has the cross-validated figures.
"""

import csv
import io
import json
import statistics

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
    ("platform", "median", "ninetieth"), [("3720", 0.05, 0.15), ("4000", 0.05, 0.15), ("5010", 0.04, 0.12)]
)
def test_dpu_cycles_match_silicon(cost_errors, platform, median, ninetieth):
    errors = cost_errors("dpu.csv", platform, "predicted_cycles", "cycles")
    assert statistics.median(errors) <= median
    assert statistics.quantiles(errors, n=10)[-1] <= ninetieth


@pytest.mark.parametrize(
    ("platform", "median"),
    [
        ("3720", 0.05),
        ("4000", 0.06),
        pytest.param("4000", 0.05, marks=pytest.mark.xfail(reason="the measurements step by 52 ns")),
    ],
)
def test_dma_times_match_silicon(cost_errors, platform, median):
    assert statistics.median(cost_errors("dma.csv", platform, "predicted_us", "duration_us")) <= median


def test_networks_match_the_published_figures(inference_us, corpus, silicon):
    errors = {}
    for row in csv.DictReader((silicon / "networks.csv").read_text().splitlines()):
        blob, published = corpus / row["blob"], float(row["value"])
        chip = "--config=" + row["cpu"].lower().replace(" ", "-")
        if row["metric"] == "latency":
            predicted = inference_us(blob, chip) / 1e3
        else:
            predicted = 1e6 / inference_us(blob, chip, requests=THROUGHPUT_REQUESTS[blob.name[:4]])
        errors[row["blob"], row["metric"]] = abs(predicted / published - 1)
    assert statistics.mean(errors.values()) <= 0.10, errors
    assert max(errors.values()) <= 0.20, errors


@pytest.mark.parametrize(("platform", "chip"), [("3720", "core-ultra-7-155h"), ("4000", "core-ultra-9-288v")])
def test_the_default_is_the_chip_of_the_published_figures(vpu_sim, platform, chip):
    assert vpu_sim("config", platform, check=True).stdout == vpu_sim("config", chip, check=True).stdout


@pytest.mark.parametrize("platform", PLATFORMS)
def test_half_the_bandwidth_slows_resnet_far_more_than_mobilenet(inference_us, scaled, corpus, platform):
    def slowdown(network):
        blob = corpus / "nets" / network / f"{platform}.blob"
        return inference_us(blob, scaled(platform, "ddr.bandwidth_gb_s", 0.5)) / inference_us(blob) - 1

    resnet = slowdown("resnet50-fp16-timing")
    assert resnet > 0.1
    assert resnet > 3 * slowdown("mobilenetv2-int8")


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
