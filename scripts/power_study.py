"""The power of the NPU's own rail, against the rows of power.csv."""

import csv
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import openvino
from openvino import opset13 as ops

from doc_tables import Table
from networks.graphs import fake_quantised, half
from vpu_sim._calibration.simulator import Simulator

SIDE = 1024
PRODUCTS = 4
FITTED_KEYS = ("energy.fp16_mac_pj", "energy.int8_mac_pj", "energy.shave_cycle_pj")


def products(quantised: bool) -> openvino.Model:
    """Each feeds the next, the form whose rates come nearest to the measured ones."""
    codes = np.random.default_rng(0).choice([*range(-126, 0), *range(1, 127)], (SIDE, SIDE)).astype(np.int8)
    source = ops.parameter([SIDE, SIDE], np.uint8 if quantised else np.float16)
    x, weights = source, half(codes / 256)
    if quantised:
        steps = np.full((SIDE, 1), 1 / 256)
        x = (ops.convert(source, np.float16) - half(128)) * half(1 / 128)
        weights = fake_quantised(ops.convert(ops.constant(codes), np.float16) * half(steps), steps)
    for number in range(PRODUCTS):
        x = ops.matmul(fake_quantised(x, 1 / 128) if quantised and number else x, weights, False, True)
    return openvino.Model([x], [source])


def shave_kernels() -> openvino.Model:
    """On as many values as the measured network has parameters."""
    x = source = ops.parameter([1, 1, 776, SIDE], np.float16)
    for _ in range(40):
        x = ops.gelu(ops.softmax(x, 3), "erf")
    return openvino.Model([x], [source])


LOADS: dict[str, Callable[[], openvino.Model]] = {
    "fp16_products": lambda: products(quantised=False),
    "int8_products": lambda: products(quantised=True),
    "shave_kernels": shave_kernels,
}


@dataclass(frozen=True)
class Load:
    row: dict[str, str]
    binary: Path

    def report(self, *settings: str) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch, f"{self.row['load']}.xml")
            openvino.save_model(LOADS[self.row["load"]](), model)
            options = [
                "--config",
                self.row["config"],
                "--tiles",
                self.row["tiles"],
                "--harness=python_no_copy",
            ]
            options += [f"--set={setting}" for setting in settings]
            return json.loads(
                Simulator(self.binary, self.row["config"]).run("run", str(model), *options, "--json=-")
            )

    def measured_fps(self) -> float | None:
        return float(self.row["tera_ops"]) * 1e12 / (2 * PRODUCTS * SIDE**3) if self.row["tera_ops"] else None

    def watts(self, report: Any, fps: float | None = None) -> float:
        """The mean with the idle time between inferences, by default at the simulated rate."""
        energy_uj = report["energy_uj"]
        return float((energy_uj["total"] - energy_uj["ddr"]) * (fps or report["throughput_fps"]) / 1e6)


def read_loads(binary: Path, silicon: Path) -> list[Load]:
    with (silicon / "power.csv").open(encoding="utf-8") as file:
        return [Load(row, binary) for row in csv.DictReader(file)]


def fit(loads: list[Load]) -> dict[str, float]:
    """Power is linear in the keys, so a run with each at 1 and the others at 0 gives its column."""

    def watts(chosen: str | None) -> np.ndarray[Any, Any]:
        settings = [f"{key}={int(key == chosen)}" for key in FITTED_KEYS]
        return np.array([load.watts(load.report(*settings), load.measured_fps()) for load in loads])

    rest = watts(None)
    columns = np.column_stack([watts(key) - rest for key in FITTED_KEYS])
    measured = np.array([float(load.row["watts"]) for load in loads])
    return dict(zip(FITTED_KEYS, np.linalg.lstsq(columns, measured - rest)[0], strict=True))


def power_table(loads: list[Load]) -> Table:
    table = [["Load", "Measured, W", "At the measured rate, W", "At our rate, W", "While it works, W"]]
    for load in loads:
        report, measured_w = load.report(), float(load.row["watts"])
        at_rates = [load.watts(report, fps) for fps in (load.measured_fps(), None)]
        cells = [f"{watts:.3g} ({watts / measured_w - 1:+z.0%})" for watts in at_rates]
        if not load.measured_fps():
            cells[0] = "not known"
        table.append([f"`{load.row['load']}`", load.row["watts"], *cells, f"{report['power_w']:.3g}"])
    return table
