"""`vpu-sim sweep`: its rows against single runs, resuming, and chips that a blob does not fit."""

import csv
import io
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time

import onnx
import pytest
from blob_edits import TRACES
from onnx_graph import Graph

TINY = TRACES / "tiny-cnn.4000.blob"
TWO_TILES = TRACES / "tiny-cnn.4000.tiles2.blob"
GRID = ("--vary", "dpu.clock_mhz=1000,2000", "--vary", "ddr.bandwidth_gb_s=10:30:10")
LONG = ("--vary", "dpu.clock_mhz=1001:1100:1", "--jobs", "2")


@pytest.fixture
def rows_of(vpu_sim):
    def sweep(*arguments, status=0):
        result = vpu_sim("sweep", *arguments, "--json", "-")
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)["rows"]

    return sweep


@pytest.mark.parametrize("blob", ["tiny-cnn.3720", "residual-int8.4000", "tiny-cnn.5010"])
@pytest.mark.parametrize("requests", [1, 3])
def test_a_row_has_the_figures_of_a_single_run(vpu_sim, rows_of, blob, requests):
    common = (TRACES / f"{blob}.blob", "--requests", requests, "--set", "ddr.bandwidth_gb_s=20")
    for row in rows_of(*common, "--vary", "dpu.clock_mhz=700,1400"):
        run = vpu_sim("run", *common, "--set", f"dpu.clock_mhz={row['dpu.clock_mhz']}", "--json", "-")
        report = json.loads(run.stdout)
        assert {level: row[f"{level}_us"] for level in report["latency_us"]} == report["latency_us"]
        assert row["throughput_fps"] == report["throughput_fps"]
        assert row["ddr_traffic_bytes"] == sum(layer["ddr_bytes"] for layer in report["layers"])
        assert row["ddr_bandwidth_gb_s"] == 20


def test_costs_are_those_of_the_whole_chip(rows_of):
    rows = rows_of(
        TWO_TILES, "--vary", "tiles=2,5", "--set", "dpu.int8_macs=4096", "--set", "cmx.size_kib=2000"
    )
    assert [(row["macs_per_cycle"], row["cmx_bytes"]) for row in rows] == [(8192, 4096000), (20480, 10240000)]


def test_tiles_that_a_blob_leaves_unused_are_pointed_out(rows_of):
    rows = rows_of(TWO_TILES, "--vary", "tiles=2,4,5", "--requests", 2)
    assert ["unused" in str(row["notices"]) for row in rows] == [False, False, True]


@pytest.mark.parametrize(("options", "tiles"), [([], 4), (["--set=tiles=6"], 6), (["--vary=tiles=2"], 2)])
def test_a_model_is_charged_for_the_tiles_that_it_is_compiled_for(vpu_sim, rows_of, tmp_path, options, tiles):
    g = Graph()
    g.output("y", g.conv(g.input((1, 16, 32, 32)), 16, 32, 3))
    model, blob = tmp_path / "net.onnx", tmp_path / "net.blob"
    onnx.save(g.model(), model)
    chip = ["--set=dpu.int8_macs=2048", "--set=cmx.size_kib=1024"]
    (row,) = rows_of(model, "--vary=dpu.clock_mhz=1000", *chip, *options)
    assert (row["macs_per_cycle"], row["cmx_bytes"]) == (tiles * 2048, tiles * 2**20)

    chip += ["--set=dpu.clock_mhz=1000", *(option.replace("--vary", "--set") for option in options)]
    vpu_sim("compile", model, "-o", blob, *chip, check=True)
    report = json.loads(vpu_sim("run", blob, *chip, "--json", "-").stdout)
    assert (report["blob"]["tiles"], report["latency_us"]["device"]) == (tiles, row["device_us"])


def test_the_last_key_changes_fastest_and_the_input_slowest(rows_of):
    rows = rows_of(TINY, TWO_TILES, *GRID, "--list")
    points = [
        (str(blob), clock, ddr)
        for blob in (TINY, TWO_TILES)
        for clock in (1000, 2000)
        for ddr in (10, 20, 30)
    ]
    assert [tuple(row.values()) for row in rows] == [(number, *point) for number, point in enumerate(points)]


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ("ddr.npu_share=0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("ddr.read_latency_ns=0.3:0:-0.1", [0.3, 0.2, 0.1, 0]),
        ("dpu.clock_mhz=100:350:100", [100, 200, 300]),
        ("dpu.clock_mhz=100:800:x2", [100, 200, 400, 800]),
        ("dpu.clock_mhz=900:100:*3", [900, 300, 100]),
        (" DPU.Clock-MHz = 5, 1e3 ,1:2:1,5", [5, 1000, 1, 2]),
        ("tiles=2:4", [2, 3, 4]),
        ("tiles=1:4:x1.3", [1, 2, 3, 4]),
        ("name=a:b,c", ["a:b", "c"]),
    ],
)
def test_lists_and_ranges(rows_of, axis, values):
    assert [list(row.values())[2] for row in rows_of(TINY, "--vary", axis, "--list")] == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary dpu.clok_mhz=1", "nearest valid key is 'dpu.clock_mhz'"),
        ("--vary dpu.clock_mhz", "takes KEY="),
        ("--vary dpu.clock_mhz=", "takes KEY="),
        ("--vary dpu.clock_mhz=1000,fast", "'fast'"),
        ("--vary dpu.clock_mhz=1000,,2000", "dpu.clock_mhz must be"),
        ("--vary dpu.clock_mhz=1000,-1", "dpu.clock_mhz must be"),
        ("--vary dpu.clock_mhz=100:200", "FROM:TO:STEP"),
        ("--vary dpu.clock_mhz=100:200:0", "other than 0"),
        ("--vary dpu.clock_mhz=100:200:-5", "away from its end"),
        ("--vary dpu.clock_mhz=100:200:x1", "factor above 1"),
        ("--vary dpu.clock_mhz=100:200:1e-30", "more than 100000 values"),
        ("--vary ddr.read_latency_ns=0:8:x2", "above 0"),
        ("--vary tiles=2.5", "whole number"),
        ("--vary tiles=2:4:0.5", "whole number"),
        ("--vary tiles=2 --vary TILES=4", "given twice"),
        ("--vary tiles=2 --set tiles=4", "both --set and --vary"),
        ("--vary dpu.clock_mhz=100:1099:1 --vary shave.clock_mhz=100:1099:1", "1000000 points"),
        ("--vary tiles=4,6 --points 2", "--points"),
        ("--set tile=4", "nearest valid key is 'tiles'"),
        ("--config 3720", "platform 3720"),
        ("missing.blob", "no such file"),
        ("--html nowhere/page.html", "no folder"),
        ("--json rows.csv.journal", "both write to"),
    ],
)
def test_bad_input_is_refused_before_any_work(vpu_sim, tmp_path, arguments, message):
    result = vpu_sim("sweep", TINY, *arguments.split(), "--csv", "rows.csv", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_any_number_of_jobs_writes_the_same_bytes(vpu_sim, tmp_path):
    written = []
    for jobs in (1, 5):
        files = [tmp_path / f"{jobs}.{kind}" for kind in ("csv", "json", "html")]
        options = [word for file in files for word in (f"--{file.suffix[1:]}", file)]
        result = vpu_sim("sweep", TRACES / "long-chain.4000.blob", TINY, *GRID, "--jobs", jobs, *options)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
        written.append([file.read_bytes() for file in files])
    assert written[0] == written[1]
    assert len(list(tmp_path.iterdir())) == 6


def test_the_csv_and_the_table_hold_the_rows_of_the_json(vpu_sim, rows_of):
    rows = rows_of(TINY, *GRID)
    read = csv.DictReader(io.StringIO(vpu_sim("sweep", TINY, *GRID, "--csv", "-").stdout))
    for cells, row in zip(read, rows, strict=True):
        assert list(cells) == list(row)
        for name, value in row.items():
            assert (
                float(cells[name]) == value
                if isinstance(value, int | float)
                else cells[name] == (value or "")
            )
    table = vpu_sim("sweep", TINY, *GRID).stdout
    assert all(f"{row['device_us']:.1f}" in table for row in rows)


def test_chosen_points_give_the_same_rows_and_need_only_their_input(rows_of):
    grid = ("--vary", "tiles=1,2,4", "--vary", "dpu.clock_mhz=900,1800")
    whole = rows_of(TINY, TWO_TILES, *grid, status=1)
    chosen = rows_of("elsewhere.blob", TWO_TILES, *grid, "--points", "11,6:8", status=1)
    assert chosen == [whole[point] for point in (6, 7, 8, 11)]


@pytest.mark.parametrize("key_and_values", ["tiles=1,2", "cmx.size_kib=128,1536", "barrier.per_tile=1,16"])
def test_what_a_blob_cannot_honour_is_an_error_that_says_to_recompile(vpu_sim, key_and_values):
    result = vpu_sim("sweep", TWO_TILES, "--vary", key_and_values, "--json", "-")
    too_little, enough = json.loads(result.stdout)["rows"]
    assert result.returncode == 1
    assert "recompile" in too_little["error"]
    assert "device_us" not in too_little
    assert too_little["error"] in result.stderr
    assert "1 of 2 points failed" in result.stderr
    assert enough["error"] is None

    run = vpu_sim("run", TWO_TILES, "--set", key_and_values.split(",")[0])
    assert (run.returncode, run.stderr) == (2, f"vpu-sim: {TWO_TILES}: {too_little['error']}\n")


@pytest.mark.parametrize("blob", ["tiny-cnn.3720", "residual-int8.4000", "tiny-cnn.5020"])
def test_a_blob_needs_only_the_cmx_that_it_uses(rows_of, blob):
    path = TRACES / f"{blob}.blob"
    [row] = rows_of(path, "--vary", "cmx.size_kib=128", status=1)
    used = int(re.search(r"uses (\d+) KiB", row["error"])[1])
    short, exact, ample = rows_of(path, "--vary", f"cmx.size_kib={used - 1},{used},2048", status=1)
    assert used < 1024
    assert "recompile" in short["error"]
    assert exact["device_us"] == ample["device_us"]


def test_a_key_without_effect_is_pointed_out(vpu_sim):
    result = vpu_sim("sweep", TINY, "--vary", "cmx.size_kib=1536,2048", "--vary", "dpu.clock_mhz=900,1800")
    assert re.fullmatch(r"vpu-sim: No time or rate changes with cmx.size_kib: .*recompile.*\n", result.stderr)


def test_the_progress_bar_shows_on_a_terminal(vpu_sim):
    reader, terminal = pty.openpty()
    assert vpu_sim("sweep", TINY, *GRID, stderr=terminal).returncode == 0
    shown = os.read(reader, 65536)
    os.close(terminal)
    os.close(reader)
    assert b"0 of 6 points" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_a_scenario_has_the_metrics_of_deploy(vpu_sim, rows_of):
    scenario = TRACES.parent / "configs" / "scenarios" / "synchronous.yaml"
    slow, fast, blob, _ = rows_of(scenario, TINY, "--vary", "ddr.bandwidth_gb_s=5,50")
    report = json.loads(vpu_sim("deploy", scenario, "--set", "ddr.bandwidth_gb_s=5", "--json", "-").stdout)
    metrics = report["metrics"]
    metrics["ddr_traffic_bytes"] = metrics.pop("ddr_bytes")
    assert {name: slow[name] for name in metrics} == metrics
    assert fast["p99_us"] < slow["p99_us"]
    assert slow["ddr_bandwidth_gb_s"] == 5
    assert "p99_us" not in blob

    too_small, _ = rows_of(scenario, "--vary", "cmx.size_kib=128,1536", status=1)
    assert "recompile" in too_small["error"]
    assert vpu_sim("sweep", scenario, "--requests", 2).returncode == 2


class LongSweep:
    """A sweep of copies of a blob and a config, to be stopped on its way."""

    def __init__(self, program, folder):
        self.folder, self.program = folder, program
        self.csv, self.journal = folder / "rows.csv", folder / "rows.csv.journal"
        shutil.copy(TRACES / "long-chain.4000.blob", folder / "model.blob")
        (folder / "chip.yaml").write_text("extends: 4000\n")

    def command(self, *more):
        return [
            self.program,
            "sweep",
            "model.blob",
            "--config",
            "chip.yaml",
            *LONG,
            "--csv",
            self.csv.name,
            *more,
        ]

    def start(self):
        """Returns once a few points are in the journal."""
        process = subprocess.Popen(self.command(), cwd=self.folder, start_new_session=True)
        while not self.journal.exists() or self.journal.read_text().count("\n") < 4:
            assert process.poll() is None
            time.sleep(0.001)
        return process

    def stop(self, how=signal.SIGKILL):
        process = self.start()
        os.killpg(process.pid, how)
        assert process.wait() == -how

    def mark_rows(self):
        """Shows which rows come from the journal."""
        self.journal.write_text(re.sub(r'"notices":\[.*\]', '"notices":["Kept."]', self.journal.read_text()))

    def finish(self, *more):
        return subprocess.run(
            self.command(*more), cwd=self.folder, capture_output=True, text=True, check=False
        )


@pytest.fixture
def long_sweep(vpu_sim_binary, tmp_path):
    return LongSweep(vpu_sim_binary, tmp_path)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_resumes_to_the_same_bytes(long_sweep, how):
    assert long_sweep.finish().returncode == 0
    whole = long_sweep.csv.read_bytes()
    long_sweep.csv.write_text("earlier")
    long_sweep.stop(how)
    assert long_sweep.csv.read_text() == "earlier"

    kept = long_sweep.journal.read_text().count("\n") - 1
    with long_sweep.journal.open("a") as journal:
        journal.write('0123 {"figures":{"devi')
    result = long_sweep.finish()
    assert result.returncode == 0
    assert f"resuming with {kept} of 100 points" in result.stderr
    assert long_sweep.csv.read_bytes() == whole
    assert not long_sweep.journal.exists()


@pytest.mark.parametrize("change", ["nothing", "blob", "config", "set", "requests", "program"])
def test_rows_are_reused_only_if_nothing_changed(long_sweep, tmp_path, change):
    long_sweep.stop()
    long_sweep.mark_rows()
    if change == "blob":
        shutil.copy(TINY, tmp_path / "model.blob")
    elif change == "config":
        (tmp_path / "chip.yaml").write_text("extends: 4000\nddr: {npu_share: 0.5}\n")
    elif change == "program":
        long_sweep.program = shutil.copy(long_sweep.program, tmp_path / "other-build")
        with open(long_sweep.program, "ab") as program:
            program.write(b"\0")
    more = {"set": ["--set", "ddr.npu_share=0.5"], "requests": ["--requests", "2"]}.get(change, [])
    result = long_sweep.finish("--points", "0:3", *more)
    assert result.returncode == 0
    assert ("Kept." in long_sweep.csv.read_text()) == (change == "nothing")
    assert ("starting over" in result.stderr) == (change != "nothing")


def test_two_sweeps_do_not_share_a_journal(long_sweep):
    first = long_sweep.start()
    first.send_signal(signal.SIGSTOP)
    second = long_sweep.finish()
    first.kill()
    first.wait()
    assert second.returncode == 2
    assert "another sweep" in second.stderr


def test_a_file_that_is_no_journal_is_left_alone(long_sweep):
    long_sweep.journal.write_text("my notes")
    result = long_sweep.finish()
    assert result.returncode == 2
    assert "not a journal" in result.stderr
    assert long_sweep.journal.read_text() == "my notes"
