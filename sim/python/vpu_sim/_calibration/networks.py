"""Figures of whole networks as measurements. A simulation takes long, so fits run on its slopes."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from .._errors import BadInput
from .measurements import PRIOR_ERROR, Kind, Mask, Measurements, positive_number
from .simulator import Floats, Parameter, Row, Simulator, settings_at, table_of

SCHEDULER_SUM, OUTER_SUM = "job scheduler (µs)", "other host layers and waking (µs)"
OUTER_KEYS = ("host.framework.*", "host.user_driver.*", "host.os.*", "host.kernel_driver.*", "power.wake_us")
NETWORKS = Kind(
    name="network",
    title="Networks",
    measured="value",
    predicted="predicted",
    unit="µs per inference",
    grouped_by=("network",),
    keys=("ddr.npu_share", SCHEDULER_SUM, OUTER_SUM, "host.copy_*", "power.idle_clock_share"),
    outlier_error=0.12,  # larger errors count ever less, since some figures have causes that we cannot know
    probe_step=0.2,  # wide enough to step over the small jumps of a schedule
)
# The probes keep these apart, which ordinary networks cannot.
PROBED = replace(
    NETWORKS,
    title="Probes that were fitted",
    keys=(
        "*.clock_mhz",
        "ddr.bandwidth_gb_s",
        "ddr.snoop_us_per_mb",
        "shave.speedup.*",
        "shave.scalar_step_cycles",
        "host.tensor_us",
        "host.sync_us_per_mb",
        *(
            key for key in NETWORKS.keys if key != "ddr.npu_share"
        ),  # only its product with the bandwidth shows
    ),
    unknown_keys=("*.clock_mhz", "ddr.bandwidth_gb_s", "host.*"),
    settled_change=0.005,
)
UNIT_US = {"ms": 1e3, "us": 1, "µs": 1, "\u03bcs": 1, "s": 1e6}
MOST_ROUNDS = 4
PROBE_PREFIX = "probe:"


def read_rows(
    file: Path, blobs: Path | None, simulator: Simulator, probe_blobs: Mapping[str, str] | None = None
) -> list[Row]:
    """The rows of any table for `cost`. Those of networks get a whole path, and a name if they have none."""
    folder = (blobs or file.parent).absolute()
    rows = simulator.read_rows(file, "--blobs", str(folder))
    for row in (row for row in rows if NETWORKS.predicted in row):
        blob = Path(row["blob"])
        row["probe"] = row["blob"].removeprefix(PROBE_PREFIX) if row["blob"].startswith(PROBE_PREFIX) else ""
        row["network"] = row.get("network") or row["probe"] or blob.parent.name or blob.stem
        row["blob"] = (probe_blobs or {}).get(row["probe"], str(folder / blob))
    return rows


def is_rate(row: Row) -> bool:
    return row["metric"].lower() == "throughput"


def time_us(row: Row, column: str) -> float:
    figure = positive_number(row, column)
    return 1e6 / figure if is_rate(row) else figure * UNIT_US[row["unit"].lower()]


def summed(name: str, parts: Sequence[Parameter]) -> Parameter:
    total = sum(part.value for part in parts)
    shares = {part.key: part.value / total if total else 1 / len(parts) for part in parts}
    return Parameter(name, total, 0, min(part.high for part in parts), shares)


def network_parameters(simulator: Simulator) -> dict[str, Parameter]:
    """The host's layers become two sums, each of which keeps its split."""
    found = {parameter.key: parameter for parameter in simulator.parameters()}
    for name, patterns in ((SCHEDULER_SUM, ("host.job_scheduler.*",)), (OUTER_SUM, OUTER_KEYS)):
        keys = [key for key in found if found[key].matches(patterns)]
        found[name] = summed(name, [found.pop(key) for key in keys])

    # A share below the rate of one channel would undo the fit to single transfers.
    fastest = max(p.value for key, p in found.items() if fnmatchcase(key, "dma.*ddr*.bytes_per_cycle"))
    least = fastest * found["fabric.clock_mhz"].value / 1e3 / found["ddr.bandwidth_gb_s"].value
    share = found["ddr.npu_share"]
    if least < share.high:
        found[share.key] = replace(share, low=min(least, share.value))
    return found


@dataclass(frozen=True)
class Slopes:
    """Each row's time near a point: linear in a parameter that is a cost, and in the inverse of a rate."""

    point: Floats
    times_us: Floats
    powers: Floats  # 1 for a cost, -1 for a rate
    slopes_us: Floats  # by row and parameter

    def times_at(self, point: Floats) -> Floats:
        change_us = self.slopes_us @ ((point / self.point) ** self.powers - 1)
        return np.maximum(self.times_us + change_us, 0.05 * self.times_us)


class Networks(Measurements):
    """Latency and throughput are both held as time per inference.

    A setting whose key starts with a platform and a colon applies only to the rows of that `platform`.
    """

    def __init__(self, rows: Sequence[Row], simulator: Simulator, kind: Kind = NETWORKS) -> None:
        super().__init__(kind, rows, np.array([time_us(row, "value") for row in rows]), simulator)
        self.labels = [f"{row['network']} {row['metric']}" for row in rows]
        self.weights = np.ones(len(rows))
        self.prior_weight = PRIOR_ERROR / np.log(2)
        self.known_us: dict[tuple[str, ...], list[float]] = {}
        self.slopes: Slopes | None = None

    def simulate(self, simulator: Simulator, used: Mask) -> Floats:
        platforms = np.array([row.get("platform", "") for row in self.rows])
        times_us = np.zeros(len(self.rows))
        for platform in np.unique(platforms[used]):
            settings = {key.removeprefix(f"{platform}:"): value for key, value in simulator.overrides.items()}
            own = replace(
                simulator, overrides={key: value for key, value in settings.items() if ":" not in key}
            )
            chosen = np.flatnonzero(used & (platforms == platform))
            table = table_of([self.rows[index] for index in chosen.tolist()])
            if (key := (table, *own.settings())) not in self.known_us:
                answer = csv.DictReader(io.StringIO(own.cost("-", text=table)))
                self.known_us[key] = [time_us(row, NETWORKS.predicted) for row in answer]
            times_us[chosen] = self.known_us[key]
        return times_us[used]

    def parameters(self) -> list[Parameter]:
        return list(network_parameters(self.simulator).values())

    def signed_errors(self, predicted: Floats) -> Floats:
        """In percent of the figure as it was published, so a throughput's is that of the rate."""
        ratios = predicted / self.measured
        errors: Floats = 100 * (np.where([is_rate(row) for row in self.rows], 1 / ratios, ratios) - 1)
        return errors

    def measure_slopes(self, parameters: Sequence[Parameter], point: Floats) -> Slopes:
        times_us = self.predict(settings_at(parameters, point))
        powers, columns = [], []
        for index, parameter in enumerate(parameters):
            factor = 1 + self.kind.probe_step
            factor = factor if point[index] * factor <= parameter.high else 1 / factor
            probe = point * np.where(np.arange(len(point)) == index, factor, 1)
            change_us = self.predict(settings_at(parameters, probe)) - times_us
            powers.append(1 if np.sum(change_us / times_us) * (factor - 1) >= 0 else -1)
            columns.append(change_us / (factor ** powers[-1] - 1))
        return Slopes(point, times_us, np.array(powers), np.array(columns).T)

    def solve(self, parameters: Sequence[Parameter], slopes: Slopes, used: Mask) -> Floats:
        prior, low, high = np.log([(p.prior or p.scale, p.low or 1e-9, p.high) for p in parameters]).T
        outlier = self.kind.outlier_error
        pull = self.prior_weight * np.where([p.matches(self.kind.unknown_keys) for p in parameters], 0.2, 1)

        def residuals(logarithms: Floats) -> Floats:
            errors = np.log(slopes.times_at(np.exp(logarithms)) / self.measured)
            tamed = np.sign(errors) * outlier * np.sqrt(np.log1p((errors / outlier) ** 2))
            return np.concatenate([(self.weights * tamed)[used], pull * (logarithms - prior)])

        point: Floats = np.exp(least_squares(residuals, np.clip(prior, low, high), bounds=(low, high)).x)
        return point

    def fit(self, parameters: Sequence[Parameter], used: Mask) -> dict[str, float]:
        if self.slopes is None:
            point = np.array([parameter.scale for parameter in parameters])
            for _ in range(MOST_ROUNDS):
                self.slopes = self.measure_slopes(parameters, point)
                point = self.solve(parameters, self.slopes, self.everything)
                if (
                    max(abs(self.slopes.times_at(point) / self.slopes.times_us - 1))
                    < self.kind.settled_change
                ):
                    break
        assert self.slopes is not None
        values = settings_at(parameters, self.solve(parameters, self.slopes, used))
        return {key: float(f"{value:.4g}") for key, value in values.items()}

    def groups(self) -> list[tuple[str, ...]]:
        """A network's other precisions, as in `resnet50-int8`, go with it."""
        return [(re.sub(r"-(int8|fp16)\b.*", "", name),) for (name,) in super().groups()]

    def cross_validate(self, parameters: Sequence[Parameter], folds: int = 0) -> Floats:
        """Leaves out one network at a time, whatever `folds` is."""
        if (count := len(set(self.groups()))) < 2:
            raise BadInput("cross-validation needs two networks or more; try --folds 0")
        return super().cross_validate(parameters, count)
