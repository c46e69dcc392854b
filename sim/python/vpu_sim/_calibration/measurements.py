"""What all kinds of rows share in a fit, and the rows of single tasks."""

import csv
import io
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from scipy.optimize import least_squares

from .._errors import BadInput
from .scatter_plot import Panel
from .simulator import Floats, Parameter, Row, Simulator, settings_at, table_of

Mask = npt.NDArray[np.bool_]

SUMMARY = "median / 90th percentile"
VPUNN_COLUMN = "vpunn_cycles"
# Doubling a parameter costs as much as missing one row by this much. It holds in place what no row decides.
PRIOR_ERROR = 0.05


@dataclass(frozen=True)
class Kind:
    """DPU variants, DMA transfers or whole networks."""

    name: str
    title: str
    measured: str
    unit: str
    grouped_by: Sequence[str]  # rows that agree in these are never on both sides of a validation
    keys: Sequence[str]  # patterns of the parameters that are fitted unless others are asked for
    unknown_keys: Sequence[str] = ()  # patterns of those whose starting values say little
    predicted: str = ""  # the column that `vpu-sim cost` adds
    outlier_error: float = 0.03  # larger errors count linearly, so a few wrong rows do not steer the fit
    probe_step: float = 0.005  # the relative change of a parameter from which the solver takes slopes
    settled_change: float = 0.03  # of networks: slopes are taken again while a fit moves a prediction by more


DPU = Kind(
    name="dpu",
    title="DPU variants",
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
    title="DMA transfers",
    measured="duration_us",
    predicted="predicted_us",
    unit="µs",
    grouped_by=("src_mem", "dst_mem", "bytes"),
    keys=("dma.*_to_*",),
)


def positive_number(row: Row, column: str) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = 0
    if not 0 < number < np.inf:
        raise BadInput(f"column '{column}' must hold a positive number, not '{row[column]}'")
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
            except BadInput:
                return False  # a count of ports, lanes or bytes

        return [p for p in self.parameters() if p.matches(patterns) and not p.matches(kept) and matters(p)]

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
            raise BadInput(f"{folds} folds need as many different {self.kind.name} rows; try --folds 0")
        random.Random(0).shuffle(order)
        fold_of = {group: index % folds for index, group in enumerate(order)}
        row_folds = np.array([fold_of[group] for group in groups])
        predicted = np.empty(len(self.rows))
        for fold in range(folds):
            held_out = row_folds == fold
            predicted[held_out] = self.predict(self.fit(parameters, ~held_out), held_out)
        return predicted

    def signed_errors(self, predicted: Floats) -> Floats:
        return 100 * (predicted / self.measured - 1)

    def errors(self, predicted: Floats) -> Floats:
        return abs(self.signed_errors(predicted))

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
