"""The cycles of a walk on a chip, from the keys `shave.core.*` and those of the DMA."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._operator_registry import Chip
from ._hazards import Event
from ._program import Access, Op, Transfer, Unit
from ._walk import Link, Stretch, Walk

CAUSES: dict[Unit, str] = {
    "vector": "vector unit",
    "scalar": "scalar unit",
    "integer": "integer unit",
    "compare": "compare unit",
    "memory": "memory ports",
    "branch": "branches",
    "dma": "starting DMAs",
}


@dataclass(frozen=True)
class Share:
    """Cycles that one thing bounds, at a line of the kernel."""

    cause: str
    place: str
    cycles: float
    cycles_per_trip: float | None = None
    """Of a pipelined loop, once it is full."""

    def __str__(self) -> str:
        return f"{self.cause} at {self.place}"


class Timing(NamedTuple):
    cycles: float
    bound: str
    shares: list[Share]  # the largest first; they sum to the cycles
    cmx_bytes: int
    ddr_bytes: int


class Demand(NamedTuple):
    issue_cycles: float  # of its unit, over all the slots
    latency_cycles: float


def demand_of(op: Op, words: float, chip: Chip) -> Demand:
    def key(name: str) -> float:
        return chip[f"shave.core.{name}"]

    if (work := op.work) is None:
        return Demand(0, 0)
    if work.unit == "branch":
        return Demand(1, key("branch_cycles"))
    if work.unit == "dma":
        return Demand(key("dma_start_cycles"), key("dma_start_cycles"))
    issues, latency = float(work.registers), key(f"{work.unit}.latency_cycles")
    if isinstance(op, Access):
        issues, latency = words * key("word_cycles"), 1 if op.writes else latency
    elif work.form == "function":
        issues, latency = issues * key("function_cycles"), key("function_latency_cycles")
    elif work.form == "routine":
        issues, latency = issues * key("routine_steps"), latency * key("routine_steps")
    elif work.form == "reduction":
        issues, latency = issues + work.halvings, work.halvings * key("halving_cycles")
    return Demand(issues / key(f"{work.unit}.slots"), latency)


class Schedule:
    """Bounds that no order of a stretch's operations can beat. We take it that a compiler reaches them."""

    def __init__(self, stretch: Stretch, words: Mapping[Op, float], chip: Chip) -> None:
        self._demands = {op: demand_of(op, words.get(op, 0), chip) for op in stretch.ops}
        self._needs = {op: [each for each in op.operands if each in self._demands] for op in stretch.ops}
        self._carried = [link for link in stretch.links if link.trips > 0 and link.writer in self._demands]
        for link in stretch.links:
            if link.trips == 0:
                self._needs[link.reader].append(link.writer)

    def busiest_unit(self) -> Share:
        """At the line that asks the most of it."""
        loads: dict[Unit, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for op, demand in self._demands.items():
            if op.work is not None:
                loads[op.work.unit][op.place.line] += demand.issue_cycles
        shares = [
            Share(CAUSES[unit], max(lines, key=lines.__getitem__), sum(lines.values()))
            for unit, lines in loads.items()
        ]
        return max(shares, key=lambda share: share.cycles, default=Share("", "", 0))

    def longest_chain(self) -> Share:
        ends = self._ends_after(None)
        last = max(ends, key=ends.__getitem__)
        is_branch = last.work is not None and last.work.unit == "branch"
        return Share(CAUSES["branch"] if is_branch else "latency", last.place.line, ends[last])

    def longest_recurrence(self) -> Share:
        """The most cycles a trip that any chain takes which leads back to its own start."""
        onward = {}
        for link in self._carried:
            ends = self._ends_after(link.reader)
            onward[link] = [(after, ends[after.writer]) for after in self._carried if after.writer in ends]
        longest, has_grown = Share("", "", 0), True
        while has_grown:
            has_grown = False
            for link in self._carried:
                if (pace := slower_round(link, onward, longest.cycles)) > longest.cycles:
                    longest, has_grown = Share("dependence", link.writer.place.line, pace), True
        return longest

    def _ends_after(self, first: Op | None) -> dict[Op, float]:
        """When each result is ready if units never run short; given `first`, those that depend on it."""
        ends: dict[Op, float] = {}
        for op, needs in self._needs.items():
            ready = [ends[each] for each in needs if each in ends]
            if ready or first is None or op is first:
                ends[op] = max(ready, default=0) + self._demands[op].latency_cycles
        return ends


def slower_round(start: Link, onward: Mapping[Link, Sequence[tuple[Link, float]]], pace: float) -> float:
    """The cycles a trip of a round from `start` that is slower than `pace`, or else `pace`."""
    reached = {start: (0.0, 0)}
    for _ in onward:
        further: dict[Link, tuple[float, int]] = {}
        for link, (cycles, trips) in reached.items():
            for after, more in onward[link]:
                way = (cycles + more, trips + after.trips)
                further[after] = max(way, further.get(after, way), key=lambda each: each[0] - pace * each[1])
        if start in further and further[start][0] / further[start][1] > pace * (1 + 1e-9):
            return further[start][0] / further[start][1]
        reached = further
    return pace


def time_stretch(stretch: Stretch, walk: Walk, chip: Chip) -> tuple[Share, NDArray[np.float64]]:
    """What bounds it, and the cycles of each entry."""
    schedule, speedup = Schedule(stretch, walk.words, chip), chip["shave.kernel_speedup"]
    unit = schedule.busiest_unit()
    once = max(schedule.longest_chain(), unit, key=lambda share: share.cycles)
    if stretch.trips is None:
        cycles = np.full(len(stretch.order), once.cycles / speedup)
        return replace(once, cycles=float(cycles.sum())), cycles
    pace = max(unit, schedule.longest_recurrence(), key=lambda share: share.cycles)
    cycles = np.where(stretch.trips > 0, once.cycles + (stretch.trips - 1) * pace.cycles, 0) / speedup
    return Share(pace.cause, pace.place, float(cycles.sum()), pace.cycles / speedup), cycles


class Channels:
    """A core's part of the DMA engines and of DDR, which `movers` cores use at once. Times are its cycles."""

    def __init__(self, chip: Chip, movers: int) -> None:
        self._chip, self._movers = chip, movers
        self._free_at: dict[str, float] = defaultdict(float)
        self.busy_cycles: dict[str, float] = defaultdict(float)

    def end_of(self, start: float, size_bytes: int, *, reads_ddr: bool) -> float:
        chip, route = self._chip, "dma.ddr_to_cmx" if reads_ddr else "dma.cmx_to_ddr"
        clock_mhz, fabric_mhz = chip["shave.clock_mhz"], chip["fabric.clock_mhz"]
        channel_mb_s = chip[f"{route}.bytes_per_cycle"] * fabric_mhz
        memory_mb_s = chip["ddr.bandwidth_gb_s"] * 1e3
        rates_mb_s = {
            route if chip["dma.channels_per_engine"] > 1 else "channel": channel_mb_s
            * min(chip["dma_engines"] / self._movers, 1),
            f"{route} lane": memory_mb_s * chip["ddr.npu_share"] / self._movers,
            f"{route} CMX": chip["cmx.dma_bytes_per_cycle"]
            * fabric_mhz
            / min(self._movers, chip["shaves_per_tile"]),
            "memory": memory_mb_s / self._movers,
        }
        for name, rate_mb_s in rates_mb_s.items():
            cycles = size_bytes / rate_mb_s * clock_mhz
            self._free_at[name] = max(self._free_at[name], start) + cycles
            self.busy_cycles[name] += cycles
        filled = min(size_bytes / chip["dma.pipeline_bytes"], 1)
        latency_us = (chip[f"{route}.latency_cycles"] + filled * chip[f"{route}.fill_cycles"]) / fabric_mhz
        latency_us += chip["ddr.read_latency_ns"] / 1e3 if reads_ddr else 0
        return max(self._free_at[name] for name in rates_mb_s) + latency_us * clock_mhz


def time_walk(walk: Walk, events: Sequence[Event], chip: Chip, movers: int) -> Timing:
    timed = [time_stretch(stretch, walk, chip) for stretch in walk.stretches]
    shares = [share for share, _ in timed]
    computing = sum(share.cycles for share in shares)
    stalls: list[Share] = []
    channels, ddr_bytes = Channels(chip, movers), 0
    if events:
        orders = np.concatenate([stretch.order for stretch in walk.stretches])
        by_order = orders.argsort()
        done = np.concatenate([cycles for _, cycles in timed])[by_order].cumsum()
        reached = done[orders[by_order].searchsorted([event.order for event in events], "right") - 1]
        stalled, ends = 0.0, {}
        for event, computed in zip(events, reached.tolist(), strict=True):
            if isinstance(event.op, Transfer):
                memory, start, end, _ = event.sides[0]
                ddr_bytes += (size_bytes := (end - start) * memory.dtype.itemsize)
                ends[event] = channels.end_of(computed + stalled, size_bytes, reads_ddr=memory.in_ddr)
            elif (stall := max(map(ends.pop, event.awaited), default=0) - computed - stalled) > 0:
                stalls.append(Share("DMA", event.op.place.line, stall))
                stalled += stall
    shares, waiting = merged(shares), sum(stall.cycles for stall in stalls)
    is_dma_bound = stalls and max(waiting, *channels.busy_cycles.values()) > computing
    stalls = merged(stalls)
    bound = str((stalls if is_dma_bound else shares)[0]) if shares else "kernel call"
    return Timing(computing + waiting, bound, merged(shares + stalls), walk.cmx_bytes + ddr_bytes, ddr_bytes)


def merged(shares: Sequence[Share]) -> list[Share]:
    totals: dict[tuple[str, str, float | None], float] = defaultdict(float)
    for share in shares:
        totals[share.cause, share.place, share.cycles_per_trip] += share.cycles
    every = [
        Share(cause, place, cycles, pace) for (cause, place, pace), cycles in totals.items() if cycles > 0
    ]
    return sorted(every, key=lambda share: -share.cycles)
