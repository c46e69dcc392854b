"""Jobs take turns, and each has a process of its own, so that no driver can crash or hang the server."""

import asyncio
import contextlib
import itertools
import signal
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from .protocol import BAD_INPUT, FINE, HOST_FAULT, MIB, PRINTED_MIB, Json, Limits, Rejection, json_line

# Its arguments are the folder above this one, and this one's name.
LAUNCHER = """
import importlib, sys
sys.path[:] = filter(None, [*sys.path, sys.argv[1]])
importlib.import_module(sys.argv[2] + ".job_process").main()
"""


@dataclass(eq=False)
class Job:
    id: int
    files: set[str]
    pid: int = 0  # until it has started
    start: float = 0


class JobQueue:
    def __init__(self, limits: Limits) -> None:
        self.jobs: list[Job] = []
        self._limits, self._workers, self._ids = limits, asyncio.Semaphore(limits.workers), itertools.count(1)

    @contextlib.asynccontextmanager
    async def turn(self, files: set[str]) -> AsyncIterator[Job]:
        if len(self.jobs) >= self._limits.workers + self._limits.queue:
            message = f"every worker is busy and the queue of {self._limits.queue} is full (--queue)"
            raise Rejection(503, "queue", f"{message}; try again later")
        self.jobs.append(job := Job(next(self._ids), files))
        try:
            async with self._workers:
                yield job
        finally:
            self.jobs.remove(job)


def over_limit(excess: str, limit: float, unit: str, name: str) -> Rejection:
    message = f"the job was stopped: it {excess} than the limit of {limit:g} {unit}"
    return Rejection(422, name, f"{message} (--{name.replace('_', '-')})")


def result_sizes(folder: Path) -> dict[str, int]:
    results = folder / "results"
    files = sorted(file for file in results.rglob("*") if file.is_file())
    return {file.relative_to(results).as_posix(): file.stat().st_size for file in files}


def check_output(folder: Path, limits: Limits) -> None:
    printed_bytes = (folder / "stderr").stat().st_size
    if printed_bytes > PRINTED_MIB * MIB:
        raise Rejection(422, "printed_mib", f"the job was stopped: it printed more than {PRINTED_MIB} MiB")
    if printed_bytes + sum(result_sizes(folder).values()) > limits.output_mib * MIB:
        raise over_limit("wrote more", limits.output_mib, "MiB", "output_mib")


async def supervise(process: asyncio.subprocess.Process, folder: Path, limits: Limits) -> int:
    assert process.stdout is not None
    try:
        async with asyncio.timeout(limits.job_seconds):
            async for peak_bytes in process.stdout:
                if int(peak_bytes) > limits.job_memory_mib * MIB:
                    raise over_limit("took more memory", limits.job_memory_mib, "MiB", "job_memory_mib")
                check_output(folder, limits)
            return await process.wait()
    except TimeoutError:
        raise over_limit("ran longer", limits.job_seconds, "s", "job_seconds") from None
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def run_process(job: Job, order: Json, folder: Path, limits: Limits) -> tuple[int, str]:
    """The exit status, and what was printed. The results are left in the folder."""
    (folder / "results").mkdir()
    (folder / "order.json").write_bytes(json_line(order))
    package = Path(__file__).absolute().parent
    with (folder / "stderr").open("wb") as printed:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", LAUNCHER, package.parent, package.name),
            cwd=folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=printed,
            start_new_session=True,  # Ctrl-C is for the server
        )
    job.pid, job.start = process.pid, time.monotonic()
    status = await supervise(process, folder, limits)
    if status < 0:
        raise Rejection(
            500, "job_killed", f"the job was killed by signal {-status} ({signal.strsignal(-status)})"
        )
    check_output(folder, limits)
    messages = (folder / "stderr").read_text("utf-8", "replace")
    if status > HOST_FAULT:  # as after a crash on Windows
        raise Rejection(500, "job_failed", f"the job ended with status {status:#x}")
    if status not in (FINE, BAD_INPUT):
        last_words = messages.strip().rpartition("\n")[2].removeprefix("vpu-sim: ")
        raise Rejection(500, "job_failed", f"the board failed the job: {last_words or f'status {status}'}")
    return status, messages
