"""A package's file, its runs and its reports, from Python and on the command line."""

import copy
import csv
import json
import random
import re
import shutil
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_graph import Graph
from playwright.sync_api import expect, sync_playwright
from split_models import assert_same, mixed_network, reference, unsupported
from trace_readers import read_protobuf, read_trace_json

import vpu_sim as api
from vpu_sim._package_file import HEADER, MEMBER, pack, read_manifest

# `mixed_network`, as the first release of packages compiled it. It must open for ever, so never replace it.
FORMAT_1 = Path(__file__).with_name("format-1.vpkg")

NETWORK = mixed_network()
EXPECTED = reference(NETWORK.model(), NETWORK.inputs)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the model, its package and its inputs."""
    monkeypatch.chdir(tmp_path)
    onnx.save(NETWORK.model(), "m.onnx")
    shutil.copy(FORMAT_1, "m.vpkg")
    for name, values in NETWORK.inputs.items():
        np.save(name, values)
    return tmp_path


INPUTS = [f"--input={name}={name}.npy" for name in NETWORK.inputs]


def members(content):
    start = HEADER.size + HEADER.unpack_from(content)[2] * MEMBER.size
    for _, _, size in MEMBER.iter_unpack(content[HEADER.size : start]):
        yield content[start : start + size]
        start += size


def with_part(number, change):
    content = FORMAT_1.read_bytes()
    parts = list(members(content))[1:]
    parts[number] = change(parts[number])
    return pack(read_manifest(content), parts)


def test_compile_run_save_and_load(folder):
    package = api.compile("m.onnx")
    outputs = package.run(NETWORK.inputs)
    assert_same(outputs, EXPECTED)
    package.save("saved")
    Path("m.onnx").unlink()
    loaded = api.load("saved")
    assert loaded.placement == package.placement
    assert_same(loaded.run(NETWORK.inputs), outputs, tolerance=0)
    with pytest.raises(api.BadInput, match="outputs need inputs"):
        loaded.run(None)


def test_the_command_line_makes_the_same_file_and_outputs(folder, vpu_sim):
    done = vpu_sim("compile", "m.onnx", "-o", "own.vpkg", "--pin", "Conv0=cpu", "--set", "dpu.clock_mhz=900")
    assert done.returncode == 0, done.stderr
    assert "Conv0 (Conv): it is pinned to the CPU" in done.stderr
    same = api.compile("m.onnx", pin={"Conv0": "cpu"}, set={"dpu.clock_mhz": 900})
    assert Path("own.vpkg").read_bytes() == bytes(same)

    np.save("wrong", EXPECTED["logits"] * 1.1)
    done = vpu_sim("run", "own.vpkg", *INPUTS, "--output-dir=out", "--expect=logits=wrong.npy")
    assert done.returncode == 1
    assert "'logits' is not as expected" in done.stderr
    assert_same({name: np.load(f"out/{name}.npy") for name in EXPECTED}, EXPECTED)
    assert max(map(len, done.stdout.splitlines())) <= 110
    assert re.search(r" Add, Conv, Identity, 4 more$", done.stdout, re.MULTILINE)


def test_a_package_keeps_its_chip(folder):
    Path("chip.yaml").write_text("format: 1\nextends: 4000\nname: 'big: #1'\ndpu: {clock_mhz: 900}\n")
    package = api.compile("m.onnx", config="chip.yaml")
    Path("chip.yaml").unlink()

    def chip(**keywords):
        found = package.simulate(**keywords).json["chip"]
        return found["name"], found["dpu_clock_mhz"]

    assert chip() == chip(blob_index=1) == ("big: #1", 900)
    assert chip(set={"dpu.clock_mhz": 800}) == ("big: #1", 800)
    assert chip(config="4000")[1] > 900


def test_the_report_keeps_simulated_and_measured_time_apart(folder):
    package = api.load(FORMAT_1)
    result = package.simulate(NETWORK.inputs, csv="r.csv", perfetto="r.pftrace")
    assert_same(result.outputs, EXPECTED)
    first, middle, last = result.parts
    assert [part["time"] for part in result.parts] == ["simulated", "measured", "simulated"]

    alone = [package.simulate(blob_index=index) for index in (0, 1)]
    assert result.latency_us == pytest.approx(np.sum([part.latency_us for part in alone], axis=0))
    assert result.counts["dma"] == sum(part.counts["dma"] for part in alone)
    assert sum(layer["latency_us"] for layer in result.layers) == pytest.approx(result.latency_us.device)
    assert len({layer["name"] for layer in result.layers}) == len(result.layers)

    copies = [part[way] for part in (first, last) for way in ("copies_in", "copies_out")]
    plane = 16 * 16 * 4
    assert [made["bytes"] for made in copies] == [3 * plane, 16 * plane, 32 * plane, 16 * plane + 400]
    assert result.measured_us == {
        "cpu": middle["time_us"],
        "copies": pytest.approx(sum(made["measured_us"] for made in copies)),
    }
    assert min(result.measured_us.values()) > 0
    assert result.total_us == pytest.approx(result.latency_us.end_to_end + sum(result.measured_us.values()))
    assert {node["name"]: node["reason"] for node in result.nodes if node["reason"]} == package.reasons

    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    sums = {
        time: sum(float(row["latency_us"]) for row in rows if row["time"] == time)
        for time in ("simulated", "measured")
    }
    assert sums == pytest.approx(
        {"simulated": result.latency_us.device, "measured": sum(result.measured_us.values())}
    )

    trace = read_protobuf(Path("r.pftrace").read_bytes())
    in_turn = sorted(
        (piece for piece in trace.slices if piece.group == "Model"), key=lambda piece: piece.start
    )
    assert [piece.category for piece in in_turn if piece.name.startswith("part")] == [
        "simulated",
        "measured",
        "simulated",
    ]
    assert [piece.start for piece in in_turn[1:]] == [piece.end for piece in in_turn[:-1]]
    assert in_turn[-1].end == pytest.approx(1000 * result.total_us, abs=1)
    on_npu = trace.on(r"NPU \(simulated\)")
    for piece in trace.slices:
        assert piece.group == "Model" or any(
            part.start <= piece.start <= piece.end <= part.end for part in on_npu
        )
    assert len(trace.on("DPU Variants")) == result.counts["dpu_variants"]
    starts = {piece.name: piece.start for piece in trace.on("Layers")}
    for layer in result.layers:
        if layer["type"] == "Conv":
            assert starts[layer["name"]] == pytest.approx(1000 * layer["start_us"], abs=1)
    assert trace.flows
    assert all(before.end <= after.start for before, after in trace.flows)


def test_without_inputs_it_is_timed_on_ones(folder):
    result = api.run("m.vpkg", perfetto="t.json")
    assert result.outputs == {}
    assert result.measured_us["cpu"] > 0
    assert any("tensors of ones" in notice for notice in result.notices)
    assert len(read_trace_json(Path("t.json").read_text()).on(r"CPU \(measured\)")) == 1


def test_the_page(folder, vpu_sim):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium: run scripts/setup")
    report = json.loads(vpu_sim("run", "m.vpkg", "--html=page.html", "--json=-").stdout)
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto((folder / "page.html").as_uri())
        expect(page.locator("#times")).to_contain_text(
            f"{report['latency_us']['end_to_end']:.1f} µs end to end"
        )
        expect(page.locator("#parts tbody tr")).to_have_count(3)
        expect(page.locator("#layers tbody tr")).to_have_count(len(report["layers"]))
        expect(page.locator("#nodes")).to_contain_text("the operator is not supported")
    assert faults == []


def test_the_gate_takes_measured_time_only_when_asked(folder, vpu_sim, monkeypatch):
    def gate(check, *options):
        Path("kpi.yaml").write_text(f"format: 1\nentries: [{{blob: m.vpkg, checks: [{check}]}}]\n")
        return vpu_sim("kpi", "kpi.yaml", *options).returncode

    assert gate("{metric: measured_cpu_us, max: 0}") == 1
    assert gate("{metric: measured_total_us, min: 1}") == 0

    monkeypatch.setenv("VPU_SIM_PYTHON", "/no/python")
    assert gate("{metric: cpu_nodes, min: 2, max: 2}") == 0
    assert gate("{metric: cpu_nodes, max: 1}") == 1
    exact = "{metric: end_to_end_us, tolerance_percent: 0}, {layer: Conv0, tolerance_percent: 0}"
    assert gate(exact, "--update") == 0
    assert "measured" not in Path("kpi.baseline.json").read_text()
    assert gate(exact) == 0
    assert gate(exact, "--set=dpu.clock_mhz=500") == 1
    assert "Conv0" in vpu_sim("diff", "m.vpkg", "m.vpkg", "--set-b=dpu.clock_mhz=500").stdout


def test_inspect_and_check_cover_all_parts(folder, vpu_sim):
    contents = json.loads(vpu_sim("inspect", "m.vpkg", "--json=-").stdout)
    assert contents["nodes"] == api.load("m.vpkg").nodes
    assert "NPU (--blob 1)" in vpu_sim("inspect", "m.vpkg").stdout
    assert api.check("m.vpkg").ok


def test_a_part_that_stalls(folder, stalling_blob):
    content = FORMAT_1.read_bytes()
    output = {"name": "features", "type": "f16", "shape": None}
    part = {"device": "npu", "inputs": [], "outputs": ["features"], "forms": [output], "macs": 0}
    stalling = pack(
        read_manifest(content) | {"parts": [part], "outputs": [output], "nodes": []}, [stalling_blob]
    )
    with pytest.raises(api.Stall, match="part 0: "):
        api.run(stalling)
    assert {finding["part"] for finding in api.check(stalling).findings} == {0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input1": None}, r"no tensor is given for the input 'input1' \(f32 1x16x16x16\)"),
        ({"other": np.ones(1)}, "there is no input 'other'"),
        ({"input0": np.ones((1, 16, 16, 3), np.float32)}, "transpose its axes"),
        ({"input0": np.ones((1, 3, 16, 16), int)}, "integers and floats are not converted"),
    ],
)
def test_wrong_inputs(change, message):
    with pytest.raises(api.BadInput, match=message):
        api.load(FORMAT_1).run(
            {name: value for name, value in (NETWORK.inputs | change).items() if value is not None}
        )


def test_inputs_of_other_widths_are_converted_if_they_fit():
    g = Graph()
    g.output("y", g.Max(g.input(np.array([1, 200], np.uint8)), np.uint8(7)))
    g.output("z", unsupported(g, g.input((2,))))
    package = api.compile(g.model(), pin={"*": "cpu"})
    result = package.simulate({"input0": [1, 200], "input1": [1.25, -2.25]})
    assert_same(result.outputs, {"y": np.array([7, 200], np.uint8), "z": np.array([1, -2], np.float32)}, 0)
    assert "The input 'input1' was converted from f64 to f32." in result.notices
    for value in (256, -1):
        with pytest.raises(api.BadInput, match="whose element 1 does not fit"):
            package.run({"input0": [1, value], "input1": [0.0, 0.0]})


def test_an_overflow_of_fp16_warns():
    g = Graph()
    g.output("y", g.MatMul(g.input(np.full((1, 16), 300, np.float32)), np.full((16, 16), 300.0)))
    g.output("z", g.Tanh("y"))
    with pytest.warns(RuntimeWarning, match="overflow"):
        api.compile(g.model()).run(g.inputs)


@pytest.mark.parametrize(
    "shrink",
    [lambda g, x: g.MatMul(x, np.full((16, 16), 1e-4)), lambda g, x: g.Pow(x, np.float32(2))],
    ids=["dpu", "shave"],
)
def test_an_underflow_of_fp16_warns(shrink, recwarn):
    g = Graph()
    g.output("y", g.Tanh(shrink(g, g.input((1, 16)))))
    model = g.model()
    package = api.compile(model)
    for value in (0, 1):
        package.run({"input0": np.full((1, 16), value, np.float32)})
    assert not recwarn
    tiny = {"input0": np.full((1, 16), 1e-3, np.float32)}
    with pytest.warns(RuntimeWarning, match=f"underflow .* '{model.graph.node[0].op_type}"):
        package.run(tiny)


def test_cpu_parts_run_in_the_callers_python(folder, monkeypatch):
    Path("python").write_text(f'#!/bin/sh\ntouch {Path.cwd()}/used\nexec {sys.executable} "$@"\n')
    Path("python").chmod(0o755)
    monkeypatch.delenv("VPU_SIM_PYTHON", raising=False)
    monkeypatch.setattr(sys, "executable", str(Path("python").absolute()))
    api.load("m.vpkg").simulate()
    assert Path("used").exists()


def test_a_failure_on_the_cpu_names_its_part():
    g = Graph()
    g.output("y", g.GatherND(g.input((4,)), g.input(np.array([[9]]))))
    with pytest.raises(api.BadInput, match=r"part 0: ONNX Runtime says: .*GatherND0"):
        api.compile(g.model(), pin={"*": "cpu"}).run(g.inputs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "m.vpkg", "--weights=m.onnx"], "--weights does not apply to a package"),
        (["run", "m.vpkg", "--stacked", *INPUTS], "--stacked does not apply to a package"),
        (["run", "m.vpkg", "--json=m.vpkg"], "m.vpkg"),
        (["compile", "m.onnx", "-o", "m.blob"], "-o MODEL.vpkg"),
        (["compile", "m.onnx", "-o", "m.blob", "--pin=a=cpu"], "need a package"),
        (["compile", "m.onnx", "-o", "m.vpkg", "--pin=Conv0"], "--pin takes NODE=npu or NODE=cpu"),
        (["compile", "m.onnx", "-o", "m.vpkg", "--pin=nothing=cpu"], "m.onnx: 'nothing' is pinned"),
        (["compile", "m.onnx", "-o", "m.onnx", "--package"], "m.onnx"),
    ],
)
def test_a_refused_command_changes_no_file(folder, vpu_sim, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = vpu_sim(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_without_python_the_program_says_what_is_missing(folder, vpu_sim, monkeypatch):
    Path("lacking").mkdir()
    Path("lacking/onnxruntime.py").write_text("raise ModuleNotFoundError('No module named onnxruntime')")
    monkeypatch.setenv("PYTHONPATH", "lacking")
    assert "No module named onnxruntime. Install" in vpu_sim("run", "m.vpkg", *INPUTS).stderr
    monkeypatch.setenv("VPU_SIM_PYTHON", "/no/python")
    assert "/no/python cannot be started" in vpu_sim("compile", "m.onnx", "-o", "n.vpkg").stderr
    report = json.loads(vpu_sim("run", "m.vpkg", "--json=-").stdout)
    assert report["total_us"] is None
    assert any("were not timed" in notice for notice in report["notices"])


def test_a_failed_save_leaves_nothing(folder):
    before = set(folder.iterdir())
    for path in ["absent/m.vpkg", "."]:
        with pytest.raises(api.BadInput, match=f"cannot write {path}"):
            api.load(FORMAT_1).save(path)
    assert set(folder.iterdir()) == before


def test_any_damage_is_refused_by_both_readers(folder, vpu_sim):
    content, chance = FORMAT_1.read_bytes(), random.Random(1)
    damaged = [content[:size] for size in (8, 15, 40, len(content) - 1)] + [content + b"\0"]
    for place in [*range(8, 80, 4), *chance.sample(range(len(content)), 10)]:
        damaged.append(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
    for each in damaged:
        Path("d.vpkg").write_bytes(each)
        with pytest.raises(api.BadInput, match=r"^d.vpkg: the package"):
            api.load("d.vpkg")
        done = vpu_sim("run", "d.vpkg")
        assert done.returncode == 2
        assert "package" in done.stderr


def test_a_newer_format_is_refused_by_number(folder, vpu_sim):
    content = FORMAT_1.read_bytes()
    Path("new.vpkg").write_bytes(content[:8] + struct.pack("<I", 2) + content[12:])
    with pytest.raises(api.BadInput, match="has format 2"):
        api.load("new.vpkg")
    assert "has format 2" in vpu_sim("run", "new.vpkg").stderr


def test_a_manifest_that_lies_never_crashes_the_program(folder, vpu_sim, monkeypatch):
    monkeypatch.setenv("VPU_SIM_PYTHON", "/no/python")
    content, chance = FORMAT_1.read_bytes(), random.Random(2)
    honest, parts = read_manifest(content), list(members(content))[1:]
    honest["nodes"] = honest["nodes"][:3]
    statuses = set()
    for _ in range(80):
        manifest = copy.deepcopy(honest)
        holder, key = manifest, chance.choice([*manifest, "parts", "parts"])
        while isinstance(holder[key], list | dict) and holder[key] and chance.random() < 0.85:
            holder = holder[key]
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice(
            [None, -1, 3, 1.5, 2**63, "", "f64", "input0", "../4000", [], ["x"], {}, True]
        )
        table = [(0, json.dumps(manifest).encode()), *zip([1, 2, 1], parts, strict=True)]
        entries = [MEMBER.pack(kind, zlib.crc32(member), len(member)) for kind, member in table]
        Path("d.vpkg").write_bytes(
            b"".join([content[: HEADER.size], *entries, *(member for _, member in table)])
        )
        statuses.add(
            vpu_sim("run", "d.vpkg", "--csv=r.csv", "--perfetto=t.json", "--iterations=1").returncode
        )
    assert statuses == {0, 2}


def external(name):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="input0.npy")
    return tensor


def in_branch(tensor):
    node = helper.make_node("Constant", [], ["c"], value=tensor)
    return helper.make_node("If", ["c"], ["d"], then_branch=helper.make_graph([node], "branch", [], []))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda graph: graph.initializer.append(external("w")), "'w' names a file"),
        (lambda graph: graph.node.append(in_branch(external("deep"))), "'deep' names a file"),
        (lambda graph: graph.node.append(helper.make_node("EPContext", [], ["e"])), "is an EPContext"),
        (
            lambda graph: graph.node.append(helper.make_node("StringNormalizer", [], [], locale="/x")),
            "locale",
        ),
    ],
)
def test_a_cpu_part_cannot_name_a_file(folder, change, message):
    def changed(content):
        model = onnx.load_model_from_string(content)
        change(model.graph)
        return model.SerializeToString()

    with pytest.raises(api.BadInput, match=message):
        api.load(with_part(1, changed)).run(NETWORK.inputs)
