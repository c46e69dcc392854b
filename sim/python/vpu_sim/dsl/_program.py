"""What a kernel becomes for one core and one set of shapes: operations, in loops that are not unrolled."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from .._errors import BadInput
from .._operator_registry import Cores

MOST_OPERATIONS = 20_000

Unit = Literal["vector", "scalar", "integer", "compare", "memory", "branch", "dma"]


class KernelError(BadInput):
    """A fault in a kernel. Its message begins with the file and line."""


@dataclass(frozen=True)
class Place:
    line: str  # as in softmax.py:12
    caller: str = ""  # within a helper, the kernel's own line

    def __str__(self) -> str:
        return self.line

    def fault(self, words: object) -> KernelError:
        return KernelError(f"{self}: {words}" + (f" (called from {self.caller})" if self.caller else ""))


class Work(NamedTuple):
    """What an operation asks of the core."""

    unit: Unit
    registers: int = 1
    form: Literal["plain", "function", "routine", "reduction"] = "plain"
    halvings: int = 0  # of a reduction


@dataclass(eq=False)
class Op:
    """`function` makes its result of its operands'. That of an index also works on arrays of them."""

    function: Callable[..., Any]
    operands: tuple["Op", ...] = ()
    work: Work | None = None
    is_index: bool = False  # known without any tensor's values
    place: Place = field(init=False, default=Place(""))
    loop: "Loop | None" = field(init=False, default=None)


@dataclass(eq=False, kw_only=True)
class Memory(Op):
    """A tensor or a scratch buffer. Its result is a flat array."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    role: Literal["input", "output", "scratch"]
    in_ddr: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Span(NamedTuple):
    memory: Memory
    start: Op
    length: Op


@dataclass(eq=False, kw_only=True)
class Check(Op):
    """Its indices are refused unless `function` holds for them."""

    complaint: Callable[..., str]


@dataclass(eq=False, kw_only=True)
class Access(Op):
    span: Span
    writes: bool
    picks: int = 0  # if data say where in the span it goes: to how many places


@dataclass(eq=False, kw_only=True)
class Transfer(Op):
    source: Span
    destination: Span


@dataclass(eq=False, kw_only=True)
class Wait(Op):
    spans: tuple[Span, ...]  # none stands for all


@dataclass(eq=False)
class Loop:
    """An `if` is a loop of no trip or one."""

    place: Place
    counter: Op
    trips: Op
    is_if: bool
    body: list["Op | Loop"] = field(default_factory=list)
    carried: dict[Op, Op] = field(default_factory=dict)  # each variable, and what a trip leaves in it


Emitted = TypeVar("Emitted", bound=Op)


class Program:
    def __init__(self, cores: Cores, core: int, place: Place) -> None:
        self.cores, self.core = cores, core
        self.home = place  # of the kernel's definition
        self.place = place  # of the statement that is being read
        self.constants: list[Op] = []
        self.memories: list[Memory] = []  # the inputs, the outputs and then scratch
        self.body: list[Op | Loop] = []
        self.scratch_bytes = 0
        self.open_loops: list[Loop] = []
        self._operations = 0

    def emit(self, op: Emitted) -> Emitted:
        self.count_operation()
        if any(each.loop is not None and each.loop not in self.open_loops for each in op.operands):
            raise BadInput("this uses a value that was made in a loop or an `if` which has ended")
        op.place = self.place
        op.loop = self.open_loops[-1] if self.open_loops else None
        self._present_body().append(op)
        return op

    def count_operation(self) -> None:
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise BadInput(f"the kernel unrolls to more than {MOST_OPERATIONS} operations; loop over a range")

    def constant(self, value: object, *, is_index: bool = False) -> Op:
        self.constants.append(Op(lambda: value, is_index=is_index))
        return self.constants[-1]

    @contextmanager
    def looping(self, trips: Op, *, is_if: bool) -> Iterator[Loop]:
        loop = Loop(self.place, Op(int, is_index=True), self.emit(Op(abs, (trips,), is_index=True)), is_if)
        loop.counter.loop = loop
        self._present_body().append(loop)
        self.open_loops.append(loop)
        yield loop
        self.open_loops.pop()

    def _present_body(self) -> list[Op | Loop]:
        return self.open_loops[-1].body if self.open_loops else self.body


being_read: ContextVar[Program] = ContextVar("being_read")


def program() -> Program:
    if (present := being_read.get(None)) is None:
        raise BadInput("this works only inside a kernel; to try one on arrays, call its `run`")
    return present


def core() -> int:
    """The index of this core among `cores()`."""
    return program().core


def cores() -> int:
    """How many cores run this call: all of the blob's with `cut="cores"`, and otherwise 1."""
    return program().cores.count
