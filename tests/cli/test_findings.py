"""Findings, and their true savings from --explain."""

import json
from pathlib import Path

import pytest

TRACES = Path(__file__).resolve().parents[2] / "traces"
TINY = TRACES / "tiny-cnn.4000.blob"


@pytest.fixture
def report_of(vpu_sim):
    return lambda *arguments: json.loads(vpu_sim("run", *arguments, "--json", "-", check=True).stdout)


def by_kind(report):
    return {finding["kind"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("requests", [1, 3])
@pytest.mark.parametrize("blob", sorted(TRACES.glob("*.blob")), ids=lambda blob: blob.name)
def test_findings_claim_no_more_than_the_latency_holds(report_of, blob, requests):
    report = report_of(blob, "--requests", requests)
    times = [finding["time_us"] for finding in report["findings"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) <= report["latency_us"]["end_to_end"] + 1e-6
    left = {layer["name"]: layer["latency_us"] for layer in report["layers"]}
    for finding in report["findings"]:
        assert finding["saving_us"] is None
        for layer in finding["layers"]:
            left[layer["name"]] -= layer["time_us"]
    assert min(left.values()) > -1e-6


@pytest.mark.parametrize("blob", sorted(TRACES.glob("tiny-cnn.*.blob")), ids=lambda blob: blob.name)
def test_explain_adds_savings_and_changes_nothing_else(report_of, blob):
    explained = report_of(blob, "--explain")
    latency = explained["latency_us"]
    outside = latency["end_to_end"] - latency["device"]
    assert by_kind(explained)["host"]["saving_us"] == pytest.approx(outside, rel=0.02)
    for finding in explained["findings"]:
        assert finding["kind"] == "host" or finding["saving_us"] < latency["device"]
        finding["saving_us"] = None
    assert explained == report_of(blob)


def test_slow_memory_shows_as_waiting_for_weights(report_of, corpus):
    blob = corpus / "nets/resnet18-fp16/4000.blob"
    usual = by_kind(report_of(blob))["weights"]
    slow = report_of(blob, "--set", "ddr.bandwidth_gb_s=10", "--explain")["findings"][0]
    assert slow["kind"] == "weights"
    assert slow["time_us"] > 3 * usual["time_us"]
    assert slow["saving_us"] == pytest.approx(slow["time_us"], rel=0.2)


def test_a_blob_for_one_tile_leaves_the_others_idle(report_of, corpus):
    report = report_of(corpus / "options/chain.4000.tiles1.blob", "--explain")
    idle = by_kind(report)["idle_tiles"]
    assert "NPU_TILES=6" in idle["advice"]
    assert 0 < idle["saving_us"] <= sum(layer["dpu_us"] for layer in report["layers"])


def test_the_24_channels_of_mobilenet_are_padded(report_of, corpus):
    padded = by_kind(report_of(corpus / "nets/mobilenetv2-int8/4000.blob"))["padded_channels"]
    assert "conv 1x1 144->32 @56x56" in [layer["name"] for layer in padded["layers"]]


def test_a_transformer_waits_for_kernels_and_spills(report_of, corpus):
    findings = by_kind(report_of(corpus / "nets/vits-fp16-timing/4000.blob"))
    assert {"shave", "spills", "edge_conversions", "management"} <= findings.keys()


def test_the_table_ends_with_findings(vpu_sim):
    plain = vpu_sim("run", TINY, check=True).stdout
    assert "MAC use" in plain.partition("\nFindings")[0]
    assert plain.partition("\nFindings")[2].count("Try:") == 4
    assert "; true saving" not in plain
    assert "; true saving" in vpu_sim("run", TINY, "--explain", check=True).stdout
    assert "one request among 2" in vpu_sim("run", TINY, "--requests", 2, check=True).stdout
