"""`vpu-sim tune`, with Intel's compiler on small models."""

import json
import shlex
import sys
from pathlib import Path

import onnx
import pytest
from onnx_graph import Graph

import vpu_sim as package

TINY = Path(__file__).resolve().parents[2] / "traces" / "tiny-cnn.4000.blob"
NO_ERROR = {"range.validated_factor": 1, "range.assumed_factor": 1, "energy.range_factor": 1}
WITHOUT_ERROR = [f"--set={key}={value}" for key, value in NO_ERROR.items()]
FULL_MANAGEMENT = "--parameter=workload-management-mode=FWLM_V1_PAGES"


def save(graph, result, folder):
    graph.output("y", result)
    onnx.save(graph.model(), folder / "it's \\ a model.onnx")
    return folder / "it's \\ a model.onnx"


@pytest.fixture(scope="module")
def picture_model(tmp_path_factory):
    graph = Graph()
    x = graph.Relu(graph.conv(graph.input((1, 3, 256, 256)), 3, 32, 3, stride=2))
    return save(
        graph, graph.GlobalAveragePool(graph.conv(x, 32, 32, 3, stride=2)), tmp_path_factory.mktemp("picture")
    )


@pytest.fixture(scope="module")
def heavy_model(tmp_path_factory):
    """Its time goes to the DPUs."""
    graph = Graph()
    x = graph.input((1, 64, 48, 48))
    weights = graph.normal(64, 64, 11, 11, deviation=0.01)
    for _ in range(4):
        x = graph.Relu(graph.Conv(x, weights, pads=[5] * 4))
    return save(graph, x, tmp_path_factory.mktemp("heavy"))


@pytest.fixture(scope="module")
def tuned(vpu_sim):
    def run(*arguments):
        done = vpu_sim("tune", *arguments, "--json", "-", timeout=600)
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert done.stderr.count("vpu-sim: trial ") == len(result["trials"])
        return result

    return run


def latency_under_exec(vpu_sim, lines, platform, folder, *settings):
    program = "\n".join([*lines, "compiled.create_infer_request().infer()"])
    options = ["--platform", platform, "--timing-only", "--reports", folder, *settings]
    done = vpu_sim("exec", *options, "--", sys.executable, "-c", program, timeout=300)
    assert done.returncode == 0, done.stderr
    (report,) = folder.glob("*.report.json")
    return json.loads(report.read_text())["latency_us"]["end_to_end"]


def test_it_finds_more_tiles_and_its_lines_select_them(vpu_sim, tuned, heavy_model, tmp_path):
    result = tuned(heavy_model, "--platform", "4000")
    trials = result["trials"]
    assert {trial["tiles"] for trial in trials} == {1, 2, 3, 4, 5, 6}
    assert trials[result["best"]]["end_to_end_us"] == min(trial["end_to_end_us"] for trial in trials)
    chosen = trials[result["recommended"]]
    assert chosen["compile"]["tiles"] > trials[0]["tiles"]
    assert chosen["gain_factor"] > chosen["error_factor"] >= 1.14
    assert not chosen["changes_inputs"]
    assert latency_under_exec(vpu_sim, result["openvino"], "4000", tmp_path) == pytest.approx(
        chosen["end_to_end_us"], rel=1e-3
    )

    text = vpu_sim("tune", heavy_model, check=True).stdout
    assert f"Verdict     Use --tiles {chosen['tiles']}" in text
    assert text.endswith("\n".join(result["openvino"]) + "\n")


def test_it_tries_the_remedies_that_a_run_offers(vpu_sim, tuned, heavy_model):
    report = json.loads(vpu_sim("run", heavy_model, "--json", "-", check=True).stdout)
    offered = [
        remedy["compile"]
        for finding in report["findings"]
        for remedy in finding["remedies"]
        if remedy["compile"]
    ]
    tried = [trial["compile"] for trial in tuned(heavy_model)["trials"]]
    assert offered
    assert all(any(remedy.items() <= trial.items() for trial in tried) for remedy in offered)


def test_a_gain_within_the_error_is_not_recommended(tuned, picture_model):
    result = tuned(picture_model, "--platform", "5010", "--tiles", 3)
    best = result["trials"][result["best"]]
    assert 1 < best["gain_factor"] < best["error_factor"]
    assert result["recommended"] == 0
    assert result["verdict"].startswith("Keep the options")
    assert "PrePostProcessor" not in "".join(result["openvino"])
    assert {trial["tiles"] for trial in result["trials"]} == {3}


def test_a_change_of_the_inputs_has_its_lines_and_its_warning(vpu_sim, tuned, picture_model, tmp_path):
    slow_copies = "--set=host.sync_us_per_mb=1000"
    result = tuned(picture_model, "--platform", "5010", "--tiles", 3, slow_copies, *WITHOUT_ERROR)
    chosen = result["trials"][result["recommended"]]
    assert chosen["compile"]["input_type"] == {"input0": "u8"}
    assert "moves work to the caller" in result["notices"][0]
    assert "As u8, 'input0'" in result["notices"][1]
    assert latency_under_exec(vpu_sim, result["openvino"], "5010", tmp_path, slow_copies) == pytest.approx(
        chosen["end_to_end_us"], rel=1e-3
    )


def test_the_lines_keep_the_users_own_options(vpu_sim, tuned, picture_model, tmp_path):
    given = [
        "--shape",
        "1x3x32x32",
        "--input-type",
        "f16",
        "--input-layout",
        "NHWC",
        "--tiles",
        1,
        FULL_MANAGEMENT,
    ]
    result = tuned(picture_model, *given)
    (only,) = result["trials"]
    assert latency_under_exec(vpu_sim, result["openvino"], "4000", tmp_path) == pytest.approx(
        only["end_to_end_us"], rel=1e-3
    )


def test_masks_and_indices_keep_their_type(tuned, tmp_path):
    """All three inputs are f32, and their names tell nothing."""
    graph = Graph()
    data, mask, indices = graph.input((1, 64, 64)), graph.input((1, 64, 64)), graph.input((1, 64))
    keys = graph.linear(
        graph.Gather(graph.normal(4000, 64), graph.Cast(indices, to=onnx.TensorProto.INT32)), 64, 64
    )
    scores = graph.MatMul(graph.linear(data, 64, 64), graph.Transpose(keys, perm=[0, 2, 1]))
    masked = graph.Add(scores, graph.Mul(graph.Sub(1.0, mask), -1e4))
    model = save(graph, graph.linear(graph.MatMul(graph.Softmax(masked), keys), 64, 64), tmp_path)
    trials = tuned(model, "--platform", "3720", "--tiles", 2)["trials"]
    assert [trial["compile"] for trial in trials] == [{}, {"input_type": {data: "f16"}}]


@pytest.mark.parametrize(
    ("goal", "figure", "best"), [("throughput", "throughput_fps", max), ("energy", "energy_uj", min)]
)
def test_other_goals_from_python(vpu_sim_binary, heavy_model, monkeypatch, goal, figure, best):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    result = package.tune(heavy_model, goal=goal, set=NO_ERROR)
    chosen = result.recommended
    assert ("EFFICIENT" in result.openvino[-1]) == (goal == "energy")
    assert result.requests == (8 if goal == "throughput" else 1)
    assert chosen[figure] == best(trial[figure] for trial in result.trials)
    again = package.run(heavy_model, requests=result.requests, set=chosen["set"], **chosen["compile"])
    assert again.throughput_fps == chosen["throughput_fps"]


def test_a_refused_option_does_not_stop_the_rest(vpu_sim, tuned, picture_model):
    """One tile cannot have two DMA engines."""
    arguments = [
        picture_model,
        "--platform",
        "3720",
        "--property",
        "NPU_DMA_ENGINES=2",
        "--input-layout",
        "NHWC",
    ]
    trials = tuned(*arguments)["trials"]
    (refused,) = [trial for trial in trials if trial["error"]]
    assert (refused["compile"], refused["end_to_end_us"]) == ({"tiles": 1}, None)
    assert trials[-1]["end_to_end_us"] > 0
    assert "Refused     --tiles 1: " in vpu_sim("tune", *arguments, check=True).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([TINY], "needs a model that is still to be compiled"),
        ([TINY.parent], "needs a model that is still to be compiled"),
        (["absent.onnx"], "absent.onnx"),
        (["MODEL", "--goal", "area"], "--goal"),
        (["MODEL", "--tiles", 9], "tiles"),
        (["MODEL", "--json", "MODEL"], "--json"),
    ],
)
def test_bad_input(vpu_sim, picture_model, arguments, message):
    done = vpu_sim("tune", *(picture_model if word == "MODEL" else word for word in arguments))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_bytes_must_clearly_beat_halves(tuned, picture_model):
    result = tuned(picture_model, "--platform", "5010", "--tiles", 3, "--set=host.sync_us_per_mb=120")
    best, chosen = (result["trials"][result[role]] for role in ("best", "recommended"))
    assert [trial["compile"]["input_type"]["input0"] for trial in (best, chosen)] == ["u8", "f16"]


def test_an_input_s_name_stays_one_word_in_a_shell(vpu_sim, picture_model, tmp_path):
    model = onnx.load(picture_model)
    model.graph.input[0].name = model.graph.node[0].input[0] = name = "it's; a $name"
    onnx.save(model, tmp_path / "named.onnx")
    options = ["--platform=5010", "--tiles=3", "--input-layout=NHWC"]
    trial = vpu_sim("tune", tmp_path / "named.onnx", *options, check=True).stderr.partition("trial 2: ")[2]
    assert shlex.split(trial.splitlines()[0]) == ["--input-type", f"{name}=f16"]


@pytest.mark.parametrize(
    ("options", "mode"), [(["--goal=energy"], "efficient"), (["--set=power.pace=occasional"], "turbo")]
)
def test_the_lines_select_the_power_mode(vpu_sim, tuned, heavy_model, tmp_path, options, mode):
    result = tuned(heavy_model, *options)
    settings = [option for option in options if option.startswith("--set")]
    chosen = result["trials"][result["recommended"]]
    assert chosen["set"] == {"power.mode": mode}
    assert latency_under_exec(vpu_sim, result["openvino"], "4000", tmp_path, *settings) == pytest.approx(
        chosen["end_to_end_us"], rel=1e-3
    )
