"""`run --target`: a remote run equals a local one, and the client trusts no server."""

import http.server
import json
import shutil
import socket
import threading
from contextlib import contextmanager

import numpy as np
import onnx
import pytest
from blob_edits import TRACES, BlobFile

BLOB = TRACES / "tiny-cnn.4000.profiled.blob"
OPERATORS = TRACES.parent / "examples/custom_operator/soft_clip.py"
NAME = 'my "net" <ü>.blob'


def files_of(folder):
    return {str(f.relative_to(folder)): f.is_file() and f.read_bytes() for f in folder.rglob("*")}


def context_model(*nodes):
    """Each node is a name, and the file that has its blob."""
    graph = onnx.GraphProto()
    for name, file in nodes:
        attributes = {"embed_mode": 0, "ep_cache_context": file, "source": "OpenVINOExecutionProvider"}
        graph.node.append(onnx.helper.make_node("EPContext", [], [], name, **attributes))
    return onnx.helper.make_model(graph).SerializeToString()


@pytest.fixture
def folder(tmp_path):
    """Where the client works."""
    (tmp_path / "chips").mkdir()
    (tmp_path / "out").mkdir()
    shutil.copy(BLOB, tmp_path / NAME)
    np.save(tmp_path / "x=1.npy", np.random.default_rng(0).random((1, 3, 64, 64), np.float32))
    np.save(tmp_path / "wrong.npy", np.ones((1, 2), np.float32))
    (tmp_path / "cut.blob").write_bytes(BLOB.read_bytes()[:5000])
    (tmp_path / "chips/base.yaml").write_text("extends: 4000\nddr: {bandwidth_gb_s: 33.3}")
    (tmp_path / "chips/mine.yaml").write_text('extends: base.yaml\nname: " A: \\"ü\\" #1"')
    (tmp_path / "chips/old.yaml").write_text("extends: 3720")
    shutil.copy(BLOB, tmp_path / "chips/part.bin")
    (tmp_path / "two.onnx").write_bytes(context_model(("lost", "lost.bin"), ("main", "chips/part.bin")))
    stalling = BlobFile("tiny-cnn.4000")
    producers = stalling.barrier(0, "producers")
    stalling.set(producers, stalling.get(producers) + 1)
    (tmp_path / "stalling.blob").write_bytes(stalling.data)
    return tmp_path


REPORTS = "--json out/r.json --csv out/r.csv --html out/r.html --perfetto out/r.pb --vcd out/r.vcd"
TENSORS = "--input image=x=1.npy --output-dir out/new/d --dump-layers out/layers --json out/new/r.json"


@pytest.mark.parametrize(
    ("model", "options", "status"),
    [
        (NAME, f"--all {REPORTS}", 0),
        (NAME, "--json - --perfetto out/r.JSON --requests 2 --iterations 5 --set dpu.clock_mhz=900", 0),
        (NAME, "--explain --jitter 7 --jitter-spread 0.25 --config board-4000-dma", 0),
        (NAME, f"{TENSORS} --threads 200", 0),
        (NAME, "--config chips/mine.yaml --set tiles=5 --json -", 0),
        ("two.onnx", "--blob 1 --json out/r.json", 0),
        ("stalling.blob", "--input x=1.npy --output-dir out/d --json out/r.json", 1),
        (NAME, "--input x=1.npy --expect features=wrong.npy", 2),
        (NAME, "--input=--json=../a/b=x=1.npy --output-dir out/d", 2),
        (NAME, "--input cut.blob", 2),
        (NAME, "--input absent.npy", 2),
        (NAME, "--config chips/old.yaml", 2),
        (NAME, "--config absent.yaml", 2),
        (NAME, "--set extends=chips/old.yaml", 2),
        (NAME, "--json absent/r.json", 2),
        (NAME, "--input x=1.npy --csv x=1.npy", 2),
        (NAME, "--input x=1.npy --output-dir out --json out/features.npy", 2),
        ("cut.blob", "--json out/r.json", 2),
        ("absent.blob", "", 2),
        ("two.onnx", "", 2),
        ("two.onnx", "--blob 0", 2),
    ],
)
def test_a_remote_run_equals_a_local_one(vpu_sim, serve, folder, model, options, status):
    def outcome(*target):
        result = vpu_sim("run", model, *options.split(), *target, cwd=folder)
        files = files_of(folder)
        shutil.rmtree(folder / "out")
        (folder / "out").mkdir()
        return result.returncode, result.stdout, result.stderr, files

    local = outcome()
    assert local[0] == status, local[2]
    assert outcome("--target", serve().url) == local


def test_expect_judges_on_the_server(vpu_sim, serve, folder):
    run = ["run", NAME, "--input=x=1.npy", "--target", serve().url]
    vpu_sim(*run, "--output-dir=out", cwd=folder, check=True)
    np.save(folder / "off.npy", np.load(folder / "out/features.npy") * 1.1)
    differing = vpu_sim(*run, "--expect=off.npy", cwd=folder)
    assert differing.returncode == 1
    assert "'features' is not as expected" in differing.stderr
    assert vpu_sim(*run, "--expect=off.npy", "--tolerance=0.2", cwd=folder).returncode == 0


def test_a_second_run_uploads_nothing(vpu_sim, serve, folder):
    server = serve()
    for _ in range(2):
        vpu_sim("run", NAME, "--input=x=1.npy", "--target", server.url, cwd=folder, check=True)
    cache = server.status()["cache"]
    assert (cache["uploads"], cache["misses"], cache["hits"]) == (2, 2, 2)
    assert cache["uploaded_bytes"] == BLOB.stat().st_size + (folder / "x=1.npy").stat().st_size
    assert server.log.count(" PUT ") == 2


def test_the_server_refuses_a_model_that_names_a_file(serve):
    server = serve()
    server.upload(BLOB)
    # The job's folder does have a file of this name.
    job = {"model": server.upload(context_model(("main", "model.upload"))) | {"name": "m.onnx"}}
    _, summary, _ = server.call("POST", "/v1/jobs", job)
    assert summary["exit_status"] == 2
    assert summary["stderr"].startswith("vpu-sim: m.onnx: an uploaded model cannot keep its blob in another")


def test_a_tensor_name_is_never_tried_as_a_path(vpu_sim, folder):
    """As in a job: the name is `image=decoy`, though the text after the first = names a file too."""
    tensor = shutil.copy(folder / "x=1.npy", folder / "x.npy")
    decoy = folder / f"decoy={tensor}"
    decoy.parent.mkdir(parents=True)
    shutil.copy(tensor, decoy)
    result = vpu_sim("run", NAME, f"--input=image=decoy={tensor}", cwd=folder)
    assert result.returncode == 2
    assert "'image=decoy'" in result.stderr


@contextmanager
def false_server(job_answer, status_answer=b'{"protocol": 1}', missing_bytes=0):
    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self, body, length):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (length, body))

        def do_GET(self):
            self.answer(status_answer, len(status_answer))

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(job_answer, len(job_answer) + missing_bytes)
            self.close_connection = True

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


def answer_with(name, size=1, exit_status=0):
    files = [{"name": "report.json", "bytes": 2}, {"name": name, "bytes": size}]
    return (
        json.dumps({"exit_status": exit_status, "stdout": "", "stderr": "", "files": files}).encode()
        + b"\n{}x"
    )


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        *(
            ([answer_with(name)], "was not asked for")
            for name in [
                "outputs/../escaped.npy",
                "outputs//escaped.npy",
                "../escaped.npy",
                "outputs/.hidden.npy",
                "outputs/run.sh",
                "outputs/a\0.npy",
                "outputs",
                "report.json/a.npy",
                "report.csv",
                "trace.gtkw",
            ]
        ),
        ([answer_with("outputs/x=1.npy")], "would overwrite the input"),
        ([answer_with("outputs/y.npy", size=2)], "is cut short"),
        ([answer_with("outputs/y.npy", size=0)], "follow the last file"),
        ([answer_with("outputs/y.npy", exit_status=9)], "no exit status 9"),
        ([answer_with("outputs/y.npy"), b'{"protocol": 1}', 1], "gave no whole answer"),
        ([b"[]\n"], "does not start with a job's summary"),
        ([b"", b"<html>"], "not as vpu-sim serve does"),
    ],
)
def test_a_bad_answer_writes_nothing(vpu_sim, folder, answers, message):
    before = files_of(folder)
    with false_server(*answers) as url:
        options = ["--input=../x=1.npy", "--output-dir=..", "--json=r.json", "--target", url]
        result = vpu_sim("run", BLOB, *options, cwd=folder / "out")
    assert result.returncode == 2
    assert message in result.stderr
    assert files_of(folder) == before


def test_bad_targets_and_options_are_named(vpu_sim):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for options, message in [
            ([f"--target=http://{address}/"], f"the server at http://{address} cannot be reached"),
            ([f"--target={address}"], "http://HOST:PORT"),
            ([f"--target=http://{address}/jobs"], "http://HOST:PORT"),
            (["--target=http://127.0.0.1:65536"], "http://HOST:PORT"),
            (["--target", ""], "http://HOST:PORT"),
            ([f"--target=https://{address}"], "https is not supported"),
            ([f"--target=http://{address}", "--token=a b"], "--token: a token is"),
            ([f"--target=http://{address}", "--uploaded-as=x"], "--uploaded-as cannot be used with --target"),
            ([f"--target=http://{address}", f"--operators={OPERATORS}"], "--operators cannot be used with"),
            (["--token=secret"], "--token requires --target"),
        ]:
            result = vpu_sim("run", BLOB, *options)
            assert (result.returncode, result.stdout) == (2, "")
            assert message in result.stderr
