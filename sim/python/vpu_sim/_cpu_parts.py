"""Runs a package's CPU parts for the program: the other end of sim/session/cpu_runner.cpp."""

import io
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from numpy.typing import NDArray

from ._channel import Answer, Json, answer_questions
from ._errors import BadInput, OverLimit
from ._onnx_nodes import first_loop, require_bounded_calls
from ._onnx_runtime import onnxruntime, open_session, run_loops, runtime_errors

# A part's time is the median of the runs after its first: this many, or as many as this time allows.
TIMED_RUNS, TIMING_BUDGET_S = 5, 0.2


def messages_in(message: Message) -> Iterator[Message]:
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is not None:
            held = getattr(message, field.name)
            if not isinstance(held, Message):
                for item in held:
                    yield from messages_in(item)
            elif message.HasField(field.name):
                yield from messages_in(held)


def refuse_references(model: onnx.ModelProto) -> None:
    """A package may come from a stranger, so nothing in it may make ONNX Runtime open a file."""
    for message in messages_in(model):
        if isinstance(message, onnx.TensorProto) and (message.data_location or message.external_data):
            raise BadInput(
                f"its tensor '{message.name}' names a file, and a package must hold all its weights"
            )
        if isinstance(message, onnx.NodeProto):
            if message.op_type == "EPContext":
                raise BadInput(f"its node '{message.name}' is an EPContext, which names code to load")
            if any(
                held.name == "locale" and (held.ref_attr_name or b"/" in held.s) for held in message.attribute
            ):
                raise BadInput(f"the locale of its node '{message.name}' could name a file")


def checked_model(content: bytes) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise BadInput("it is not an ONNX model") from error
    refuse_references(model)
    require_bounded_calls(model)
    return model


def as_npy(result: NDArray[np.generic]) -> bytes:
    if result.dtype.hasobject:
        raise BadInput("one of its results is text")
    np.save(content := io.BytesIO(), result, allow_pickle=False)
    return content.getvalue()


class CpuParts:
    def __init__(self) -> None:
        self._kept: dict[str, onnxruntime.OrtValue] = {}  # for later CPU parts; they need not be arrays

    def answer(self, question: Json, parts: list[bytearray]) -> Answer:
        """The parts are the model and then its given inputs, and in the answer its wanted outputs."""
        content = bytes(parts.pop(0))
        loop = first_loop(checked_model(content))
        session = open_session(content, brief=not question["timed"], threads=question["threads"])
        arrays = {name: np.load(io.BytesIO(parts.pop(0)), allow_pickle=False) for name in question["given"]}
        with runtime_errors():
            self._kept |= {
                name: onnxruntime.OrtValue.ortvalue_from_numpy(array) for name, array in arrays.items()
            }
            needed = {port.name for port in session.get_inputs()}
            feed = {name: value for name, value in self._kept.items() if name in needed}
            names = [port.name for port in session.get_outputs()]

        def run(options: onnxruntime.RunOptions | None) -> tuple[list[onnxruntime.OrtValue], float]:
            start = time.perf_counter()
            with runtime_errors():
                return session.run_with_ort_values(names, feed, options), time.perf_counter() - start

        values, first_s = run_loops(run, loop) if loop else run(None)
        self._kept |= zip(names, values, strict=True)
        times_s: list[float] = []
        with suppress(OverLimit):  # the results take their share of the memory
            while question["timed"] and len(times_s) < TIMED_RUNS and sum(times_s) < TIMING_BUDGET_S:
                times_s.append((run_loops(run, loop) if loop else run(None))[1])
        with runtime_errors():
            results = [self._kept[name].numpy() for name in question["wanted"]]
        self._kept = {name: value for name, value in self._kept.items() if name in question["kept"]}

        return {"time_us": 1e6 * statistics.median(times_s or [first_s])}, list(map(as_npy, results))


def main() -> None:
    answer_questions(CpuParts().answer)
