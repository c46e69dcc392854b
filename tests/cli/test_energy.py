"""Energy, power and area: their sums, their scaling laws, the clocks' settings, and the measured rail."""

import itertools
import json
from pathlib import Path

import pytest
import yaml
from blob_edits import TRACES
from pytest import approx
from trace_readers import read_protobuf

import power_study

INT8 = TRACES / "residual-int8.4000.blob"
DENSE_FP16 = TRACES / "long-chain.4000.blob"
FP16 = TRACES / "tiny-cnn.4000.blob"
COSTS = ["int8_mac", "fp8_mac", "fp16_mac", "mac_clock", "dpu_output", "shave_cycle", "dma_byte", "cmx_byte"]
# At the reference voltage, nothing costs anything until a test says so.
FREE = {f"energy.{cost}_pj": 0 for cost in [*COSTS, "ddr_byte"]} | {
    "energy.leakage_w_per_mm2": 0,
    "dpu.clock_mhz": 1850,
}


def settings(changes):
    return [f"--set={key}={value}" for key, value in (changes or {}).items()]


@pytest.fixture
def run(vpu_sim):
    def report(workload, changes=None, *options):
        return json.loads(
            vpu_sim("run", workload, *settings(changes), *options, "--json=-", check=True).stdout
        )

    return report


@pytest.fixture
def camera(tmp_path):
    def scenario(blob, rate_hz, devices=("npu",)):
        path = tmp_path / "camera.yaml"
        models = {
            name: {"blob": str(blob), "arrivals": "periodic", "rate_hz": rate_hz, "pes": name}
            for name in devices
        }
        content = {
            "duration_ms": 100,
            "devices": {name: {"config": 4000} for name in devices},
            "models": models,
        }
        path.write_text(json.dumps(content))
        return path

    return scenario


def on_rail_uj(report):
    return report["energy_uj"]["total"] - report["energy_uj"]["ddr"]


@pytest.mark.parametrize("blob", sorted(TRACES.glob("*.blob")), ids=lambda blob: blob.stem)
def test_energies_sum_to_their_totals(run, blob):
    report = run(blob)
    parts = dict(report["energy_uj"])
    total_uj = parts.pop("total")
    assert min(parts[part] for part in ("dpu", "dma", "cmx", "ddr", "static")) > 0
    assert sum(parts.values()) == approx(total_uj, rel=1e-12)
    assert sum(layer["energy_uj"] for layer in report["layers"]) == approx(total_uj, rel=1e-12)
    assert sum(engine["energy_uj"] for engine in report["engines"]) + parts["static"] == approx(total_uj)
    assert report["power_w"] == approx(on_rail_uj(report) / report["latency_us"]["device"])
    assert report["energy_range_uj"][0] < total_uj < report["energy_range_uj"][1]
    assert sum(report["area_parts_mm2"].values()) == approx(report["area_mm2"], abs=0.003)


def test_each_cost_is_paid_for_what_it_names(run, corpus):
    def paid(blob, key, part):
        report = run(blob, FREE | {f"energy.{key}": 1})
        assert report["energy_uj"][part] == report["energy_uj"]["total"]
        return report, report["energy_uj"]["total"] * 1e6

    report, macs = paid(DENSE_FP16, "fp16_mac_pj", "dpu")
    assert macs == approx(report["macs"])
    assert paid(FP16, "int8_mac_pj", "dpu")[1] == 0
    report, ddr_bytes = paid(INT8, "ddr_byte_pj", "ddr")
    assert ddr_bytes == approx(sum(layer["ddr_bytes"] for layer in report["layers"]))
    report, cycles = paid(corpus / "ops/softmax/4000.blob", "shave_cycle_pj", "shave")
    assert 0 < cycles == approx(sum(layer["shave_us"] for layer in report["layers"]) * 1114)
    report, cycles = paid(FP16, "mac_clock_pj", "dpu")
    assert cycles == approx(sum(layer["dpu_us"] for layer in report["layers"]) * 1850 * 2048)


def test_only_the_tiles_in_use_leak(run):
    blob, leaking = TRACES / "tiny-cnn.4000.tiles2.blob", FREE | {"energy.leakage_w_per_mm2": 1}
    assert run(blob, leaking)["power_w"] == approx(run(blob, {"tiles": 2})["area_mm2"], abs=1e-3)


def test_sparse_weights_save_their_macs(run, corpus):
    sparse, dense = (
        run(corpus / blob, FREE | {"energy.fp16_mac_pj": 1})["energy_uj"]["dpu"]
        for blob in ("ops/conv-sparse/4000.blob", "options/conv-sparse.4000.dense.blob")
    )
    assert 0 < sparse < 0.7 * dense


def test_area_follows_tiles_macs_and_cmx(run):
    stock = run(FP16)["area_parts_mm2"]
    assert run(FP16, {"tiles": 12})["area_parts_mm2"]["shave"] == approx(2 * stock["shave"])
    assert run(FP16, {"dpu.int8_macs": 4096})["area_parts_mm2"] == approx(
        stock | {"dpu": 2 * stock["dpu"]}, abs=2e-3
    )
    assert run(FP16, {"cmx.size_kib": 2048})["area_parts_mm2"] == approx(
        stock | {"cmx": stock["cmx"] * 4 / 3}
    )


@pytest.mark.parametrize(("clock_mhz", "volts"), [(500, 0.55), (1250, 0.6), (1700, 0.75), (2000, 0.95)])
def test_switching_goes_with_the_square_of_the_voltage(run, clock_mhz, volts):
    report = run(DENSE_FP16, FREE | {"energy.fp16_mac_pj": 1, "dpu.clock_mhz": clock_mhz})
    assert report["chip"]["volts"] == volts
    assert report["energy_uj"]["dpu"] * 1e6 == approx(report["macs"] * (volts / 0.85) ** 2)


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_lower_voltage_takes_longer_and_less_energy(run, corpus, platform):
    blob = corpus / f"nets/resnet18-fp16/{platform}.blob"
    reports = [run(blob, {"power.clock_share": share}) for share in (1, 0.9, 0.8, 0.65)]
    for faster, slower in itertools.pairwise(reports):
        assert slower["chip"]["volts"] < faster["chip"]["volts"]
        assert slower["energy_uj"]["total"] < faster["energy_uj"]["total"]
        assert slower["latency_us"]["device"] > faster["latency_us"]["device"]


def test_a_share_of_the_clocks_is_like_slower_clocks(run, corpus):
    blob = corpus / "nets/resnet18-fp16/4000.blob"
    shared = run(blob, {"power.clock_share": 0.5})
    halved = run(blob, {"dpu.clock_mhz": 975, "fabric.clock_mhz": 557, "shave.clock_mhz": 557})
    assert shared["chip"] == halved["chip"]
    assert shared["latency_us"]["device"] == approx(halved["latency_us"]["device"], rel=0.03)
    assert shared["energy_uj"] == approx(halved["energy_uj"], rel=0.03)


def test_turbo_skips_the_ramp_and_efficient_never_leaves_it(run):
    def figures(mode, pace):
        report = run(INT8, {"power.mode": mode}, "--pace", pace)
        return report["latency_us"]["device"], report["energy_uj"]["total"]

    full, idle = figures("default", "sustained"), figures("default", "occasional")
    assert idle[0] > full[0] and idle[1] < full[1]
    assert figures("turbo", "occasional") == approx(full)
    assert figures("Efficient", "sustained") == approx(idle)
    assert run(INT8, None, "--pace=occasional")["chip"]["dpu_clock_mhz"] == 0.51 * 1950


@pytest.mark.parametrize("requests", [1, 3])
def test_a_power_limit_lowers_the_clock_just_enough(run, requests):
    blob, options = TRACES / "tiny-cnn.4000.tiles2.blob", ("--requests", requests)
    free = run(blob, None, *options)
    limit_w = 0.6 * free["power_w"]
    held = run(blob, {"power.limit_w": limit_w}, *options)
    assert 0.99 * limit_w < held["power_w"] <= limit_w
    assert held["latency_us"]["device"] > free["latency_us"]["device"]
    assert f"at {held['chip']['dpu_clock_mhz']:.0f} of its 1950 MHz" in held["notices"][-1]
    assert run(blob, {"power.limit_w": 1.01 * free["power_w"]}, *options) == free


def test_the_rail_shows_inferences_that_run_side_by_side(run, corpus):
    blob = corpus / "nets/resnet50-int8-timing/4000.u8.throughput.blob"
    three = run(blob, None, "--requests=8")
    assert three["power_w"] == approx(3 * on_rail_uj(three) / three["latency_us"]["device"], rel=0.05)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("power.limit_w=0.01", "power.limit_w is 0.01, and Core Ultra 9 288V draws"),
        ("voltage.high.clock_mhz=1000", "voltage.high must have a higher clock than voltage.low"),
        (
            "voltage.low.volts=0.5",
            "voltage.low must have a higher clock than voltage.lowest, and no lower a voltage",
        ),
        ("power.mode=eco", "must be default, turbo or efficient"),
    ],
)
def test_what_cannot_be_is_refused(vpu_sim, setting, message):
    result = vpu_sim("run", FP16, "--set", setting)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_trace_s_power_adds_up_to_the_energy(run, tmp_path):
    report = run(INT8, None, "--perfetto", tmp_path / "trace.pb")
    samples = read_protobuf((tmp_path / "trace.pb").read_bytes()).counters["Inference", "Power"]
    energy_nj = sum(watts * (end - start) for (start, watts), (end, _) in itertools.pairwise(samples))
    assert energy_nj / 1e3 == approx(on_rail_uj(report), rel=0.005)
    assert samples[-1][1] == 0


def test_a_scenario_s_mean_power_includes_its_idle_time(run, camera):
    alone, slow, fast = run(INT8), run(camera(INT8, 500)), run(camera(INT8, 1000))
    assert slow["metrics"]["energy_uj"] == approx(alone["energy_uj"]["total"], rel=0.1)
    assert slow["metrics"]["ddr_power_w"] == approx(500 * alone["energy_uj"]["ddr"] / 1e6, rel=1e-3)
    assert fast["metrics"]["power_w"] == approx(2 * slow["metrics"]["power_w"], rel=0.01)
    leaky = run(camera(INT8, 500), {"energy.asleep_w": 1})
    asleep = 1 - leaky["devices"][0]["awake_percent"] / 100
    assert 0.8 < asleep == approx(leaky["metrics"]["power_w"] - slow["metrics"]["power_w"], abs=1e-5)


def test_racing_to_idle_wins_only_where_being_awake_is_costly(run, camera):
    def energy_uj(mode, awake_w):
        return run(camera(INT8, 500), {"power.mode": mode, "energy.ddr_awake_w": awake_w})["metrics"][
            "energy_uj"
        ]

    assert energy_uj("efficient", 0) < energy_uj("turbo", 0)
    assert energy_uj("efficient", 5) > energy_uj("turbo", 5)


def test_a_limit_near_a_scenario_s_least_power_is_kept(run, camera):
    least_w = run(camera(INT8, 1000), {"power.clock_share": 950 / 1950})["metrics"]["power_w"]
    assert run(camera(INT8, 1000), {"power.clock_share": 0.25})["metrics"]["power_w"] > 1.01 * least_w
    assert run(camera(INT8, 1000), {"power.limit_w": 1.001 * least_w})["devices"][0]["dpu_clock_mhz"] >= 950


def test_each_device_of_a_scenario_keeps_its_own_limit(run, camera):
    scenario = camera(INT8, 1000, devices=("a", "b"))
    limit_w = 0.7 * run(scenario)["devices"][0]["power_w"]
    report = run(scenario, {"devices.b.power.limit_w": limit_w})
    free, held = report["devices"]
    assert free["dpu_clock_mhz"] == 1950 > held["dpu_clock_mhz"]
    assert 0.99 * limit_w < held["power_w"] <= limit_w + 1e-6
    assert sum("power limit" in notice for notice in report["notices"]) == 1


def test_a_whole_config_of_timing_alone_has_its_platform_s_estimates(run):
    blob, stored = TRACES / "tiny-cnn.3720.blob", Path(__file__).parent / "format-1" / "full-3720.yaml"
    assert "energy" not in yaml.safe_load(stored.read_text())
    own, stock = run(blob, None, "--config", stored), run(blob)
    assert (own["area_mm2"], own["chip"]["volts"]) == (stock["area_mm2"], stock["chip"]["volts"])


def test_the_gate_holds_energy(vpu_sim, tmp_path):
    checks = [
        {"metric": "energy_uj", "tolerance_percent": 2},
        {"metric": "energy_uj", "layer": "conv1", "tolerance_percent": 2},
        {"metric": "power_w", "max": 5},
    ]
    suite = tmp_path / "suite.yaml"
    suite.write_text(
        json.dumps({"entries": [{"blob": str(TRACES / "tiny-cnn.4000.profiled.blob"), "checks": checks}]})
    )
    vpu_sim("kpi", suite, "--update", check=True)
    vpu_sim("kpi", suite, check=True)
    result = vpu_sim("kpi", suite, "--set=energy.fp16_mac_pj=1000", "--json=-")
    assert result.returncode == 1
    [entry] = json.loads(result.stdout)["entries"]
    assert [check["result"] for check in entry["checks"]] == ["regressed", "regressed", "over budget"]


def test_the_measured_rail_is_matched(vpu_sim_binary, silicon):
    """These rows were fitted, so this guards against drift, and validates nothing."""
    loads = power_study.read_loads(vpu_sim_binary, silicon)
    assert len(loads) == 3
    for load in loads:
        report = load.report()
        for fps in (load.measured_fps(), None):
            assert load.watts(report, fps) == approx(float(load.row["watts"]), rel=0.15)
