"""The layer rows of `vpu-sim run`, against the names in the compiler's own schedule."""

import collections
import csv
import io
import json

import pytest

PLATFORMS = ["3720", "4000", "5010"]


def report_of(vpu_sim, blob, *options):
    return json.loads(vpu_sim("run", blob, "--json", "-", *options, check=True).stdout)


def schedule_of(blob):
    """The layer of each DPU task by (tile, ordinal), and the types of each compute layer."""
    events = json.loads(blob.with_suffix(".estimate.json").read_text())["traceEvents"]
    tiles = {
        event["pid"]: int(event["args"]["name"].strip("Cluster ()"))
        for event in events
        if event["name"] == "process_name" and event["args"]["name"].startswith("Cluster")
    }
    dpu_layers, types, seen = {}, collections.defaultdict(set), collections.Counter()
    for event in sorted((e for e in events if e.get("cat") in ("DPU", "Shave")), key=lambda e: e["ts"]):
        layer, _, details = event["name"].rpartition("?")
        if not layer or "/variant_" in details or "/prefetch_" in details or "cache_" in details:
            continue
        types[layer].add(details.split("/")[0].removeprefix("t_"))
        if event["cat"] == "DPU":
            tile = tiles[event["pid"]]
            dpu_layers[tile, seen[tile]] = layer
            seen[tile] += 1
    return dpu_layers, types


def dpu_layers_of(report):
    """A layer's conversions have a row of their own in the report, and the layer's name in the schedule."""
    return {
        tuple(task): row["serves"] or row["name"] for row in report["layers"] for task in row["dpu_tasks"]
    }


def groups_of(layers):
    groups = collections.defaultdict(set)
    for task, layer in layers.items():
        groups[layer].add(task)
    return {frozenset(group) for group in groups.values()}


def share_grouped_alike(report, blob):
    """The share of DPU tasks whose layer has exactly the same tasks in the report and in the schedule."""
    expected, _ = schedule_of(blob)
    return sum(map(len, groups_of(expected) & groups_of(dpu_layers_of(report)))) / len(expected)


def check_names(vpu_sim, blob):
    report = report_of(vpu_sim, blob)
    dpu_layers, types = schedule_of(blob)
    rows = {row["name"]: row for row in report["layers"]}
    assert report["layer_names"] == "profiled", blob
    assert len(rows) == len(report["layers"]), blob
    assert dpu_layers_of(report) == dpu_layers, blob
    for name, layer_types in types.items():
        assert rows[name]["type"] in layer_types, blob
        assert rows[name]["dpu_us"] + rows[name]["shave_us"] > 0, blob


@pytest.mark.parametrize("platform", PLATFORMS)
def test_profiled_blobs_report_every_compute_layer_by_name(vpu_sim, corpus, platform):
    blobs = sorted(corpus.glob(f"*/*/{platform}.profiled.blob"))
    assert blobs
    for blob in blobs:
        check_names(vpu_sim, blob)


@pytest.mark.parametrize("platform", ["3720", "5010"])
def test_named_dmas_go_to_their_layers(vpu_sim, corpus, platform):
    blobs = sorted(corpus.glob(f"nets/*/{platform}.profiled.blob"))
    assert blobs
    for blob in blobs:
        events = json.loads(blob.with_suffix(".estimate.json").read_text())["traceEvents"]
        copies = [e for e in events if e.get("cat") == "DMA" and e["args"]["Source memory:"] != "Other"]
        dmas = [event["name"].rpartition("?") for event in copies]
        expected = collections.Counter(layer for layer, _, details in dmas if layer and "PROF" not in details)
        found = collections.Counter()
        for row in report_of(vpu_sim, blob)["layers"]:
            found[row["kind"] if row["kind"] in ("input", "output") else row["serves"] or row["name"]] += row[
                "counts"
            ]["dma"]
        # Copies at the edges are the only named DMAs that leave their layers.
        assert (expected - found).total() == found["input"] + found["output"], blob


@pytest.mark.parametrize("platform", PLATFORMS)
def test_recovered_layers_group_tasks_as_the_compiler_does(vpu_sim, corpus, platform):
    blobs = [blob for blob in sorted(corpus.glob(f"nets/*/{platform}*.blob")) if "profiled" not in blob.name]
    assert blobs
    shares = {blob: share_grouped_alike(report_of(vpu_sim, blob), blob) for blob in blobs}
    # On the 5010 the input's quantisation is a layer of its own, which costs the small ResNet-18 5.4%.
    floors = {blob: 0.94 if "resnet18" in blob.parent.name else 0.95 for blob in blobs}
    assert {blob: share for blob, share in shares.items() if share < floors[blob]} == {}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_pool_that_the_compiler_splits_is_one_layer(vpu_sim, corpus, platform):
    report = report_of(vpu_sim, corpus / f"ops/global-avgpool/{platform}.blob")
    assert [row["name"] for row in report["layers"] if row["kind"] == "compute"] == ["avgpool global 32 @1x1"]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_recovered_names_give_whole_layers(vpu_sim, corpus, platform):
    report = report_of(vpu_sim, corpus / f"nets/resnet50-int8-timing/{platform}.blob")
    names = collections.Counter(row["name"].split(" #")[0] for row in report["layers"])
    assert names["conv 3x3/2 128->128 @28x28"] == 1
    assert names["conv 3x3 256->256 @14x14"] == 5
    assert names["conv 1x1 512->2048 @7x7"] == 3
    assert names["add 1024 @14x14"] == 6


@pytest.mark.parametrize(
    "blob", ["resnet50-fp16-timing/3720", "vits-fp16-timing/4000", "minilm-int8-timing/5010"]
)
def test_rows_do_not_depend_on_timing(vpu_sim, corpus, blob):
    def rows(*options):
        report = report_of(vpu_sim, corpus / f"nets/{blob}.blob", *options)
        return {row["name"]: (row["counts"], row["dpu_tasks"]) for row in report["layers"]}

    assert rows() == rows("--set", "ddr.bandwidth_gb_s=5") == rows("--jitter", "1", "--jitter-spread", "20")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_format_sums_to_the_device_latency(vpu_sim, corpus, platform):
    blob = corpus / f"ops/conv-spilled/{platform}.blob"
    report = report_of(vpu_sim, blob)
    device_us = report["latency_us"]["device"]
    rows = list(csv.DictReader(io.StringIO(vpu_sim("run", blob, "--csv", "-", check=True).stdout)))
    table = vpu_sim("run", blob, check=True).stdout.splitlines()

    assert sum(row["latency_us"] for row in report["layers"]) == pytest.approx(device_us, abs=1e-6)
    assert sum(float(row["latency_us"]) for row in rows) == pytest.approx(device_us, abs=1e-6)
    assert [line.split()[1] for line in table if line.startswith("total")] == [f"{device_us:.1f}"]
    assert max(map(len, table)) <= 110
    assert {"start-up", "management", "input", "output", "conversion", "spill"} <= {
        row["kind"] for row in rows
    }
