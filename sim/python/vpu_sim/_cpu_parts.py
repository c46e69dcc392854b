"""Runs a package's CPU parts for the program: the other end of sim/package/cpu_runner.cpp.

Models and tensors travel in a file without a name, whose descriptor is the one argument.
"""

import os
import statistics
import sys
import time
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from onnxruntime import OrtValue

from ._bridge import answer_questions
from ._errors import BadInput
from ._onnx_runtime import open_session, runtime_errors
from ._workspace import Json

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


def refuse_references(content: bytes) -> None:
    """A package may come from a stranger, so nothing in it may make ONNX Runtime open a file."""
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise BadInput("it is not an ONNX model") from error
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


class CpuParts:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._kept: dict[str, OrtValue] = {}  # for later CPU parts; they need not be arrays

    def answer(self, question: Json) -> Json:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        with open(self._descriptor, "r+b", closefd=False) as mailbox:
            return self._run(question, mailbox)

    def _run(self, question: Json, mailbox: BinaryIO) -> Json:
        content = mailbox.read(question["model_bytes"])
        refuse_references(content)
        session = open_session(content, threads=question["threads"])
        arrays = {name: np.load(mailbox, allow_pickle=False) for name in question["given"]}
        with runtime_errors():
            self._kept |= {name: OrtValue.ortvalue_from_numpy(array) for name, array in arrays.items()}
            needed = {port.name for port in session.get_inputs()}
            feed = {name: value for name, value in self._kept.items() if name in needed}
            names = [port.name for port in session.get_outputs()]
            self._kept |= zip(names, session.run_with_ort_values(names, feed), strict=True)

            times_s: list[float] = []
            while len(times_s) < TIMED_RUNS and sum(times_s) < TIMING_BUDGET_S:
                start = time.perf_counter()
                session.run_with_ort_values(names, feed)
                times_s.append(time.perf_counter() - start)
            results = [self._kept[name].numpy() for name in question["wanted"]]
        self._kept = {name: value for name, value in self._kept.items() if name in question["kept"]}

        mailbox.seek(0)
        sizes: list[int] = []
        for result in results:
            if result.dtype.hasobject:
                raise BadInput("one of its results is text")
            np.save(mailbox, result, allow_pickle=False)
            sizes.append(mailbox.tell() - sum(sizes))
        return {"time_us": 1e6 * statistics.median(times_s), "bytes": sizes}


def main() -> None:
    answer_questions(CpuParts(int(sys.argv[1])).answer)
