"""One request and its answer."""

import asyncio
import dataclasses
import functools
import hashlib
import hmac
import ipaddress
import re
import tempfile
import time
from collections.abc import AsyncIterator, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from . import VERSION
from .cache import FileCache
from .connection import Connection, Patience, head_too_large
from .job import JobQueue, result_sizes, run_process
from .log import Log
from .protocol import (
    HEAD_BYTES,
    MIB,
    PROTOCOL,
    REQUEST_MIB,
    TOKEN_VARIABLE,
    Json,
    Limits,
    Rejection,
    checked_sha256,
    files_of,
    json_line,
    parse_job,
)

PIECE_BYTES = 65536


class Service:
    """What the connections of a server share."""

    def __init__(self, host: str, token: str, limits: Limits, folder: Path, board: Json) -> None:
        self.host, self.token, self.limits, self.folder, self.board = host, token, limits, folder, board
        self.connections: set[Connection] = set()
        self.queue, self.log = JobQueue(limits), Log()
        self.cache = FileCache(folder / "cache", limits.cache_mib, self._files_in_use)

    def _files_in_use(self) -> set[str]:
        return set().union(*(c.files for c in self.connections), *(job.files for job in self.queue.jobs))

    def status(self) -> Json:
        started = [job for job in self.queue.jobs if job.pid]
        return {
            "protocol": PROTOCOL,
            "version": VERSION,
            "board": self.board,
            "landlock": False,
            "limits": dataclasses.asdict(self.limits),
            "connections": sum(connection.has_place for connection in self.connections),
            "queued": len(self.queue.jobs) - len(started),
            "running": [{"id": j.id, "pid": j.pid, "seconds": time.monotonic() - j.start} for j in started],
            "cache": self.cache.counters(),
        }


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def pieces_of(summary: bytes, files: Iterable[Path]) -> Generator[bytes, None, None]:
    yield summary
    for path in files:
        with path.open("rb") as file:
            yield from iter(functools.partial(file.read, PIECE_BYTES), b"")


class Exchange:
    def __init__(self, service: Service, request: web.BaseRequest) -> None:
        self._service, self._limits, self._request = service, service.limits, request
        self._client = cast(Connection, request.protocol)
        self._answer = web.StreamResponse()
        self._is_welcome = False  # to send another request
        self._outcome = ""

    async def serve(self) -> web.StreamResponse:
        start, peer = time.monotonic(), self._client.peername or ("-", 0)
        self._client.begin_request()
        work = asyncio.create_task(self._attempt())
        either: list[asyncio.Future[Any]] = [work, self._client.ended]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if work.cancel():
            await asyncio.wait([work])
        rejection = self._client.ended.result() if work.cancelled() else work.result()
        if rejection:
            await self._reject(rejection)
        self._client.await_request(is_welcome=self._is_welcome)
        outcome = f"{1000 * (time.monotonic() - start):.0f} ms{self._outcome and ': '}{self._outcome}"
        method, path, status = self._request.method, self._request.raw_path, str(self._answer.status)
        self._service.log.add(f"{peer[0]}:{peer[1]}", method, path, status, outcome)
        return self._answer

    async def _attempt(self) -> Rejection | None:
        try:
            self._admit()
            self._is_welcome = self._request.keep_alive  # only now: a stranger may not hold a connection
            await self._route()
        except Rejection as rejection:
            return rejection
        except ConnectionError:
            return Rejection(400, "dropped", "the connection was lost")
        except OSError as error:
            return Rejection(500, "internal", f"the server's files failed it: {error.strerror}")
        except Exception as error:
            return Rejection(500, "internal", repr(error))
        return None

    def _field(self, name: str) -> str:
        """Empty unless the request has it exactly once."""
        values = self._request.headers.getall(name, [])
        return values[0] if len(values) == 1 else ""

    def _admit(self) -> None:
        if not self._client.has_place:
            message = f"the limit of {self._limits.connections} connections is reached (--connections)"
            raise Rejection(503, "connections", f"{message}; try again later")
        if sum(len(name + value) for name, value in self._request.raw_headers) > HEAD_BYTES:
            raise head_too_large()
        if self._service.token:
            self._require_token()
        else:
            self._require_local_caller()

    def _require_token(self) -> None:
        scheme, _, given = self._field("Authorization").partition(" ")
        if scheme.lower() != "bearer":
            advice = f"give --token or --token-file, or set {TOKEN_VARIABLE}"
            raise Rejection(401, "token", f"a token is needed: {advice}")
        theirs, ours = (hashlib.sha256(t.encode(errors="replace")) for t in (given, self._service.token))
        if not hmac.compare_digest(theirs.digest(), ours.digest()):
            raise Rejection(401, "token", "the token is wrong")

    def _require_local_caller(self) -> None:
        """A web page can make a browser call loopback, but cannot hide where it came from."""
        host = re.sub(r":\d+$", "", self._field("Host")).removeprefix("[").removesuffix("]")
        if host.lower() != "localhost" and host != self._service.host and not is_loopback(host):
            message = "without a token, the server must be called localhost or by a loopback address"
            raise Rejection(403, "host", message)
        if "Origin" in self._request.headers:
            raise Rejection(403, "origin", "without a token, requests from web pages are refused")

    async def _route(self) -> None:
        path = self._request.raw_path
        if path == "/v1/status":
            self._require_method("GET")
            await self._send_json(200, json_line(self._service.status()))
        elif path == "/v1/jobs":
            self._require_method("POST")
            await self._run_job(parse_job(await self._read_job()))
        elif path.startswith("/v1/files/"):
            self._require_method("PUT")
            await self._store(checked_sha256(path.removeprefix("/v1/files/")))
        else:
            message = f"there is no such path in protocol {PROTOCOL} of vpu-sim {VERSION}; see /v1/status"
            raise Rejection(404, "not_found", message)

    def _require_method(self, method: str) -> None:
        if self._request.method != method:
            self._answer.headers["Allow"] = method
            raise Rejection(405, "method", f"this path takes only {method}")

    async def _body(self) -> AsyncIterator[bytes]:
        if self._field("Expect").lower() == "100-continue" and self._request.transport:
            self._request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        patience = Patience(self._limits)
        try:
            while piece := await patience.wait(self._request.content.readany()):
                patience.earn(piece)
                yield piece
        except (web.RequestPayloadError, HttpProcessingError):
            self._is_welcome = False
            raise Rejection(400, "bad_http", "the body is not HTTP") from None
        except OSError:
            raise Rejection(400, "dropped", "the connection was lost") from None

    async def _read_job(self) -> bytes:
        text = bytearray()
        if (self._request.content_length or 0) <= REQUEST_MIB * MIB:
            async for piece in self._body():
                text += piece
                if len(text) > REQUEST_MIB * MIB:
                    break
            else:
                return bytes(text)
        raise Rejection(413, "request_mib", f"a job's JSON is larger than the limit of {REQUEST_MIB} MiB")

    async def _store(self, sha256: str) -> None:
        if (size := self._request.content_length) is None:
            raise Rejection(411, "length", "an upload needs a Content-Length")
        if size > self._limits.upload_mib * MIB:
            limit = f"the limit of {self._limits.upload_mib:g} MiB (--upload-mib)"
            raise Rejection(413, "upload_mib", f"the upload of {size} bytes is larger than {limit}")
        body = self._body()
        is_new = await self._service.cache.store(sha256, size, body)
        self._client.files.add(sha256)
        async for _ in body:
            pass  # a client must go on with its job on this connection, so a body in vain is read too
        await self._send_json(201 if is_new else 200, json_line({"sha256": sha256}))

    async def _run_job(self, request: Json) -> None:
        service, needed = self._service, {file["sha256"] for file in files_of(request)}
        self._client.files |= {sha256 for sha256 in needed - self._client.files if service.cache.find(sha256)}
        if missing := sorted(needed - self._client.files):
            message = "some of the job's files must be uploaded first"
            raise Rejection(409, "missing_files", message, missing=missing)
        self._client.files = set()

        order = request | {"cache": str(service.cache.folder), "board": service.board}
        with tempfile.TemporaryDirectory(None, "job-", service.folder, ignore_cleanup_errors=True) as name:
            # A client that reads slowly holds neither a worker nor the cache.
            async with service.queue.turn(needed) as job:
                status, messages = await run_process(job, order, folder := Path(name), self._limits)
            self._outcome = f"exit status {status}"
            sizes = result_sizes(folder)
            files = [{"name": name, "bytes": size} for name, size in sizes.items()]
            summary = json_line({"exit_status": status, "stdout": "", "stderr": messages, "files": files})
            with closing(pieces_of(summary, (folder / "results" / name for name in sizes))) as pieces:
                await self._send(200, "application/octet-stream", len(summary) + sum(sizes.values()), pieces)

    async def _send(self, status: int, kind: str, size: int, pieces: Iterable[bytes]) -> None:
        self._is_welcome &= self._request.content.is_eof() and not self._client.ended.done()
        if not self._is_welcome:
            self._answer.force_close()
        self._answer.set_status(status)
        self._answer.content_type, self._answer.content_length = kind, size
        patience = Patience(self._limits)
        await patience.wait(self._answer.prepare(self._request))
        for piece in pieces if self._request.method != "HEAD" else ():
            await patience.wait(self._answer.write(piece))
            patience.earn(piece)
        await patience.wait(self._answer.write_eof())

    async def _send_json(self, status: int, line: bytes) -> None:
        await self._send(status, "application/json", len(line), [line])

    async def _reject(self, rejection: Rejection) -> None:
        self._outcome = str(rejection)
        try:
            if not self._answer.prepared:
                more = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
                self._answer.headers.update(more.get(rejection.status, {}))
                await self._send_json(rejection.status, rejection.body(self._limits))
                return
        except (Rejection, ConnectionError):
            pass
        self._client.cut_off()  # half an answer cannot be taken back
