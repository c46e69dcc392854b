"""Runs a program on arrays, one operation after another. Its indices must have been checked."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._program import Check, Loop, Op, Program

Results = dict[Op, Any]
Step = tuple[Op | None, Callable[..., Any], Callable[[Results], Sequence[Any]]]


def steps_of(body: Sequence[Op | Loop]) -> list[Step]:
    """Each has the name of its result, a function, and what fetches its arguments."""
    return [
        (None, runner_of(node), lambda results: (results,))
        if isinstance(node, Loop)
        else (node, node.function, fetcher_of(node.operands))
        for node in body
        if not isinstance(node, Check)
    ]


def fetcher_of(ops: Sequence[Op]) -> Callable[[Results], Sequence[Any]]:
    return itemgetter(*ops) if len(ops) > 1 else lambda results: [results[op] for op in ops]


def run_steps(steps: Sequence[Step], results: dict[Any, Any]) -> None:
    for name, function, fetch in steps:
        results[name] = function(*fetch(results))


def runner_of(loop: Loop) -> Callable[[Results], None]:
    steps, fetch_carried = steps_of(loop.body), fetcher_of(list(loop.carried.values()))

    def run(results: Results) -> None:
        for trip in range(results[loop.trips]):
            results[loop.counter] = trip
            run_steps(steps, results)
            if loop.carried:
                results.update(zip(loop.carried, fetch_carried(results), strict=True))

    return run


def compute(program: Program, tensors: Sequence[NDArray[Any]]) -> None:
    """`tensors` are the flat inputs and outputs."""
    scratch = [np.empty(memory.size, memory.dtype) for memory in program.memories[len(tensors) :]]
    results: Results = {op: op.function() for op in program.constants}
    results.update(zip(program.memories, [*tensors, *scratch], strict=True))
    with np.errstate(all="ignore"):
        run_steps(steps_of(program.body), results)
