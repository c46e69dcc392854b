"""`vpu-sim diff`, with each kind of side."""

import json

import pytest
from blob_edits import TRACES, BlobFile

NAMED = TRACES / "tiny-cnn.4000.profiled.blob"
UNNAMED = TRACES / "tiny-cnn.4000.blob"


@pytest.fixture
def diff(vpu_sim):
    return lambda *arguments: json.loads(vpu_sim("diff", *arguments, "--json", "-", check=True).stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def task(name, engine, start, duration):
    return {"name": name, "cat": engine, "ph": "X", "ts": start, "dur": duration, "pid": 1, "tid": 0}


def test_a_blob_equals_its_saved_report(vpu_sim, diff, tmp_path):
    saved = tmp_path / "report.blob"
    saved.write_text(vpu_sim("run", NAMED, "--json", "-").stdout, encoding="utf-16", newline="\r\n")
    result = diff(saved, NAMED)
    assert {row["status"] for row in result["totals"] + result["layers"]} == {"same"}


def test_largest_change_first(vpu_sim, diff):
    options = ["--set", "dpu.clock_mhz=1400", "--set-b", "dpu.clock_mhz=700"]
    result = diff(NAMED, NAMED, *options)
    changes = [abs(row["change"]) for row in result["layers"]]
    assert changes == sorted(changes, reverse=True)
    report = json.loads(vpu_sim("run", NAMED, "--set", "dpu.clock_mhz=700", "--json", "-").stdout)
    for row in report["layers"]:
        busy = row["dpu_us"] + row["shave_us"] + row["dma_us"]
        assert by_name(result["layers"])[row["name"]]["b"] == pytest.approx(busy, abs=0.002)
    assert by_name(result["totals"])["dpu_busy_us"]["change_percent"] > 50
    assert result["layers"][0]["name"] in vpu_sim("diff", NAMED, NAMED, *options).stdout


def test_changes_on_the_critical_path_sum_to_the_total(diff):
    result = diff(NAMED, NAMED, "--set-a", "dpu.clock_mhz=700", "--by", "latency_us")
    total = by_name(result["totals"])["device_us"]["change"]
    assert sum(row["change"] for row in result["layers"]) == pytest.approx(total, abs=0.02)


def test_added_and_removed_layers(diff):
    layers = by_name(diff(NAMED, TRACES / "residual-int8.4000.profiled.blob")["layers"])
    assert (layers["pool1"]["status"], layers["pool1"]["b"]) == ("removed", None)
    assert (layers["block1.add"]["status"], layers["block1.add"]["a"]) == ("added", None)


@pytest.fixture
def report_with(vpu_sim, tmp_path):
    """A saved report whose layers have these names and types, and take 1, 2, 4 and so on microseconds."""
    report = json.loads(vpu_sim("run", NAMED, "--json", "-").stdout)
    paths = (tmp_path / f"{number}.json" for number in range(2))

    def write(layers):
        times = {"shave_us": 0, "dma_us": 0, "latency_us": 0}
        rows = [
            {"name": name, "type": kind, "dpu_us": 2**index, **times}
            for index, (name, kind) in enumerate(layers.items())
        ]
        (path := next(paths)).write_text(json.dumps(report | {"layers": rows}))
        return path

    return write


def times_of(result):
    return {row["name"]: (row["a"], row["b"]) for row in result["layers"]}


@pytest.mark.parametrize(
    ("plain", "renamed"),
    [
        ("conv2", "conv2/WithoutBiases"),
        ("conv2 (spill)", "conv2/WithoutBiases (spill)"),
        ("/stem/Conv", "/stem/Conv/WithoutBiases/fq_input_0"),
        ("x", "x/fq_output_0"),
        ("norm", "norm_0_0/nncf_smooth_quant"),
        ("split", "split.1"),
    ],
)
def test_what_intels_tools_append_to_a_name_is_ignored(diff, report_with, plain, renamed):
    sides = report_with({plain: "Conv"}), report_with({renamed: "Convolution"})
    assert times_of(diff(*sides)) == times_of(diff(*reversed(sides))) == {plain: (1, 1)}


def test_the_pieces_of_a_layer_are_summed(diff, report_with):
    pieces = {"fc/WithoutBiases": "MatMul", "fc": "Add"}
    assert times_of(diff(report_with({"fc": "Gemm"}), report_with(pieces))) == {"fc": (1, 3)}


def test_other_layers_of_like_names_stay_apart(diff, report_with):
    a, b = {"conv2": "Conv", "block.0": "Add"}, {"conv21": "Conv", "block.0": "Add", "block.1": "Add"}
    assert times_of(diff(report_with(a), report_with(b))) == {
        "conv2": (1, None),
        "conv21": (None, 1),
        "block.0": (2, 2),
        "block.1": (None, 4),
    }


def test_layers_that_openvino_named_are_matched_in_order_with_a_note(diff, report_with):
    folded = {"Multiply_3386": "Convolution", "Multiply_3376": "Convolution"}
    result = diff(report_with({"left": "Conv", "right": "Conv"}), report_with(folded))
    assert times_of(result) == {"left": (1, 2), "right": (2, 1)}
    assert "left = Multiply_3376, right = Multiply_3386" in result["notes"][0]


def test_recovered_names_do_not_match_real_ones(vpu_sim, diff):
    result = diff(NAMED, UNNAMED)
    assert (result["matched_by"], result["layers"]) == ("none", [])
    assert "cannot be matched" in vpu_sim("diff", NAMED, UNNAMED).stdout


def test_a_hardware_profile(vpu_sim, diff, tmp_path):
    events = [
        task("pool1?t_MaxPool/cluster_0", "DPU", 2, 3),
        task("pool1?t_MaxPool/cluster_0/variant_0", "DPU", 2, 3),
        task("pool1?t_MaxPool/copy", "DMA", 1, 0.5),
        task("why?/not?t_Softmax/cluster_0", "Shave", 5, 4),
        task("pool1", "Layer", 1, 4),
    ]
    profile = tmp_path / "profile"
    profile.write_text(json.dumps({"traceEvents": events, "workpoint": {"freq": 1850.0, "status": "OK"}}))
    result = diff(profile, NAMED)
    layers = by_name(result["layers"])
    assert result["a"]["description"] == "hardware profile"
    assert by_name(result["totals"])["device_us"]["a"] == 8
    assert (layers["pool1"]["a"], layers["pool1"]["status"]) == (3.5, "changed")
    assert (layers["why?/not"]["a"], layers["why?/not"]["status"]) == (4, "removed")
    assert diff(profile, UNNAMED)["matched_by"] == "none"
    assert vpu_sim("diff", profile, NAMED, "--by", "latency_us").returncode == 2
    assert vpu_sim("diff", profile, NAMED, "--set-a", "dpu.clock_mhz=700").returncode == 2
    assert vpu_sim("diff", profile, profile, "--set", "dpu.clock_mhz=700").returncode == 2


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_an_unnamed_blob_matches_its_estimate(diff, corpus, platform):
    blob = corpus / "nets" / "resnet18-int8" / f"{platform}.blob"
    estimate = blob.with_suffix(".estimate.json")
    statistics = json.loads(estimate.read_text())["taskStatistics"]
    result = diff(blob, estimate, "--by", "dpu_us")
    assert result["matched_by"] == "dpu_tasks"
    assert all(row["a"] and row["b"] for row in result["layers"] if row["a"] or row["b"])
    assert by_name(result["totals"])["device_us"]["b"] == pytest.approx(
        statistics["total duration"], abs=0.01
    )
    total = sum(row["b"] or 0 for row in result["layers"])
    assert total == pytest.approx(statistics["Sum of DPU task durations"], rel=0.001)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{}", "neither a report"),
        ('{"schema": 1, "latency_us": {', "line 1"),
        ('{"schema": 2, "latency_us": {}}', "schema 2"),
        ('{"schema": 1, "latency_us": {"device": "fast"}}', "'device' must be a number"),
        ('{"traceEvents": []}', "no tasks"),
        (json.dumps([task("conv1", "DPU", 0, 1)]), "trace from vpu-sim"),
        (json.dumps([task("a?t_Add", "DPU", 0, -1)]), "'dur'"),
        pytest.param("[" * 100_000 + "]" * 100_000, "array", id="deep"),
    ],
)
def test_faulty_sides(vpu_sim, tmp_path, content, cause):
    side = tmp_path / "side.json"
    side.write_text(content)
    result = vpu_sim("diff", side, NAMED)
    assert result.returncode == 2
    assert str(side) in result.stderr
    assert cause in result.stderr


def test_a_stall_is_not_a_gain(vpu_sim, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "link"), 0)
    result = vpu_sim("diff", UNNAMED, blob.save(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert "stalls" in result.stderr
