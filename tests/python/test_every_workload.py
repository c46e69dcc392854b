"""Every command, with every output, on a blob, a package and a scenario."""

import csv
import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx_graph import Graph
from split_models import mixed_network
from trace_readers import read_protobuf, read_trace_json, read_vcd

import vpu_sim as api

ROOT = Path(__file__).resolve().parents[2]
FILES = {"blob": "m.blob", "package": "m.vpkg", "scenario": "s.yaml"}
SCENARIO = """
format: 1
duration_ms: 20
devices: {npu: {config: 4000}}
models:
  plain: {blob: m.blob}
  split:
    stages:
      - {name: in, transfer: inputs, gb_s: 4}
      - {name: execute, blob: m.vpkg, requests: 2}
"""

RUN_OUTPUTS = ["json", "csv", "html", "perfetto", "perfetto.json", "vcd"]
COMMANDS = {
    "run": (["run", "FILE"], RUN_OUTPUTS),
    "deploy": (["deploy", "FILE"], RUN_OUTPUTS),
    "sweep": (["sweep", "FILE", "--vary=dpu.clock_mhz=500,1500"], ["json", "csv", "html"]),
    "diff": (["diff", "FILE", "FILE", "--set-b=dpu.clock_mhz=500"], ["json"]),
    "kpi": (["kpi", "suite.yaml"], ["json", "junit", "markdown"]),
    "check": (["check", "FILE"], ["json"]),
    "inspect": (["inspect", "FILE"], ["json"]),
    "weights": (["weights", "FILE"], ["json", "csv"]),
    "cost": (["cost", "rows.csv"], []),
    "calibrate": (["calibrate", "rows.csv", "--fit=host.os.*", "--folds=0"], ["output"]),
    "run --requests": (["run", "FILE", "--requests=3"], ["json"]),
    "run --explain": (["run", "FILE", "--explain"], ["json"]),
    "run --jitter": (["run", "FILE", "--jitter=1"], ["json"]),
    "run --dump-layers": (["run", "FILE", "INPUTS", "--dump-layers=layers"], ["json", "csv", "html"]),
    "run --shape": (["run", "FILE", "--shape=1x3x64x64"], []),
    "run --target": (["run", "FILE", "TARGET"], RUN_OUTPUTS),
}
# These take an ONNX model, a language model, a program, operators, a compiler, a config or nothing.
# `serve` gets its work from `run --target`.
WITHOUT_WORKLOAD = {
    "tune",
    "compile",
    "llm",
    "exec",
    "serve",
    "operators",
    "learn-kernels",
    "doctor",
    "config",
}

STATES_ITS_OWN = "a scenario states its own models and requests, and only times them"
REASONS = {
    ("cost", "scenario"): "a row is one network's measurement",
    ("calibrate", "scenario"): "a row is one network's measurement",
    ("run --requests", "scenario"): STATES_ITS_OWN,
    ("run --explain", "scenario"): STATES_ITS_OWN,
    ("run --dump-layers", "scenario"): STATES_ITS_OWN,
    ("run --shape", "scenario"): STATES_ITS_OWN,
    ("run --shape", "package"): "compiled for fixed shapes",
    ("run --target", "scenario"): "it names other files, and a server opens none",
}

READERS = {
    "json": lambda path: json.loads(path.read_text())["schema"] == 1,
    "csv": lambda path: len(list(csv.DictReader(path.read_text().splitlines()))) >= 1,
    "html": lambda path: "function main(" in path.read_text(),
    "perfetto": lambda path: len(read_protobuf(path.read_bytes()).slices) > 10,
    "perfetto.json": lambda path: len(read_trace_json(path.read_text()).slices) > 10,
    "vcd": lambda path: max(map(len, read_vcd(path).values())) > 10 and path.with_suffix(".gtkw").exists(),
    "junit": lambda path: ElementTree.parse(path).getroot().get("tests") == "1",
    "output": lambda path: "complete_us" in path.read_text(),
    "markdown": lambda path: "throughput" in path.read_text(),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "traces/tiny-cnn.4000.blob", "m.blob")
    shutil.copy(Path(__file__).with_name("format-1.vpkg"), "m.vpkg")
    Path("s.yaml").write_text(SCENARIO)


def report_of(vpu_sim, *arguments):
    done = vpu_sim(*arguments, "--json=-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def input_options(kind):
    inputs = mixed_network().inputs if kind == "package" else {"": np.ones((1, 3, 64, 64), np.float32)}
    for name, values in inputs.items():
        np.save(f"in-{name}.npy", values)
    return [f"--input={name}=in-{name}.npy" for name in inputs]


def test_no_command_or_output_is_left_out(vpu_sim):
    listed = vpu_sim("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    commands = {line.split()[0] for line in listed.splitlines() if line[2:3].strip()}
    assert commands == {name.split()[0] for name in COMMANDS} | WITHOUT_WORKLOAD
    for command in commands - WITHOUT_WORKLOAD:
        outputs = set(re.findall(r"--(\w+) FILE[^\n]*?\s+Write ", vpu_sim(command, "--help").stdout))
        assert outputs == {output.removesuffix(".json") for output in COMMANDS[command][1]}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("command", COMMANDS)
def test_each_pair_works_or_gives_its_reason(vpu_sim, serve, command, kind):
    key = "scenario" if kind == "scenario" else "blob"
    Path("suite.yaml").write_text(
        f"format: 1\nentries: [{{{key}: {FILES[kind]}, checks: [{{metric: throughput_fps, min: 1}}]}}]"
    )
    Path("rows.csv").write_text(f"blob,metric,value,unit\n{FILES[kind]},latency,900,us\n")
    placeholders = {
        "FILE": lambda: [FILES[kind]],
        "INPUTS": lambda: input_options(kind),
        "TARGET": lambda: ["--target", serve().url],
    }
    words, outputs = COMMANDS[command]
    arguments = [
        each for word in words for each in (placeholders[word]() if word in placeholders else [word])
    ]

    done = vpu_sim(*arguments)
    if reason := REASONS.get((command, kind)):
        assert (done.returncode, done.stdout) == (2, "")
        assert reason in done.stderr
        return
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("\n") >= 2

    # One run can write only one of the two forms of trace.
    for batch in ([form for form in outputs if "." not in form], [form for form in outputs if "." in form]):
        if batch:
            done = vpu_sim(*arguments, *(f"--{form.split('.')[0]}=out.{form}" for form in batch))
            assert done.returncode == 0, done.stderr
        for form in batch:
            assert READERS[form](Path(f"out.{form}")), form


def test_a_package_takes_what_its_parts_take_alone(vpu_sim):
    parts = [report_of(vpu_sim, "run", "m.vpkg", f"--blob={blob}", "--explain") for blob in range(2)]
    whole = report_of(vpu_sim, "run", "m.vpkg", "--explain", "--vcd=w.vcd")
    on_npu = [part for part in whole["parts"] if part["device"] == "npu"]
    assert [part["latency_us"] for part in on_npu] == [part["latency_us"] for part in parts]

    def host_saving_us(report):
        return next(finding["saving_us"] for finding in report["findings"] if finding["kind"] == "host")

    assert host_saving_us(whole) == pytest.approx(sum(map(host_saving_us, parts)))
    edges_us = [time / 1e6 for time, _ in read_vcd(Path("w.vcd"))["npu.running"][1:]]
    assert np.diff(edges_us)[::2] == pytest.approx([part["latency_us"]["device"] for part in parts])

    row = report_of(vpu_sim, "sweep", "m.vpkg")["rows"][0]
    assert row["device_us"] == whole["latency_us"]["device"]
    assert row["ddr_traffic_bytes"] == sum(layer["ddr_bytes"] for layer in whole["layers"])


def test_requests_in_flight_overlap_a_packages_parts(vpu_sim):
    one, four = (report_of(vpu_sim, "run", "m.vpkg", f"--requests={count}") for count in (1, 4))
    assert four["latency_us"] == one["latency_us"]
    assert 1.5 * one["throughput_fps"] < four["throughput_fps"] < 1e6 / one["latency_us"]["device"]
    assert one["measured_throughput_fps"] == pytest.approx(1e6 / one["total_us"])


def test_requests_share_the_cores_that_cpu_parts_run_on(vpu_sim):
    g = Graph()
    g.output("y", g.Sin(g.input((1, 64, 64, 64))))
    api.compile(g.model(), pin={"*": "cpu"}).save("cpu.vpkg")
    report = report_of(vpu_sim, "run", "cpu.vpkg", "--requests=256")
    cores = min(len(os.sched_getaffinity(0)), 256)
    assert report["measured_throughput_fps"] == pytest.approx(cores * 1e6 / report["total_us"], rel=0.01)


@pytest.fixture
def one_part():
    """A package that is one blob, and that blob alone."""
    g = Graph()
    g.output("y", g.Relu(g.conv(g.input((1, 16, 32, 32)), 16, 32, 3)))
    onnx.save(g.model(), "one.onnx")
    api.compile("one.onnx").save("one.vpkg")


@pytest.mark.parametrize(
    "options", [[], ["--pace=cold"], ["--iterations=2"], ["--jitter=5", "--iterations=50"]]
)
def test_a_package_of_one_part_has_the_throughput_of_its_blob(vpu_sim, one_part, options):
    whole, part = (
        report_of(vpu_sim, "run", "one.vpkg", "--requests=4", *options, *blob) for blob in ([], ["--blob=0"])
    )
    assert whole["throughput_fps"] == part["throughput_fps"]


def test_cost_samples_a_package_from_a_cold_start_and_counts_its_cpu_parts(vpu_sim, one_part):
    assert vpu_sim("compile", "one.onnx", "-o", "one.blob").returncode == 0
    rows = [
        "one.blob,device,us,median of 30",
        "one.vpkg,device,us,median of 30",
        "one.vpkg,device,us,",
        "m.vpkg,latency,us,",
    ]
    done = vpu_sim("cost", "-", input="\n".join(["blob,metric,unit,statistic", *rows]))
    blob, sampled, sustained, split = (
        float(row["predicted"]) for row in csv.DictReader(done.stdout.splitlines())
    )
    assert sampled == pytest.approx(blob, rel=0.01)
    assert sampled > 1.2 * sustained
    assert split > report_of(vpu_sim, "run", "m.vpkg")["latency_us"]["end_to_end"] + 1
    assert "measured on this machine" in done.stderr


@pytest.mark.parametrize(
    "models", ["{a: {blob: m.blob}}", "{a: {blob: m.blob, pes: big}, b: {blob: m.blob, pes: small}}"]
)
def test_check_tries_a_blob_on_each_device_that_may_run_it(vpu_sim, models):
    devices = "{big: {config: 4000}, small: {config: 4000, set: {barrier.per_tile: 2}}}"
    Path("s.yaml").write_text(f"format: 1\nduration_ms: 1\ndevices: {devices}\nmodels: {models}")
    done = vpu_sim("check", "s.yaml", "--json=-")
    assert done.returncode == 1
    assert {finding["device"] for finding in json.loads(done.stdout)["findings"]} == {"small"}
    assert (
        report_of(vpu_sim, "weights", "s.yaml")["total"] == report_of(vpu_sim, "weights", "m.blob")["total"]
    )


def test_a_sweep_can_give_a_scenario_the_chip_that_it_needs(vpu_sim):
    Path("s.yaml").write_text(SCENARIO.split("  split:")[0].replace("4000}", "4000, set: {tiles: 1}}"))
    assert "recompile it for fewer tiles" in vpu_sim("deploy", "s.yaml").stderr
    assert report_of(vpu_sim, "sweep", "s.yaml", "--vary=tiles=6")["rows"][0]["throughput_fps"] > 0


def test_pythons_run_points_a_scenario_to_deploy():
    with pytest.raises(api.BadInput, match="deploy"):
        api.run("s.yaml")
    assert (
        api.deploy(Path("m.blob").read_bytes(), requests=1, csv="stages.csv").json["metrics"]["dropped"] == 0
    )
    assert Path("stages.csv").read_text().startswith("model,name,")


def test_a_deployed_package_spends_the_time_of_its_cpu_parts(vpu_sim):
    alone = report_of(vpu_sim, "run", "m.vpkg")
    deployed = report_of(vpu_sim, "deploy", "m.vpkg", "--requests=1")
    (stage,) = deployed["models"][0]["stages"]
    # Its parts take turns on the tiles, so each finds the SHAVEs' caches cold.
    assert stage["device_us"] >= alone["latency_us"]["device"]
    host_us = alone["latency_us"]["end_to_end"] - alone["latency_us"]["device"]
    assert stage["work_us"] - stage["device_us"] > host_us + 1
    assert any("measured on one core of this machine" in notice for notice in deployed["notices"])


@pytest.mark.parametrize("requests", [1, 4])
def test_a_deployed_blob_has_the_throughput_of_its_run(vpu_sim, requests):
    run, deployed = (
        report_of(vpu_sim, name, "m.blob", f"--requests={requests}") for name in ("run", "deploy")
    )
    assert deployed["metrics"]["throughput_fps"] == pytest.approx(run["throughput_fps"], rel=0.02)
    assert deployed["models"][0]["completed"] >= 100


def test_the_layers_of_a_packages_parts_share_one_index(vpu_sim):
    report_of(vpu_sim, "run", "m.vpkg", *input_options("package"), "--dump-layers=layers")
    layers = json.loads(Path("layers/index.json").read_text())["layers"]
    assert len({layer["part"] for layer in layers}) == 2
    listed = {entry["file"] for layer in layers for entry in layer["files"]}
    assert listed == {file.name for file in Path("layers").glob("*.npy")}


def test_a_saved_report_of_a_scenario_compares_as_the_scenario_does(vpu_sim):
    Path("s.yaml").write_text(SCENARIO.split("  split:")[0])
    assert vpu_sim("run", "s.yaml", "--json=saved.json").returncode == 0
    totals = report_of(vpu_sim, "diff", "saved.json", "s.yaml")["totals"]
    assert {total["status"] for total in totals} == {"same"}
    assert {"throughput_fps", "plain.p99_us"} <= {total["name"] for total in totals}
