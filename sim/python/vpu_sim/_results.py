"""Typed views of the program's reports. A table is a list of dicts, as `pandas.DataFrame` takes it."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypedDict

from numpy.typing import NDArray

from ._errors import BadInput
from ._workspace import Json

Row = dict[str, Any]


class Latencies(NamedTuple):
    """Microseconds. Each includes the one before it. A board measures only the last; the others are NaN."""

    device: float
    firmware: float
    end_to_end: float


class Layer(TypedDict):
    name: str
    type: str
    kind: str
    serves: str | None
    module: str | None
    start_us: float
    end_us: float
    latency_us: float
    dpu_us: float
    shave_us: float
    dma_us: float
    firmware_us: float
    stride_penalty_us: float
    bound: str
    ddr_bytes: int
    macs: int
    mac_use_percent: float
    energy_uj: float
    counts: dict[str, int]
    dpu_tasks: list[list[int]]


class Engine(TypedDict):
    name: str
    tasks: int
    busy_us: float
    busy_percent: float
    energy_uj: float


class Remedy(TypedDict):
    """A change that applies to this blob. `compile` has the keywords of `run` that try it, if any do."""

    kind: str
    change: str
    time_us: float
    layers: list[str]
    ports: list[str]
    compile: Row | None


class Finding(TypedDict):
    """A cost, and what to do about it."""

    kind: str
    title: str
    time_us: float
    saving_us: float | None
    advice: str
    layers: list[Row]
    remedies: list[Remedy]


class Hazard(TypedDict):
    """A deadlock or race that some timing allows."""

    kind: str
    what: str
    missing: str
    waits: list[str]
    tasks: list[Row]
    barriers: list[Row]
    memory: Row | None


@dataclass(frozen=True)
class RunResult:
    latency_us: Latencies
    range_us: dict[str, list[float]]
    throughput_fps: float
    energy_uj: dict[str, float]
    power_w: float
    area_mm2: float
    counts: dict[str, int]
    notices: list[str]
    layers: list[Layer] = field(repr=False)
    engines: list[Engine] = field(repr=False)
    findings: list[Finding] = field(repr=False)
    modules: list[Row] = field(repr=False)
    types: list[Row] = field(repr=False)
    outputs: dict[str, NDArray[Any]] = field(repr=False, compare=False)
    json: Json = field(repr=False)
    # Of a package. Its `latency_us` is that of the NPU's parts alone.
    measured_us: dict[str, float] | None = field(default=None, compare=False)
    total_us: float | None = field(default=None, compare=False)
    parts: list[Row] = field(default_factory=list, repr=False)
    nodes: list[Row] = field(default_factory=list, repr=False)
    # Of a run on a board. What only a simulator can tell is then NaN or empty.
    measured: bool = False
    board: Row | None = None

    @classmethod
    def of(cls, report: Json, outputs: dict[str, NDArray[Any]]) -> Self:
        if "scenario" in report:
            raise BadInput("a scenario has no single latency; use deploy for it")
        copied = ("range_us", "throughput_fps", "counts", "notices", "layers", "engines", "findings")
        of_sums = ("modules", "types")
        of_energy = ("energy_uj", "power_w", "area_mm2")
        of_package = ("measured_us", "total_us", "parts", "nodes") if "package" in report else ()
        of_board = ("measured", "board") if report.get("measured") else ()
        unmeasured: Json = {"energy_uj": {}, "counts": {}, "power_w": math.nan, "area_mm2": math.nan}
        unmeasured |= {name: [] for name in ("engines", "findings", *of_sums)}
        fields = unmeasured | report if of_board else report
        return cls(
            latency_us=Latencies(*(report["latency_us"].get(level, math.nan) for level in Latencies._fields)),
            outputs=outputs,
            json=report,
            **{name: fields[name] for name in copied + of_sums + of_energy + of_package + of_board},
        )


@dataclass(frozen=True)
class TuneResult:
    verdict: str
    best: Row
    recommended: Row
    openvino: list[str]
    requests: int
    notices: list[str]
    trials: list[Row] = field(repr=False)
    json: Json = field(repr=False)

    @classmethod
    def of(cls, report: Json) -> Self:
        copied = {name: report[name] for name in ("verdict", "openvino", "requests", "notices", "trials")}
        chosen = {name: report["trials"][report[name]] for name in ("best", "recommended")}
        return cls(json=report, **copied, **chosen)


@dataclass(frozen=True)
class CheckResult:
    ok: bool
    finding_counts: dict[str, int]
    not_checked: list[str]
    notices: list[str]
    findings: list[Hazard] = field(repr=False)
    json: Json = field(repr=False)

    @classmethod
    def of(cls, report: Json) -> Self:
        copied = ("finding_counts", "not_checked", "notices", "findings")
        return cls(ok=not report["findings"], json=report, **{name: report[name] for name in copied})


@dataclass(frozen=True)
class SweepResult:
    keys: list[str]
    figures: list[str]
    rows: list[Row] = field(repr=False)
    json: Json = field(repr=False)

    @classmethod
    def of(cls, report: Json) -> Self:
        return cls(report["keys"], report["figures"], report["rows"], report)

    @property
    def best(self) -> list[Row]:
        """The designs on the front of the goal, within the budgets."""
        return list(self.json.get("best", []))

    @property
    def failed(self) -> list[Row]:
        """The rows that have an `error` in place of figures."""
        return [row for row in self.rows if row["error"]]


@dataclass(frozen=True)
class DeployResult:
    metrics: dict[str, float]
    bottleneck: Row
    notices: list[str]
    models: list[Row] = field(repr=False)
    stages: list[Row] = field(repr=False)
    pes: list[Row] = field(repr=False)
    resources: list[Row] = field(repr=False)
    json: Json = field(repr=False)

    @classmethod
    def of(cls, report: Json) -> Self:
        copied = ("metrics", "bottleneck", "notices", "models", "pes", "resources")
        stages = [{"model": model["name"]} | stage for model in report["models"] for stage in model["stages"]]
        return cls(stages=stages, json=report, **{name: report[name] for name in copied})
