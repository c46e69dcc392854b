"""--log, --log-level and --log-file."""

import json
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOB = ROOT / "traces/tiny-cnn.4000.blob"
LINE = re.compile(
    r"\[(?P<block>[a-z-]+)\] \[(?P<level>[a-z]+)\] (?P<us>\d+\.\d{6}) us"
    r"(?P<worker> worker \d+)? (?P<text>[^[]*)"
)
BLOCKS = {"scheduler", "firmware", "dma", "dpu", "shave", "barrier", "fifo", "cmx", "ddr"}


def parsed(log):
    lines = [LINE.fullmatch(line) for line in log.splitlines()]
    assert all(lines), log[:2000]
    return lines


def logged(vpu_sim, *options):
    return parsed(vpu_sim("run", BLOB, *options, check=True).stderr)


def test_the_log_changes_no_result_and_agrees_with_it(vpu_sim, corpus):
    blob = corpus / "ops/encoder/4000.blob"
    plain = vpu_sim("run", blob, "--json", "-", check=True)
    traced = vpu_sim("run", blob, "--json", "-", "--log-level", "trace", check=True)
    assert (plain.stdout, plain.stderr) == (traced.stdout, "")

    lines = parsed(traced.stderr)
    assert {line["block"] for line in lines} == BLOCKS
    times_us = [float(line["us"]) for line in lines]
    assert times_us == sorted(times_us)
    start_us = [float(line["us"]) for line in lines if "starts on PE" in line["text"]][-1]
    ends = [line for line in lines if line["block"] in ("dma", "dpu", "shave") and " ends " in line["text"]]
    device_us = json.loads(plain.stdout)["latency_us"]["device"]
    assert float(ends[-1]["us"]) - start_us == pytest.approx(device_us, abs=1e-3)


def test_blocks_are_chosen(vpu_sim):
    lines = logged(vpu_sim, "--log", "dma,barrier")
    assert {line["block"] for line in lines} == {"dma", "barrier"}
    assert any(".pe_0.dma_0_ddr." in line["text"] for line in lines)


@pytest.mark.parametrize(
    ("level", "levels"),
    [("trace", {"trace", "debug", "info"}), ("debug", {"debug", "info"}), ("info", {"info"})]
    + [(level, set()) for level in ("warn", "error", "off")],
)
def test_levels(vpu_sim, level, levels):
    assert {line["level"] for line in logged(vpu_sim, "--log-level", level)} == levels


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--log", "dma,gpu"], ["gpu", *BLOCKS]),
        (["--log-level", "loud"], ["loud", "trace", "debug", "info", "off"]),
        (["--log-file", "no/such/folder/run.log"], ["there is no folder"]),
        (["--log-file", ""], ["empty"]),
        (["--log-file", "--all"], ["--log-file"]),
        (["--log-file", "/dev/full"], ["cannot write the log", "No space left"]),
        (["--log-file", "same", "--json", "./same"], ["--json and --log-file both write to same"]),
    ],
)
def test_refusals(vpu_sim, tmp_path, options, words):
    done = vpu_sim("run", BLOB, *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert all(word in done.stderr for word in words), done.stderr


def test_a_remote_run_has_no_log(vpu_sim, serve):
    done = vpu_sim("run", BLOB, "--target", serve().url, "--log", "dma")
    assert done.returncode == 2
    assert "--log" in done.stderr


@pytest.mark.parametrize("victim", ["net.blob", "chip.yaml", "parent.yaml"])
def test_the_file_replaces_no_input(vpu_sim, tmp_path, victim):
    shutil.copy(BLOB, tmp_path / "net.blob")
    (tmp_path / "chip.yaml").write_text("format: 1\nextends: parent.yaml\n")
    (tmp_path / "parent.yaml").write_text("format: 1\nextends: 4000\n")
    before = (tmp_path / victim).read_bytes()
    done = vpu_sim("run", "net.blob", "--config", "chip.yaml", "--log-file", victim, cwd=tmp_path)
    assert done.returncode == 2
    assert f"--log-file would overwrite {victim}" in done.stderr
    assert (tmp_path / victim).read_bytes() == before


def test_the_file_replaces_an_earlier_log_and_gets_a_copy_of_messages(vpu_sim, tmp_path):
    log = tmp_path / "run.log"
    plain = vpu_sim("run", tmp_path / "missing.blob")
    for _ in range(2):
        assert vpu_sim("run", BLOB, "--log-file", log, check=True).stderr == ""
        assert [line["block"] for line in parsed(log.read_text())] == ["scheduler"] * 4

        done = vpu_sim("run", tmp_path / "missing.blob", "--log-file", log, "--log-level", "off")
        assert (done.returncode, done.stderr) == (2, plain.stderr)
        assert [line["text"] for line in parsed(log.read_text())] == plain.stderr.splitlines()


def test_the_lines_of_workers_arrive_whole(vpu_sim, tmp_path):
    log = tmp_path / "sweep.log"
    tasks = ["--log", "dpu,dma,shave"]
    vpu_sim("sweep", BLOB, "--vary", "barrier.latency_ns=1,2,3,4", *tasks, "--log-file", log, check=True)
    lines = [line for line in parsed(log.read_text()) if line["block"] != "vpu-sim"]
    assert len({line["worker"] for line in lines}) == 4
    assert len(lines) == 4 * len(logged(vpu_sim, *tasks))


@pytest.mark.parametrize(
    "command",
    [
        ["diff", BLOB, ROOT / "traces/tiny-cnn.4000.tiles2.blob"],
        ["kpi", ROOT / "configs/kpi.yaml"],
        ["deploy", ROOT / "configs/scenarios/synchronous.yaml"],
        ["cost", "networks.csv", "--blobs", BLOB.parent],
        ["weights", BLOB],
    ],
    ids=lambda command: command[0],
)
def test_every_command_that_simulates_logs(vpu_sim, tmp_path, command):
    (tmp_path / "networks.csv").write_text(f"blob,metric,unit\n{BLOB.name},latency,us\n")
    vpu_sim(*command, "--log-file", "it.log", cwd=tmp_path, check=True)
    assert "starts on PE 0" in (tmp_path / "it.log").read_text()
