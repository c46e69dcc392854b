"""`serve`, on the simulator and on a board: its limits, its guards, and what faults do to other clients."""

import io
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from blob_edits import TRACES
from onnx_graph import Graph
from serving import eventually, is_gone, read_error, sha256

BLOB = TRACES / "tiny-cnn.4000.blob"
JOBS = "/v1/jobs"


@pytest.fixture(params=["serve", "serve_board"])
def serve_either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def start_run(vpu_sim_binary):
    """Starts a run of the blob without waiting, on a server if there is one."""
    with ExitStack() as clients:

        def start(server, *options):
            command = [vpu_sim_binary, "run", BLOB, *options, *(["--target", server.url] if server else [])]
            client = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            clients.enter_context(client)
            clients.callback(client.kill)
            return client

        yield start


def failure_of(client):
    message = client.communicate(timeout=60)[1]
    assert client.returncode == 2
    return message


@pytest.mark.parametrize(
    ("serve_either", "keywords"),
    [("serve", {}), pytest.param("serve_board", {"npu": []}, marks=pytest.mark.slow)],
    indirect=["serve_either"],
)
def test_32_clients_get_their_answers_among_faults(vpu_sim, serve_either, keywords, start_run, tmp_path):
    server = serve_either("--upload-mib=1", "--workers=2", **keywords)
    random = np.random.default_rng(0)
    for number in range(32):
        np.save(tmp_path / f"{number}.npy", random.random((1, 3, 64, 64), np.float32))
    np.save(tmp_path / "large.npy", np.zeros((850, 1, 3, 64, 64), np.float16))

    def start_all(where, folder):
        return [
            start_run(
                where,
                f"--input={tmp_path}/{n}.npy",
                f"--output-dir={tmp_path}/{folder}/{n}",
                "--iterations=2",
            )
            for n in range(32)
        ]

    # Two endless jobs hold the workers, so that all 32 are surely connected when the faults come.
    killed, killed_job = start_run(server, *server.endless), server.running_job()
    dropped = start_run(server, *server.endless)
    dropped_job = psutil.Process(eventually(lambda: server.status()["running"][1:])[0]["pid"])
    clients = start_all(server, "remote")
    eventually(lambda: server.status()["queued"] == 32)
    killed_job.kill()

    content = random.bytes(100_000)
    status, answer, _ = server.call("PUT", f"/v1/files/{sha256(content)}", content[::-1])
    assert (status, answer["error"]["cause"]) == (422, "corrupt_upload")
    oversized = vpu_sim("run", BLOB, "--stacked", f"--input={tmp_path}/large.npy", "--target", server.url)
    assert oversized.returncode == 2
    assert "413: the upload of 20889728 bytes is larger than the limit of 1 MiB" in oversized.stderr
    with server.start_upload(content, 1000) as connection:
        connection.shutdown(socket.SHUT_WR)
        status, error = read_error(connection)
    assert (status, error["cause"]) == (400, "dropped")
    dropped.kill()
    eventually(lambda: is_gone(dropped_job))
    assert "500: the job was killed by signal 9" in failure_of(killed)

    assert [client.communicate(timeout=60)[1] for client in clients] == [""] * 32
    assert [client.wait(60) for client in [*clients, *start_all(None, "local")]] == [0] * 64
    remote, local = (
        [(tmp_path / f"{folder}/{n}/features.npy").read_bytes() for n in range(32)]
        for folder in ("remote", "local")
    )
    assert remote == local
    assert len(set(remote)) == 32
    assert server.status()["cache"]["files"] == 33


def test_the_protocol_by_hand(vpu_sim, serve_either):
    server = serve_either()
    model = {"sha256": sha256(BLOB.read_bytes()), "name": str(BLOB)}
    job = {"model": model, "options": {"requests": 2, "all": False}, "results": ["report.json"]}
    job["results"] += [] if server.is_board else ["trace.vcd"]
    status, answer, _ = server.call("POST", JOBS, job)
    assert (status, answer["error"]["missing"]) == (409, [model["sha256"]])
    for expected in (201, 200):
        assert server.call("PUT", f"/v1/files/{model['sha256']}", BLOB.read_bytes())[0] == expected

    status, summary, rest = server.call("POST", JOBS, iter([json.dumps(job).encode()]))  # in chunks
    assert (status, summary["exit_status"], summary["stderr"]) == (200, 0, "")
    sizes = {file["name"]: file["bytes"] for file in summary["files"]}
    assert sum(sizes.values()) == len(rest)
    if server.is_board:
        report = json.loads(rest)
        assert (report["measured"], report["requests"], report["blob"]["path"]) == (True, 2, str(BLOB))
        assert report["iterations"] >= 10
    else:
        assert list(sizes) == ["report.json", "trace.gtkw", "trace.vcd"]
        assert (
            rest[: sizes["report.json"]].decode() == vpu_sim("run", BLOB, "--requests=2", "--json=-").stdout
        )
    assert str(server.temporary).encode() not in rest

    status = server.status()
    assert (status["protocol"], f"vpu-sim {status['version']}\n") == (1, vpu_sim("--version").stdout)
    assert (status["queued"], status["running"], status["limits"]["queue"]) == (0, [], 256)
    lines = eventually(lambda: len(lines := server.log.splitlines()) == 5 and lines)
    assert all(re.match(r"\S+Z 127\.0\.0\.1:\d+ [A-Z]+ /v1/\S+ \d{3} \d+ ms", line) for line in lines)


def test_a_job_can_name_no_path_and_no_option(serve_either, tmp_path):
    server = serve_either()
    model = server.upload(BLOB)
    (tmp_path / "chip.yaml").write_text("extends: 4000")
    chip = str(tmp_path / "chip.yaml")
    for fields, message in [
        ({"config": chip}, "is not built in"),
        ({"config_values": {"extends": chip}}, "cannot have 'extends'"),
        ({"config_values": {"name": {"extends": chip}}}, "must be a string, a number or a boolean"),
        ({"options": {"operators": "mine.py"}}, "cannot have 'operators'"),
        ({"options": {"requests": "1 --json=x"}}, "must be a number"),
        ({"options": {"all": 1}}, "must be true or false"),
        ({"results": ["../report.json"]}, "results cannot have"),
        ({"inputs": [{"sha256": "../" + "0" * 61}]}, "64 hex digits"),
        ({"inputs": [model | {"tensor": f"image={chip}\0"}]}, "none of them zero"),
        ({"inputs": [model | {"path": chip}]}, "cannot have 'path'"),
        ({"inputs": [model] * 1025}, "at most 1024"),
        ({"inputs": [[]]}, "must be an object"),
        ({"set": [""]}, "1 to 4096 bytes"),
        ({"set": ["name=" + "x" * 4096]}, "1 to 4096 bytes"),
        ({"arguments": []}, "cannot have 'arguments'"),
    ]:
        status, answer, _ = server.call("POST", JOBS, {"model": model} | fields)
        assert (status, answer["error"]["cause"]) == (400, "bad_request")
        has_config = any(key.startswith("config") for key in fields)
        assert ("on a board" if server.is_board and has_config else message) in answer["error"]["message"]

    for fields, message in [
        ({"shapes": ["--help"]}, "shape"),
        *([] if server.is_board else [({"set": ["--help"]}, "--set takes KEY=VALUE")]),
        ({"options": {"requests": 0}}, "256"),
    ]:
        _, summary, _ = server.call("POST", JOBS, {"model": model | {"name": "--help"}} | fields)
        assert (summary["exit_status"], summary["stdout"]) == (2, "")
        assert message in summary["stderr"]


def test_no_config_key_names_a_file(vpu_sim):
    """Clients may set every key. A new one that holds text must be weighed before it joins these."""
    texts = re.findall(r'(\w+): "', vpu_sim("config", "4000").stdout)
    assert sorted(texts) == ["decompressor", "harness", "mode", "name", "pace", "validation"]


def test_malformed_requests_get_an_error(serve_either):
    server = serve_either("--upload-mib=1", "--idle-seconds=1")
    # aiohttp drops a chunk's extension as it comes, which earns the client no time.
    endless_extension = (408, "idle_seconds") if server.is_board else (431, "head_bytes")
    host = "HTTP/1.1\r\nHost: localhost\r\n"
    put, post = f"PUT /v1/files/{'0' * 64} {host}", f"POST {JOBS} {host}"
    chunked = "Transfer-Encoding: chunked\r\n\r\n"
    for request, expected in [
        ("\x16\x03\x01 hello\r\n\r\n", (400, "bad_http")),
        (f"{post}Content-Length: -1\r\n\r\n", (400, "bad_http")),
        (f"{post}Content-Length: 2\r\n{chunked}", (400, "bad_http")),
        (f"{post}{chunked}zz\r\n", (400, "bad_http")),
        (f"{post}{chunked}1;{'x' * 100_000}", endless_extension),
        (f"{post}Long: {'x' * 100_000}\r\n\r\n", (431, "head_bytes")),
        (f"{post}Content-Length: 2\r\n\r\n{{}}", (400, "bad_request")),
        (f"{post}Content-Length: 100000\r\n\r\n{'[' * 50_000}{']' * 50_000}", (400, "bad_request")),
        (f"{post}Content-Length: 2000000\r\n\r\n", (413, "request_mib")),
        (f"{post}{chunked}200000\r\n{' ' * 0x200000}", (413, "request_mib")),
        (f"{put}Content-Length: 20000000\r\n\r\n{'x' * 20_000_000}", (413, "upload_mib")),
        (f"{put}Content-Length: {2**63}\r\n\r\n", (413, "upload_mib")),
        (f"{put}{chunked}", (411, "length")),
        (f"PUT /v1/files/../log {host}Content-Length: 0\r\n\r\n", (400, "bad_request")),
        (f"GET /v1/files/{'0' * 64} {host}\r\n", (405, "method")),
        (f"GET /v2/status {host}\r\n", (404, "not_found")),
    ]:
        with server.connect(request.encode()) as connection:
            status, error = read_error(connection)
        assert (status, error["cause"]) == expected, request[:200]
    assert server.status()["cache"]["bytes"] == 0


@pytest.mark.parametrize(
    ("limit", "is_endless", "message"),
    [
        ("--job-seconds=0.1", True, "ran longer than the limit of 0.1 s (--job-seconds)"),
        ("--job-memory-mib=0.1", True, "more memory than the limit of 0.1 MiB (--job-memory-mib)"),
        ("--output-mib=0.005", False, "wrote more than the limit of 0.005 MiB (--output-mib)"),
        ("--cache-mib=0.01", False, "is larger than the cache of 0.01 MiB (--cache-mib)"),
    ],
)
def test_a_broken_limit_is_named(serve_either, start_run, tmp_path, limit, is_endless, message):
    server = serve_either(limit)
    np.save(tmp_path / "x.npy", np.ones((1, 3, 64, 64), np.float16))
    options = [f"--input={tmp_path}/x.npy", f"--output-dir={tmp_path}/out"]
    assert message in failure_of(
        start_run(server, *options, *(server.endless if is_endless else ["--iterations=1"]))
    )
    assert not (tmp_path / "out").exists()


def test_a_full_queue_refuses_and_a_leaver_frees_its_place(serve_either, start_run):
    server = serve_either("--workers=1", "--queue=1")
    running = start_run(server, *server.endless)
    server.running_job()
    waiting = start_run(server)
    eventually(lambda: server.status()["queued"] == 1)
    status, answer, _ = server.call("POST", JOBS, {"model": server.upload(BLOB)})
    assert (status, answer["error"]["cause"], answer["error"]["limit"]) == (503, "queue", 1)

    waiting.kill()
    eventually(lambda: server.status()["queued"] == 0)
    waiting = start_run(server, "--iterations=1")
    eventually(lambda: server.status()["queued"] == 1)
    running.kill()
    assert waiting.wait(60) == 0


def test_connections_are_bounded(serve_either, start_run):
    server = serve_either("--connections=2")
    with server.connect(), server.connect():
        assert "503: the limit of 2 connections" in failure_of(start_run(server))
    eventually(lambda: "protocol" in server.status())


def test_silent_and_trickling_clients_are_sent_away(serve_either):
    server = serve_either("--idle-seconds=1")
    with server.connect() as idle, server.connect(b"GET /v1") as silent:
        with server.start_upload(bytes(100_000), 0) as trickling:
            while not select.select([trickling], [], [], 0.02)[0]:
                trickling.send(b"\0")
            assert read_error(trickling)[0] == 408
        assert read_error(silent)[0] == 408
        assert idle.recv(1) == b""


@pytest.mark.slow
def test_a_client_that_stops_reading_is_cut_off(vpu_sim, serve_either, tmp_path):
    server, g = serve_either("--idle-seconds=1"), Graph()
    g.output("y", g.Relu(g.input((1, 16, 128, 128))))
    (tmp_path / "relu.onnx").write_bytes(g.model().SerializeToString())
    vpu_sim("compile", "relu.onnx", "-o", "relu.blob", cwd=tmp_path, check=True)
    np.save(samples := io.BytesIO(), np.ones((32, 1, 16, 128, 128), np.float32))  # more than sockets hold
    model, inputs = server.upload(tmp_path / "relu.blob"), [server.upload(samples.getvalue())]
    options = {"stacked": True, "iterations": 1}
    job = json.dumps({"model": model, "inputs": inputs, "options": options, "results": ["outputs"]})
    request = f"POST {JOBS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(job)}\r\n\r\n{job}"
    with server.connect(request.encode()):
        eventually(lambda: re.search(r"POST /v1/jobs 200 .*--idle-seconds", server.log))
        eventually(lambda: server.status()["connections"] == 1)


def test_the_cache_evicts_the_least_recently_used_file_that_is_not_in_use(serve_either, start_run):
    size = 1 << 18
    server = serve_either(f"--cache-mib={(BLOB.stat().st_size + 2.5 * size) / 2**20}")
    client = start_run(server, *server.endless)
    server.running_job()
    first, second, third = (bytes([number]) * size for number in range(3))

    def cached():
        return {file.name for file in server.temporary.glob("*/cache/*")}

    (model,) = cached()
    for content in (first, second, first, third):
        eventually(lambda: server.status()["connections"] == 2)  # a connection holds what it has uploaded
        server.upload(content)
    kept = {model, sha256(first), sha256(third)}
    assert cached() == kept
    status, answer, _ = server.call("PUT", f"/v1/files/{sha256(bytes(3 * size))}", bytes(3 * size))
    assert (status, answer["error"]["cause"], cached()) == (507, "cache_mib", kept)
    assert server.status()["cache"]["evictions"] == 1
    client.kill()


def test_a_cache_that_was_cleaned_away_fills_again(serve_either, start_run):
    server = serve_either()
    assert start_run(server, "--iterations=1").wait(60) == 0
    before = server.status()["cache"]
    shutil.rmtree(next(server.temporary.glob("*/cache")))
    assert start_run(server, "--iterations=1").wait(60) == 0
    after = server.status()["cache"]
    assert (after["uploads"], after["files"], after["bytes"]) == (2, 1, before["bytes"])


def test_a_log_that_nobody_reads_holds_up_no_client(serve_either):
    reading, writing = os.pipe()
    server = serve_either(log=writing)
    with open(reading, "rb", buffering=0) as log:
        for _ in range(400):
            assert server.call("GET", "/" + "x" * 4000)[0] == 404
        assert log.read(1 << 20).endswith(b"\n")
        eventually(lambda: server.status()["protocol"] == 1 and b"lines were dropped" in log.read(1 << 20))


def test_two_uploads_of_one_file_need_room_for_one(serve_either):
    server = serve_either("--cache-mib=0.015")
    content = bytes(10_000)
    with server.start_upload(content, 100) as first:
        eventually(lambda: server.status()["cache"]["bytes"] == len(content))
        with server.start_upload(content, len(content)) as second:
            first.sendall(content[100:])
            assert (first.recv(12), second.recv(12)) == (b"HTTP/1.1 201", b"HTTP/1.1 200")


def test_an_open_address_needs_a_token(vpu_sim, serve_either, tmp_path):
    (tmp_path / "empty").write_text("\n")
    server = serve_either()
    for options, message in [
        (["--host=0.0.0.0"], "a token is needed"),
        (["--token", ""], "--token: a token is"),
        ([f"--token-file={tmp_path}/empty"], "empty: a token is"),
        ([], "Address already in use"),
    ]:
        result = vpu_sim("serve", f"--port={server.port}", *options, *["--device=NPU"] * server.is_board)
        assert (result.returncode, result.stdout) == (2, "")
        assert message in result.stderr


def test_the_token_guards_every_request_and_stays_out_of_jobs(serve_either, start_run, tmp_path):
    server = serve_either(environment={"VPU_SIM_TOKEN": "sesame"})
    assert "401: a token is needed" in failure_of(start_run(server))
    for wrong in ("sesam", "sesame!"):
        assert "401: the token is wrong" in failure_of(start_run(server, f"--token={wrong}"))
    with server.start_upload(bytes(1000), 0) as connection:
        assert read_error(connection)[0] == 401

    server.token = "sesame"
    assert server.call("GET", "/v1/status", Host="any.example")[0] == 200
    (tmp_path / "token").write_text("sesame\n")
    client = start_run(server, f"--token-file={tmp_path}/token", *server.endless)
    job = server.running_job()
    assert "sesame" not in f"{job.environ()} {job.cmdline()} {server.log}"
    client.kill()


def test_a_job_holds_nothing_of_the_server_but_its_lifeline(serve_either, start_run):
    server = serve_either()
    with server.start_upload(bytes(1000), 10):
        eventually(lambda: list(server.temporary.glob("*/cache/partial*")))
        client = start_run(server, *server.endless)
        folder = f"/proc/{server.running_job().pid}/fd"
        if server.is_board:  # its driver opens more
            assert not (job := server.running_job()).net_connections("inet")
            assert not [file for file in job.open_files() if "partial" in file.path]
        else:
            eventually(lambda: sorted(os.listdir(folder)) == ["0", "1", "2", "3"])
        eventually(lambda: os.path.exists(f"{folder}/3") and os.readlink(f"{folder}/3").startswith("pipe:"))
    client.kill()


def test_an_error_has_a_limit_only_if_one_was_broken(serve_either):
    server = serve_either("--upload-mib=0.5")
    for method, path, headers, limit in [
        ("GET", "/v1/status", {"Long": "x" * 20_000}, 16384),
        ("POST", JOBS, {"Content-Length": "2000000"}, 1),
        ("PUT", f"/v1/files/{'0' * 64}", {"Content-Length": "2000000"}, 0.5),
        ("GET", JOBS, {}, None),
    ]:
        assert server.call(method, path, **headers)[1]["error"].get("limit") == limit


def test_without_a_token_web_pages_are_refused(serve_either):
    server = serve_either()
    for headers, expected in [
        *(({"Host": host}, 200) for host in ("localhost", "LocalHost:80", "127.0.0.1:1", "[::1]:8750")),
        *(({"Host": host}, 403) for host in ("", "page.example", "127.0.0.1.page.example", "localhost@page")),
        ({"Origin": "http://page.example"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert server.call("GET", "/v1/status", **headers)[0] == expected, headers


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_jobs_end_with_the_server(serve_either, start_run, stop):
    server = serve_either("--workers=1")
    clients = [start_run(server, *server.endless) for _ in range(2)]
    job = server.running_job()
    eventually(lambda: server.status()["queued"] == 1)
    with server.start_upload(bytes(1000), 10):
        server.usage.send_signal(stop)
        status = server.process.wait(60)
    eventually(lambda: is_gone(job))
    if stop != signal.SIGKILL:
        assert (status, list(server.temporary.iterdir())) == (0, [])
    message = "gave no whole answer" if stop == signal.SIGKILL else "503: the server is stopping"
    assert all(message in failure_of(client) for client in clients)


@pytest.mark.slow
def test_a_suspended_server_is_given_up_and_a_busy_one_is_not(serve_either, start_run, tmp_path):
    """Its kernel still answers, as that of a laptop in standby may, and as a tunnel's does."""
    busy, suspended = serve_either(), serve_either()
    patient = start_run(busy, *busy.endless)
    client = start_run(suspended, *suspended.endless, f"--json={tmp_path}/report.json")
    suspended.running_job()
    suspended.usage.suspend()
    try:
        assert "it has gone silent" in failure_of(client)
    finally:
        suspended.usage.resume()
    assert (patient.poll(), list(tmp_path.iterdir())) == (None, [])
    patient.kill()


# Within a job, these operators act up as they are loaded, and then wait to be killed.
UNRULY_OPERATORS = """
import contextlib, os, subprocess, time
if "/job-" in os.environ["TMPDIR"]:
    with contextlib.suppress(PermissionError):
        open(__file__ + ".written", "w").close()
    subprocess.Popen(["sleep", "600"])
    {}
    time.sleep(600)

import vpu_sim
vpu_sim.operator("test.Same", cycles=lambda call: 1)(lambda x: x)
"""


@pytest.fixture
def serve_unruly(serve, tmp_path):
    def start(deed=""):
        (tmp_path / "unruly.py").write_text(UNRULY_OPERATORS.format(deed))
        return serve("--operators", tmp_path / "unruly.py", "--job-memory-mib=250")  # ample without a deed

    return start


@pytest.mark.parametrize("victim", ["job", "server"])
def test_all_of_a_jobs_processes_are_confined_and_end_with_it(serve_unruly, start_run, tmp_path, victim):
    server = serve_unruly()
    client = start_run(server, "--jitter=1")
    job = server.running_job("--jitter=1")
    family = eventually(lambda: len(found := job.children(recursive=True)) == 2 and found)
    assert (tmp_path / "unruly.py.written").exists() != server.status()["landlock"]
    if victim == "job":
        job.kill()
    else:
        server.process.kill()
        server.process.wait(60)
    failure_of(client)
    eventually(lambda: all(map(is_gone, family)))


@pytest.mark.parametrize(
    "deed",
    [
        'held = b"x" * (300 << 20)',
        'open(os.environ["TMPDIR"] + "/large", "w").truncate(300 << 20)',
        'os.ftruncate(os.memfd_create("held"), 300 << 20)',
    ],
)
def test_the_memory_limit_covers_children_and_their_temporary_files(serve_unruly, start_run, deed):
    assert "--job-memory-mib" in failure_of(start_run(serve_unruly(deed)))
