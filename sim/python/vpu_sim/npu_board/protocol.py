"""What a client may say, and how it is refused. docs/reference/protocol.md describes it."""

import dataclasses
import json
import re
from typing import Any

Json = dict[str, Any]

PROTOCOL = 1
TOKEN_VARIABLE = "VPU_SIM_TOKEN"
MIB = 1 << 20
HEAD_BYTES, REQUEST_MIB, PRINTED_MIB = 16384, 1, 16
LONGEST_TEXT_BYTES, LONGEST_LIST = 4096, 1024

# How a job's process ends.
FINE, BAD_INPUT, HOST_FAULT = 0, 2, 3


@dataclasses.dataclass(frozen=True)
class Limits:
    """Each is an option under the same name."""

    upload_mib: float = 2048
    cache_mib: float = 8192
    job_seconds: float = 600
    job_memory_mib: float = 8192
    output_mib: float = 1024
    workers: int = 1  # jobs would disturb each other's times
    queue: int = 256
    connections: int = 384
    idle_seconds: float = 30
    slowest_kib_s: float = 16


class Refusal(Exception):
    """Bad input, which ends a process with status 2."""


class Rejection(Exception):
    """Why the server will not or cannot do what a request asks. It becomes the answer."""

    def __init__(self, status: int, cause: str, message: str, **more: object) -> None:
        super().__init__(message)
        self.status, self.error = status, {"cause": cause, "message": message, **more}

    def body(self, limits: Limits) -> bytes:
        fixed = {"head_bytes": HEAD_BYTES, "request_mib": REQUEST_MIB, "printed_mib": PRINTED_MIB}
        limit = (dataclasses.asdict(limits) | fixed).get(str(self.error["cause"]))
        return json_line({"error": self.error | ({} if limit is None else {"limit": limit})})


def json_line(value: Json) -> bytes:
    return json.dumps(value).encode() + b"\n"


def bad_request(message: str) -> Rejection:
    return Rejection(400, "bad_request", message)


def checked_sha256(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise bad_request("a file is named by its SHA-256, as 64 hex digits in lower case")
    return text


FILE = {"sha256": "", "name": "", "tensor": ""}
FULLEST_JOB = {
    "model": FILE,
    "inputs": [FILE],
    "shapes": [""],
    "options": {"requests": 0, "iterations": 0, "stacked": False, "all": False},
    "results": [""],
    # A board can do nothing with these, so they must be empty.
    "expect": [FILE],
    "set": [""],
    "config_values": {},
}


def require_like(pattern: object, value: object, place: str) -> None:
    if isinstance(pattern, dict):
        if not isinstance(value, dict):
            raise bad_request(f"{place} must be an object")
        for key, member in value.items():
            if key not in pattern:
                raise bad_request(f"{place} cannot have {key[:256]!r} on a board")
            require_like(pattern[key], member, f"{place}.{key}")
    elif isinstance(pattern, list):
        if not isinstance(value, list) or len(value) > LONGEST_LIST:
            raise bad_request(f"{place} must be a list of at most {LONGEST_LIST} items")
        for index, item in enumerate(value):
            require_like(pattern[0], item, f"{place}[{index}]")
    elif isinstance(pattern, str):
        text = value.encode(errors="replace") if isinstance(value, str) else b""
        if not 0 < len(text) <= LONGEST_TEXT_BYTES or 0 in text:
            raise bad_request(
                f"{place} must be a string of 1 to {LONGEST_TEXT_BYTES} bytes, none of them zero"
            )
    elif isinstance(pattern, bool):
        if not isinstance(value, bool):
            raise bad_request(f"{place} must be true or false")
    elif type(value) not in (int, float):
        raise bad_request(f"{place} must be a number")


def files_of(job: Json) -> list[Json]:
    return [job["model"], *job["inputs"]]


def parse_job(text: bytes) -> Json:
    """Refuses any field, type or option that is not provided for."""
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        given = None
    require_like(FULLEST_JOB, given, "job")
    job: Json = {"inputs": [], "shapes": [], "options": {}, "results": []} | given
    if "model" not in job:
        raise bad_request("a job must have a model")
    for key in ("expect", "set"):
        if job.get(key):
            raise bad_request(f"job cannot have {key!r} on a board")
    for result in job["results"]:
        if result not in ("report.json", "outputs"):
            raise bad_request(f"job.results cannot have {result!r} on a board")
    for file in files_of(job):
        file.setdefault("name", checked_sha256(file.get("sha256", "")))
    return job
