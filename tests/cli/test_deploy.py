"""Holds each mode of `vpu-sim deploy` against queueing theory and against `run`."""

import json
import os
import shutil
import subprocess

import pytest
from blob_edits import TRACES, BlobFile
from playwright.sync_api import expect, sync_playwright
from pytest import approx
from trace_readers import read_protobuf, read_trace_json

CONFIGS = TRACES.parent / "configs"
SCENARIOS = CONFIGS / "scenarios"
TINY = str(TRACES / "tiny-cnn.4000.tiles2.blob")
CHAIN = str(TRACES / "long-chain.4000.blob")
# With these, a request costs its time on the device and nothing else.
NO_SOFTWARE = {
    f"host.{layer}.{way}_us": 0
    for layer in ("framework", "user_driver", "os", "kernel_driver", "job_scheduler")
    for way in ("submit", "complete")
} | {"host.tensor_us": 0, "host.sync_us_per_mb": 0, "power.wake_us": 0}
# Queueing theory has no server that falls asleep.
AWAKE = {"power.wake_us": 0}
SLOW_DPU = {"dpu.clock_mhz": 10}
SLOW_DDR = {"ddr.bandwidth_gb_s": 0.1, "ddr.npu_share": 1}


def npu(changes=None, **keys):
    return {"config": 4000, "set": changes or {}} | keys


def options_for(changes):
    return [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture
def scenario(tmp_path):
    def write(models, devices=None, duration_ms=50, **keys):
        path = tmp_path / "scenario.yaml"
        content = {"duration_ms": duration_ms, "devices": devices or {"npu": npu()}, "models": models}
        path.write_text(json.dumps(content | keys, indent=1))
        return path

    return write


@pytest.fixture
def report(vpu_sim):
    def of(path, changes=None):
        result = vpu_sim("deploy", path, "--json", "-", *options_for(changes or {}))
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return of


@pytest.fixture
def deploy(scenario, report):
    return lambda *arguments, **keys: report(scenario(*arguments, **keys))


@pytest.fixture
def alone(vpu_sim):
    """The report of `run`."""

    def of(blob, changes=None, *options):
        result = vpu_sim("run", blob, "--json", "-", *options_for(changes or {}), *options, check=True)
        return json.loads(result.stdout)

    return of


def service_us(run):
    """For how long a request holds its PE."""
    before = [i["time_us"] for i in run["latency_items"] if i["item"] in ("kernel driver", "waking the NPU")]
    return run["latency_us"]["firmware"] - sum(before)


def rate(result):
    return result["metrics"]["throughput_fps"]


def device_us(result):
    return [model["stages"][0]["device_us"] for model in result["models"]]


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_runs(vpu_sim, path, tmp_path):
    result = vpu_sim("deploy", path, "--json", tmp_path / "report.json", check=True)
    written = json.loads((tmp_path / "report.json").read_text())
    assert f"Bottleneck: {written['bottleneck']['name']}" in result.stdout
    assert all(model["completed"] > 0 and not model["overloaded"] for model in written["models"])
    assert all(0 <= resource["utilisation_percent"] <= 100.001 for resource in written["resources"])


def test_synchronous_requests_take_what_run_says(deploy, alone):
    result = deploy({"m": {"blob": TINY}}, warm_up_ms=1)
    end_to_end = alone(TINY)["latency_us"]["end_to_end"]
    assert result["metrics"]["p99_us"] == approx(end_to_end, rel=1e-6)
    assert result["metrics"]["queueing_us"] == 0
    assert rate(result) == approx(1e6 / end_to_end, rel=0.01)


def test_asynchronous_requests_hide_the_drivers_and_obey_littles_law(deploy, alone):
    result = deploy({"m": {"blob": TINY, "in_flight": 8}}, warm_up_ms=5)
    assert rate(result) == approx(1e6 / service_us(alone(TINY)), rel=0.01)
    assert rate(result) * result["metrics"]["mean_us"] / 1e6 == approx(8, rel=0.01)
    assert result["pes"][0]["utilisation_percent"] == approx(100)


@pytest.mark.parametrize("load", [0.3, 0.6])
def test_poisson_arrivals_wait_as_in_an_md1_queue(deploy, alone, load):
    blob = str(TRACES / "tiny-cnn.5020.blob")
    service = service_us(alone(blob))
    model = {"blob": blob, "arrivals": "poisson", "rate_hz": 1e6 * load / service}
    result = deploy({"m": model}, {"npu": npu(AWAKE, config=5020)}, duration_ms=40_000 * service / load / 1e3)
    assert result["metrics"]["queueing_us"] == approx(load * service / (2 * (1 - load)), rel=0.05)
    assert result["pes"][0]["utilisation_percent"] == approx(100 * load, rel=0.02)
    assert not result["models"][0]["overloaded"]


@pytest.mark.parametrize(
    ("changes", "slowest", "period_us"),
    [
        ({}, "decode", 900 / 2),
        ({"models.video.decode.threads": 3}, "pre-process", 350),
        ({"models.video.transfer in.gb_s": 0.1}, "transfer in", 100352 / 100),
        ({"models.video.post-process.time_us": 700}, "post-process", 700),
    ],
)
def test_a_pipeline_runs_at_the_rate_of_its_slowest_stage(report, changes, slowest, period_us):
    result = report(SCENARIOS / "streaming.yaml", changes)
    assert rate(result) == approx(1e6 / period_us, rel=0.01)
    assert result["bottleneck"]["name"] == f"stage {slowest} of video"
    stages = result["models"][0]["stages"]
    assert all(stage["queue"]["peak"] <= 2 for stage in stages)
    index = [stage["name"] for stage in stages].index(slowest)
    assert index == 0 or stages[index - 1]["blocked_percent"] > 1
    assert all(stage["blocked_percent"] == 0 for stage in stages[index:])


@pytest.mark.parametrize(("rate_hz", "is_limit"), [(130, False), (750, False), (900, True), (1500, True)])
def test_a_stage_with_time_to_spare_is_no_bottleneck(deploy, rate_hz, is_limit):
    stages = [{"name": "decode", "time_us": 1000}, {"name": "detect", "blob": TINY}]
    result = deploy({"m": {"arrivals": "periodic", "rate_hz": rate_hz, "stages": stages}}, duration_ms=200)
    expected = ("stage decode of m", "stage") if is_limit else ("the arrivals", "demand")
    for bottleneck in (result["bottleneck"], result["models"][0]["bottleneck"]):
        assert (bottleneck["name"], bottleneck["kind"]) == expected


def test_too_few_requests_in_flight_are_the_bottleneck(deploy):
    stages = [{"name": name, "time_us": 1000} for name in "ab"] + [{"name": "c", "blob": TINY}]
    one, many = (deploy({"m": {"in_flight": count, "stages": stages}}) for count in (1, 4))
    assert one["bottleneck"]["name"] == "the number of requests in flight"
    assert many["bottleneck"]["kind"] == "stage"
    assert rate(many) > 2 * rate(one)


def test_one_core_does_all_the_hosts_work_in_turn(report):
    result = report(SCENARIOS / "streaming.yaml", {"host_cores": 1, "duration_ms": 500} | NO_SOFTWARE)
    assert rate(result) == approx(1e6 / (900 + 350 + 150 + (100352 + 3136) / 4000), rel=0.02)
    assert result["bottleneck"]["kind"] == "host_cores"


@pytest.mark.parametrize(("changes", "least", "most"), [(SLOW_DDR, 1.7, 2.05), (SLOW_DPU, 0.999, 1.02)])
def test_memory_bound_models_slow_each_other_and_compute_bound_ones_barely_do(deploy, changes, least, most):
    devices = {"npu": npu(NO_SOFTWARE | changes, pes={"a": 2, "b": 2})}
    models = {"x": {"blob": TINY, "pes": "a"}, "y": {"blob": TINY, "pes": "b"}}
    together = deploy(models, devices, duration_ms=200)
    for (name, model), shared_us in zip(models.items(), device_us(together), strict=True):
        (alone_us,) = device_us(deploy({name: model}, devices))
        assert least < shared_us / alone_us < most
    assert (together["bottleneck"]["kind"] == "ddr") == (changes is SLOW_DDR)


def test_pes_multiply_the_rate_until_the_firmware_is_busy(deploy, alone):
    def on_three(changes):
        devices = {"npu": npu(changes, pes={"a": 2, "b": 2, "c": 2})}
        return deploy({"m": {"blob": TINY, "in_flight": 9}}, devices, duration_ms=200, warm_up_ms=10)

    slow = NO_SOFTWARE | SLOW_DPU
    assert rate(on_three(slow)) == approx(3e6 / service_us(alone(TINY, slow)), rel=0.03)
    fast = on_three({})
    assert rate(fast) == approx(alone(TINY, {}, "--requests", 9)["throughput_fps"], rel=0.03)
    assert fast["bottleneck"]["kind"] == "firmware"


def test_priorities_give_cobhams_waits(deploy, alone):
    blob = str(TRACES / "tiny-cnn.5020.blob")
    service, load = service_us(alone(blob)), 0.3
    model = {"blob": blob, "arrivals": "poisson", "rate_hz": 1e6 * load / service, "requests": 16}
    models = {"high": model | {"priority": 1}, "low": model}
    metrics = deploy(models, {"npu": npu(AWAKE, config=5020)}, duration_ms=70_000 * service / 1e3)["metrics"]
    residual = 2 * load * service / 2
    assert metrics["high.queueing_us"] == approx(residual / (1 - load), rel=0.05)
    assert metrics["low.queueing_us"] == approx(residual / (1 - load) / (1 - 2 * load), rel=0.08)


def test_models_that_alternate_pay_for_every_switch(deploy, alone):
    result = deploy({"x": {"blob": TINY}, "y": {"blob": CHAIN}}, {"npu": npu(switch_us=300)}, duration_ms=200)
    round_us = service_us(alone(TINY)) + service_us(alone(CHAIN)) + 2 * 300
    assert rate(result) == approx(2e6 / round_us, rel=0.01)
    assert result["pes"][0]["switches"] == result["pes"][0]["inferences"] - 1


@pytest.mark.parametrize(
    ("config", "names"),
    [
        (3720, ["tiny-cnn.3720", "long-chain.3720"]),
        (4000, ["tiny-cnn.4000.full-wlm", "long-chain.4000", "residual-int8.4000"]),
    ],
)
def test_a_pe_runs_blobs_of_other_sizes_and_styles_in_turn(deploy, alone, config, names):
    blobs = [TRACES / f"{name}.blob" for name in names]
    models = {f"m{index}": {"blob": str(blob)} for index, blob in enumerate(blobs)}
    result = deploy(models, {"npu": {"config": config}}, duration_ms=30, warm_up_ms=10)
    assert device_us(result) == approx([alone(blob)["latency_us"]["device"] for blob in blobs], rel=0.002)
    assert any("no switch_us" in notice for notice in result["notices"])


def test_shaves_follow_the_style_and_start_cold_after_a_switch(deploy, alone, corpus):
    blobs = [corpus / "options" / f"encoder.4000.{option}.blob" for option in ("full-wlm", "tiles3")]
    models = {f"m{index}": {"blob": str(blob)} for index, blob in enumerate(blobs)}
    booted = {"shave.boot_us": 0}
    result = deploy(models, {"npu": npu(booted)}, duration_ms=20, warm_up_ms=5)
    for blob, time_us in zip(blobs, device_us(result), strict=True):
        run = alone(blob, booted)
        assert time_us == approx(run["first_latency_us"]["device"], rel=0.01)
        assert time_us > 1.01 * run["latency_us"]["device"]


def test_a_chain_runs_at_the_rate_of_its_slower_pe(report, alone):
    result = report(SCENARIOS / "chain-over-pes.yaml", NO_SOFTWARE)
    times = [service_us(alone(blob, NO_SOFTWARE | SLOW_DPU)) for blob in (TINY, CHAIN)]
    assert rate(result) == approx(1e6 / max(times), rel=0.02)
    assert result["bottleneck"]["name"] == ("PE front" if times[0] > times[1] else "PE back")
    one = report(SCENARIOS / "chain-over-pes.yaml", NO_SOFTWARE | {"models.network.in_flight": 1})
    assert one["metrics"]["p50_us"] == approx(sum(times), rel=0.001)


def test_a_dedicated_block_raises_the_rate_and_the_slower_block_sets_it(report, alone):
    path = SCENARIOS / "throughput-mode.yaml"
    whole, split = report(SCENARIOS / "latency-mode.yaml"), report(path)
    assert rate(split) > 1.1 * rate(whole)
    assert split["metrics"]["p50_us"] > whole["metrics"]["p50_us"]
    assert rate(split) == approx(1e6 / service_us(alone(TRACES / "long-chain.5010.blob", SLOW_DPU)), rel=0.02)
    assert split["bottleneck"]["name"] == "PE main"

    slow = report(path, {"devices.stem.dpu.clock_mhz": 3})
    stem = alone(TRACES / "tiny-cnn.5020.blob", {"dpu.clock_mhz": 3})
    assert rate(slow) == approx(1e6 / service_us(stem), rel=0.02)
    assert slow["bottleneck"]["name"] == "PE stem"
    assert any("stem shares a DDR of 136.5 GB/s" in notice for notice in split["notices"])


def test_devices_add_up_unless_they_share_what_limits_them(deploy):
    def with_devices(count, changes, **keys):
        devices = {f"d{index}": npu(changes, **keys) for index in range(count)}
        return deploy({"m": {"blob": TINY, "in_flight": 4 * count}}, devices, duration_ms=200, warm_up_ms=20)

    assert rate(with_devices(3, {})) == approx(3 * rate(with_devices(1, {})), rel=0.01)
    slow = NO_SOFTWARE | SLOW_DDR
    shared = with_devices(2, slow)
    assert rate(shared) == approx(0.1e9 / shared["metrics"]["ddr_bytes"], rel=0.03)
    assert rate(shared) < 1.15 * rate(with_devices(1, slow))
    own = {"ddr": "own", "link_gb_s": 10}
    assert rate(with_devices(2, slow, **own)) == approx(2 * rate(with_devices(1, slow, **own)), rel=0.03)

    narrow = with_devices(1, {}, ddr="own", link_gb_s=0.05)
    assert rate(narrow) == approx(0.05e9 / 24576, rel=0.02)
    assert narrow["bottleneck"]["kind"] == "link"


def test_a_burst_from_a_file_queues_drops_and_misses(deploy, alone, tmp_path):
    (tmp_path / "times.csv").write_text("Time ms\n" + "1\n" * 6 + "99\n")
    service = service_us(alone(TINY, NO_SOFTWARE))
    model = {"blob": TINY, "arrivals": "file", "arrivals_file": "times.csv", "requests": 1, "queue": 3}
    result = deploy({"m": model | {"deadline_us": 2.5 * service}}, {"npu": npu(NO_SOFTWARE)})
    (figures,) = result["models"]
    assert [figures[key] for key in ("arrived", "completed", "dropped", "missed_deadlines")] == [6, 4, 2, 4]
    latency = figures["latency_us"]
    assert [latency["min"], latency["p50"], latency["p95"]] == approx([service, 2 * service, 4 * service])
    assert figures["queueing_us"]["mean"] == approx(1.5 * service)
    assert "duration_ms leaves out 1 arrival of m." in result["notices"]


@pytest.mark.parametrize(("load", "overloaded"), [(0.99, False), (1.1, True)])
def test_overload_is_reported(vpu_sim, scenario, report, alone, load, overloaded):
    rate_hz = load * 1e6 / service_us(alone(TINY))
    path = scenario({"m": {"blob": TINY, "arrivals": "periodic", "rate_hz": rate_hz, "deadline_us": 300}})
    (figures,) = report(path)["models"]
    assert figures["overloaded"] == overloaded == ("OVERLOADED" in vpu_sim("deploy", path).stdout)
    assert figures["arrived"] == figures["completed"] + figures["unfinished"]
    assert (figures["missed_deadlines"] > figures["completed"]) == overloaded


def test_a_starved_model_has_no_latency_to_pass_a_gate_with(deploy):
    low = {"blob": TINY, "arrivals": "periodic", "rate_hz": 1000, "offset_us": 100, "deadline_us": 5000}
    result = deploy({"high": {"blob": TINY, "priority": 1, "in_flight": 4}, "low": low})
    assert result["models"][1]["latency_us"] is None
    assert not {"p99_us", "low.p99_us"} & result["metrics"].keys()
    assert (result["metrics"]["low.missed_deadlines"], result["metrics"]["overloaded"]) == (45, 1)


def test_the_seed_decides_the_arrivals(report):
    path, short = SCENARIOS / "asynchronous.yaml", {"duration_ms": 50}
    assert report(path, short) == report(path, short)
    assert report(path, short)["metrics"] != report(path, short | {"seed": 2})["metrics"]


def test_memory_does_not_grow_with_the_run(vpu_sim_binary, scenario):
    def peak_kib(duration_ms):
        path = scenario({"m": {"blob": TINY}}, duration_ms=duration_ms)
        process = subprocess.Popen([vpu_sim_binary, "deploy", path], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak_kib(4000) < 1.1 * peak_kib(1000)


@pytest.mark.parametrize(
    ("model", "device", "cause"),
    [
        ({}, {"pes": {"a": 4, "b": 4}}, "take 8 tiles, and the chip has 6"),
        ({}, {"pes": {"a": 1}}, "compiled for 2 tiles, and PE 'a' has 1"),
        ({}, {"config": 3720}, "compiled for platform 4000"),
        ({}, {"config": "absent"}, "neither a file nor a built-in config"),
        ({}, {"memory_mib": 0.01}, "MiB, and its memory_mib is 0.01"),
        ({}, {"set": {"dpu.clok_mhz": 1}}, "'dpu.clock_mhz'"),
        ({}, {"ddr": "own"}, "link_gb_s"),
        ({"pes": ["nup"]}, {}, "must be one of npu, not 'nup'"),
        ({"blob": "absent.blob"}, {}, "absent.blob"),
        ({"deadline": 1}, {}, "'deadline_us'"),
        ({"rate_hz": 30}, {}, "does not go with 'arrivals: closed'"),
        ({"arrivals": "poisson"}, {}, "rate_hz"),
        ({"arrivals": "poisson", "rate_hz": 1e9}, {}, "shorten duration_ms"),
        ({"requests": 0}, {}, "requests must be"),
    ],
)
def test_a_faulty_scenario_is_refused_with_its_line(vpu_sim, scenario, model, device, cause):
    path = scenario({"m": {"blob": TINY} | model}, {"npu": npu() | device})
    result = vpu_sim("deploy", path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.removeprefix(f"vpu-sim: {path}:")[0].isdigit()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "models.m.in_flihgt=2"], "'models.m.in_flight'"),
        (["--set", "devices.gpu.tiles=2"], "unknown key"),
        (["--set", "warm_up_ms=50"], "less than duration_ms"),
        (["--set", "barrier.per_tile=1"], "while running"),
        (["--config", "5010"], "is a 5010"),
    ],
)
def test_faulty_options_are_refused(vpu_sim, scenario, options, cause):
    result = vpu_sim("deploy", scenario({"m": {"blob": TINY}}), *options)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_newer_format_and_an_output_over_an_input_are_refused(vpu_sim, scenario, tmp_path):
    blob = shutil.copy(TINY, tmp_path)
    assert vpu_sim("deploy", scenario({"m": {"blob": blob}}), "--json", blob).returncode == 2
    assert vpu_sim("deploy", scenario({"m": {"blob": blob}})).returncode == 0
    assert "format" in vpu_sim("deploy", scenario({"m": {"blob": blob}}, format=2)).stderr


def test_a_stall_is_a_finding(vpu_sim, scenario, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "link"), 0)
    models = {
        "bad": {"blob": str(blob.save(tmp_path)), "pes": "a", "arrivals": "periodic", "rate_hz": 1000},
        "good": {"blob": TINY, "pes": "b"},
    }
    path = scenario(models, {"npu": npu(pes={"a": 4, "b": 2})})
    result = vpu_sim("deploy", path, "--json", "-", "--perfetto", tmp_path / "t", "--html", tmp_path / "p")
    assert result.returncode == 1
    assert "PE a: " in result.stderr
    assert "waits for barrier" in result.stderr
    assert json.loads(result.stdout)["metrics"] == {}


def test_the_gate_catches_missed_deadlines_and_regressions(vpu_sim, tmp_path):
    assert vpu_sim("kpi", CONFIGS / "kpi-scenarios.yaml").returncode == 0
    late = vpu_sim("kpi", CONFIGS / "kpi-scenarios.yaml", "--set", "dpu.clock_mhz=3")
    assert late.returncode == 1
    assert "camera.missed_deadlines is" in late.stdout

    suite = tmp_path / "suite.yaml"
    checks = [{"metric": "classifier.p99_us", "tolerance_percent": 1}]
    suite.write_text(
        json.dumps({"entries": [{"scenario": str(SCENARIOS / "synchronous.yaml"), "checks": checks}]})
    )
    assert vpu_sim("kpi", suite, "--update").returncode == 0
    assert vpu_sim("kpi", suite).returncode == 0
    assert vpu_sim("kpi", suite, "--set", "models.classifier.in_flight=8").returncode == 1


def test_the_trace_agrees_with_the_report_and_is_bounded(vpu_sim, scenario, tmp_path):
    def trace(duration_ms, name):
        stages = [{"name": "decode", "time_us": 100}, {"name": "infer", "blob": TINY}]
        path = scenario({"m": {"stages": stages}}, duration_ms=duration_ms)
        result = vpu_sim("deploy", path, "--json", "-", "--perfetto", tmp_path / name, check=True)
        return tmp_path / name, json.loads(result.stdout)["models"][0]

    binary, model = trace(5, "trace.pftrace")
    for read in read_protobuf(binary.read_bytes()), read_trace_json(trace(5, "trace.json")[0].read_text()):
        requests = read.on("requests")
        assert len(requests) == model["completed"]
        assert max(piece.end - piece.start for piece in requests) == approx(
            1e3 * model["latency_us"]["max"], abs=1
        )
        assert {piece.name for piece in read.on("PE npu")} == {"firmware", "m: infer"}
        assert {piece.group for piece in read.on(r"DPU \d")} == {"PE npu"}
        assert {(first.name, second.name) for first, second in read.flows} == {("m: decode", "m: infer")}
    assert trace(1500, "a")[0].read_bytes() == trace(2000, "b")[0].read_bytes()


def test_the_page_shows_the_report(vpu_sim, tmp_path):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("there is no chromium: run scripts/setup")
    path = tmp_path / "page.html"
    result = json.loads(vpu_sim("deploy", SCENARIOS / "streaming.yaml", "--html", path, "--json", "-").stdout)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(path.as_uri())
        expect(page.locator("#models strong")).to_have_text(f"{rate(result):,.1f}")
        expect(page.locator("#utilisation header")).to_contain_text(result["bottleneck"]["name"])
        expect(page.locator("#stages tbody tr")).to_have_count(6)
        expect(page.locator("#latency circle")).to_have_count(101)
        page.locator("#timeline .tracks").click(position={"x": 400, "y": 60})
    assert faults == []
