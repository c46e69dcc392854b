"""`serve --device NPU`, with the virtual NPU for a chip. cli/test_serve.py has its guards and limits."""

import contextlib
import csv
import io
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import openvino as ov
import pytest
from applications import TRACES, normal
from onnx_graph import Graph
from openvino import opset13 as ops
from serving import Board, eventually
from test_device_values import bounded_softmax, running_total
from test_target import OPERATORS, context_model, files_of

import vpu_sim as package
from vpu_sim.npu_board.blob import Blob

BLOB = TRACES / "tiny-cnn.4000.profiled.blob"
SERVER = Path(package.__file__).parent / "npu_board"
BRIEFLY = "--iterations=2"

# The server, told that its NPU is a real one.
AS_A_CHIP = f"""
import sys
sys.path.append({str(SERVER.parent)!r})
from npu_board import __main__, server
async def describe(folder, describe_truly=server.describe_board):
    return await describe_truly(folder) | {{"virtual": False}}
server.describe_board = describe
__main__.main()
"""


def shared_board(program, folders, server):
    return contextlib.closing(Board([program, "exec", "--", *server], folders.mktemp("board")))


@pytest.fixture(scope="module")
def board(vpu_sim_binary, tmp_path_factory):
    with shared_board(vpu_sim_binary, tmp_path_factory, [vpu_sim_binary, "serve", "--device=NPU"]) as server:
        yield server


@pytest.fixture(scope="module")
def chip(vpu_sim_binary, tmp_path_factory):
    with shared_board(vpu_sim_binary, tmp_path_factory, [sys.executable, "-c", AS_A_CHIP]) as server:
        yield server


@pytest.fixture(autouse=True)
def in_folder(vpu_sim_binary, tmp_path, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", normal(1, 3, 64, 64))


def assert_identical(got, expected):
    assert list(got) == list(expected) != []
    for name, array in expected.items():
        assert array.any()
        assert (got[name].dtype, got[name].shape, got[name].tobytes()) == (
            array.dtype,
            array.shape,
            array.tobytes(),
        )


def run_on_both(board, blob, inputs, **keywords):
    measured = package.run(blob, inputs=inputs, target=board.url, iterations=2, **keywords)
    assert_identical(measured.outputs, package.run(blob, inputs=inputs, **keywords).outputs)
    return measured


def refusal(vpu_sim, *arguments):
    result = vpu_sim(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_the_same_line_gives_the_same_outputs_and_measured_times(vpu_sim, board):
    line = ["run", BLOB, "--input=image=x.npy", "--requests=2", "--iterations=5"]
    vpu_sim(*line, "--output-dir=local", check=True)
    np.save("off.npy", 1.1 * np.load("local/features.npy"))
    files = ["--output-dir=board", "--json=board/new.json", "--csv=new.csv", "--expect=off.npy"]
    result = vpu_sim(*line, *files, "--target", board.url)
    assert Path("board/features.npy").read_bytes() == Path("local/features.npy").read_bytes()
    assert result.returncode == 1
    assert "'features' is not as expected" in result.stderr
    assert "measured, but on a virtual NPU and not on a chip" in result.stdout
    assert "the median of 5 inferences" in result.stdout

    report = json.loads(Path("board/new.json").read_text())
    assert (report["measured"], report["requests"], report["iterations"]) == (True, 2, 5)
    assert report["board"] == board.status()["board"]
    assert [report["board"][key] for key in ("platform", "tiles", "virtual")] == ["4000", 6, True]
    spread, (low, high) = report["latency_spread_us"], report["range_us"]["end_to_end"]
    times = [
        spread["least"]["end_to_end"],
        low,
        report["latency_us"]["end_to_end"],
        high,
        spread["most"]["end_to_end"],
    ]
    assert times == sorted(times)

    # The virtual NPU never answers before the simulated chip would, and its profile is the simulation's.
    simulated = package.run(BLOB)
    assert times[0] > simulated.latency_us.firmware
    rows = list(csv.DictReader(Path("new.csv").read_text().splitlines()))
    assert [(row["name"], float(row["latency_us"]), row["time"]) for row in rows] == [
        (layer["name"], math.floor(layer["latency_us"]), "measured") for layer in simulated.layers
    ]


def test_python_gets_a_result_that_is_marked(board):
    samples = normal(3, 1, 3, 64, 64)
    request = package.exec_async(
        TRACES / "tiny-cnn.4000.blob", inputs=samples, stacked=True, target=board.url, iterations=2
    )
    local, result = (
        package.run(TRACES / "tiny-cnn.4000.blob", inputs=samples, stacked=True),
        request.get_result(),
    )
    assert_identical(result.outputs, local.outputs)
    assert (result.measured, result.board["virtual"], local.measured, local.board) == (
        True,
        True,
        False,
        None,
    )
    assert result.latency_us.end_to_end > 0
    assert np.isnan([result.latency_us.device, result.power_w]).all()
    assert (result.layers, result.energy_uj) == ([], {})


@pytest.mark.parametrize(
    ("name", "batch"),
    [
        ("batch4.blob", 4),
        *(
            pytest.param(name, 1, marks=pytest.mark.slow)
            for name in ("raw.blob", "model-cache.blob", "epcontext.onnx")
        ),
    ],
)
def test_a_wrapped_blob_runs(board, corpus, name, batch):
    run_on_both(board, corpus / "wrapped" / name, normal(batch, 32, 28, 28))


@pytest.mark.slow
def test_the_corpus_gives_a_local_runs_outputs(board, corpus):
    blobs = {blob: blob.parent for blob in corpus.glob("ops/*/4000.blob")}
    blobs |= {blob: corpus / "ops" / blob.name.split(".")[0] for blob in corpus.glob("options/*.4000.*.blob")}
    assert len(blobs) > 50
    for blob, case in blobs.items():
        run_on_both(board, blob, {file.stem: np.load(file) for file in case.glob("input*.npy")})


def saved(model):
    ov.save_model(model, "model.xml")
    return "model.xml"


def test_repetitions_do_not_reach_a_state(board):
    inputs = {"x": normal(1, 16), "vpux_ie_read_value_sum": normal(1, 16, seed=1)}
    outputs = run_on_both(board, saved(running_total()), inputs).outputs
    np.testing.assert_allclose(outputs["vpux_ie_assign_sum"], sum(inputs.values()), atol=0.01)


def test_a_dynamic_shape_goes_there_and_back(board):
    (output,) = run_on_both(board, saved(bounded_softmax()), normal(1, 5, 64)).outputs.values()
    assert output.shape == (1, 5, 64)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bf16", "u4", "boolean", "i64"])
def test_ports_of_other_types_go_there_and_back(board, kind):
    x = ops.parameter([1, 64], getattr(ov.Type, kind))
    model = ov.Model(
        [ops.convert(x, ov.Type.f16), ops.greater(ops.convert(x, ov.Type.f16), np.float16(0))], [x]
    )
    values = np.arange(64).reshape(1, 64) % 7
    run_on_both(board, saved(model), values.astype({"bf16": np.float32, "boolean": bool}.get(kind, np.uint8)))


def split_network(scale=1.0):
    g = Graph()
    x = g.Relu(g.conv(g.input(np.float32(scale) * normal(1, 16, 8, 8)), 16, 16, 3))
    g.output("y", g.conv(g.Shrink(x, lambd=0.25, bias=0.25), 16, 16, 3))
    return g


def test_a_package_gives_a_local_runs_outputs(board):
    g = split_network()
    result = run_on_both(board, bytes(package.compile(g.model())), g.inputs)
    assert [(part["device"], part["time"]) for part in result.parts] == [
        (on, "measured") for on in ("npu", "cpu", "npu")
    ]
    first, on_cpu, last = (part["time_us"] for part in result.parts)
    assert result.latency_us.end_to_end == pytest.approx(first + last)
    assert result.total_us == pytest.approx(first + on_cpu + last + result.measured_us["copies"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:values overflow")
def test_a_stand_in_steps_in_as_in_a_local_run(board):
    g = split_network(scale=1e5)
    result = run_on_both(board, bytes(package.compile(g.model())), g.inputs, requests=2)
    assert any("The results of part 0 are the CPU's" in notice for notice in result.notices)


def test_diff_shows_where_a_board_gets_a_package_wrong(vpu_sim, serve_board):
    board, g = serve_board(npu=["--timing-only"]), split_network()
    Path("model.vpkg").write_bytes(bytes(package.compile(g.model())))
    np.save("x.npy", g.inputs["input0"])
    line = ["diff", "model.vpkg", "model.vpkg", "--input=x.npy", "--json=-", "--target-a", board.url]
    diff = json.loads(vpu_sim(*line, check=True).stdout)
    assert [output["status"] for output in diff["outputs"]] == ["changed"]
    assert not any("CPU" in note for note in diff["notes"])


def test_no_more_requests_are_reported_than_ran(board):
    assert package.run(BLOB, target=board.url, requests=8, iterations=2).json["requests"] == 2


def test_a_chip_gets_a_package_from_intels_compiler(chip):
    """Its server would refuse the package's own blobs."""
    g = split_network()
    compiled = package.compile(g.model(), target=chip.url)
    result, local = compiled.simulate(g.inputs, iterations=2), compiled.run(g.inputs, target=None)
    assert np.linalg.norm(result.outputs["y"] - local["y"]) < 2e-3 * np.linalg.norm(local["y"])
    assert "Intel's compiler made the NPU's parts anew, from their stand-ins." in result.notices

    with pytest.raises(
        package.BadInput, match=r"part 0: .* no stand-in to compile, since .* pinned to the NPU"
    ):
        package.compile(g.model(), pin={"Conv*": "npu"}, target=chip.url).run(g.inputs)
    with pytest.raises(package.BadInput, match="holds no machine code, so a real NPU cannot run it"):
        compiled.simulate(blob_index=0)


@pytest.mark.slow
def test_a_stand_in_steps_in_where_intels_compiler_errs(chip):
    g = Graph()
    g.output("y", g.ReduceL2(g.input((2, 6)), np.int64([]), noop_with_empty_axes=1))
    result = package.compile(g.model(), target=chip.url).simulate(g.inputs, iterations=1)
    np.testing.assert_allclose(result.outputs["y"], abs(g.inputs["input0"]), rtol=1e-6)
    assert "the board and the simulator disagree on 'y'" in result.notices[0]


@pytest.mark.slow
def test_a_model_is_compiled_for_the_board(vpu_sim, serve_board):
    board, g = serve_board(npu=["--platform=5010", "--set=tiles=2"]), Graph()
    g.output("y", g.conv(g.input((1, 64, 56, 56)), 64, 64, 3))
    Path("model.onnx").write_bytes(g.model().SerializeToString())
    blob = package.run("model.onnx", target=board.url, iterations=1, json="chip.json").json["blob"]
    assert (blob["platform"], blob["tiles"]) == ("5010", 2)
    assert "--platform 4000 is for NPU 4000" in refusal(
        vpu_sim, "run", "model.onnx", "--platform=4000", "--target", board.url
    )
    for other in (["model.onnx", "--target-b", board.url], ["chip.json"]):
        diff = json.loads(vpu_sim("diff", "model.onnx", *other, "--json=-").stdout)
        assert diff["a"]["description"] == "simulated with config 5010, tiles=2"


def test_what_a_board_cannot_do_is_refused_by_name(vpu_sim, board, corpus):
    before = files_of(Path())
    for option in [
        *(f"--{name}=out" for name in ("html", "perfetto", "vcd", "dump-layers", "weights")),
        *("--explain", "--jitter=1", "--set=tiles=2", "--harness=python", "--pace=cold", "--tokens=2"),
    ]:
        assert option.partition("=")[0] in refusal(vpu_sim, "run", BLOB, option, "--target", board.url)
    for arguments, message in [
        ([BLOB, "--config=board-4000-dma"], "the chip board-4000-dma is for a simulator"),
        ([BLOB, "--platform=3720"], "--platform 3720 is for NPU 3720, and the board has NPU 4000"),
        ([TRACES / "tiny-cnn.5010.blob"], "5010.blob: it is for NPU 5010, and the board has NPU 4000"),
        ([corpus / "wrapped/weightless.blob"], "a board cannot run a weightless export"),
        ([BLOB, "--input=y=x.npy"], "there is no input 'y'"),
        ([BLOB, "--input=x.npy", "--csv=x.npy"], "would overwrite the input"),
    ]:
        assert message in refusal(vpu_sim, "run", *arguments, "--json=out", "--target", board.url)
    assert files_of(Path()) == before


def test_a_custom_operator_is_refused_by_name(vpu_sim, board):
    subprocess.run([sys.executable, OPERATORS.with_name("make_model.py")], check=True)
    for file, place in [("model.vpkg", "part 0"), ("model.blob", "model.blob")]:
        vpu_sim("compile", "model.onnx", "--operators", OPERATORS, "-o", file, check=True)
        assert f"{place}: it has the custom operator com.example." in refusal(
            vpu_sim, "run", file, "--target", board.url
        )


def test_the_board_knows_every_platforms_blobs():
    for path in TRACES.glob("*.blob"):
        blob = Blob(path.read_bytes())
        assert (blob.platform, blob.is_profiled) == (path.name.split(".")[1], "profiled" in path.name)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_another_client_can_send_tensors_but_no_pickle_and_no_model(board):
    def job(model, tensor):
        inputs = [board.upload(tensor) | {"tensor": "image", "name": "x"}]
        fields = {"model": board.upload(model), "inputs": inputs, "options": {"iterations": 1}}
        return board.call("POST", "/v1/jobs", fields | {"results": ["outputs"]})[1:]

    image = np.load("x.npy").astype(np.float16)
    assert job(BLOB, npy(image))[1] == npy(package.run(BLOB, inputs=image).outputs["features"])
    for model, tensor, message in [
        (BLOB, npy(np.array([print], object)), "x is not a .npy file of numbers"),
        (BLOB, npy(image.view(np.int16)), "the tensor given for it is int16"),
        (context_model(("main", "order.json")), npy(image), "a board takes a raw or an exported blob"),
    ]:
        summary, _ = job(model, tensor)
        assert (summary["exit_status"], summary["files"]) == (2, [])
        assert message in summary["stderr"]


@pytest.mark.parametrize(
    ("victim", "message"),
    [("server", "gave no whole answer"), ("job", "killed by signal 9"), ("npu", "the NPU was lost")],
)
def test_a_board_that_vanishes_writes_nothing(vpu_sim_binary, serve_board, victim, message):
    board, before = serve_board(), files_of(Path())
    files = ["--input=x.npy", "--output-dir=out", "--json=r.json", "--csv=r.csv"]
    command = [vpu_sim_binary, "run", BLOB, *files, *board.endless, "--target", board.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as client:
        job = board.running_job()
        eventually(lambda: any("libze_loader" in area.path for area in job.memory_maps()))
        {"server": board.usage, "job": job, "npu": board.virtual_npu()}[victim].kill()
        output, errors = client.communicate(timeout=60)
    assert (client.returncode, output, files_of(Path())) == (2, "", before)
    assert errors.startswith(f"vpu-sim: the server at {board.url}")
    assert message in errors
    if victim == "server":
        board.process.wait(60)
    else:
        assert board.status()["running"] == []


def test_a_job_that_is_killed_is_a_server_error_also_in_a_package(board):
    g = split_network()
    request = package.exec_async(bytes(package.compile(g.model())), target=board.url, iterations=100_000_000)
    board.running_job().kill()
    with pytest.raises(package.ServerError, match=r"part 0: the server at .* killed"):
        request.get_result()


# A Python that finds this lacks the rest of the project, its libraries, and some of what Windows lacks.
BARE_PYTHON = """
import os, sys
sys.modules.update(dict.fromkeys(["vpu_sim", "onnx", "onnxruntime", "psutil", "fcntl", "resource"]))
del os.fork, os.symlink
"""


def test_a_copy_of_the_folder_serves_alone(vpu_sim, serve, serve_board):
    shutil.copytree(SERVER, "with ü/npu_board", ignore=shutil.ignore_patterns("__pycache__"))
    Path("sitecustomize.py").write_text(BARE_PYTHON)
    Path("openvino_telemetry.py").write_text("import os; os._exit(9)")
    Path("token").write_text("sesame\r\n", "utf-16")
    command = ["env", "-C", "with ü", f"PYTHONPATH={Path.cwd()}", "PATH=", sys.executable, "-m", "npu_board"]
    board = serve_board("--token-file=../token", server=command)
    result = package.run(BLOB, inputs=np.load("x.npy"), target=board.url, token="sesame", iterations=1)
    assert result.notices[-1] == "The board gave only zeros. Under exec --timing-only, it computes nothing."
    board.token = "sesame"
    assert board.status()["limits"] == serve().status()["limits"] | {"workers": 1}
    assert "the token is wrong" in refusal(
        vpu_sim, "diff", BLOB, BLOB, "--target-b", board.url, "--token=open"
    )


def test_a_machine_without_an_npu_says_so(vpu_sim):
    assert "OpenVINO finds no NPU on this machine" in refusal(vpu_sim, "serve", "--device=NPU", "--port=0")
    assert "GPU not in {NPU}" in refusal(vpu_sim, "serve", "--device=GPU")


def test_diff_compares_layers_and_outputs_with_a_board(vpu_sim, board):
    def diff(*arguments):
        return json.loads(vpu_sim("diff", *arguments, "--json=-", check=True).stdout)

    live = diff(BLOB, BLOB, "--input=x.npy", "--set=dpu.clock_mhz=200", "--target-b", board.url)
    assert live["b"]["description"].startswith("measured on the virtual NPU")
    assert [total["name"] for total in live["totals"]] == ["end_to_end_us", "throughput_fps"]
    assert [(output["name"], output["status"]) for output in live["outputs"]] == [("features", "same")]
    layers = {layer["name"]: layer for layer in live["layers"]}
    assert {layer["status"] for layer in layers.values()} <= {"same", "changed"}
    assert layers["conv2/WithoutBiases"]["a"] > 3 * layers["conv2/WithoutBiases"]["b"] > 0

    run = ["run", BLOB, "--input=x.npy", BRIEFLY]
    vpu_sim(*run, "--output-dir=chip", "--json=chip.json", "--target", board.url, check=True)
    vpu_sim(*run, "--output-dir=sim", "--json=sim.json", check=True)
    reports = diff("sim.json", "chip.json", "--by=latency_us")
    assert all(
        -3 < layer["change"] <= 0 for layer in reports["layers"]
    )  # a row joins up to three, each cut off
    assert (reports["outputs"], "--outputs-b" in reports["notes"][-1]) == ([], True)
    for factor, status in [(1, "same"), (1.003, "close"), (1.1, "changed")]:
        np.save("sim/features.npy", np.load("chip/features.npy").astype(np.float32) * factor)
        (output,) = diff("chip.json", "sim.json", "--outputs-a=chip", "--outputs-b=sim")["outputs"]
        assert (output["status"], output["relative_l2_error"]) == (
            status,
            pytest.approx(factor - 1, abs=1e-6),
        )
    assert "features" in vpu_sim("diff", BLOB, "chip.json", "--input=x.npy", "--outputs-b=chip").stdout

    entry = {"blob": str(BLOB), "checks": [{"metric": "end_to_end_us", "tolerance_percent": 1}]}
    Path("suite.yaml").write_text(json.dumps({"baseline": "chip.json", "entries": [entry]}))
    for arguments, message in [
        (["diff", BLOB, "chip.json", "--by=dpu_us"], "has no dpu_us"),
        (["diff", BLOB, "chip.json", "--outputs-a=sim"], "is not a report"),
        (["diff", BLOB, "lost.json", "--outputs-b=chip"], "No such file"),
        (["diff", BLOB, "chip.json", "--outputs-b=chip", "--json=chip/features.npy"], "would overwrite"),
        (["diff", BLOB, BLOB, "--set-b=tiles=2", "--target-b", board.url], "--set is for a simulator"),
        (["kpi", "suite.yaml"], "this is not a baseline"),
    ]:
        assert message in refusal(vpu_sim, *arguments)
