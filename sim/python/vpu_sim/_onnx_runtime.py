"""ONNX Runtime on the CPU, with its failures as `BadInput`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import onnxruntime

from ._errors import BadInput

ONLY_FATAL_MESSAGES = 4


@contextmanager
def runtime_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # its exceptions have no base of their own
        text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
        raise BadInput(f"ONNX Runtime says: {' '.join(text.split())}") from error


def open_session(model: bytes, *, brief: bool = False, threads: int = 0) -> onnxruntime.InferenceSession:
    """A brief session starts quickly, and may run slowly."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ONLY_FATAL_MESSAGES
    options.intra_op_num_threads = 1 if brief else threads
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Idle threads would otherwise take the cores from the simulator.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if brief:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with runtime_errors():
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
