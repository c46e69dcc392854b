"""The program, from which every prediction of a fit comes."""

import csv
import io
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import numpy.typing as npt

from .._errors import BadInput

Floats = npt.NDArray[np.float64]
Row = dict[str, str]

CONFIG_LINE = re.compile(r"( *)(\w+):(?: (\S+) +# .*\((\S+) to (\S+)\)$)?")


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

    def matches(self, patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in patterns for key in (self.key, *self.parts))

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
            message = result.stderr.strip().removeprefix("vpu-sim: ")
            raise BadInput(message or f"{self.binary} ended with status {result.returncode}")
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
