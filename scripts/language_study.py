"""Language models against their published times, for docs/accuracy.md."""

import csv
import json
import tempfile
from pathlib import Path

import numpy as np

from doc_tables import Table
from networks.pretrained import exported
from vpu_sim._calibration.measurements import summary
from vpu_sim._calibration.simulator import Floats, Row, Simulator

FITTED_KEY = "ddr.snoop_us_per_mb"
TRIED_US = np.array([0, 4, 8])
SHORT_PROMPT = "32"  # where the source does not say
LENGTHS = ("prompt", "max_prompt", "min_response", "tokens")
METRICS = {"ttft_ms": "First token", "tpot_ms": "Each token"}


class LanguageStudy:
    def __init__(self, binary: Path, measurements: Path) -> None:
        self.simulator = Simulator(binary, "")
        self.shapes = json.loads((measurements / "language-models.json").read_text("utf-8"))
        with (measurements / "llm.csv").open(encoding="utf-8") as file:
            self.rows = list(csv.DictReader(file))
        self.reports: dict[tuple[str, ...], dict[str, float]] = {}
        self.measured = self.column("value").astype(float)
        self.tried = np.array([[self.predict(row, snoop_us) for snoop_us in TRIED_US] for row in self.rows])
        shapes = self.column("shape")
        self.snoops_us = np.array([self.fit(shapes != shape) for shape in shapes])
        pairs = list(zip(self.rows, self.snoops_us, strict=True))
        self.left_out = np.array([self.predict(row, snoop_us) for row, snoop_us in pairs])
        default_chips = [(row | {"config": row["platform"], "set": ""}, snoop_us) for row, snoop_us in pairs]
        self.on_default_chip = np.array([self.predict(row, snoop_us) for row, snoop_us in default_chips])

    def column(self, name: str) -> np.typing.NDArray[np.str_]:
        return np.array([row[name] for row in self.rows])

    def predict(self, row: Row, snoop_us: float) -> float:
        options = [f"--config={row['config']}", f"--pace={row['pace']}", f"--set={FITTED_KEY}={snoop_us}"]
        options += [f"--set={row['set']}"] * bool(row["set"])
        key = (row["shape"], row["weights"], *options, *(row[length] for length in LENGTHS))
        if key not in self.reports:
            with tempfile.TemporaryDirectory() as folder:
                model = self.model_options(row, Path(folder))
                self.reports[key] = json.loads(self.simulator.run("llm", *model, *options, "--json=-"))
        return self.reports[key][row["metric"]]

    def model_options(self, row: Row, folder: Path) -> list[str]:
        if row["shape"] not in self.shapes:
            symmetric = ["--sym"] * (row["weights"] == "int8")
            return [str(exported(row["shape"], f"--weight-format={row['weights']}", *symmetric))]
        (folder / "config.json").write_text(json.dumps(self.shapes[row["shape"]]), encoding="utf-8")
        given = row | {"prompt": row["prompt"] or SHORT_PROMPT}
        lengths = [f"--{name.replace('_', '-')}={given[name]}" for name in LENGTHS if given[name]]
        return [str(folder), f"--weights={row['weights']}", *lengths]

    def fit(self, chosen: np.typing.NDArray[np.bool_]) -> float:
        """The value with the least sum of errors, which no outlier steers."""
        values = np.arange(0, 81) / 10
        times = np.array([np.interp(values, TRIED_US, row) for row in self.tried[chosen]])
        return float(values[abs(np.log(times / self.measured[chosen, None])).sum(axis=0).argmin()])

    def errors_percent(self, predicted: Floats) -> Floats:
        return np.array(100 * (predicted / self.measured - 1))

    def error_table(self) -> Table:
        table = [
            [
                "Time",
                "Figures",
                "Model left out",
                "The same, on the platform's default chip",
                "With no cost of snooping",
            ]
        ]
        for metric, title in METRICS.items():
            part = self.column("metric") == metric
            predictions = (self.left_out, self.on_default_chip, self.tried[:, 0])
            table.append(
                [title, str(part.sum()), *(summary(abs(self.errors_percent(p))[part]) for p in predictions)]
            )
        return table

    def figure_table(self) -> Table:
        described = ("platform", "model", "weights", "prompt", "max_prompt", "metric", "value")
        table = [[*described, "snoop_us_per_mb", "left_out_ms", "error"]]
        errors = self.errors_percent(self.left_out)
        for row, snoop_us, ours, error in zip(self.rows, self.snoops_us, self.left_out, errors, strict=True):
            table.append(
                [*(row[name] for name in described), f"{snoop_us:g}", f"{ours:.4g}", f"{error:+.0f}%"]
            )
        return table
