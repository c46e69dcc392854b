"""The Perfetto traces and the waveform tell the same story as the JSON report."""

import collections
import itertools
import json
import re
from types import SimpleNamespace

import pytest
from blob_edits import TRACES, BlobFile
from trace_readers import read_protobuf, read_trace_json, read_vcd

EXAMPLES = [
    "tiny-cnn.3720",
    "tiny-cnn.4000",
    "tiny-cnn.4000.full-wlm",
    "tiny-cnn.5010.profiled",
    "long-chain.3720",
]
TINY = TRACES / "tiny-cnn.4000.blob"


def traced(vpu_sim, blob, folder, *options, status=0):
    outputs = ["--json", "-", "--perfetto", folder / "run.pftrace", "--vcd", folder / "run.vcd"]
    result = vpu_sim("run", blob, *outputs, *options)
    assert result.returncode == status, result.stderr
    assert vpu_sim("run", blob, "--perfetto", folder / "run.json", *options).returncode == status
    text = (folder / "run.json").read_text()
    return SimpleNamespace(
        report=json.loads(result.stdout),
        trace=read_protobuf((folder / "run.pftrace").read_bytes()),
        json_trace=read_trace_json(text),
        statistics=json.loads(text)["taskStatistics"],
        waves=read_vcd(folder / "run.vcd"),
        layout=(folder / "run.gtkw").read_text(),
        folder=folder,
    )


@pytest.fixture(scope="module", params=EXAMPLES)
def run(request, vpu_sim, tmp_path_factory):
    return traced(vpu_sim, TRACES / f"{request.param}.blob", tmp_path_factory.mktemp("traces"))


def ns(time_us):
    return pytest.approx(time_us * 1000, abs=0.501)


def ps(time_us):
    return round(time_us * 1e6)


def area(samples):
    return sum((end - start) * value for (start, value), (end, _) in itertools.pairwise(samples))


def tasks_of(trace):
    return [piece for piece in trace.slices if "Busy us" in piece.args]


def check_both_formats_agree(run):
    assert run.trace.slices == run.json_trace.slices
    assert run.trace.flows == run.json_trace.flows
    assert run.trace.counters == run.json_trace.counters


def check_rows_have_no_overlap(trace):
    reached = collections.defaultdict(int)
    for piece in trace.slices:
        assert reached[piece.row] <= piece.start <= piece.end
        reached[piece.row] = piece.end


def check_layers(run):
    slices = {piece.name: piece for piece in run.trace.on("Layers")}
    assert len(slices) == len(run.report["layers"])
    for layer in run.report["layers"]:
        piece = slices[layer["name"]]
        assert (piece.start, piece.end) == (ns(layer["start_us"]), ns(layer["end_us"]))
        assert piece.args["Latency us"] == layer["latency_us"]


def check_critical_path(run):
    path = run.trace.on("Critical path")
    assert (path[0].start, path[-1].end) == (0, ns(run.report["latency_us"]["device"]))
    assert all(before.end == after.start for before, after in itertools.pairwise(path))
    shares = collections.Counter()
    for (start, name), (end, _) in itertools.pairwise(run.waves["npu.critical_layer"]):
        shares[name] += end - start
    assert shares == collections.Counter({row["name"]: ps(row["latency_us"]) for row in run.report["layers"]})


def check_engines(run):
    busy = [name for name in run.waves if name.endswith(".busy")]
    engines = run.report["engines"]
    assert sorted(area(run.waves[name]) for name in busy) == sorted(ps(e["busy_us"]) for e in engines)
    assert all(run.waves[name][-1][1] == 0 for name in busy)
    for engine in engines:
        tasks = [task for task in tasks_of(run.trace) if task.args["Engine"] == engine["name"]]
        assert len(tasks) == engine["tasks"]
        assert sum(task.args["Busy us"] for task in tasks) == pytest.approx(engine["busy_us"])


def test_both_perfetto_formats_hold_one_trace_without_overlaps(run):
    check_both_formats_agree(run)
    check_rows_have_no_overlap(run.trace)
    check_rows_have_no_overlap(run.json_trace)


@pytest.mark.parametrize("check", [check_layers, check_critical_path, check_engines])
def test_times_are_the_reports(run, check):
    check(run)


def test_host_spans_complete_the_latency(run):
    device, *host = run.trace.on("Request|Next request")
    assert (device.name, device.start, device.end) == ("device", 0, ns(run.report["latency_us"]["device"]))
    assert all(before.end == after.start for before, after in itertools.pairwise([device, *host]))
    assert host[-1].end == ns(run.report["latency_us"]["end_to_end"])
    assert {span.name for span in host} == {
        item["item"] for item in run.report["latency_items"] if item["level"] != "device"
    }


def test_slices_carry_shapes_bytes_and_bottleneck(run):
    assert len(run.trace.on("DPU")) == run.report["counts"]["dpu_invariants"]
    for variant in run.trace.on("DPU Variants"):
        assert re.fullmatch(r"\[1x\d+x\d+x\d+x\w+\]", variant.args["Output tensors"])
        assert variant.args["Bottleneck"]
    moved = collections.Counter()
    for dma in run.trace.on(r"DMA \d \w+"):
        route = f"{dma.args.get('Source memory:')}_to_{dma.args['Destination memory:']}"
        moved[route.lower()] += dma.args["Bytes"]
    assert {route: moved[route] for route in run.report["moved_bytes"]} == run.report["moved_bytes"]


def test_flows_leave_the_producer_that_opens_a_barrier(run):
    # No task consumes the final barrier.
    (device,) = [piece for piece in run.trace.on("Request") if piece.name == "device"]
    openings = [
        piece for piece in run.trace.on(r"Barrier \d+") if piece.name == "open" and piece.start < device.end
    ]
    assert len(run.trace.flows) == sum(piece.args["Consumers"] for piece in openings) > 0
    assert {producer.end for producer, _ in run.trace.flows} == {piece.start for piece in openings}
    assert all(producer.end <= consumer.start for producer, consumer in run.trace.flows)


def test_counters(run):
    ddr_bytes = sum(layer["ddr_bytes"] for layer in run.report["layers"])
    assert area(run.waves["npu.ddr_port.bandwidth_gb_s"]) / 1000 == pytest.approx(ddr_bytes, rel=1e-4)
    assert area(run.trace.counters["DMA", "DDR bandwidth"]) == pytest.approx(ddr_bytes, rel=0.05)
    assert (
        max(rate for _, rate in run.trace.counters["DMA", "DDR bandwidth"])
        <= run.report["chip"]["ddr_bandwidth_gb_s"]
    )
    live = [value for _, value in run.trace.counters["Cluster (0)", "Live CMX"]]
    assert live[-1] == 0
    assert max(live) >= max(task.args["Bytes"] for task in run.trace.on("DPU") if task.group == "Cluster (0)")
    depths = run.trace.counters["Cluster (0)", "DPU 0 FIFO depth"]
    assert [depth for _, depth in depths] == [level for _, level in run.waves["npu.pe_0.fifos.dpu_0.level"]]


def test_waveform_is_complete_to_the_last_event(run):
    end = ps(run.report["latency_us"]["device"])
    assert run.waves["npu.running"] == [(0, 1), (end, 0)]
    assert run.waves["npu.host_interrupt"] == [(0, 0), (end, 1)]
    interrupts = [task for task in run.trace.on("firmware") if task.name == "interrupt"]
    assert run.waves["npu.pe_0.runtime.interrupt_count"][-1][1] == len(interrupts)
    producers = [changes for name, changes in run.waves.items() if name.endswith(".producers")]
    assert max(changes[-1][0] for changes in producers if changes[-1][1] == 0) == end
    current = {task: time / 1e6 for time, task in run.waves["npu.pe_0.tile_0.dpu.task"] if task}
    variants = [task for task in run.trace.on("DPU Variants") if task.group == "Cluster (0)"]
    assert {task.args["Task"]: task.start for task in variants} == {
        task: ns(at) for task, at in current.items()
    }


def test_layout_shows_every_signal_of_the_dump(run):
    assert f'[dumpfile] "{run.folder / "run.vcd"}"' in run.layout
    assert sorted(re.findall(r"^\+\{.*\} ([\w.]+)", run.layout, re.MULTILINE)) == sorted(run.waves)


def test_several_requests_in_flight(vpu_sim, tmp_path):
    run = traced(vpu_sim, TINY, tmp_path, "--requests", 3)
    check_layers(run)
    check_critical_path(run)


@pytest.mark.parametrize("example", ["tiny-cnn.3720", "tiny-cnn.4000"])
def test_a_stalled_run_is_traced_as_far_as_it_got(vpu_sim, tmp_path, example):
    blob = BlobFile(example)
    producers = blob.barrier(0, "producers")
    blob.set(producers, blob.get(producers) + 1)
    run = traced(vpu_sim, blob.save(tmp_path), tmp_path, status=1)
    check_both_formats_agree(run)
    check_layers(run)
    check_engines(run)
    (device,) = run.trace.on("Request")
    assert device.args["Stall"].splitlines() == run.report["stall"]
    stuck = blob.get(blob.barrier(0, "physical"))
    last = run.trace.on(f"Barrier {stuck}")[-1]
    assert (last.name, last.end) == ("closed", device.end)
    assert run.waves[f"npu.pe_0.barriers.barrier_{stuck}.producers"][-1][1] == 1
    assert run.waves["npu.host_interrupt"] == [(0, 0)]


@pytest.mark.parametrize("text", ['"\\ #1', " $end", "é层", "\\040?"])
def test_layer_names_stay_text(vpu_sim, tmp_path, text):
    blob = BlobFile("tiny-cnn.4000.profiled")
    blob.data = re.sub(rb"pool1(?=\?t_)", lambda _: text.encode(), blob.data)
    run = traced(vpu_sim, blob.save(tmp_path), tmp_path)
    assert text in [layer["name"] for layer in run.report["layers"]]
    check_both_formats_agree(run)
    check_layers(run)
    check_critical_path(run)


@pytest.mark.parametrize("option", ["--perfetto", "--vcd"])
def test_standard_output_takes_the_trace_and_no_file_is_written(vpu_sim, tmp_path, option):
    piped = vpu_sim("run", TINY, option, "-", cwd=tmp_path, text=False, check=True).stdout
    assert not list(tmp_path.iterdir())
    vpu_sim("run", TINY, option, tmp_path / "trace", check=True)
    assert piped == (tmp_path / "trace").read_bytes()


def test_the_layout_never_replaces_another_output(vpu_sim, tmp_path):
    result = vpu_sim("run", TINY, "--vcd", tmp_path / "run.vcd", "--csv", tmp_path / "run.gtkw")
    assert result.returncode == 2
    assert "run.gtkw" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_a_network_has_the_names_of_intels_trace(vpu_sim, corpus, tmp_path, platform):
    blob = corpus / f"nets/resnet18-int8/{platform}.blob"
    run = traced(vpu_sim, blob, tmp_path)
    for check in check_both_formats_agree, check_layers, check_critical_path, check_engines:
        check(run)
    check_rows_have_no_overlap(run.trace)

    def places(trace):
        return {
            (piece.group, re.sub(r"^DMA .*", "DMA", piece.track), piece.category) for piece in trace.slices
        }

    intel = blob.with_suffix(".estimate.json").read_text()
    assert places(read_trace_json(intel)) <= places(run.json_trace)
    assert run.statistics.keys() == json.loads(intel)["taskStatistics"].keys()
    assert run.statistics["total duration"] == run.report["latency_us"]["device"]
    assert (
        0
        < run.statistics["DMA-DPU overlap"]
        < run.statistics["DPU duration"]
        < run.statistics["all tasks union"]
    )
