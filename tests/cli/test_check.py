"""`check` passes what Intel's compiler wrote, and names the fault in a blob that was changed."""

import json
import os
import subprocess

import pytest
from blob_edits import TRACES, BlobFile, Field

STYLES = ["long-chain.3720", "long-chain.4000", "long-chain.5010"]


@pytest.fixture
def findings(vpu_sim, tmp_path):
    def check(blob, *options):
        result = vpu_sim("check", blob.save(tmp_path), "--json", "-", *options)
        assert (result.returncode, result.stderr) == (1, "")
        return json.loads(result.stdout)["findings"]

    return check


def tasks_of(vpu_sim, example, queue):
    tasks = json.loads(vpu_sim("inspect", TRACES / f"{example}.blob", "--json", "-").stdout)["tasks"]
    return [task for task in tasks if task["queue"] == queue]


def kinds(found):
    return [finding["kind"] for finding in found]


@pytest.mark.parametrize("blob", sorted(TRACES.glob("*.blob")), ids=lambda blob: blob.stem)
def test_examples_pass(vpu_sim, blob):
    result = vpu_sim("check", blob)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, f"{blob}: no findings")


@pytest.mark.parametrize("name", ["ops", "options", "nets"])
def test_corpus_passes(vpu_sim, corpus, name):
    blobs = [blob for blob in (corpus / name).rglob("*.blob") if "6010" not in blob.name]
    assert blobs
    for blob in blobs:
        result = vpu_sim("check", blob, "--json", "-")
        assert result.returncode == 0, result.stdout + result.stderr
        report = json.loads(result.stdout)
        barriers = report["barriers"]
        assert report["schema"] == 1
        assert report["checked"]["accesses"] > 0
        assert 0 < barriers["physical_at_peak"] <= barriers["physical_used"] <= barriers["physical_available"]
        assert not any("too many" in gap for gap in report["not_checked"])


def test_networks_that_run_on_real_chips_pass(vpu_sim, validation_blobs):
    """U2-Net spills half-filled concatenations from several tiles, in any order."""
    blobs = list((validation_blobs / "validation").rglob("*.blob"))
    assert {"zoo_u2net", "yolo11s_640-int8", "yolov8n_608-int8"} <= {blob.parent.name for blob in blobs}
    for blob in blobs:
        result = vpu_sim("check", blob)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "too many" not in result.stdout


@pytest.mark.parametrize("example", STYLES[:2])
@pytest.mark.parametrize("count", ["producers", "consumers"])
@pytest.mark.parametrize("change", [1, -1])
def test_wrong_count_comes_first_and_names_its_barrier(findings, example, count, change):
    blob = BlobFile(example)
    field = blob.barrier(5, count)
    blob.set(field, blob.get(field) + change)
    first = findings(blob)[0]
    assert first["kind"] == "barrier-count"
    assert first["barriers"] == [{"virtual": 5, "physical": blob.get(blob.barrier(5, "physical"))}]
    assert first["tasks"]
    assert all(task["layer"] for task in first["tasks"])


def test_counter_overflow(findings):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.barrier(1, "producers"), 300)
    assert kinds(findings(blob))[0] == "counter-overflow"


@pytest.mark.parametrize("example", STYLES)
def test_cut_link_comes_before_its_effects(findings, example):
    blob = BlobFile(example)
    blob.set(blob.dma(3, "link"), 0)
    first = findings(blob)[0]
    assert (first["kind"], first["tasks"][0]["index"]) == ("broken-link", 3)


def test_cycle_of_waits(vpu_sim, findings):
    """A DMA that waits for the barrier which it signals, with a count to match."""
    blob = BlobFile("tiny-cnn.4000")
    dmas = tasks_of(vpu_sim, "tiny-cnn.4000", "DMA 0 DDR")
    index, dma = next((index, dma) for index, dma in enumerate(dmas) if dma["post"])
    physical = dma["post"][0]
    virtual = next(row for row in range(64) if blob.get(blob.barrier(row, "physical")) == physical)
    wait = Field(blob.dma(index, "link").section, 224 * index + 72, 8)
    blob.set(wait, blob.get(wait) | 1 << physical)
    blob.set(blob.barrier(virtual, "consumers"), blob.get(blob.barrier(virtual, "consumers")) + 1)

    (deadlock,) = findings(blob)
    assert deadlock["kind"] == "deadlock"
    assert "cycle" in deadlock["what"]
    assert [task["descriptor"] for task in deadlock["tasks"]] == [dma["descriptor"]]
    assert deadlock["barriers"] == [{"virtual": virtual, "physical": physical}]


@pytest.mark.parametrize(
    ("example", "setting", "kind"),
    [
        ("long-chain.5010", "barrier.fifo_depth=1", "fifo-overflow"),
        ("long-chain.4000", "barrier.per_tile=2", "barrier-table"),
    ],
)
def test_limits_are_those_of_the_config(findings, example, setting, kind):
    found = kinds(findings(BlobFile(example), "--set", setting))
    assert found[0] == kind
    assert found.count(kind) <= 5


def test_text_names_what_json_does(vpu_sim, findings, tmp_path):
    blob = BlobFile("tiny-cnn.4000.profiled")
    blob.set(blob.barrier(3, "producers"), 99)
    found = findings(blob)
    text = " ".join(vpu_sim("check", blob.save(tmp_path)).stdout.split())
    assert kinds(found) == ["barrier-count", "deadlock"]
    for finding in found:
        assert finding["what"] in text
        assert all(task["descriptor"] in text and task["layer"] in text for task in finding["tasks"])


@pytest.mark.parametrize("mutants", [2, pytest.param(60, marks=pytest.mark.slow)])
def test_mutants_of_corpus_blobs_are_caught(vpu_sim_binary, corpus, mutants):
    blobs = [
        corpus / "ops" / name / f"{chip}.blob" for name in ("encoder", "chain") for chip in (3720, 4000, 5010)
    ]
    settings = {"VPU_SIM_MUTATE": "\n".join(map(str, blobs)), "VPU_SIM_MUTANTS": str(mutants)}
    command = [vpu_sim_binary.parent / "tests" / "test_check", "[mutation]"]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_a_link_out_of_memory_names_the_descriptor_that_holds_it(vpu_sim, tmp_path, command):
    holder = tasks_of(vpu_sim, "tiny-cnn.4000", "DMA 0 DDR")[1]["descriptor"]
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "link"), 0x1000)
    result = vpu_sim(command, blob.save(tmp_path))
    assert result.returncode == 2
    assert f"the descriptor at {holder} sends DMA 0 DDR to 0x1000" in result.stderr


def test_a_link_to_an_unfetched_slot_names_the_descriptor_that_holds_it(vpu_sim, findings):
    holder = tasks_of(vpu_sim, "tiny-cnn.4000", "DPU 0")[1]["descriptor"]
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.variant_link(1), 0x7000_8000)
    assert any(f"sent by the descriptor at {holder}" in finding["what"] for finding in findings(blob))


def test_a_chip_with_too_little_cmx_is_refused(vpu_sim):
    result = vpu_sim("check", TRACES / "residual-int8.4000.blob", "--set", "cmx.size_kib=128")
    assert result.returncode == 2
    assert "185 KiB of a tile's CMX, and cmx.size_kib is 128" in result.stderr


def test_a_read_outside_every_buffer(vpu_sim, findings):
    tasks = tasks_of(vpu_sim, "tiny-cnn.4000", "DMA 0 DDR")
    index = next(at for at, task in enumerate(tasks) if task["role"] == "data")
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(index, "source"), 0x30_0000_0000)
    assert kinds(findings(blob)) == ["out-of-bounds"]
