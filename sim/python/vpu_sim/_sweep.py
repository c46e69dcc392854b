"""Sweeps, on this machine's cores or on an executor's workers."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from dataclasses import dataclass
from itertools import groupby
from typing import Unpack

from ._errors import BadInput
from ._model_options import ModelOptions, model_arguments
from ._parcel import Parcel
from ._process import Launcher
from ._results import SweepResult
from ._tensors import shape_arguments
from ._workspace import Blob, File, Json, Value, Workspace, as_text, open_workspace, options, path_argument

# Each task carries its input. By default it has enough points to be worth sending, within a limit that keeps
# the list of them a legal argument.
TASKS_PER_INPUT = 64
SENT_BYTES_PER_POINT = 1 << 19
MOST_POINTS_PER_TASK = 10_000


def sweep(
    inputs: Blob | Iterable[Blob],
    vary: Mapping[str, Iterable[Value] | Value] | None = None,
    *,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    requests: int | None = None,
    blob_index: int | None = None,
    goal: Sequence[str] | str | None = None,
    budget: Mapping[str, float] | None = None,
    search: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    json: File | None = None,
    csv: File | None = None,
    html: File | None = None,
    executor: Executor | None = None,
    points_per_task: int | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    **model: Unpack[ModelOptions],
) -> SweepResult:
    """Simulates each blob or scenario with each combination of values. A failed point is a row too.

    `vary` gives each key's values, or a range such as "1000:2000:100". With an `executor`, its workers run
    the points, `points_per_task` at a time. They need this package, and none of the files.
    `goal`, `budget` and `search` fill the result's `best`, as the options of those names do.
    """
    if executor is not None and any(file is not None for file in (json, csv, html)):
        raise BadInput("a sweep on an executor writes no files: save its rows")
    choice = options(goal=goal and axis_text(goal), budget=budget, search=search, seed=seed)
    if executor is not None and choice:
        raise BadInput("a sweep on an executor takes no goal, budget or search: choose from its rows")
    if points_per_task is not None and not 1 <= points_per_task <= MOST_POINTS_PER_TASK:
        raise BadInput(f"points_per_task must be from 1 to {MOST_POINTS_PER_TASK}, not {points_per_task}")
    blobs = [inputs] if isinstance(inputs, str | os.PathLike | bytes | bytearray) else inputs
    axes = {key: axis_text(values) for key, values in (vary or {}).items()}

    with open_workspace() as workspace:
        plan = Plan(
            [workspace.blob(blob, f"<bytes {number}>") for number, blob in enumerate(blobs)],
            None if config is None else path_argument(config),
            options(vary=axes, set=set, requests=requests, blob=blob_index)
            + shape_arguments(shapes)
            + model_arguments(model),
        )
        if executor is None:
            arguments = [*plan.arguments(), *choice, *options(jobs=jobs, csv=csv, html=html)]
            return SweepResult.of(workspace.report(arguments, json))
        listing = workspace.report([*plan.arguments(), "--list"])
        tasks = list(split(workspace, plan, listing, points_per_task))
        return SweepResult.of(merge(listing, run_all(executor, tasks, jobs or 1)))


def axis_text(values: Iterable[Value] | Value) -> str:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return as_text(values)
    return ",".join(map(as_text, values))


@dataclass(frozen=True)
class Plan:
    inputs: list[str]
    config: str | None
    other_options: list[str]

    def arguments(self) -> list[str]:
        return ["sweep", *self.inputs, *options(config=self.config), *self.other_options]


@dataclass(frozen=True)
class Task:
    """Some points of one input."""

    plan: Plan
    parcel: Parcel
    points: list[int]
    input: str  # as the rows name it


def split(workspace: Workspace, plan: Plan, listing: Json, points_per_task: int | None) -> Iterator[Task]:
    config_file = [plan.config] if plan.config and (workspace.folder / plan.config).is_file() else []
    points_per_input = len(listing["rows"]) // len(plan.inputs)
    for number, rows in groupby(listing["rows"], lambda row: int(row["point"]) // points_per_input):
        points = [row["point"] for row in rows]
        name = listing["rows"][points[0]]["input"]
        named_files = [path for path in listing["files"][name] if path != name]
        parcel = Parcel.pack(workspace, [plan.inputs[number], *named_files, *config_file])
        worthwhile = max(len(points) / TASKS_PER_INPUT, parcel.size_bytes / SENT_BYTES_PER_POINT)
        size = points_per_task or min(math.ceil(worthwhile), MOST_POINTS_PER_TASK)
        for first in range(0, len(points), size):
            yield Task(plan, parcel, points[first : first + size], name)


def run_task(task: Task, jobs: int, launcher: Launcher) -> Json:
    """Runs on a worker. The program opens only the input that these points need."""
    with open_workspace(launcher) as workspace:
        task.parcel.unpack(workspace)
        plan = Plan(
            [task.parcel.moved(workspace, path) for path in task.plan.inputs],
            task.plan.config and task.parcel.moved(workspace, task.plan.config),
            task.plan.other_options,
        )
        report = workspace.report([*plan.arguments(), *options(points=axis_text(task.points), jobs=jobs)])
    for row in report["rows"]:
        row["input"] = task.input
    return report


def run_all(executor: Executor, tasks: Sequence[Task], jobs: int) -> list[Json]:
    launcher = Launcher()
    futures: list[Future[Json]] = []
    try:
        for task in tasks:
            futures.append(executor.submit(run_task, task, jobs, launcher))
        for future in as_completed(futures):
            future.result()  # the first failure ends the wait
    except BaseException:
        for future in futures:
            future.cancel()
        launcher.kill()
        raise
    return [future.result() for future in futures]


def merge(listing: Json, reports: Sequence[Json]) -> Json:
    figures = dict.fromkeys(name for report in reports for name in report["figures"])
    return listing | {"figures": list(figures), "rows": [row for report in reports for row in report["rows"]]}
