"""A server for tests to call, and the protocol without the program's own client."""

import hashlib
import http.client
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import psutil

# Jitter keeps a run from reaching a steady state, so this one lasts until it is stopped.
ENDLESS = {"iterations": 100_000_000, "jitter": 1}


def eventually(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def read_error(connection):
    """The status and the error with which the server answers on a bare socket."""
    response = http.client.HTTPResponse(connection)
    response.begin()
    with response:
        return response.status, json.load(response)["error"]


class Server:
    """`vpu-sim serve` on a free port of loopback, with a temporary folder of its own."""

    is_board = False
    endless = tuple(f"--{option}={value}" for option, value in ENDLESS.items())

    def __init__(self, command, folder, options=(), environment=None, log=None):
        """`log` is a descriptor to write to, which is then closed."""
        self.temporary, self.log_file = folder / "tmp", folder / "log"
        self.temporary.mkdir()
        self.token = None
        inherited = {name: value for name, value in os.environ.items() if name != "VPU_SIM_TOKEN"}
        self.log_file.touch()
        with open(log or self.log_file, "w") as errors:
            self.process = subprocess.Popen(
                [*command, "--port=0", *map(str, options)],
                env=inherited | {"TMPDIR": str(self.temporary)} | (environment or {}),
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.log
        self.port = int(self.url.rsplit(":", 1)[1])
        self.usage = self.serving_process()
        self.descriptors = self.usage.num_fds()

    def serving_process(self):
        return psutil.Process(self.process.pid)

    @property
    def log(self):
        return self.log_file.read_text()

    def connect(self, first_bytes=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(first_bytes)
        return connection

    def start_upload(self, content, bytes_sent):
        head = (
            f"PUT /v1/files/{sha256(content)} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}"
        )
        return self.connect(f"{head}\r\n\r\n".encode() + content[:bytes_sent])

    def call(self, method, path, body=None, **headers):
        """The status, the JSON of the body's first line, and the rest of the body."""
        if self.token:
            headers.setdefault("Authorization", f"Bearer {self.token}")
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            line, _, rest = response.read().partition(b"\n")
            return response.status, json.loads(line), rest
        finally:
            connection.close()

    def status(self):
        return self.call("GET", "/v1/status")[1]

    def upload(self, content):
        """The file as a job names it."""
        content = content.read_bytes() if isinstance(content, Path) else content
        assert self.call("PUT", f"/v1/files/{sha256(content)}", content)[0] in (200, 201)
        return {"sha256": sha256(content)}

    def running_job(self, argument=None):
        """Waits for a job, or for the one that has this argument."""

        def find():
            for job in self.status()["running"]:
                try:
                    process = psutil.Process(job["pid"])
                    if argument is None or argument in process.cmdline():
                        return process
                except psutil.NoSuchProcess:
                    pass
            return None

        return eventually(find)

    def leftovers(self):
        """What an idle server should not have."""
        files = [*self.temporary.glob("*/job-*"), *self.temporary.glob("*/cache/partial*")]
        return [*files, *self.usage.children(), *range(self.descriptors, self.usage.num_fds())]

    def close(self):
        """Fails if a descriptor, a process or a file has leaked."""
        if self.process.poll() is not None:
            return
        try:
            eventually(lambda: not self.leftovers())
        finally:
            self.process.terminate()
            status = self.process.wait(60)
        assert status == 0, self.log
        assert not list(self.temporary.iterdir())


class Board(Server):
    """A server of the virtual NPU. Its `process` is `exec`, and its `usage` the server itself."""

    is_board = True
    endless = Server.endless[:1]

    def serving_process(self):
        return self.child_with("--port=0", but_not="exec")

    def virtual_npu(self):
        return self.child_with("exec", but_not=None)

    def child_with(self, word, but_not):
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if word in child.cmdline() and but_not not in child.cmdline())
