"""ONNX Runtime on the CPU, within limits, and with its failures as `BadInput`."""

import functools
import math
import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from ._errors import BadInput, OverLimit

# It reads this as it starts. The call is for a process in which it has started already.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as onnxruntime  # other modules take it from here

if os.environ["ORT_DISABLE_TELEMETRY"] == "1":
    onnxruntime.disable_telemetry_events()

Result = TypeVar("Result")

ONLY_FATAL_MESSAGES = 4

TENSOR_BYTES = 2 << 30
# Weights would count against that limit, so it is for models that hold less than this.
SMALL_MODEL_BYTES = 256 << 20
LOOP_SECONDS = 10


@contextmanager
def runtime_errors() -> Iterator[None]:
    try:
        yield
    except (MemoryError, BadInput):
        raise
    except Exception as error:  # its exceptions have no base of their own
        text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
        if "is smaller than requested bytes" in text:
            node = re.search(r"Name:('.*?')", text)
            raise OverLimit(
                f"{f'at node {node[1]}, ' if node else ''}its tensors take more than "
                f"{TENSOR_BYTES >> 30} GiB at once, the limit on the CPU"
            ) from error
        if "bad_alloc" in text:
            raise OverLimit(
                "its working memory passes the limit that the system sets for a process"
            ) from error
        raise BadInput(f"ONNX Runtime says: {' '.join(text.split())}") from error


@functools.cache
def register_bounded_arena() -> None:
    """Only the sessions that ask for it use it."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the caller has registered its own
        onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({"max_mem": TENSOR_BYTES}))


def open_session(model: bytes, *, brief: bool = False, threads: int = 0) -> onnxruntime.InferenceSession:
    """A brief session starts quickly, and may run slowly."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ONLY_FATAL_MESSAGES
    options.intra_op_num_threads = 1 if brief else threads
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Idle threads would otherwise take the cores from the simulator.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if len(model) < SMALL_MODEL_BYTES:
        register_bounded_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
    if brief:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with runtime_errors():
        # What is left unfolded was too large to fold.
        return onnxruntime.InferenceSession(
            model,
            options,
            ["CPUExecutionProvider"],
            enable_fallback=False,
            disabled_optimizers=["ConstantFolding"],
        )


def loop_seconds() -> float:
    given = os.environ.get("VPU_SIM_LOOP_SECONDS") or str(LOOP_SECONDS)
    with suppress(ValueError):
        if 0 < float(given) < math.inf:
            return min(float(given), threading.TIMEOUT_MAX)
    raise OverLimit(f"VPU_SIM_LOOP_SECONDS must be a number above 0, not '{given}'")


def run_loops(run: Callable[[onnxruntime.RunOptions], Result], loop: str, spent_s: float = 0) -> Result:
    """For a session that may never end. This thread stays free, for the time limit and for signals."""
    options, limit_s = onnxruntime.RunOptions(), loop_seconds()
    result: Future[Result] = Future()

    def work() -> None:
        try:
            result.set_result(run(options))
        except Exception as error:
            result.set_exception(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        return result.result(max(limit_s - spent_s, 0))
    except TimeoutError:
        raise OverLimit(
            f"{loop} does not end within {limit_s:g} s, the limit for loops (VPU_SIM_LOOP_SECONDS)"
        ) from None
    finally:
        options.terminate = True
        worker.join(1)  # it stops between two nodes
