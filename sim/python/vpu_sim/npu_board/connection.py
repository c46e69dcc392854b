"""What aiohttp leaves to us of a connection: the bounds on waiting for it, and the cause of its end."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Awaitable
from typing import TypeVar

from aiohttp import web
from aiohttp.http_exceptions import LineTooLong

from .protocol import HEAD_BYTES, Limits, Rejection

Value = TypeVar("Value")

MOST_TURNED_AWAY = 32  # connections beyond the limit that can be told so at a time


def too_slow(limits: Limits) -> Rejection:
    return Rejection(
        408,
        "idle_seconds",
        f"the connection was silent for {limits.idle_seconds:g} s (--idle-seconds), "
        f"or slower than {limits.slowest_kib_s:g} KiB/s (--slowest-kib-s)",
    )


def head_too_large() -> Rejection:
    return Rejection(431, "head_bytes", f"the message's head has more than {HEAD_BYTES} bytes")


class Patience:
    """Waiting uses up an allowance and each byte earns some back, so a peer that trickles runs out too."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._allowance_s = limits, limits.idle_seconds

    async def wait(self, step: Awaitable[Value]) -> Value:
        start = time.monotonic()
        try:
            async with asyncio.timeout(self._allowance_s):
                return await step
        except TimeoutError:
            raise too_slow(self._limits) from None
        finally:
            self._allowance_s -= time.monotonic() - start

    def earn(self, piece: bytes) -> None:
        earned_s = len(piece) / (1024 * self._limits.slowest_kib_s)
        self._allowance_s = min(self._limits.idle_seconds, self._allowance_s + earned_s)


class Connection(web.RequestHandler):
    def __init__(self, server: web.Server, limits: Limits, everyone: set["Connection"]) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(
            server,
            loop=loop,
            access_log=None,  # type: ignore[arg-type]  # as its documentation has it
            auto_decompress=False,
            max_line_size=HEAD_BYTES,
            max_field_size=HEAD_BYTES,
            lingering_time=limits.idle_seconds,
            keepalive_timeout=2 * limits.idle_seconds,  # our own timer comes first
        )
        self.files: set[str] = set()  # that it has named since its last job, and that stay cached for it
        self.ended: asyncio.Future[Rejection] = loop.create_future()
        self.has_place = False
        self._limits, self._everyone = limits, everyone
        self._has_begun = self._is_last = False  # of the present request
        self._timer: asyncio.TimerHandle | None = None

    def end(self, cause: Rejection) -> None:
        """A request that is under way is answered with the cause."""
        if not self.ended.done():
            self.ended.set_result(cause)
        if self._is_last or not self._has_begun:
            self.force_close()

    def cut_off(self) -> None:
        self._line.abort()

    def begin_request(self) -> None:
        self._has_begun = True
        if self._timer:
            self._timer.cancel()

    def await_request(self, *, is_welcome: bool) -> None:
        self._has_begun, self._is_last = False, not is_welcome
        if self.ended.done():
            self.force_close()
        if self in self._everyone:
            self._timer = asyncio.get_running_loop().call_later(self._limits.idle_seconds, self._time_out)

    def _time_out(self) -> None:
        if self.transport and self._has_begun and not self._is_last:
            body = too_slow(self._limits).body(self._limits)
            self.transport.write(b"HTTP/1.1 408 Timeout\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        self.cut_off()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._line = transport  # aiohttp forgets it while it still waits for a peer to read
        super().connection_made(transport)
        self.has_place = sum(other.has_place for other in self._everyone) < self._limits.connections
        self._everyone.add(self)
        self.await_request(is_welcome=True)
        # Nothing is sent while a job runs. Probes find within a minute that the other machine is gone.
        for option, value in (socket.TCP_KEEPIDLE, 20), (socket.TCP_KEEPINTVL, 10), (socket.TCP_KEEPCNT, 4):
            with contextlib.suppress(OSError):
                transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, option, value)
        if len(self._everyone) > self._limits.connections + MOST_TURNED_AWAY and not self.has_place:
            self.cut_off()

    def data_received(self, data: bytes) -> None:
        self._has_begun |= bool(data)
        super().data_received(data)

    def eof_received(self) -> bool:  # type: ignore[override]  # asyncio keeps the other direction if true
        self.end(Rejection(400, "dropped", "the connection was closed"))
        return True

    def connection_lost(self, exc: BaseException | None) -> None:
        self._everyone.discard(self)
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)
        self.end(Rejection(400, "dropped", "the connection was lost"))

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """For what aiohttp's parser refuses."""
        is_long = isinstance(exc, LineTooLong)
        rejection = head_too_large() if is_long else Rejection(400, "bad_http", "this is not HTTP")
        body = rejection.body(self._limits)
        response = web.Response(status=rejection.status, body=body, content_type="application/json")
        response.force_close()
        return response
