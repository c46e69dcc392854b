"""Fits a config's parameters to measurements. Every prediction comes from the simulator."""

import csv
import io
import random
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy.optimize import least_squares

from scatter_plot import Panel
from vpu_sim._intel.tools import ToolError

Floats = npt.NDArray[np.float64]
Mask = npt.NDArray[np.bool_]
Row = dict[str, str]

SUMMARY = "median / 90th percentile"
VPUNN_COLUMN = "vpunn_cycles"
# Doubling a parameter costs as much as missing one row by this much. It holds in place what no row decides.
PRIOR_ERROR = 0.05
CONFIG_LINE = re.compile(r"( *)(\w+):(?: (\S+) +# .*\((\S+) to (\S+)\)$)?")


@dataclass(frozen=True)
class Kind:
    """DPU variants, DMA transfers or whole networks."""

    name: str
    measured: str
    unit: str
    grouped_by: Sequence[str]  # rows that agree in these are never on both sides of a validation
    keys: Sequence[str]  # patterns of the parameters that are fitted unless others are asked for
    predicted: str = ""  # the column that `vpu-sim cost` adds
    outlier_error: float = 0.03  # larger errors count linearly, so a few wrong rows do not steer the fit
    probe_step: float = 0.005  # the relative change of a parameter from which the solver takes slopes


DPU = Kind(
    name="dpu",
    measured="cycles",
    predicted="predicted_cycles",
    unit="cycles",
    grouped_by=("op", "in_shape", "out_shape", "kernel"),
    keys=(
        "dpu.fill_cycles",
        "dpu.exposed_drain_share",
        "dpu.padding_*",
        "dpu.sparsity_imbalance",
        "dpu.read.*_share",
        "dpu.read.*_latency_cycles",
        "dpu.read.block_setup_cycles",
        "dpu.read.strided_slowdown",
        "dpu.read.max_pool_slowdown",
        "dpu.write.*",
    ),
)
DMA = Kind(
    name="dma",
    measured="duration_us",
    predicted="predicted_us",
    unit="µs",
    grouped_by=("src_mem", "dst_mem", "bytes"),
    keys=("dma.*_to_*",),
)


@dataclass(frozen=True)
class Parameter:
    key: str
    value: float
    low: float
    high: float
    parts: Mapping[str, float] = field(default_factory=dict)  # of a sum: its config keys and their shares
    prior: float | None = None  # what a fit to networks is pulled towards, if not `value`

    def settings(self, value: float) -> dict[str, float]:
        return {key: share * value for key, share in (self.parts or {self.key: 1}).items()}

    @property
    def scale(self) -> float:
        return abs(self.value) or min(self.high - self.low, 1.0)


def settings_at(parameters: Sequence[Parameter], values: Floats) -> dict[str, float]:
    settings = (p.settings(float(value)) for p, value in zip(parameters, values, strict=True))
    return {key: value for setting in settings for key, value in setting.items()}


@dataclass(frozen=True)
class Simulator:
    binary: Path
    config: str
    overrides: Mapping[str, float] = field(default_factory=dict)

    def with_values(self, values: Mapping[str, float]) -> "Simulator":
        return replace(self, overrides={**self.overrides, **values})

    def settings(self) -> list[str]:
        return [f"--set={key}={value:.9g}" for key, value in self.overrides.items()]

    def run(self, *arguments: str, text: str = "") -> str:
        command = [str(self.binary), *arguments]
        result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
        if result.returncode != 0:
            raise ToolError(result.stderr.strip() or f"{self.binary} ended with status {result.returncode}")
        return result.stdout

    def parameters(self) -> list[Parameter]:
        """The config's numbers, with the ranges that its comments give."""
        found: list[Parameter] = []
        path: list[str] = []
        for line in self.run("config", self.config, *self.settings()).splitlines():
            if match := CONFIG_LINE.match(line):
                indent, name, value, low, high = match.groups()
                path[len(indent) // 2 :] = [name]
                if value:
                    found.append(Parameter(".".join(path), float(value), float(low), float(high)))
        return found

    def cost(self, *arguments: str, text: str = "") -> str:
        """Without a config, each row runs on its own chip."""
        chosen = ["--config", self.config] if self.config else []
        return self.run("cost", *arguments, *chosen, *self.settings(), text=text)

    def read_rows(self, path: Path, *options: str) -> list[Row]:
        """The simulator reads the file, so that both accept the same forms of CSV."""
        heading, *records = csv.reader(io.StringIO(self.cost(str(path.absolute()), *options)))
        columns = [column_name(column) for column in heading]
        return [dict(zip(columns, record, strict=True)) for record in records]


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]", "_", heading.strip().lower())


def table_of(rows: Sequence[Row]) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(column for row in rows for column in row)))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


def positive_number(row: Row, column: str) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = 0
    if not 0 < number < np.inf:
        raise ToolError(f"column '{column}' must hold a positive number, not '{row[column]}'")
    return number


def summary(errors: Floats) -> str:
    median, ninetieth = np.percentile(errors, [50, 90])
    return f"{median:.1f}% / {ninetieth:.1f}%"


class Measurements(ABC):
    """Rows of one kind, and the fitting that all kinds share."""

    labels: Sequence[str]
    reference: tuple[str, Floats] | None = None  # Intel's own prediction, and its name

    def __init__(self, kind: Kind, rows: Sequence[Row], measured: Floats, simulator: Simulator) -> None:
        self.kind, self.rows, self.measured, self.simulator = kind, rows, measured, simulator
        self.everything = np.full(len(rows), True)

    @abstractmethod
    def simulate(self, simulator: Simulator, used: Mask) -> Floats: ...

    def predict(self, values: Mapping[str, float], used: Mask | None = None) -> Floats:
        return self.simulate(self.simulator.with_values(values), self.everything if used is None else used)

    def parameters(self) -> list[Parameter]:
        return self.simulator.parameters()

    def decided(self, patterns: Sequence[str], kept: Sequence[str] = ()) -> list[Parameter]:
        """The parameters that match a pattern, take fractions and change some prediction."""
        start = self.predict({})

        def matters(parameter: Parameter) -> bool:
            step = 0.0123 * parameter.scale
            nudged = parameter.value + (step if parameter.value + step <= parameter.high else -step)
            try:
                return not np.array_equal(self.predict(parameter.settings(nudged)), start)
            except ToolError:
                return False  # a count of ports, lanes or bytes

        def matches(parameter: Parameter, patterns: Iterable[str]) -> bool:
            keys = [parameter.key, *parameter.parts]
            return any(fnmatchcase(key, pattern) for pattern in patterns for key in keys)

        return [p for p in self.parameters() if matches(p, patterns) and not matches(p, kept) and matters(p)]

    def fit(self, parameters: Sequence[Parameter], used: Mask) -> dict[str, float]:
        start, low, high, scale = np.array([(p.value, p.low, p.high, p.scale) for p in parameters]).T

        # The solver sees every parameter start at 1, which makes its steps alike for all.
        def values_at(point: Floats) -> dict[str, float]:
            return settings_at(parameters, np.clip(start + (point - 1) * scale, low, high))

        def residuals(point: Floats) -> Floats:
            predicted = np.maximum(self.predict(values_at(point), used), 1e-9)
            return np.concatenate([np.log(predicted / self.measured[used]), PRIOR_ERROR * (point - 1)])

        solution = least_squares(
            residuals,
            np.ones(len(parameters)),
            bounds=(1 + (low - start) / scale, 1 + (high - start) / scale),
            method="dogbox",
            loss="soft_l1",
            f_scale=self.kind.outlier_error,
            diff_step=self.kind.probe_step,
            ftol=1e-3,
            xtol=self.kind.probe_step / 10,
            max_nfev=30,
        )
        return {key: float(f"{value:.4g}") for key, value in values_at(solution.x).items()}

    def groups(self) -> list[tuple[str, ...]]:
        return [tuple(row.get(column, "") for column in self.kind.grouped_by) for row in self.rows]

    def cross_validate(self, parameters: Sequence[Parameter], folds: int) -> Floats:
        """Each row's prediction by a fit that used no row of its group."""
        groups = self.groups()
        order = sorted(set(groups))
        if len(order) < folds:
            raise ToolError(f"{folds} folds need as many different {self.kind.name} rows; try --folds 0")
        random.Random(0).shuffle(order)
        fold_of = {group: index % folds for index, group in enumerate(order)}
        row_folds = np.array([fold_of[group] for group in groups])
        predicted = np.empty(len(self.rows))
        for fold in range(folds):
            held_out = row_folds == fold
            predicted[held_out] = self.predict(self.fit(parameters, ~held_out), held_out)
        return predicted

    def errors(self, predicted: Floats) -> Floats:
        return 100 * abs(predicted / self.measured - 1)

    def parts(self) -> dict[str, Mask]:
        labels = np.array(self.labels)
        return {"all": self.everything} | {str(label): labels == label for label in np.unique(labels)}

    def panel(self, title: str, predicted: Floats) -> Panel:
        return Panel(
            title,
            f"{SUMMARY} error: {summary(self.errors(predicted))}",
            list(zip(self.measured, np.maximum(predicted, 1e-9), strict=True)),
        )


class Tasks(Measurements):
    """Single DPU variants or DMA transfers, which `vpu-sim cost` predicts."""

    def __init__(self, kind: Kind, rows: Sequence[Row], simulator: Simulator) -> None:
        super().__init__(kind, rows, np.array([positive_number(r, kind.measured) for r in rows]), simulator)
        self.labels = [row.get("op") or f"{row['src_mem']}>{row['dst_mem']}" for row in rows]
        if all(row.get(VPUNN_COLUMN) for row in rows):
            self.reference = "VPUNN", np.array([positive_number(row, VPUNN_COLUMN) for row in rows])
        self.table = table_of(rows)

    def simulate(self, simulator: Simulator, used: Mask) -> Floats:
        heading, *records = csv.reader(io.StringIO(simulator.cost("-", text=self.table)))
        column = heading.index(self.kind.predicted)
        return np.array([float(record[column]) for record in records])[used]


def tasks_among(rows: Iterable[Row], platform: str, simulator: Simulator) -> list[Tasks]:
    rows = [row for row in rows if row.get("arch", "") in ("", platform)]
    return [
        Tasks(kind, measured, simulator)
        for kind in (DPU, DMA)
        if (measured := [row for row in rows if row.get(kind.measured) and row.get(kind.predicted)])
    ]
