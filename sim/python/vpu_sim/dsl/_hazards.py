"""Refuses a kernel whose values would depend on timing, or on what memory held before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._program import Access, KernelError, Memory, Op, Place, Program, Transfer
from ._walk import Ints, Touch, Walk, overlap, spread

MOST_UNDER_WAY = 256
NEVER = np.iinfo(np.int64).max


class Side(NamedTuple):
    memory: Memory
    start: int
    end: int
    writes: bool

    def meets(self, other: "Side") -> bool:
        return self.memory is other.memory and max(self.start, other.start) < min(self.end, other.end)


@dataclass(eq=False)
class Event:
    """One execution of a copy, whose sides are its source and its destination, or of a wait."""

    order: int
    op: Op
    sides: Sequence[Side]
    awaited: Sequence["Event"] = ()


def events_of(walk: Walk) -> list[Event]:
    events = []
    for op, touches in walk.touches.items():
        if isinstance(op, Access):
            continue
        orders = walk.waits[op] if op in walk.waits else touches[0].order
        columns = [
            [
                Side(touch.memory, *ends, touch.writes)
                for ends in zip(touch.start.tolist(), touch.end.tolist(), strict=True)
            ]
            for touch in touches
        ]
        events += [Event(order, op, sides) for order, *sides in zip(orders.tolist(), *columns, strict=True)]
    return sorted(events, key=lambda event: event.order)


def paired_events(walk: Walk) -> list[Event]:
    """The copies and waits in order, each wait with the copies that it ends."""
    if not (events := events_of(walk)):
        return []
    accesses = Accesses(walk)
    under_way: list[Event] = []
    for event in events:
        if isinstance(event.op, Transfer):
            require_room_for(event, under_way)
            under_way += [event] if event.sides[0].end > event.sides[0].start else []
            continue
        event.awaited = [
            copy
            for copy in under_way
            if not event.sides or any(a.meets(b) for a in event.sides for b in copy.sides)
        ]
        for copy in event.awaited:
            under_way.remove(copy)
            accesses.require_none_beside(copy, event.order)
    if under_way:
        accesses.require_none_beside(under_way[0], NEVER)
        raise under_way[0].op.place.fault("the kernel ends without a dsl.wait for this copy")
    return events


def require_room_for(copy: Event, under_way: Sequence[Event]) -> None:
    if len(under_way) == MOST_UNDER_WAY:
        raise copy.op.place.fault(f"{MOST_UNDER_WAY} copies are under way already; wait for some")
    for other in under_way:
        for own in copy.sides:
            if any(own.meets(side) and (own.writes or side.writes) for side in other.sides):
                raise unawaited(copy.op, own.writes, own.memory, other)


def unawaited(op: Op, writes: bool, memory: Memory, copy: Event) -> KernelError:
    verb = "writes" if writes else "reads"
    return op.place.fault(f"this {verb} {memory.name} without a dsl.wait for the copy at {copy.op.place}")


class Accesses:
    """The loads and stores of each memory, in order."""

    def __init__(self, walk: Walk) -> None:
        self._touches = [touches[0] for op, touches in walk.touches.items() if isinstance(op, Access)]
        columns = defaultdict(list)
        for number, touch in enumerate(self._touches):
            kind = np.full((2, len(touch.order)), [[number], [touch.writes]])
            columns[touch.memory].append(np.vstack([touch.order, touch.start, touch.end, kind]))
        tables = {memory: np.hstack(parts) for memory, parts in columns.items()}
        self._tables = {memory: table.take(table[0].argsort(), axis=1) for memory, table in tables.items()}

    def require_none_beside(self, copy: Event, until: int) -> None:
        for side in copy.sides:
            if (table := self._tables.get(side.memory)) is None:
                continue
            _, start, end, number, writes = table[:, slice(*table[0].searchsorted([copy.order, until]))]
            clashes = overlap(start, end, side.start, side.end) & (side.writes | writes)
            if clashes.any():
                touch = self._touches[number[clashes.argmax()]]
                raise unawaited(touch.op, touch.writes, side.memory, copy)


class Pieces:
    """A memory, cut wherever a touch begins or ends."""

    def __init__(self, size: int, touches: Sequence[Touch]) -> None:
        ends = [each for touch in touches for each in (touch.start, touch.end)]
        self.cuts = np.unique(np.concatenate([[0, size], *ends]))

    def first_orders(self, touch: Touch) -> Ints:
        """When it first reaches each piece."""
        first = np.full(len(self.cuts) - 1, NEVER)
        low, high = self.cuts.searchsorted(touch.start), self.cuts.searchsorted(touch.end)
        distinct = np.unique(low * len(self.cuts) + high, return_index=True)[1]
        owner, step = spread((high - low)[distinct])
        np.minimum.at(first, low[distinct][owner] + step, touch.order[distinct][owner])
        return first

    def element(self, chosen: NDArray[np.bool_], memory: Memory) -> str:
        index = np.unravel_index(self.cuts[chosen.argmax()], memory.shape or 1)
        return f"element [{', '.join(map(str, index))}] of {memory.name}"


def require_written(memory: Memory, cores: Sequence[Sequence[Touch]], home: Place) -> None:
    """`cores` has the touches of each core that shares the memory."""
    pieces = Pieces(memory.size, [touch for touches in cores for touch in touches])
    writer = np.full(len(pieces.cuts) - 1, -1)
    first_write = np.full_like(writer, NEVER)
    for writes in (True, False):
        for core, touches in enumerate(cores):
            for touch in (touch for touch in touches if touch.writes == writes):
                first = pieces.first_orders(touch)
                touched = first != NEVER
                if (shared := touched & (writer >= 0) & (writer != core)).any():
                    raise touch.op.place.fault(
                        f"core {core} {'writes' if writes else 'reads'} "
                        f"{pieces.element(shared, memory)}, which core {writer[shared.argmax()]} writes"
                    )
                if writes:
                    writer[touched] = core
                    np.minimum(first_write, first, out=first_write)
                elif (early := touched & (first <= first_write)).any():
                    raise touch.op.place.fault(
                        f"this needs {pieces.element(early, memory)} before it is written"
                    )
    if memory.role == "output" and (writer < 0).any():
        raise home.fault(f"the kernel never writes {pieces.element(writer < 0, memory)}")


def touches_of(walk: Walk, memory: Memory) -> list[Touch]:
    return [
        touch
        for op, touches in walk.touches.items()
        for touch in touches
        if touch.memory is memory and op not in walk.waits
    ]


def require_scratch_written(program: Program, walk: Walk) -> None:
    for memory in program.memories:
        if memory.role == "scratch":
            require_written(memory, [touches_of(walk, memory)], program.home)
