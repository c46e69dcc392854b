"""`calibrate --target`, with the virtual NPU for a chip. cli/test_calibrate.py has the fits to files."""

import csv
import io
import random
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml
from serving import eventually

PACKAGE = Path(__file__).parents[2] / "sim/python/vpu_sim"

# The board's server, with a stopwatch that takes next to no time.
HASTY_BOARD = f"""
import sys
sys.path.append({str(PACKAGE)!r})
from npu_board import __main__, job
job.LAUNCHER = job.LAUNCHER.replace("importlib.import_module", '''
stopwatch = importlib.import_module("npu_board.stopwatch")
stopwatch.WARM_UP_S = stopwatch.MEASURE_S = 0
importlib.import_module''')
__main__.main()
"""
SECRET_KEYS = (
    *("ddr.bandwidth_gb_s", "dpu.clock_mhz", "fabric.clock_mhz", "shave.clock_mhz"),
    *("power.wake_us", "host.tensor_us", "host.sync_us_per_mb"),
    *(
        f"host.{layer}.{way}_us"
        for layer in ("framework", "user_driver", "os", "kernel_driver", "job_scheduler")
        for way in ("submit", "complete")
    ),
)


@pytest.fixture
def run(vpu_sim, tmp_path):
    return partial(vpu_sim, cwd=tmp_path, timeout=900)


def write_secret_chip(run, folder, platform, seed):
    """Each key is 20 to 50% off."""
    stock, chance = yaml.safe_load(run("config", platform).stdout), random.Random(seed)
    secret = {"extends": platform}
    for key in SECRET_KEYS:
        value = stock
        for name in key.split("."):
            value = value[name]
        secret[key] = value * (1 + chance.choice((-1, 1)) * chance.uniform(0.2, 0.5))
    (folder / "secret.yaml").write_text(yaml.safe_dump(secret))
    return folder / "secret.yaml"


def worst_error(run, blobs, config):
    """Of latencies and throughputs, against secret.yaml."""
    rows = "blob,metric,unit\n" + "".join(f"{blob},latency,us\n{blob},throughput,fps\n" for blob in blobs)
    ours, true = (
        csv.DictReader(io.StringIO(run("cost", "-", "--config", chip, input=rows, check=True).stdout))
        for chip in (config, "secret.yaml")
    )
    return max(
        abs(float(a["predicted"]) / float(b["predicted"]) - 1) for a, b in zip(ours, true, strict=True)
    )


@pytest.fixture
def few_probes(vpu_sim_binary, tmp_path_factory):
    """A copy of the program that knows three, since all would take minutes."""
    folder = tmp_path_factory.mktemp("program")
    shutil.copytree(PACKAGE, folder / "python" / "vpu_sim")
    with (folder / "python/vpu_sim/_calibration/probes.py").open("a") as source:
        source.write("PROBES = {name: PROBES[name] for name in ('host', 'dpu-short', 'denoiser')}\n")
    shutil.copy(vpu_sim_binary.with_name("bridge.exe"), folder)
    return shutil.copy(vpu_sim_binary, folder)


def test_a_board_gives_rows_that_are_fitted_again_without_it(
    run, few_probes, serve_board, tmp_path, monkeypatch
):
    monkeypatch.setenv("VPU_SIM_PYTHON", sys.executable)
    board = serve_board(npu=["--timing-only", "--set=tiles=5"], server=[sys.executable, "-c", HASTY_BOARD])
    done = run(
        "calibrate", "--target", board.url, "--fit=*.clock_mhz", "-o", "mine.yaml", executable=few_probes
    )
    assert done.returncode == 0, done.stderr
    assert "not of silicon" in done.stderr
    fitted, unseen = done.stdout.split("Networks that were not fitted")
    assert ("dpu-short throughput" in fitted, "denoiser" in fitted, "denoiser" in unseen) == (
        True,
        False,
        True,
    )
    assert yaml.safe_load((tmp_path / "mine.yaml").read_text())["tiles"] == 5

    saved = (tmp_path / "mine.rows.csv").read_text()
    rows = list(csv.DictReader(io.StringIO(saved)))
    assert [row["blob"] for row in rows] == ["probe:host", *2 * ["probe:dpu-short"], "probe:denoiser"]
    assert all("virtual" in row["note"] and float(row["value"]) > 0 for row in rows)
    assert str(tmp_path) not in saved

    # Simulated values replace those of the wall clock, which a test cannot rely on.
    secret = ["--set=tiles=5", "--set=dpu.clock_mhz=1200", "--set=host.os.complete_us=100"]
    table = run("cost", "mine.rows.csv", *secret, check=True).stdout
    (tmp_path / "exact.csv").write_text(
        table.replace("value,", "wall,", 1).replace("predicted,", "value,", 1)
    )
    done = run("calibrate", "exact.csv", "--fit=dpu.clock_mhz", "--fit=host.os.*", "-o", "-", check=True)
    assert yaml.safe_load(done.stdout)["dpu"]["clock_mhz"] == pytest.approx(1200, rel=0.01)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("probe:nothing,4000", "rows.csv:2: there is no probe 'nothing'"), ("probe:host,", "column 'platform'")],
)
@pytest.mark.parametrize("command", ["cost", "calibrate"])
def test_a_bad_row_of_a_probe_is_refused(run, tmp_path, command, row, cause):
    (tmp_path / "rows.csv").write_text(f"blob,platform,metric,value,unit\n{row},latency,1,ms\n")
    done = run(command, "rows.csv")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_secret_chip_is_found_from_its_board(run, serve_board, corpus, tmp_path, platform):
    """The board keeps time by the wall clock, so this needs a machine that does little else."""
    secret = write_secret_chip(run, tmp_path, platform, seed=int(platform))
    board = serve_board(npu=["--timing-only", "--config", secret])
    done = run("calibrate", "--target", board.url, "-o", "mine.yaml")
    assert done.returncode == 0, done.stderr
    others = sorted(corpus.glob(f"nets/*/{platform}.blob"))
    before, after = (worst_error(run, others, config) for config in (platform, "mine.yaml"))
    print(f"{done.stdout}{len(others)} other networks: worst error {before:.1%} before, {after:.1%} after")
    assert after < 0.05 < before


def test_a_board_that_vanishes_leaves_nothing_written(vpu_sim_binary, serve_board, tmp_path):
    board = serve_board()
    command = [vpu_sim_binary, "calibrate", "--target", board.url, "-o", "mine.yaml"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as client:
        eventually(lambda: board.status()["running"])
        board.usage.kill()
        assert f"the server at {board.url}" in client.communicate(timeout=120)[1]
    board.process.wait(60)
    assert client.returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_what_cannot_work_is_refused_before_measuring(run, serve, serve_board, tmp_path):
    board, simulator = serve_board(), serve()
    (tmp_path / "mine.rows.csv").write_text("blob,metric,value,unit\n")
    for arguments, cause in [
        ([simulator.url, "-o", "a.yaml"], "--device NPU"),
        ([board.url, "-o", "a.yaml", "--platform", "5010"], "the board has NPU 4000"),
        ([board.url], "--rows"),
        ([board.url, "-o", "missing/a.yaml"], "missing"),
        ([board.url, "-o", "a.yaml", "absent.csv"], "absent.csv"),
        ([board.url, "-o", "mine.yaml", "mine.rows.csv"], "would overwrite the input"),
    ]:
        done = run("calibrate", "--target", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert "/v1/jobs" not in board.log
    assert [file.name for file in tmp_path.iterdir()] == ["mine.rows.csv"]
