"""Follows a program's indices without any data: what runs how often, and what it touches.

No index depends on an earlier trip, so all trips of a loop are taken at once, as arrays. Each execution of an
operation gets a number, its order, which is larger for those that come later.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._program import Access, Check, Loop, Memory, Op, Place, Program, Span, Transfer, Wait, Work

Ints = NDArray[np.int64]

MOST_STEPS = 2**26  # indices, checks and accesses, times how often they run
STEPS_PER_TRANSFER = 64
MOST_INDEX = 2**31 - 1
FARTHEST_TRIPS = 32  # no latency reaches further


class Touch(NamedTuple):
    """The executions of one operation's access to a memory, in order."""

    op: Op
    memory: Memory
    writes: bool
    order: Ints
    start: Ints
    end: Ints


class Link(NamedTuple):
    """`reader` needs what `writer` made so many trips before."""

    writer: Op
    reader: Op
    trips: int


@dataclass
class Stretch:
    """Operations that are scheduled together: straight code, or the body of a pipelined loop."""

    ops: list[Op]
    order: Ints  # of each entry
    trips: Ints | None = None  # of each entry into a pipelined loop
    links: list[Link] = field(default_factory=list)


class Trips(dict[Op, Ints]):
    """The indices in every trip of a loop. `outer_trip` says in which trip of the enclosing one each is."""

    def __init__(self, outer: "Trips | None", outer_trip: Ints) -> None:
        super().__init__()
        self.outer, self.outer_trip = outer, outer_trip

    def __missing__(self, op: Op) -> Ints:
        if self.outer is None or (op.loop is None and not op.operands):
            return np.broadcast_to(np.int64(op.function()), self.outer_trip.shape)
        self[op] = self.outer[op][self.outer_trip]
        return self[op]


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """For counts [2, 0, 3]: the owners [0, 0, 2, 2, 2], and the steps [0, 1, 0, 1, 2]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def overlap(start: Ints, end: Ints, other_start: Ints | int, other_end: Ints | int) -> NDArray[np.bool_]:
    return np.maximum(start, other_start) < np.minimum(end, other_end)


class Walk:
    def __init__(self, program: Program) -> None:
        self.stretches: list[Stretch] = []
        self.touches: dict[Op, list[Touch]] = {}  # but for loads from inputs, which cannot go wrong
        self.waits: dict[Wait, Ints] = {}
        self.words: dict[Op, float] = {}  # that an access moves through a port, on average
        self.cmx_bytes = 0
        self._word_bytes = program.cores.word_bits // 8
        self._steps = 0
        start = np.zeros(1, np.int64)
        self.stretches += self._body(program.body, Trips(None, start), start, 2**62)

    def _body(self, body: Sequence[Op | Loop], trips: Trips, order: Ints, room: int) -> list[Stretch]:
        """Gives its straight code. Each trip may use the `room` orders from its own on."""
        loops = sum(isinstance(node, Loop) for node in body)
        loop_room = (room - len(body)) // max(loops, 1)
        straight: list[Stretch] = []
        is_open, offset = False, 0
        for node in body:
            if loop_room < 0:
                raise node.place.fault("the loops around this are nested too deeply")
            if isinstance(node, Loop):
                self._loop(node, trips, order + offset, loop_room)
                is_open, offset = False, offset + loop_room + 1
                continue
            if not is_open:
                straight.append(Stretch([], order + offset))
            straight[-1].ops.append(node)
            self._follow(node, trips, order, offset)
            is_open, offset = not isinstance(node, Transfer | Wait), offset + 1
        for stretch in straight:
            stretch.links = self._memory_links(stretch.ops, trips.outer_trip, 0)
        return straight

    def _loop(self, loop: Loop, outer: Trips, order: Ints, room: int) -> None:
        counts = outer[loop.trips]
        branch = Op(int, work=Work("branch"))
        branch.place = loop.place
        self.stretches.append(Stretch([branch], order))
        if not counts.any():
            return
        self._count_steps(loop.place, int(counts.sum()) * (1 + sum(map(steps_of, loop.body))))
        outer_trip, counter = spread(counts)
        trips = Trips(outer, outer_trip)
        trips[loop.counter] = counter
        trip_room = room // int(counts.max())
        trip_order = order[outer_trip] + 1 + counter * trip_room
        straight = self._body(loop.body, trips, trip_order, trip_room)
        if loop.is_if:
            self.stretches += straight
        elif any(isinstance(node, Loop | Transfer | Wait) for node in loop.body):
            self.stretches += [Stretch([branch], trip_order), *straight]
        else:
            ops = [*loop.carried, *(straight[0].ops if straight else []), branch]
            links = [Link(new, variable, 1) for variable, new in loop.carried.items()]
            links += self._memory_links(ops, outer_trip, min(FARTHEST_TRIPS, int(counts.max()) - 1))
            self.stretches.append(Stretch(ops, order, counts, links))

    def _count_steps(self, place: Place, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise place.fault(
                f"this loop takes the call past {MOST_STEPS} steps; cut the tensors, or use vectors"
            )

    def _follow(self, op: Op, trips: Trips, order: Ints, offset: int) -> None:
        def touch(span: Span, writes: bool) -> Touch:
            start = trips[span.start]
            return Touch(op, span.memory, writes, order + offset, start, start + trips[span.length])

        if op.is_index:
            trips[op] = index_of(op, [trips[each] for each in op.operands])
        elif isinstance(op, Check):
            indices = [trips[each] for each in op.operands]
            if not (holds := op.function(*indices)).all():
                raise op.place.fault(f"{op.complaint(*(int(each[holds.argmin()]) for each in indices))}")
        elif isinstance(op, Access):
            self._count_words(op, trips[op.span.start], trips[op.span.length])
            if op.span.memory.role != "input":
                self.touches[op] = [touch(op.span, op.writes)]
                if op.writes and op.picks:  # it leaves the rest as it is
                    self.touches[op].append(touch(op.span, False))
        elif isinstance(op, Transfer):
            self.touches[op] = [touch(op.source, False), touch(op.destination, True)]
        elif isinstance(op, Wait):
            self.waits[op] = order + offset
            self.touches[op] = [touch(span, False) for span in op.spans]

    def _count_words(self, access: Access, start: Ints, length: Ints) -> None:
        """A memory's rows are taken to start on a word, as the compiler pads them."""
        memory = access.span.memory
        element_bytes, row = memory.dtype.itemsize, memory.shape[-1] if memory.shape else 1
        reach_bytes = start % row * element_bytes % self._word_bytes + length * element_bytes
        self.words[access] = access.picks or float(np.mean(-(-reach_bytes // self._word_bytes)))
        self.cmx_bytes += element_bytes * (access.picks * len(start) or int(length.sum()))

    def _memory_links(self, ops: Sequence[Op], entry: Ints, farthest_trips: int) -> list[Link]:
        """From each store to each load that ever meets it, at the least distance at which it does."""
        touches = [self.touches[op][0] for op in ops if isinstance(op, Access) and op in self.touches]
        links = []
        for position, store in enumerate(touches):
            for other, load in enumerate(touches if store.writes else []):
                if load.writes or load.memory is not store.memory:
                    continue
                for trips in range(0 if position < other else 1, farthest_trips + 1):
                    early, late = slice(len(entry) - trips), slice(trips, None)
                    meets = overlap(store.start[early], store.end[early], load.start[late], load.end[late])
                    if (meets & (entry[early] == entry[late])).any():
                        links.append(Link(store.op, load.op, trips))
                        break
        return links


def steps_of(node: Op | Loop) -> int:
    if isinstance(node, Transfer | Wait):
        return STEPS_PER_TRANSFER
    return isinstance(node, Loop | Access | Check) or node.is_index


def index_of(op: Op, operands: Sequence[Ints]) -> Ints:
    try:
        with np.errstate(divide="raise"):
            index = np.asarray(op.function(*operands), np.int64)
    except FloatingPointError:
        raise op.place.fault("an index is divided by 0") from None
    if np.abs(index).max() > MOST_INDEX:
        raise op.place.fault("an index does not fit 32 bits")
    return index
