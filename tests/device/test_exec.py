"""`exec` stands between the shell and the command, and the device fails as a device should."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import uuid

import numpy as np
import openvino as ov
import psutil
import pytest
from applications import TRACES, convolution, imported, refusal_of
from blob_edits import BlobFile
from openvino import opset13 as ops
from serving import eventually, is_gone


@pytest.mark.parametrize(("script", "status"), [("true", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_status_is_the_commands(vpu_sim, script, status):
    assert vpu_sim("exec", "--", "sh", "-c", script).returncode == status


@pytest.mark.parametrize("separator", [["--"], []])
def test_the_command_gets_its_words_and_streams(vpu_sim, separator):
    words = ["[a,b]", "", "--", "run", "--help", "--platform", "++"]
    done = vpu_sim(
        "exec", "--platform=5010", *separator, "sh", "-c", 'cat; printf "<%s>" "$@"', "sh", *words, input="in"
    )
    assert done.stdout == "in" + "".join(f"<{word}>" for word in words)
    assert done.stderr == "vpu-sim: the command ran nothing on the NPU\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "needs a command"),
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["--timing_only", "--", "touch", "ran"], "no option --timing_only"),
        (["--platform=6010", "--", "touch", "ran"], "6010"),
        (["--platform=3720", "--config=4000", "--", "touch", "ran"], "is for platform 4000"),
        (["--reports=/dev/null/x", "--", "touch", "ran"], "/dev/null/x"),
    ],
)
def test_bad_usage_runs_nothing(vpu_sim, tmp_path, arguments, cause):
    done = vpu_sim("exec", *arguments, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert cause in done.stderr


def load_bad_blobs():
    damaged = bytearray((TRACES / "tiny-cnn.4000.blob").read_bytes())
    damaged[40:48] = b"\xff" * 8
    x = ops.parameter([1, -1, 16], np.float32)
    refusals = [
        refusal_of(lambda: imported("tiny-cnn.3720.blob")),
        refusal_of(lambda: ov.Core().import_model(bytes(damaged), "NPU")),
        refusal_of(lambda: ov.compile_model(ov.Model([ops.softmax(x, 2, name="unbounded")], [x]), "NPU")),
    ]
    imported("tiny-cnn.4000.blob")()
    return refusals


def test_what_cannot_be_loaded_raises_our_message_and_the_device_goes_on(on_npu):
    other_platform, damaged, unbounded = on_npu(load_bad_blobs).value
    assert "it is compiled for platform 3720, and the config is for 4000" in other_platform
    assert "truncated or corrupt" in damaged
    assert "Intel's compiler failed" in unbounded
    assert "unbounded" in unbounded


def import_and_infer(blob):
    return refusal_of(lambda: imported(blob).create_infer_request().infer())


def test_an_unknown_kernel_is_refused_at_once_and_can_still_be_timed(on_npu, corpus, tmp_path):
    blob = BlobFile(f"{corpus}/ops/softmax/4000")
    code = blob.field("shave.text", 64, 8)
    blob.set(code, blob.get(code) ^ 1)
    path = blob.save(tmp_path)
    assert "its outputs cannot be computed" in on_npu(import_and_infer, path).value
    assert on_npu(import_and_infer, path, options=["--timing-only"]).value == "no error"


def compile_convolution():
    return refusal_of(lambda: ov.compile_model(convolution(), "NPU"))


def test_compiling_without_wine_says_what_to_install(on_npu, tmp_path):
    ended = on_npu(compile_convolution, PATH="", XDG_CACHE_HOME=str(tmp_path), VPU_SIM_PYTHON=sys.executable)
    assert "apt install wine" in ended.value


def look_up_a_wrong_row(folder):
    model, rows = imported(f"{folder}/4000.blob"), np.load(f"{folder}/input0.npy")
    refusal = refusal_of(lambda: model(rows + 10**7))
    return refusal, np.array_equal(model(rows)[0], np.load(f"{folder}/output0.npy"))


def test_an_inference_that_cannot_be_computed_fails_alone(on_npu, corpus):
    ended = on_npu(look_up_a_wrong_row, corpus / "ops" / "embedding")
    refusal, is_next_right = ended.value
    assert "ZE_RESULT_ERROR_INVALID_ARGUMENT" in refusal
    assert "outside its table" in ended.stderr
    assert is_next_right


def lose(depth):
    (worker,) = (process for process in psutil.Process().parent().children() if process.pid != os.getpid())
    request = imported("tiny-cnn.4000.blob").create_infer_request()
    victim = (
        worker if depth == 0 else eventually(lambda: len(worker.children()) == 1 and worker.children()[0])
    )
    threading.Timer(0.1, victim.kill).start()

    def infer_for_ever():
        while True:
            request.infer()

    return (
        refusal_of(infer_for_ever),
        refusal_of(request.infer),
        refusal_of(lambda: imported("tiny-cnn.4000.blob")),
    )


@pytest.mark.parametrize(("depth", "options"), [(0, []), (0, ["--timing-only"]), (1, [])])
def test_a_killed_worker_is_a_lost_device(on_npu, depth, options):
    ended = on_npu(lose, depth, options=options)
    assert all("DEVICE_LOST" in refusal for refusal in ended.value[:2])
    assert ended.value[2] != "no error"
    assert "the virtual NPU is lost" in ended.stderr
    assert [report["application"] is None for report in ended.reports.values()] == [depth == 0]


def infer_until_interrupted():
    model = imported("tiny-cnn.4000.blob")
    try:
        print("ready", flush=True)
        while True:
            model()
    except KeyboardInterrupt:
        return model()[0].size


@pytest.mark.parametrize(("ending", "status"), [("INT", 0), ("TERM", 143), ("KILL", -9)])
def test_a_signal_reaches_the_command_and_nothing_outlives_it(on_npu, ending, status):
    with on_npu.start(infer_until_interrupted) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        processes = psutil.Process(launcher.pid).children(recursive=True)
        launcher.send_signal(signal.Signals[f"SIG{ending}"])
        launcher.communicate()
    assert launcher.returncode == status
    assert len(processes) >= 3
    eventually(lambda: all(map(is_gone, processes)))


def leave_while_compiling(model):
    never_cached = ov.Core().read_model(model)
    never_cached.set_friendly_name(uuid.uuid4().hex)
    threading.Thread(target=ov.Core().compile_model, args=(never_cached, "NPU"), daemon=True).start()

    def own_processes():
        """Wine's server and desktop may serve other tests too."""
        with contextlib.suppress(psutil.NoSuchProcess):
            names = {p.pid: p.name() for p in psutil.Process().parent().children(recursive=True)}
            if "bridge.exe" in names.values():
                return [pid for pid, name in names.items() if not name.startswith(("wine", "explorer"))]
        return None

    print(eventually(own_processes), flush=True)
    os._exit(0)


def test_the_compiler_ends_with_the_command(on_npu, corpus):
    model = corpus / "nets" / "vits-fp16-timing" / "model.xml"
    processes = on_npu(leave_while_compiling, model).value
    assert [pid for pid in processes if psutil.pid_exists(pid)] == []


def test_it_waits_a_moment_for_orphans(vpu_sim, tmp_path):
    vpu_sim("exec", "sh", "-c", "(sleep 0.1; touch ended) >/dev/null 2>&1 &", cwd=tmp_path, check=True)
    assert (tmp_path / "ended").exists()


def spoil_the_reports():
    imported("tiny-cnn.4000.blob")()
    shutil.rmtree("reports")


def test_a_report_that_cannot_be_written_fails_the_run(on_npu):
    with on_npu.start(spoil_the_reports) as launcher:
        assert ".report.json" in launcher.communicate()[1]
    assert launcher.returncode == 2


def infer_in_a_child():
    inherited = imported("tiny-cnn.4000.blob")

    def child():
        assert "no error" not in refusal_of(inherited)
        imported("tiny-cnn.4000.blob")()

    inherited()
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    inherited()
    return process.exitcode


def test_a_forked_child_loads_its_own_models_on_the_same_chip(on_npu):
    ended = on_npu(infer_in_a_child)
    assert ended.value == 0
    assert "before a fork" in ended.stderr
    assert [report["application"]["inferences"] for report in ended.reports.values()] == [3]


def load_and_drop():
    core = ov.Core()
    sizes = []
    for _ in range(4):
        model = core.import_model((TRACES / "tiny-cnn.4000.blob").read_bytes(), "NPU")
        model()
        sizes.append(core.get_property("NPU", "NPU_DEVICE_ALLOC_MEM_SIZE"))
        del model
    return sizes


def test_a_dropped_model_gives_its_memory_back(on_npu):
    sizes = on_npu(load_and_drop).value
    assert 0 < sizes[0] <= max(sizes) <= 2 * sizes[0]
