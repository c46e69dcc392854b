"""Findings, their remedies, and their true savings from --explain."""

import json
import re
from pathlib import Path

import onnx
import pytest
from onnx_graph import Graph

TRACES = Path(__file__).resolve().parents[2] / "traces"
TINY = TRACES / "tiny-cnn.4000.blob"


@pytest.fixture
def report_of(vpu_sim):
    return lambda *arguments: json.loads(vpu_sim("run", *arguments, "--json", "-", check=True).stdout)


def by_kind(report):
    return {finding["kind"]: finding for finding in report["findings"]}


def remedies(report):
    """By kind, as the largest finding has them."""
    return {remedy["kind"]: remedy for finding in report["findings"][::-1] for remedy in finding["remedies"]}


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


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize(
    "network", ["resnet18-fp16", "resnet18-int8", "minilm-int8-timing", "vits-fp16-timing"]
)
def test_remedies_name_what_this_blob_has(report_of, corpus, network, platform):
    report = report_of(corpus / "nets" / network / f"{platform}.blob")
    layers = {layer["name"] for layer in report["layers"]}
    for finding in report["findings"]:
        assert finding["advice"]
        for remedy in finding["remedies"]:
            assert remedy["change"] in finding["advice"]
            assert 0.0099 * report["latency_us"]["end_to_end"] < remedy["time_us"] <= finding["time_us"]
            assert set(remedy["layers"]) <= layers
            assert all(f"'{name}'" in remedy["change"] for name in remedy["layers"][:2] + remedy["ports"][:2])

    offered = remedies(report)
    loses_on_weights = (
        by_kind(report).get("weights", {}).get("time_us", 0) > 0.02 * report["latency_us"]["end_to_end"]
    )
    assert "quantise" not in offered if "int8" in network else "quantise" in offered or not loses_on_weights
    assert ("fewer_tokens" in offered) == ("resnet" not in network)
    assert "four_bit_weights" not in offered
    assert platform == "4000" or not {"more_tiles", "full_management"} & offered.keys()
    if network.startswith("minilm"):
        assert not [port for remedy in offered.values() for port in remedy["ports"] if "input" in port]


@pytest.mark.parametrize(
    ("before", "kind", "options", "after"),
    [
        ("nets/resnet18-fp16/5010", "quantise", None, "nets/resnet18-int8/5010"),
        ("options/chain.4000.tiles1", "more_tiles", {"tiles": 6}, "options/chain.4000.tiles6"),
        (
            "ops/chain/4000",
            "full_management",
            {"parameter": {"workload-management-mode": "FWLM_V1_PAGES"}},
            "options/chain.4000.full-wlm",
        ),
        (
            "nets/vits-fp16-timing/3720.profiled",
            "no_profiling",
            {"profile": False},
            "nets/vits-fp16-timing/3720",
        ),
    ],
)
def test_a_remedy_that_was_taken_helps_and_is_not_offered_again(
    report_of, corpus, before, kind, options, after
):
    slow, quick = (report_of(corpus / f"{name}.blob") for name in (before, after))
    assert remedies(slow)[kind]["compile"] == options
    assert kind not in remedies(quick)
    assert quick["latency_us"]["end_to_end"] < slow["latency_us"]["end_to_end"]


def test_a_picture_gets_the_change_that_its_conversion_needs(report_of, corpus):
    floats, pixels = (
        remedies(report_of(corpus / f"nets/mobilenetv2-int8/3720{form}.blob")) for form in ("", ".u8")
    )
    assert floats["f16_inputs"]["compile"] == {"input_type": {"input0": "f16"}}
    assert pixels["interleaved_picture"]["compile"] == {"input_layout": {"input0": "NHWC:NCHW"}}
    assert "interleaved_picture" not in floats
    assert "f16_inputs" not in pixels


def test_no_more_tiles_are_asked_for_than_the_compiler_takes(report_of, corpus):
    report = report_of(corpus / "nets/resnet18-fp16/5010.blob", "--set", "tiles=6")
    assert (
        by_kind(report)["idle_tiles"]["advice"] == "This chip has more tiles than Intel's compiler can use."
    )


@pytest.mark.parametrize("holds_indices", [False, True])
def test_indices_stay_in_f32(report_of, tmp_path, holds_indices):
    graph = Graph()
    scores = graph.conv(graph.input((1, 4, 128, 128)), 4, 16)
    indices = graph.Cast(graph.ArgMax(scores, axis=3), to=onnx.TensorProto.FLOAT)
    graph.output("y", indices if holds_indices else scores)
    graph.output("scores", graph.Relu(scores))
    onnx.save(graph.model(), tmp_path / "model.onnx")
    report = report_of(tmp_path / "model.onnx", "--set", "ddr.bandwidth_gb_s=1")
    assert ("f16_outputs" in remedies(report)) != holds_indices


def test_a_package_is_not_told_to_change_a_parts_ports_or_options(report_of):
    slow_memory = ["--set", "ddr.bandwidth_gb_s=0.01"]
    report = report_of(TRACES.parent / "tests/python/format-1.vpkg", *slow_memory)
    assert by_kind(report)["io_copies"]["time_us"] > 0.02 * report["latency_us"]["end_to_end"]
    assert all(finding["advice"] for finding in report["findings"])
    assert not [remedy for remedy in remedies(report).values() if remedy["ports"] or remedy["compile"]]


def test_the_reference_compiler_s_blob_is_offered_none_of_intel_s_options(vpu_sim, report_of, tmp_path):
    graph = Graph()
    graph.output("y", graph.conv(graph.input((1, 64, 96, 96)), 64, 64, 7))
    onnx.save(graph.model(), tmp_path / "model.onnx")
    vpu_sim("compile", tmp_path / "model.onnx", "--tiles=2", "-o", tmp_path / "own.blob", check=True)
    idle = by_kind(report_of(tmp_path / "own.blob"))["idle_tiles"]
    assert (idle["remedies"], "--vary tiles" in idle["advice"]) == ([], True)


@pytest.mark.parametrize(("inner", "is_offered"), [(36, True), (48, False)])
def test_the_classes_are_not_to_be_rounded(report_of, tmp_path, inner, is_offered):
    graph = Graph()
    x = graph.Relu(graph.conv(graph.input((1, 16, 96, 96)), 16, 32, 3))
    x = graph.Relu(graph.conv(x, 32, inner, 7))
    graph.output("y", graph.conv(graph.Relu(graph.conv(x, inner, 64, 7)), 64, 2, 7))
    onnx.save(graph.model(), tmp_path / "model.onnx")
    report = report_of(tmp_path / "model.onnx")
    assert by_kind(report)["padded_channels"]["time_us"] > 0.01 * report["latency_us"]["end_to_end"]
    assert ("round_channels" in remedies(report)) == is_offered


def test_only_the_softmax_of_attention_asks_for_fewer_tokens(report_of, corpus):
    report = report_of(corpus / "ops/softmax/3720.blob")
    assert by_kind(report)["shave"]["time_us"] > 0.01 * report["latency_us"]["end_to_end"]
    assert by_kind(report)["shave"]["remedies"] == []


def test_the_host_has_a_remedy_for_each_of_its_costs(report_of):
    def kinds(*options):
        return [remedy["kind"] for remedy in by_kind(report_of(TINY, *options))["host"]["remedies"]]

    assert kinds() == ["more_requests"]
    enough = int(re.search(r"--requests (\d+)", by_kind(report_of(TINY))["host"]["advice"])[1])
    assert (kinds("--requests", 2), kinds("--requests", enough)) == (["more_requests"], [])
    few, advised, many = (report_of(TINY, "--requests", n)["throughput_fps"] for n in (2, enough, 4 * enough))
    assert 1.5 * few < advised > 0.9 * many
    assert kinds("--pace", "cold") == ["warm_up"]
    assert "own_tensors" in kinds("--harness", "python", "--set", "host.copy_in_us_per_mb=1000")


def test_the_table_ends_with_findings(vpu_sim):
    plain = vpu_sim("run", TINY, check=True).stdout
    assert "MAC use" in plain.partition("\nFindings")[0]
    assert plain.partition("\nFindings")[2].count("% of end to end") == 4
    assert "Try: For throughput" in plain
    assert "No remedy: " in plain
    assert "; true saving" not in plain
    assert "; true saving" in vpu_sim("run", TINY, "--explain", check=True).stdout
    assert "one request among 2" in vpu_sim("run", TINY, "--requests", 2, check=True).stdout
