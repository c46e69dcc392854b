"""Starts and stops the server."""

import asyncio
import json
import signal
import socket
import tempfile
from pathlib import Path

from aiohttp import web

from .connection import Connection
from .exchange import Exchange, Service, is_loopback
from .job import Job, run_process
from .protocol import FINE, TOKEN_VARIABLE, Json, Limits, Refusal, Rejection

FAREWELL_S = 5  # for the requests that are under way when the server stops


def listen(host: str, port: int, token: str) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not token and not is_loopback(str(address[0])):
            advice = f"give --token-file or --token, or set {TOKEN_VARIABLE}"
            raise Refusal(f"other machines can reach {host}, so a token is needed: {advice}")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise Refusal(f"cannot listen on '{host}', port {port}: {error}") from error


async def describe_board(parent: Path) -> Json:
    """In a job's process, so that the server itself never loads a driver."""
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name:
        try:
            status, messages = await run_process(Job(0, set()), {}, Path(name), Limits(job_seconds=60))
        except Rejection as rejection:
            raise Refusal(f"OpenVINO cannot open the NPU: {rejection}") from rejection
        if status != FINE:
            raise Refusal(messages.strip().removeprefix("vpu-sim: "))
        board: Json = json.loads(Path(name, "results", "board.json").read_bytes())
        return board


def stop_on_signals() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in signal.Signals:
        is_hang_up = number.name == "SIGHUP" and signal.getsignal(number) != signal.SIG_IGN  # as nohup asks
        if is_hang_up or number.name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    return stop


async def serve(host: str, port: int, token: str, limits: Limits) -> None:
    """Prints its URL once it listens, and serves until a signal stops it."""
    stop = stop_on_signals()
    with (
        listen(host, port, token) as listener,
        tempfile.TemporaryDirectory(prefix="vpu-sim-serve-", ignore_cleanup_errors=True) as folder,
    ):
        service = Service(host, token, limits, Path(folder), await describe_board(Path(folder)))
        http = web.Server(lambda request: Exchange(service, request).serve())
        door = await asyncio.get_running_loop().create_server(
            lambda: Connection(http, limits, service.connections), sock=listener, backlog=socket.SOMAXCONN
        )
        address, port = listener.getsockname()[:2]
        print(f"http://{f'[{address}]' if ':' in address else address}:{port}", flush=True)

        await stop.wait()
        door.close()
        for connection in list(service.connections):
            connection.end(Rejection(503, "stopping", "the server is stopping"))
        await http.shutdown(FAREWELL_S)
