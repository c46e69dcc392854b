"""benchmark_app results as measurements. They are few, so they decide only three quantities."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from calibration import (
    Floats,
    Kind,
    Mask,
    Measurements,
    Parameter,
    Row,
    Simulator,
    column_name,
    positive_number,
)
from intel_compiler import ToolError

NETWORKS = Kind(
    name="network",
    measured="value",
    unit="µs per inference",
    grouped_by=("network",),
    keys=("ddr.npu_share", "host.*"),
    outlier_error=0.1,
    probe_step=0.04,  # wide enough to step over the small jumps of a schedule
)
UNITS: dict[str, dict[str, float]] = {
    "latency": {"ms": 1e3, "us": 1, "µs": 1, "s": 1e6},
    "throughput": {"fps": 1},
}
SCHEDULER_SUM, OUTER_SUM = "job scheduler (µs)", "other host layers (µs)"


def read_table(path: Path) -> list[Row]:
    data = path.read_bytes()
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    try:
        records = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ToolError(f"{path} is not a CSV file: {error}") from error
    heading, *records = [record for record in records if "".join(record).strip()] or [[]]
    rows = []
    for record in records:
        if "".join(record[len(heading) :]).strip():
            raise ToolError(f"{path}: the row of '{record[0]}' has more cells than the heading")
        cells = [cell.strip() for cell in record] + [""] * len(heading)
        rows.append(dict(zip(map(column_name, heading), cells, strict=False)))
    return rows


def holds_networks(path: Path) -> bool:
    return any("blob" in row for row in read_table(path))


def measured_us(row: Row) -> float:
    if (units := UNITS.get(row["metric"])) is None:
        raise ToolError(f"column 'metric' must hold latency or throughput, not '{row['metric']}'")
    if (scale := units.get(row["unit"].lower())) is None:
        raise ToolError(f"the unit of a {row['metric']} must be {' or '.join(units)}, not '{row['unit']}'")
    value = positive_number(row, "value") * scale
    return value if row["metric"] == "latency" else 1e6 / value


def summed(name: str, parts: Sequence[Parameter]) -> Parameter:
    total = sum(part.value for part in parts)
    shares = {part.key: part.value / total if total else 1 / len(parts) for part in parts}
    return Parameter(name, total, 0, min(part.high for part in parts), shares)


class Networks(Measurements):
    """Latency and throughput are both held as time per inference."""

    summary_name = "mean / largest"

    def __init__(self, rows: Sequence[Row], simulator: Simulator) -> None:
        super().__init__(NETWORKS, rows, np.array([measured_us(row) for row in rows]), simulator)
        self.labels = [f"{row['network']} {row['metric']}" for row in rows]
        self.known_us: dict[tuple[str, ...], float] = {}
        if all(row["estimate_us"] for row in rows):
            self.reference = "estimate", np.array([float(row["estimate_us"]) for row in rows])

    @staticmethod
    def summary(errors: Floats) -> str:
        return f"{errors.mean():.1f}% / {errors.max():.1f}%"

    def simulate(self, simulator: Simulator, used: Mask) -> Floats:
        def time_us(row: Row) -> float:
            options = (row["blob"], "--requests", row["requests"], *simulator.settings())
            key = (row["metric"], *options)
            if key not in self.known_us:
                report = json.loads(
                    simulator.run("run", *options, "--config", simulator.config, "--json", "-")
                )
                is_latency = row["metric"] == "latency"
                latency_us = report["latency_us"]["end_to_end"]
                self.known_us[key] = latency_us if is_latency else 1e6 / report["throughput_fps"]
            return self.known_us[key]

        return np.array([time_us(row) for row, is_used in zip(self.rows, used, strict=True) if is_used])

    def parameters(self) -> list[Parameter]:
        """The host's layers become two sums, each of which keeps its split."""
        found = {parameter.key: parameter for parameter in super().parameters()}
        host = [found.pop(key) for key in list(found) if key.startswith("host.")]
        scheduler = [parameter for parameter in host if parameter.key.startswith("host.job_scheduler.")]
        outer = [parameter for parameter in host if parameter not in scheduler]

        # A share below the rate of one channel would undo the fit to single transfers.
        fastest = max(p.value for key, p in found.items() if fnmatchcase(key, "dma.*ddr*.bytes_per_cycle"))
        least = fastest * found["fabric.clock_mhz"].value / 1e3 / found["ddr.bandwidth_gb_s"].value
        share = found["ddr.npu_share"]
        if least <= share.value and least < share.high:
            found[share.key] = replace(share, low=max(least, share.low))
        return [*found.values(), summed(SCHEDULER_SUM, scheduler), summed(OUTER_SUM, outer)]

    def cross_validate(self, parameters: Sequence[Parameter], folds: int = 0) -> Floats:
        """Leaves out one network at a time, whatever `folds` is."""
        if (count := len(set(self.groups()))) < 2:
            raise ToolError("cross-validation needs two networks or more; try --folds 0")
        return super().cross_validate(parameters, count)


def described(row: Row, folder: Path, platform: str, simulator: Simulator) -> Row | None:
    """The row with its defaults and the compiler's estimate, or None if its blob is for another platform."""
    if missing := [column for column in ("blob", "metric", "value", "unit") if not row.get(column)]:
        raise ToolError(f"a row has no '{missing[0]}'")
    row = row | {"metric": row["metric"].lower()}
    measured_us(row)
    blob = (folder / row["blob"]).absolute()
    report = json.loads(simulator.run("run", str(blob), "--iterations", "1", "--json", "-"))
    if report["blob"]["platform"] != platform:
        return None

    usual_requests = 1 if row["metric"] == "latency" else 4 if platform == "3720" else 8
    side_by_side = 1 if row["metric"] == "latency" else report["chip"]["tiles"] // report["blob"]["tiles"]
    estimate_us = report["blob"]["compiler_estimate_us"]
    return row | {
        "blob": str(blob),
        "network": row.get("network") or Path(row["blob"]).parent.name or blob.stem,
        "requests": row.get("requests") or str(usual_requests),
        "estimate_us": str(estimate_us / side_by_side) if estimate_us else "",
    }


def read_networks(
    files: Iterable[Path], blobs: Path | None, platform: str, simulator: Simulator
) -> Networks | None:
    rows = []
    for file in files:
        for number, row in enumerate(read_table(file), 1):
            try:
                if full_row := described(row, blobs or file.parent, platform, simulator):
                    rows.append(full_row)
            except ToolError as error:
                raise ToolError(f"{file}, row {number}: {error}") from error
    return Networks(rows, simulator) if rows else None
