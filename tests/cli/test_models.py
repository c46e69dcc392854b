"""A model in place of a blob: Intel's compiler runs, under Wine, and its blob is cached."""

import codecs
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from tflite_graph import pointwise_convolution

import vpu_sim as package
from vpu_sim._intel import wine
from vpu_sim._intel.compiler import prepare
from vpu_sim._intel.installed_openvino import InstalledModel
from vpu_sim._intel.options import Options
from vpu_sim._intel.recipe import fit_inputs
from vpu_sim._intel.releases import DEFAULT_VERSION, windows_package

RANDOM = np.random.default_rng(0)
WEIGHTS, BIAS = (RANDOM.normal(size=size).astype(np.float32) for size in ((16, 3), 16))
PIXELS = RANDOM.integers(0, 9, (1, 8, 8, 3), np.uint8)
FEATURES = np.maximum(PIXELS @ WEIGHTS.T + BIAS, 0)
VALUES = ["--input", "x.npy", "--expect", "y.npy"]
SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "compile-model"


def convolution(shape):
    nodes = [helper.make_node("Conv", ["x", "w", "b"], ["c"], "mix"), helper.make_node("Relu", ["c"], ["y"])]
    ports = [[helper.make_tensor_value_info(name, 1, sizes)] for name, sizes in (("x", shape), ("y", None))]
    constants = [numpy_helper.from_array(WEIGHTS[..., None, None], "w"), numpy_helper.from_array(BIAS, "b")]
    graph = helper.make_graph(nodes, "net", *ports, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


@pytest.fixture(scope="module")
def cache(vpu_sim_binary, tmp_path_factory):
    """It has the user's compiler and Wine, and blobs of its own."""
    folder = tmp_path_factory.mktemp("cache") / "José's" / "vpu-sim"
    folder.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
        prepare(DEFAULT_VERSION)
        for shared in (windows_package(), wine.prefix()):
            (folder / shared.name).symlink_to(shared)
        patch.setenv("XDG_CACHE_HOME", str(folder.parent))
        yield folder


@pytest.fixture(autouse=True)
def folder(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(convolution([1, 3, 8, 8]), "net.onnx")
    onnx.save(convolution(["batch", 3, "height", "width"]), "any.onnx")
    onnx.save(
        convolution([1, 3, 8, 8]),
        "split.onnx",
        save_as_external_data=True,
        location="split.data",
        size_threshold=0,
    )
    np.save("pixels.npy", PIXELS)
    np.save("x.npy", PIXELS.transpose(0, 3, 1, 2).astype(np.float32))
    np.save("y.npy", FEATURES.transpose(0, 3, 1, 2))
    return tmp_path


@pytest.fixture
def report(vpu_sim):
    def run(*arguments, **options):
        result = vpu_sim(*arguments, "--json", "-", **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def without_wine():
    return os.environ | {"PATH": "", "VPU_SIM_PYTHON": sys.executable}


def copy_ir(corpus, case, stem):
    for suffix in (".xml", ".bin"):
        shutil.copy(corpus / "ops" / case / f"model{suffix}", stem + suffix)


def test_a_model_gives_its_values_and_is_then_cached(report):
    first = report("run", "net.onnx", *VALUES)
    assert (first["blob"]["path"], first["blob"]["platform"]) == ("net.onnx", "4000")
    shutil.copy("net.onnx", "renamed")
    assert report("run", "renamed", env=without_wine())["latency_us"] == first["latency_us"]


def test_an_ir_gives_the_blob_of_the_corpus(vpu_sim, corpus):
    copy_ir(corpus, "conv3x3-relu", "a:?")
    Path("a:?.xml").rename("a:?.XML")
    vpu_sim("compile", "a:?.XML", "--platform", 5010, "-o", "a.blob", check=True)
    assert Path("a.blob").read_bytes() == (corpus / "ops/conv3x3-relu/5010.blob").read_bytes()


def test_tflite(report):
    Path("größe 1.tflite").write_bytes(pointwise_convolution(WEIGHTS, BIAS, 8))
    np.save("y.npy", FEATURES)
    blob = report("run", "größe 1.tflite", "--config", "core-5-320", "--input-layout", "nchw", *VALUES)[
        "blob"
    ]
    assert blob["platform"] == "5020"


def test_external_weights_are_part_of_the_key(vpu_sim):
    Path("split.onnx").rename("SPLIT.ONNX")
    assert vpu_sim("run", "SPLIT.ONNX", *VALUES).returncode == 0
    Path("split.data").write_bytes(np.negative(np.fromfile("split.data", np.float32)).tobytes())
    result = vpu_sim("run", "SPLIT.ONNX", *VALUES)
    assert result.returncode == 1
    assert "not as expected" in result.stderr


def test_shape_type_and_layout_and_the_script_agrees(vpu_sim):
    options = ["--shape", "x=1x3x8x8", "--input-type", "U8", "--input-layout", "x=NHWC", "--platform", "3720"]
    vpu_sim("run", "any.onnx", *options, "--input", "pixels.npy", "--expect", "y.npy", check=True)
    vpu_sim("compile", "any.onnx", *options, "-o", "command.blob", check=True)
    subprocess.run([sys.executable, SCRIPT, "any.onnx", *options, "-o", "script.blob"], check=True)
    assert Path("script.blob").read_bytes() == Path("command.blob").read_bytes()


def test_an_installed_openvino_takes_the_same_options():
    model = InstalledModel(Path("any.onnx"))
    assert [*map(str, model.inputs())] == ["'x' (?x3x?x?)"]
    fit_inputs(model, Options(shapes={"": [1, 3, 8, 8]}, input_types={"x": "u8"}, input_layouts={"": "NHWC"}))
    assert model.model.input().element_type.get_type_name() == "u8"
    on_cpu = model.core.compile_model(model.model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    np.testing.assert_allclose(on_cpu(PIXELS)[0], np.load("y.npy"), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "tiles"),
    [("--property PERFORMANCE_HINT=THROUGHPUT", 2), ("--set tiles=3", 3), ("--tiles 1", 1)],
)
def test_what_sets_the_tiles(report, options, tiles):
    assert report("run", "net.onnx", *options.split())["blob"]["tiles"] == tiles


def test_platforms_side_by_side(vpu_sim, report):
    both = report("run", "net.onnx", "--platform", "5010,4000", *VALUES)
    assert [row["platform"] for row in both["platforms"]] == ["5010", "4000"]
    for row in both["platforms"]:
        assert row["report"] == report("run", "net.onnx", "--platform", row["platform"], *VALUES)

    np.save("y.npy", np.load("y.npy") + 5)
    result = vpu_sim("run", "net.onnx", "--platform", "5010,4000", *VALUES)
    assert result.returncode == 1
    assert "on 5010, the output 'y' is not as expected" in result.stderr
    assert f" {both['platforms'][1]['report']['latency_us']['end_to_end']:.1f} " in result.stdout


def test_a_platform_that_fails_leaves_the_others(vpu_sim):
    result = vpu_sim("run", "net.onnx", "--platform", "3720,4000", "--tiles", 3, "--json", "-")
    failed, fine = json.loads(result.stdout)["platforms"]
    assert (result.returncode, failed["report"], fine["error"]) == (2, None, None)
    assert failed["error"] in result.stderr


def test_the_other_commands(vpu_sim, report):
    def device_us(*options):
        return pytest.approx(report("run", "net.onnx", *options)["latency_us"]["device"], abs=1e-3)

    vpu_sim("check", "net.onnx", check=True)
    assert report("inspect", "net.onnx")["inputs"][0]["name"] == "x"

    rows = report("sweep", "net.onnx", "--platform", 4000, "--vary", "tiles=1,3")["rows"]
    assert [row["device_us"] for row in rows] == [device_us("--tiles", 1), device_us("--tiles", 3)]

    changes = vpu_sim("diff", "net.onnx", "net.onnx", "--platform-b", 5010, check=True).stdout
    assert "config 4000" in changes
    assert "config 5010" in changes
    vpu_sim("compile", "net.onnx", "--platform", 5010, "-o", "net.blob", check=True)
    assert "config 5010" in vpu_sim("diff", "net.blob", "net.onnx", check=True).stdout

    Path("suite.yaml").write_text(
        "checks: [{metric: device_us, max: 99}]\n"
        "entries: [{blob: net.onnx, platform: 4000, compile: {tiles: 1}}]"
    )
    vpu_sim("kpi", "suite.yaml", "--update", check=True)
    (entry,) = report("kpi", "suite.yaml")["entries"]
    assert entry["checks"][0]["value"] == device_us("--tiles", 1)


@pytest.mark.parametrize("shape", ["1x3x8x8", "[1, 3, 8, 8]", "{x: [1, 3, 8, 8]}", "[x=1x3x8x8]"])
def test_a_shape_in_yaml(report, shape):
    Path("app.yaml").write_text(
        "duration_ms: 1\ndevices: {npu: {config: 4000}}\n"
        f"models: {{m: {{blob: any.onnx, compile: {{shape: {shape}}}}}}}"
    )
    given = report("deploy", "app.yaml")["metrics"]
    Path("app.yaml").write_text(Path("app.yaml").read_text().replace(shape, "x=1x3x8x8"))
    assert given == report("deploy", "app.yaml")["metrics"]


def test_a_stage_is_compiled_for_its_pe(vpu_sim):
    Path("app.yaml").write_text(
        "duration_ms: 10\n"
        "devices: {npu: {config: 4000, pes: {left: 3, right: 3}}}\n"
        "models: {camera: {blob: net.onnx, in_flight: 2}}"
    )
    assert "3 tiles" in vpu_sim("inspect", "app.yaml", check=True).stdout
    vpu_sim("deploy", "app.yaml", check=True)


def test_python_calls():
    result = package.run(
        Path("any.onnx").read_bytes(), inputs=np.load("x.npy"), shapes={"x": (1, 3, 8, 8)}, profile=True
    )
    np.testing.assert_allclose(result.outputs["y"], np.load("y.npy"), atol=0.05)
    assert any("mix" in layer["name"] for layer in result.layers)
    assert package.deploy("net.onnx", platform=5010).metrics["throughput_fps"] > 0
    with pytest.raises(TypeError, match="platfrom"):
        package.check("net.onnx", platfrom=4000)


def test_an_executor_gets_weights_that_begin_like_text(corpus, cache):
    copy_ir(corpus, "conv1x1", "aux")  # and Windows has a device of this name
    Path("aux.bin").write_bytes(codecs.BOM_UTF16_LE + Path("aux.bin").read_bytes()[2:])
    here = package.sweep("aux.xml", {"tiles": [1]})
    compiled = set(cache.glob("blobs/*"))
    with ThreadPoolExecutor(1) as executor:
        assert package.sweep("aux.xml", {"tiles": [1]}, executor=executor).rows == here.rows
    assert (here.failed, set(cache.glob("blobs/*"))) == ([], compiled)


def test_the_client_compiles_and_the_server_does_not(serve, report):
    server = serve()
    options = ["net.onnx", "--platform", 5010, *VALUES]
    assert report("run", *options, "--target", server.url) == report("run", *options)
    for model in (Path("net.onnx").read_bytes(), pointwise_convolution(WEIGHTS, BIAS, 8), b"<net name='n'/>"):
        _, summary, _ = server.call("POST", "/v1/jobs", {"model": server.upload(model)})
        assert summary["exit_status"] == 2
        assert "a server compiles nothing" in summary["stderr"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("run any.onnx", "'x' (?x3x?x?) is dynamic; fix it with --shape x=SIZES"),
        ("run any.onnx --shape z=1", "there is no input 'z'; the model takes 'x'"),
        ("run any.onnx --shape 1x0", "the shape '1x0' is not [NAME=]SIZES"),
        ("run net.onnx --input-layout HWC", "HWC does not fit the input 'x' (1x3x8x8)"),
        ("run conv.xml --input-layout NHWC", "leaves open how the model has it"),
        ("compile net.onnx --property NPU_PLATFORM=5010 -o n.blob", "use --platform"),
        ("run net.onnx --tiles 1 --property NPU_TILES=4", "use --tiles"),
        ("compile conv.blob --platform 4000 -o n.blob", "it is not an ONNX, OpenVINO IR or TFLite model"),
        ("kpi net.onnx", "of an entry in a suite"),
        ("run net.onnx --input-type u3", "is not one of u8,"),
        ("run net.onnx --property COLOUR=red", "Unsupported configuration key: COLOUR"),
        ("run net.onnx --platform 4001", "there is no platform '4001': choose 3720, 4000, 5010, 5020"),
        ("run net.onnx --platform 4000 --config 5010", "the config '5010' is for platform 5010"),
        ("run net.onnx --platform 4000,5010 --html r.html", "--html is for one platform"),
        ("check net.onnx --platform 4000,5010", "only a local run takes several"),
        ("run net.onnx --openvino ../x", "is not a release of OpenVINO"),
        ("run conv.blob --platform 4000,5010", "several platforms need a model"),
        ("run conv.blob --platform 5010", "cannot run work for 4000"),
        ("check conv.blob --profile", "--profile is for a model"),
        ("run lone.xml", "its weights, lone.bin, is missing"),
        ("run cut.xml", "cut.xml for 4000 failed:\nOpenVINO cannot read the model"),
        ("run hollow.xml", "compiling hollow.xml for 4000 failed"),
        ("run cut.onnx", "truncated or corrupt"),
        ("run split.onnx --json split.data", "would overwrite the input split.data"),
        ("run split.onnx --platform 4000,5010 --json split.data", "would overwrite the input split.data"),
        ("diff conv.xml conv.blob --json conv.bin", "would overwrite the input conv.bin"),
        ("compile conv.xml -o conv.bin", "would overwrite the input conv.bin"),
        ("compile conv.xml --dump L3", "--dump is for the reference compiler"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(vpu_sim, folder, corpus, command, reason):
    copy_ir(corpus, "conv3x3-relu", "conv")
    copy_ir(corpus, "conv3x3-relu", "cut")
    shutil.copy(corpus / "ops/conv3x3-relu/4000.blob", "conv.blob")
    shutil.copy("conv.xml", "lone.xml")
    Path("cut.xml").write_bytes(Path("conv.xml").read_bytes()[:900])
    Path("hollow.xml").write_text('<net name="model" version="11"></net>')  # it crashes OpenVINO
    Path("cut.onnx").write_bytes(Path("net.onnx").read_bytes()[:200])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = vpu_sim(*command.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert reason in result.stderr
    assert "Traceback" not in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder):
                found.append(link.parent.name)
    return found


@pytest.mark.parametrize(("ending", "platforms"), [(signal.SIGINT, "4000"), (signal.SIGKILL, "4000,5010")])
def test_a_terminal_shows_progress_and_an_interrupt_leaves_nothing(
    vpu_sim_binary, folder, cache, corpus, ending, platforms
):
    scratch = folder / "scratch"
    scratch.mkdir()
    kept = set(cache.glob("blobs/[!.]*"))
    screen, terminal = pty.openpty()
    command = [vpu_sim_binary, "run", corpus / "nets/resnet50-int8-timing/model.xml", "--platform", platforms]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TMPDIR": str(scratch)}) as program:
        os.close(terminal)
        assert b"s so far" in os.read(screen, 1000)
        program.send_signal(ending)
    os.close(screen)
    assert program.returncode == -ending
    deadline_s = time.monotonic() + 5
    while (processes_in(scratch) or any(scratch.glob("vpu-sim-*"))) and time.monotonic() < deadline_s:
        time.sleep(0.05)
    assert (processes_in(scratch), [*scratch.glob("vpu-sim-*")]) == ([], [])
    assert set(cache.glob("blobs/[!.]*")) == kept


def test_doctor(vpu_sim, folder):
    assert "MISSING" not in vpu_sim("doctor", check=True).stdout

    bare = without_wine() | {"XDG_CACHE_HOME": str(folder / "empty")}
    result = vpu_sim("doctor", env=bare)
    assert result.returncode == 1
    assert "sudo apt install wine" in result.stdout
    assert "vpu-sim doctor --download" in result.stdout
    assert not (folder / "empty").exists()
    assert "sudo apt install wine" in vpu_sim("run", "net.onnx", env=bare).stderr

    (folder / "wine").symlink_to("/bin/false")
    assert "--version failed" in vpu_sim("doctor", env=bare | {"PATH": str(folder)}).stdout

    result = vpu_sim("doctor", env=bare | {"VPU_SIM_PYTHON": "absent"})
    assert result.returncode == 1
    assert "absent cannot be started" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_every_operator_case_gives_the_blob_of_the_corpus(vpu_sim, corpus, platform):
    models = sorted(corpus.glob("ops/*/model.xml"))
    assert models
    for model in models:
        result = vpu_sim("compile", model, "--platform", platform, "-o", "made.blob")
        assert result.returncode == 0, result.stderr
        assert Path("made.blob").read_bytes() == model.with_name(f"{platform}.blob").read_bytes(), model
