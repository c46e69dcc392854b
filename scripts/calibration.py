"""Fits a config's parameters to measurements. Every prediction comes from `vpu-sim cost`."""

import csv
import io
import random
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy.optimize import least_squares

from intel_compiler import ToolError

Floats = npt.NDArray[np.float64]
Mask = npt.NDArray[np.bool_]
Row = dict[str, str]

# Errors beyond this count linearly rather than squared, so a few wrong rows do not steer the fit.
OUTLIER_ERROR = 0.03
# Doubling a parameter costs as much as missing one row by this much. It holds in place what no row decides.
PRIOR_ERROR = 0.05
CONFIG_LINE = re.compile(r"( *)(\w+):(?: (\S+) +# .*\((\S+) to (\S+)\)$)?")


@dataclass(frozen=True)
class Kind:
    """DPU variants or DMA transfers."""

    name: str
    measured: str
    predicted: str
    unit: str
    grouped_by: Sequence[str]  # rows that agree in these are never on both sides of a validation
    keys: Sequence[str]  # patterns of the parameters that are fitted unless others are asked for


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

    @property
    def scale(self) -> float:
        return abs(self.value) or min(self.high - self.low, 1.0)


@dataclass(frozen=True)
class Simulator:
    binary: Path
    config: str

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
        for line in self.run("config", self.config).splitlines():
            if match := CONFIG_LINE.match(line):
                indent, name, value, low, high = match.groups()
                path[len(indent) // 2 :] = [name]
                if value:
                    found.append(Parameter(".".join(path), float(value), float(low), float(high)))
        return found

    def cost(self, source: str, values: Mapping[str, float], text: str = "") -> str:
        settings = [word for key, value in values.items() for word in ("--set", f"{key}={value:.9g}")]
        return self.run("cost", source, "--config", self.config, *settings, text=text)

    def read_rows(self, path: Path) -> list[Row]:
        """The simulator reads the file, so that both accept the same forms of CSV."""
        heading, *records = csv.reader(io.StringIO(self.cost(str(path.absolute()), {})))
        columns = [re.sub(r"[\s-]", "_", column.lower()) for column in heading]
        return [dict(zip(columns, record, strict=True)) for record in records]


def positive_number(row: Row, column: str) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = 0
    if not 0 < number < np.inf:
        raise ToolError(f"column '{column}' must hold a positive number, not '{row[column]}'")
    return number


class Measurements:
    def __init__(self, kind: Kind, rows: Sequence[Row], simulator: Simulator) -> None:
        self.kind, self.rows, self.simulator = kind, rows, simulator
        self.measured = np.array([positive_number(row, kind.measured) for row in rows])
        table = io.StringIO()
        writer = csv.DictWriter(table, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
        self.table = table.getvalue()

    def predict(self, values: Mapping[str, float]) -> Floats:
        heading, *records = csv.reader(io.StringIO(self.simulator.cost("-", values, self.table)))
        column = heading.index(self.kind.predicted)
        return np.array([float(record[column]) for record in records])

    def decided(self, parameters: Iterable[Parameter], patterns: Sequence[str]) -> list[Parameter]:
        """Those that match a pattern, take fractions and change some prediction."""
        start = self.predict({})

        def matters(parameter: Parameter) -> bool:
            step = 0.0123 * parameter.scale
            nudged = parameter.value + (step if parameter.value + step <= parameter.high else -step)
            try:
                return not np.array_equal(self.predict({parameter.key: nudged}), start)
            except ToolError:
                return False  # a count of ports, lanes or bytes

        matching = (p for p in parameters if any(fnmatchcase(p.key, pattern) for pattern in patterns))
        return [parameter for parameter in matching if matters(parameter)]

    def fit(self, parameters: Sequence[Parameter], used: Mask) -> dict[str, float]:
        start, low, high, scale = np.array([(p.value, p.low, p.high, p.scale) for p in parameters]).T

        # The solver sees every parameter start at 1, which makes its steps alike for all.
        def values_at(point: Floats) -> dict[str, float]:
            values = np.clip(start + (point - 1) * scale, low, high)
            return {p.key: float(value) for p, value in zip(parameters, values, strict=True)}

        def residuals(point: Floats) -> Floats:
            predicted = np.maximum(self.predict(values_at(point)), 1e-9)
            return np.concatenate([np.log(predicted / self.measured)[used], PRIOR_ERROR * (point - 1)])

        solution = least_squares(
            residuals,
            np.ones(len(parameters)),
            bounds=(1 + (low - start) / scale, 1 + (high - start) / scale),
            method="dogbox",
            loss="soft_l1",
            f_scale=OUTLIER_ERROR,
            diff_step=0.005,
            ftol=1e-3,
            max_nfev=30,
        )
        return {key: float(f"{value:.4g}") for key, value in values_at(solution.x).items()}

    def cross_validate(self, parameters: Sequence[Parameter], folds: int) -> Floats:
        """Each row's prediction by a fit that used no row of its shape."""
        groups = [tuple(row.get(column, "") for column in self.kind.grouped_by) for row in self.rows]
        order = sorted(set(groups))
        if len(order) < folds:
            raise ToolError(f"{folds} folds need as many different {self.kind.name} rows; try --folds 0")
        random.Random(0).shuffle(order)
        fold_of = {group: index % folds for index, group in enumerate(order)}
        row_folds = np.array([fold_of[group] for group in groups])
        predicted = np.empty(len(self.rows))
        for fold in range(folds):
            held_out = row_folds == fold
            predicted[held_out] = self.predict(self.fit(parameters, ~held_out))[held_out]
        return predicted
