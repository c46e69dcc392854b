"""`vpu-sim sweep` with a scenario's own keys, goals, budgets and a search."""

import json
import math
import statistics

import pytest
from blob_edits import TRACES
from pytest import approx

import vpu_sim as package

BLOBS = (TRACES / "tiny-cnn.4000.blob", TRACES / "residual-int8.4000.blob")
STREAMING = TRACES.parent / "configs" / "scenarios" / "streaming.yaml"
GRID = ("--vary=power.clock_share=0.4:1:0.2", "--vary=dpu.int8_macs=512:4096:x2")
SPACE = (
    "--vary=power.clock_share=0.3:1:0.05",
    "--vary=dpu.int8_macs=256:8192:x2",
    "--vary=ddr.bandwidth_gb_s=2:128:x2",
)


@pytest.fixture
def sweep(vpu_sim):
    def report(*arguments, status=0):
        result = vpu_sim("sweep", *arguments, "--json=-")
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)

    return report


def test_a_scenario_s_own_keys_vary(vpu_sim, sweep):
    axes = ("Models.Video.decode.threads=1:2", "devices.npu.power.mode=default,efficient")
    rows = sweep(STREAMING, "--set=duration_ms=40", *(f"--vary={axis}" for axis in axes))["rows"]
    assert len({(row["throughput_fps"], row["power_w"]) for row in rows}) == 4
    own = ("duration_ms=40", "models.video.decode.threads=2", "devices.npu.power.mode=efficient")
    single = vpu_sim("deploy", STREAMING, *(f"--set={setting}" for setting in own), "--json=-")
    metrics = json.loads(single.stdout)["metrics"]
    assert [rows[-1][name] for name in ("p99_us", "energy_uj")] == [metrics["p99_us"], metrics["energy_uj"]]


def test_the_best_designs_are_the_front_of_those_within_the_budgets(sweep):
    report = sweep(*BLOBS, *GRID, "--budget=area_mm2=12", "--budget", "Power-W = 1.2")
    goals = ["end_to_end_us", "energy_uj", "area_mm2"]
    assert report["goal"] == goals
    pairs = list(zip(report["rows"][:16], report["rows"][16:], strict=True))
    allowed = {
        pair[0]["point"]: [math.sqrt(pair[0][goal] * pair[1][goal]) for goal in goals]
        for pair in pairs
        if all(row["area_mm2"] <= 12 and row["power_w"] <= 1.2 for row in pair)
    }
    front = {
        number: own
        for number, own in allowed.items()
        if not any(other != own and all(map(float.__le__, other, own)) for other in allowed.values())
    }
    assert 1 < len(front) < len(allowed) < len(pairs)
    assert [best["design"] for best in report["best"]] == sorted(front, key=front.get)
    for best in report["best"]:
        assert [best[goal] for goal in goals] == approx(front[best["design"]])
        assert best["worst_power_w"] == max(row["power_w"] for row in pairs[best["design"]])


def test_a_scenario_s_key_takes_numbers_and_names_together(sweep):
    axes = ("--vary=devices.npu.config=4000,core-ultra-7-258v", "--vary=devices.npu.power.clock_share=1,5e-1")
    assert len({row["power_w"] for row in sweep(STREAMING, "--set=duration_ms=30", *axes)["rows"]}) == 4


def test_a_design_that_cannot_keep_up_is_not_the_best(sweep, tmp_path):
    camera = {"blob": str(BLOBS[1]), "arrivals": "periodic", "rate_hz": 22000}
    path = tmp_path / "camera.yaml"
    path.write_text(
        json.dumps({"duration_ms": 20, "devices": {"npu": {"config": 4000}}, "models": {"camera": camera}})
    )
    question = (path, "--vary=power.clock_share=0.5,1", "--goal=energy_uj")
    assert [best["power.clock_share"] for best in sweep(*question)["best"]] == [1]
    assert [best["power.clock_share"] for best in sweep(*question, "--budget=overloaded=1")["best"]] == [0.5]


def test_the_best_designs_are_printed_beside_a_file(vpu_sim, tmp_path):
    result = vpu_sim("sweep", BLOBS[0], *GRID, "--goal=device_us", "--csv", tmp_path / "rows.csv")
    assert result.stdout.startswith("The best designs:")


def test_more_of_a_rate_is_better(sweep):
    report = sweep(BLOBS[1], *GRID, "--goal=throughput_fps")
    assert report["best"][0]["throughput_fps"] == max(row["throughput_fps"] for row in report["rows"])
    least_fps = statistics.median(row["throughput_fps"] for row in report["rows"])
    [best] = sweep(BLOBS[1], *GRID, "--goal=energy_uj", f"--budget=throughput_fps={least_fps}")["best"]
    assert best["energy_uj"] == min(
        row["energy_uj"] for row in report["rows"] if row["throughput_fps"] >= least_fps
    )


def test_a_search_comes_near_the_best_of_all(sweep):
    question = (BLOBS[1], *SPACE, "--goal=device_us", "--budget=power_w=0.8", "--budget=area_mm2=11")
    everything, searched = sweep(*question), sweep(*question, "--search=60")
    assert len({row["point"] for row in searched["rows"]}) == len(searched["rows"]) == 60
    assert all(row == everything["rows"][row["point"]] for row in searched["rows"])
    assert searched["best"][0]["device_us"] <= 1.03 * everything["best"][0]["device_us"]


def test_a_search_depends_on_its_seed_alone_and_takes_a_huge_space(sweep):
    question = (
        *BLOBS,
        *SPACE,
        "--vary=energy.ddr_byte_pj=1:9000:1",
        "--vary=power.mode=default,efficient",
        "--search=14",
    )
    first = sweep(*question, "--jobs=1")
    assert len(first["rows"]) == 28
    assert sweep(*question, "--jobs=3") == first
    assert sweep(*question, "--seed=2")["rows"] != first["rows"]


def test_a_search_tries_nearly_all_of_a_small_space_and_gets_past_failed_points(sweep):
    report = sweep(
        BLOBS[0], "--vary=tiles=1:6", "--vary=power.clock_share=0.2:1:0.2", "--search=29", status=1
    )
    assert len({row["point"] for row in report["rows"]}) == 29
    assert {best["tiles"] for best in report["best"]} == {4}


def test_budgets_that_nothing_keeps_are_a_finding(vpu_sim):
    result = vpu_sim("sweep", BLOBS[0], *GRID, "--budget=area_mm2=1")
    assert result.returncode == 1
    assert "no design that was tried keeps the budgets" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((BLOBS[0], "--goal=energy"), "has no figure 'energy'; it has device_us"),
        ((BLOBS[0], "--budget=power_w"), "--budget takes FIGURE=LIMIT"),
        ((BLOBS[0], "--budget=power_w=low"), "power_w"),
        ((BLOBS[0], "--search=5", "--points=0"), "excludes"),
        ((BLOBS[0], "--search=2001"), "2000"),
        ((BLOBS[0], "--vary=power.pace=cold,hot"), "must be sustained, cold or occasional, not 'hot'"),
        ((BLOBS[0], "--vary=duration_ms=1,2"), "duration_ms is a key of a scenario"),
        ((STREAMING, "--vary=models.vidoe.in_flight=1,2"), "nearest valid key is 'models.video.in_flight'"),
        ((BLOBS[0], *SPACE, "--vary=energy.ddr_byte_pj=1:9000:1"), "--search tries only some"),
    ],
)
def test_a_bad_question_is_refused(vpu_sim, tmp_path, arguments, message):
    result = vpu_sim("sweep", *arguments, "--csv", tmp_path / "rows.csv")
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "rows.csv").exists()


def test_python_gives_the_best_designs(vpu_sim_binary, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    result = package.sweep(
        BLOBS[1], {"power.clock_share": "0.5:1:0.1"}, goal="device_us", budget={"power_w": 1}
    )
    assert result.best[0]["device_us"] == min(row["device_us"] for row in result.rows if row["power_w"] <= 1)
