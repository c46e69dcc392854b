"""One call of a kernel, read and checked for every core that shares it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import BadInput
from .._operator_registry import Chip, Cores, OperatorCall
from ._buffers import buffer_of
from ._compute import compute
from ._hazards import paired_events, require_scratch_written, require_written, touches_of
from ._program import Memory, Program, being_read
from ._reader import Frame, Source
from ._timing import Timing, time_walk
from ._values import TYPES
from ._walk import Walk


def stored_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The NPU keeps every float tensor in fp16, and booleans as bytes."""
    stored = np.dtype({"f": np.float16, "b": np.uint8}.get(dtype.kind, dtype))
    if not any(stored == type.dtype for type in TYPES):
        raise BadInput(f"a kernel takes no tensors of type {dtype}")
    return stored


def read_programs(source: Source, call: OperatorCall, cores: Cores, *, in_ddr: bool) -> Iterator[Program]:
    for core in range(cores.count):
        program = Program(cores, core, source.home)
        token = being_read.set(program)
        try:
            buffers = [
                buffer_of(
                    Memory(
                        list,
                        name=source.tensor_name(number),
                        dtype=stored_dtype(dtype),
                        shape=shape,
                        role="input" if number < len(call.inputs) else "output",
                        in_ddr=in_ddr,
                    )
                )
                for number, (dtype, shape) in enumerate([*call.inputs, *call.outputs])
            ]
            if Frame(source, source.function).run(buffers, call.attributes) is not None:
                raise source.home.fault("a kernel returns nothing; it stores into its last buffers")
        finally:
            being_read.reset(token)
        yield program


class CheckedCall:
    def __init__(self, source: Source, call: OperatorCall, cores: Cores, *, in_ddr: bool) -> None:
        self._call = call
        self._programs = list(read_programs(source, call, cores, in_ddr=in_ddr))
        self._walks = [Walk(program) for program in self._programs]
        self._events = [paired_events(walk) for walk in self._walks]
        walked = list(zip(self._programs, self._walks, strict=True))
        for program, walk in walked:
            require_scratch_written(program, walk)
        for number in range(len(call.inputs), len(call.inputs) + len(call.outputs)):
            touches = [touches_of(walk, program.memories[number]) for program, walk in walked]
            require_written(self._programs[0].memories[number], touches, source.home)
        for walk in self._walks:
            walk.touches.clear()  # they are large, and timing needs none

    def timing(self, core: int, chip: Chip) -> Timing:
        movers = sum(any(event.awaited for event in events) for events in self._events)
        return time_walk(self._walks[core], self._events[core], chip, max(movers, 1))

    def outputs(self, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Of all the cores."""
        tensors = [array.astype(stored_dtype(array.dtype)).ravel() for array in inputs]
        results = [np.empty(shape, stored_dtype(dtype)) for dtype, shape in self._call.outputs]
        for program in self._programs:
            compute(program, [*tensors, *(result.reshape(-1) for result in results)])
        return [result.astype(dtype) for result, (dtype, _) in zip(results, self._call.outputs, strict=True)]
