"""The fit of all platforms to the published networks, and its tables for docs/accuracy.md."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from doc_tables import Table
from vpu_sim._calibration.measurements import SUMMARY, Mask, summary
from vpu_sim._calibration.networks import (
    NETWORKS,
    OUTER_SUM,
    SCHEDULER_SUM,
    Networks,
    network_parameters,
    read_rows,
)
from vpu_sim._calibration.scatter_plot import Panel
from vpu_sim._calibration.simulator import Floats, Parameter, Row, Simulator, table_of

PLATFORMS = ("3720", "4000", "5010", "5020")
# What is fitted, the platforms that share its value, and a round first guess. Fits are pulled towards the
# guess and not the shipped value, which has seen the network that they leave out.
FITTED: Sequence[tuple[str, Sequence[str], float]] = (
    (OUTER_SUM, ["3720"], 200),
    (OUTER_SUM, ["4000"], 200),
    (OUTER_SUM, ["5010", "5020"], 200),
    (SCHEDULER_SUM, PLATFORMS, 30),
    ("host.sync_us_per_mb", PLATFORMS, 20),
    ("host.copy_in_us_per_mb", PLATFORMS, 100),
    ("host.copy_out_us_per_mb", PLATFORMS, 200),
    ("host.harnesses.python.call_us", PLATFORMS, 50),
    ("host.harnesses.python_embedder.call_us", PLATFORMS, 150),
    ("host.harnesses.ultralytics.call_us", PLATFORMS, 300),
    *(("power.idle_clock_share", [platform], 0.6) for platform in PLATFORMS),
    ("power.ramp_delay_ms", PLATFORMS, 50),
    ("power.ramp_ms", PLATFORMS, 200),
    *(("ddr.npu_share", [platform], 0.6) for platform in PLATFORMS),
    ("dma.cycles_per_run", PLATFORMS, 1),
    ("dma.ddr_run_cycles", PLATFORMS, 3),
    ("cmx.conflict_cycles", PLATFORMS, 2),
    ("shave.scalar_step_cycles", PLATFORMS, 15),
    ("dpu.write.width_first_elements_per_cycle", ["5010", "5020"], 4.5),
)
# Doubling a guess costs as much as missing one row by this much, since parameters can stand in for each
# other.
GUESS_ERROR = 0.1
# Refresh and page misses leave no memory more than this part of its peak rate.
MOST_DDR_SHARE = 0.85
RAMP_RUNS, RAMP_WARM_UPS = 36, 6
LONG_RUN_US = 500_000
# The figures of ramp.csv tell more about runs that are fitted already, and a single sample is noisy.
WEIGHTS = {"published": 1, "busy": 0.7, "sample": 0.4}


def ramp_rows(published: Sequence[Row], ramp_file: Path) -> Iterator[Row]:
    """The NPU's busy time and the first and last sample of each run, as rows for `cost`."""
    by_network = {row["network"]: row for row in published}
    with ramp_file.open(encoding="utf-8") as file:
        for run in csv.DictReader(file):
            row = by_network[run["network"]]
            busy_ms = float(run["engine_ms_of_36_runs"]) / RAMP_RUNS
            busy = {"metric": "device", "value": str(busy_ms), "statistic": f"mean of {RAMP_RUNS}"}
            yield row | busy | {"kind": "busy", "warm_ups": "0"}
            for column, before in (("first_ms", RAMP_WARM_UPS), ("last_ms", RAMP_RUNS - 1)):
                sample = {"value": run[column], "statistic": "mean of 1", "warm_ups": str(before)}
                yield row | sample | {"kind": "sample"}


def shared_parameters(simulator: Simulator) -> list[Parameter]:
    shipped = {platform: network_parameters(replace(simulator, config=platform)) for platform in PLATFORMS}
    parameters = []
    for key, platforms, guess in FITTED:
        parts = {
            f"{platform}:{part}": share
            for platform in platforms
            for part, share in shipped[platform][key].settings(1).items()
        }
        parameter = replace(shipped[platforms[0]][key], parts=parts, prior=guess)
        if key == "ddr.npu_share":
            parameter = replace(parameter, low=0.3, high=MOST_DDR_SHARE)
        parameters.append(parameter)
    return parameters


class NetworkStudy:
    def __init__(self, binary: Path, measurements: Path, blobs: Path) -> None:
        self.simulator = simulator = Simulator(binary, "")
        published = [
            row | {"kind": "published"}
            for row in read_rows(measurements / "validation.csv", blobs, simulator)
        ]
        rows = [*published, *ramp_rows(published, measurements / "ramp.csv")]
        self.unfitted = Networks([row for row in published if row["fidelity"] == "C"], simulator)
        self.data = data = Networks([row for row in rows if row["fidelity"] != "C"], simulator)
        data.weights = np.array([WEIGHTS[row["kind"]] for row in data.rows])
        data.prior_weight = GUESS_ERROR / np.log(2)
        self.published = self.where("kind", "published")
        self.parameters = shared_parameters(simulator)
        self.fitted = data.fit(self.parameters, data.everything)
        self.left_out = data.cross_validate(self.parameters)
        self.shipped = data.predict({})
        self.intel = self.with_intels_estimate()

    def where(self, column: str, value: str) -> Mask:
        return np.array([row[column] == value for row in self.data.rows])

    def device_us(self, rows: Sequence[Row]) -> Floats:
        table = table_of([row | {"metric": "device", "unit": "us"} for row in rows])
        answer = csv.DictReader(io.StringIO(self.simulator.cost("-", text=table)))
        return np.array([float(row[NETWORKS.predicted]) for row in answer])

    def with_intels_estimate(self) -> Floats:
        """Our prediction, with the compiler's estimate in place of our time on the device."""
        tiles = {p: network_parameters(replace(self.simulator, config=p))["tiles"].value for p in PLATFORMS}
        times_us = self.shipped.copy()
        for index, (row, ours_us) in enumerate(
            zip(self.data.rows, self.device_us(self.data.rows), strict=True)
        ):
            blob = json.loads(self.simulator.run("inspect", row["blob"], "--json", "-"))
            side_by_side = min(int(row["requests"]), tiles[row["platform"]] // blob["tiles"])
            times_us[index] += (blob["compiler_estimate_us"] - ours_us) / side_by_side
        return times_us

    def range_factors(self) -> Floats:
        return np.array([float(row["predicted_high"]) / float(row["predicted"]) for row in self.data.rows])

    def error_table(self) -> Table:
        data = self.data
        inside = abs(np.log(self.left_out / data.measured)) <= np.log(factors := self.range_factors())
        table = [
            [
                "Platform",
                "Figures",
                "vpu-sim, network left out",
                "Intel's estimate",
                "Inside the range",
                "Median range",
            ]
        ]
        parts = {platform: self.published & self.where("platform", platform) for platform in PLATFORMS}
        for name, part in (parts | {"All": self.published}).items():
            errors = [summary(data.errors(predicted)[part]) for predicted in (self.left_out, self.intel)]
            factor = np.median(factors[part])
            table.append(
                [
                    name,
                    str(part.sum()),
                    *errors,
                    f"{inside[part].mean():.0%}",
                    f"{1 / factor - 1:+.0%} to {factor - 1:+.0%}",
                ]
            )
        return table

    def busy_table(self) -> Table:
        busy = self.where("kind", "busy")
        rows = [row | {"statistic": ""} for row, is_busy in zip(self.data.rows, busy, strict=True) if is_busy]
        sustained = 100 * abs(self.device_us(rows) / self.data.measured[busy] - 1)
        is_long = RAMP_RUNS * self.data.measured[busy] > LONG_RUN_US
        return [
            ["Device time alone", "Runs", "Error"],
            [
                "Over the same 36 inferences, network left out",
                str(len(rows)),
                summary(self.data.errors(self.left_out)[busy]),
            ],
            ["Sustained, as shipped, which ignores the slow start", str(len(rows)), summary(sustained)],
            ["The same, for runs of over half a second", str(is_long.sum()), summary(sustained[is_long])],
        ]

    def figure_table(self) -> Table:
        table = [["Platform", "Network", "Harness", "Published", "Left out", "Intel's estimate"]]
        errors = [self.data.signed_errors(predicted) for predicted in (self.left_out, self.intel)]
        for row, ours, intels in zip(self.data.rows, *errors, strict=True):
            if row["kind"] == "published":
                table.append([*described(row), f"{ours:+.0f}%", f"{intels:+.0f}%"])
        return sorted_by_platform(table)

    def unfitted_table(self) -> Table:
        errors = self.unfitted.signed_errors(self.unfitted.predict({}))
        rows = (
            [*described(row), f"{error:+.0f}%"] for row, error in zip(self.unfitted.rows, errors, strict=True)
        )
        return sorted_by_platform([["Platform", "Network", "Harness", "Published", "As shipped"], *rows])

    def parameter_table(self) -> Table:
        table = [["Parameter", "Platforms", "First guess", "Fitted to all", "Shipped"]]
        for parameter, (_, platforms, guess) in zip(self.parameters, FITTED, strict=True):
            fitted = sum(self.fitted[key] for key in parameter.parts) / len(platforms)
            scope = "all" if platforms == PLATFORMS else ", ".join(platforms)
            values = (guess, fitted, parameter.value)
            table.append([parameter.key, scope, *(f"{value:.3g}" for value in values)])
        return table

    def panels(self) -> list[Panel]:
        titles = {
            "vpu-sim, network left out": self.left_out,
            "Intel's estimate, with our host time": self.intel,
        }
        return [
            Panel(
                title,
                f"{SUMMARY} error: {summary(self.data.errors(predicted)[self.published])}",
                list(zip(self.data.measured[self.published], predicted[self.published], strict=True)),
            )
            for title, predicted in titles.items()
        ]


def described(row: Row) -> list[str]:
    tiles = ", six tiles" if ".tiles6." in row["blob"] else ""
    return [row["platform"], row["network"] + tiles, row["harness"], f"{row['value']} {row['unit']}"]


def sorted_by_platform(table: Table) -> Table:
    return [table[0], *sorted(table[1:], key=lambda cells: cells[0])]
