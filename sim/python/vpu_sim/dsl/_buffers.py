"""Tensors and scratch as a kernel sees them: views, loads, stores and transfers."""

import math
import numbers
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, overload

import numpy as np

from .._errors import BadInput
from ._program import Access, Memory, Span, Transfer, Wait, Work, program
from ._values import (
    INDEX,
    MASK,
    TYPES,
    FullMask,
    Index,
    Operand,
    Type,
    Value,
    addressing,
    as_index,
    checked_lanes,
    f16,
    i32,
    require,
)

SCRATCH_ALIGNMENT_BYTES = 64


@dataclass(frozen=True, eq=False)
class Part:
    """The place of one vector along an axis. Lanes from `count` on load 0 and store nothing."""

    start: Any
    count: Any
    lanes: int

    def __add__(self, shift: Index) -> "Part":
        return replace(self, start=addressing(operator.add, self.start, shift))

    def __sub__(self, shift: Index) -> "Part":
        return replace(self, start=addressing(operator.sub, self.start, shift))

    @property
    def mask(self) -> Value:
        """Of the lanes that hold elements. Choosing by that of a whole vector costs nothing."""
        if isinstance(self.count, int) and self.count == self.lanes:
            return FullMask(program().constant(np.ones(self.lanes, bool)), MASK, self.lanes)
        mask: Value = replace(self, start=0).indices < self.count
        return mask

    @property
    def indices(self) -> Value:
        """The position of each lane along the axis, in i32."""
        ramp = Value(program().constant(np.arange(self.lanes, dtype=np.int32)), i32, self.lanes)
        return ramp if isinstance(self.start, int) and self.start == 0 else ramp + self.start


def part(start: Index, count: Index | None = None, *, lanes: int | None = None) -> Part:
    """`count` elements from `start` on, in a vector that by default has the lanes of f16."""
    width = checked_lanes(f16.lanes if lanes is None else lanes)
    if count is not None:
        require(lambda n: (n >= 0) & (n <= width), lambda n: f"{width} lanes cannot hold {n} elements", count)
    return Part(start, width if count is None else count, width)


@dataclass(frozen=True, eq=False)
class Vectors:
    length: Index
    lanes: int

    def __iter__(self) -> Iterator[Part]:
        raise BadInput("only a `for` statement of a kernel can go through dsl.vectors")


def vectors(over: "Buffer | Index", *, lanes: int | None = None) -> Vectors:
    """For a loop over the parts of a row, or of so many elements: whole vectors, and then the tail."""
    if isinstance(over, Buffer) and len(over.shape) != 1:
        raise BadInput(
            f"dsl.vectors takes one axis, and {over} has {len(over.shape)}; use a row or reshape(-1)"
        )
    length, type = (over.shape[0], over.type) if isinstance(over, Buffer) else (over, f16)
    require(lambda n: n >= 0, lambda n: f"there are no vectors of {n} elements", length)
    return Vectors(length, checked_lanes(type.lanes if lanes is None else lanes))


class Buffer:
    """A dense tensor or scratch buffer, or a contiguous view of one."""

    __array_ufunc__ = None

    def __init__(self, memory: Memory, offset: Index, shape: tuple[Any, ...]) -> None:
        self.memory, self.offset = memory, offset
        self.shape = shape  # only the first size can be an index
        self.type = next(type for type in TYPES if type.dtype == memory.dtype)

    def __repr__(self) -> str:
        return self.memory.name

    def __len__(self) -> int:
        return operator.index(self.shape[0])

    def __iter__(self) -> NoReturn:
        raise BadInput(f"loop over range(len({self})) or dsl.vectors({self}), and index it")

    def _refuse_python(self, *_: object, **__: object) -> NoReturn:
        raise BadInput(f"Python and NumPy cannot read the buffer {self}; load from it, as in x[part]")

    __bool__ = __array__ = __array_function__ = __eq__ = __ne__ = __hash__ = _refuse_python

    @property
    def size(self) -> Any:
        return addressing(operator.mul, self.shape[0], math.prod(self.shape[1:])) if self.shape else 1

    def reshape(self, *shape: int) -> "Buffer":
        """One size may be -1."""
        size = self.size
        if isinstance(size, Value):
            if shape != (-1,):
                raise BadInput("a view whose length changes can only be made flat, with reshape(-1)")
            return Buffer(self.memory, self.offset, (size,))
        return Buffer(self.memory, self.offset, np.broadcast_to(0, size).reshape(*shape).shape)

    def span(self) -> Span:
        return Span(self.memory, as_index(self.offset).op, as_index(self.size).op)

    @overload
    def __getitem__(self, key: slice) -> "Buffer": ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        view, last = self._locate(key)
        if view.shape and last is None:
            return view
        if isinstance(last, Value):
            return view._pick(last)
        if last is None:
            return view._access(lambda array, start, _: array[start], 0)
        lanes = last.lanes

        def load(array: Any, start: int, count: int) -> Any:
            if count == lanes:
                return array[start : start + count].copy()
            vector = np.zeros(lanes, array.dtype)
            vector[:count] = array[start : start + count]
            return vector

        return view._access(load, lanes)

    def __setitem__(self, key: Any, given: Operand) -> None:
        view, last = self._locate(key)
        if view.shape and last is None:
            raise BadInput("a store takes one element or one part; loop over dsl.vectors, or use dsl.copy")
        if isinstance(given, Value) and given.type not in (self.type, INDEX):
            raise BadInput(f"{self} holds {self.type}, not {given.type}; convert it with dsl.{self.type}(v)")
        value, lanes = self.type.holding(given), last.lanes if isinstance(last, Part) else 0
        if value.lanes not in (0, lanes):
            raise BadInput(f"{value} does not fit {f'a part of {lanes} lanes' if lanes else 'one element'}")
        if isinstance(last, Value):
            view._pick(last, value)
            return

        def store(array: Any, start: int, count: int, stored: Any) -> None:
            array[start : start + count] = stored[:count] if value.lanes else stored

        view._access(store, lanes, value)

    def _locate(self, key: Any) -> tuple["Buffer", Part | Value | None]:
        """The view that the key selects, with its last entry if that is a part or data."""
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > len(self.shape):
            raise BadInput(f"{self} has {len(self.shape)} axes here, and so no {len(keys)} indices")
        view = self
        for position, each in enumerate(keys, 1):
            is_data = isinstance(each, Value) and each.type is not INDEX
            if isinstance(each, Part) or is_data:
                if len(view.shape) > 1:
                    raise BadInput(
                        f"a part, or an index from data, can only go along the last axis of {self}"
                    )
                return view if is_data else view._narrowed(each.start, each.count), each
            if isinstance(each, slice):
                if position < len(keys) or each.step is not None:
                    raise BadInput("a view is contiguous, so a slice comes last and has no step")
                start = 0 if each.start is None else each.start
                stop = view.shape[0] if each.stop is None else each.stop
                return view._narrowed(start, addressing(operator.sub, stop, start)), None
            one = view._narrowed(each, 1)
            view = Buffer(self.memory, one.offset, one.shape[1:])
        return view, None

    def _out_of_bounds(self, start: int, count: int, size: int) -> str:
        wanted = f"index {start}" if count == 1 else f"{start}:{start + count}"
        return f"{wanted} is out of bounds of {self}, whose axis has {size} elements"

    def _narrowed(self, start: Index, count: Index) -> "Buffer":
        require(
            lambda at, n, size: (at >= 0) & (n >= 0) & (at + n <= size),
            self._out_of_bounds,
            start,
            count,
            self.shape[0],
        )
        stride = math.prod(self.shape[1:])
        is_plain = stride == 1 and isinstance(self.offset, int) and self.offset == 0
        offset = start if is_plain else addressing(lambda base, at: base + at * stride, self.offset, start)
        return Buffer(self.memory, offset, (count, *self.shape[1:]))

    def _pick(self, index: Value, *stored: Value) -> Value:
        if index.type.dtype.kind not in "iu" or (stored and index.lanes):
            raise BadInput(
                f"a load's index is an integer or a vector of them, and a store's is one; not {index}"
            )
        place = program().place

        def pick(array: Any, start: int, count: int, at: Any, *value: Any) -> Any:
            for extreme in (at.min(), at.max()):
                if not 0 <= int(extreme) < count:
                    raise place.fault(self._out_of_bounds(int(extreme), 1, count))
            if value:
                array[start + int(at)] = value[0]
            return array[start : start + count][at]

        return self._access(pick, index.lanes, *stored, index=index)

    def _access(
        self, function: Callable[..., Any], lanes: int, *stored: Value, index: Value | None = None
    ) -> Value:
        if self.memory.in_ddr:
            raise BadInput(f"{self} is in DDR; bring it to dsl.scratch and back with dsl.copy")
        if stored:
            self.require_writable()
        span = self.span()
        operands = (*span, *(value.op for value in (index, *stored) if value is not None))
        picks = 0 if index is None else max(lanes, 1)
        access = Access(function, operands, Work("memory"), span=span, writes=bool(stored), picks=picks)
        return Value(program().emit(access), self.type, lanes)

    def require_writable(self) -> None:
        if self.memory.role == "input":
            raise BadInput(f"{self} is an input, which a kernel cannot change")


def buffer_of(memory: Memory) -> Buffer:
    memory.place = program().place
    program().memories.append(memory)
    return Buffer(memory, 0, memory.shape)


def scratch(shape: int | Sequence[int], type: Type = f16) -> Buffer:
    """A buffer in CMX that only this core uses. It holds nothing until the kernel writes it."""
    sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    if not all(isinstance(size, numbers.Integral) and int(size) > 0 for size in sizes) or type not in TYPES:
        raise BadInput(
            f"scratch takes fixed sizes above 0 and a type such as dsl.f16, not {shape} and {type}"
        )
    present, sizes = program(), tuple(map(int, sizes))
    blocks = -(-math.prod(sizes) * type.dtype.itemsize // SCRATCH_ALIGNMENT_BYTES)
    present.scratch_bytes += blocks * SCRATCH_ALIGNMENT_BYTES
    if present.scratch_bytes > present.cores.scratch_bytes:
        raise BadInput(
            f"this makes {present.scratch_bytes} bytes of scratch, and the core has "
            f"{present.cores.scratch_bytes}: half a tile's CMX, or what a blob set aside when it was compiled"
        )
    name = f"the scratch of {present.place}"
    return buffer_of(Memory(list, name=name, dtype=type.dtype, shape=sizes, role="scratch"))


def copy(destination: Buffer, source: Buffer) -> None:
    """Starts a DMA between DDR and scratch. Nothing may disturb either side until a `wait`."""
    if not isinstance(destination, Buffer) or not isinstance(source, Buffer):
        raise BadInput("dsl.copy takes two buffers or views, as in dsl.copy(block, x[start:stop])")
    if destination.memory.in_ddr == source.memory.in_ddr:
        raise BadInput('dsl.copy goes between DDR and scratch, and tensors are in DDR only with cut="cores"')
    if destination.type is not source.type:
        raise BadInput(f"a DMA cannot convert {source.type} to {destination.type}")
    destination.require_writable()
    require(
        operator.eq,
        lambda room, count: f"this copies {count} elements to a place for {room}",
        destination.size,
        source.size,
    )

    def move(to: Any, at: int, count: int, origin: Any, start: int, _: int) -> None:
        to[at : at + count] = origin[start : start + count]

    to, origin = destination.span(), source.span()
    program().emit(Transfer(move, (*to, *origin), Work("dma"), source=origin, destination=to))


def wait(*buffers: Buffer) -> None:
    """For the transfers to or from these buffers or views, or else for all."""
    if not all(isinstance(each, Buffer) for each in buffers):
        raise BadInput("dsl.wait takes the buffers or views that dsl.copy was given")
    spans = tuple(each.span() for each in buffers)
    program().emit(Wait(lambda *_: None, tuple(op for span in spans for op in span), spans=spans))
