"""One calibration: which rows are fitted in which order, and what is shown of each fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._errors import BadInput
from .._intel.tools import printable, say
from .measurements import DMA, DPU, SUMMARY, Mask, Measurements, summary, tasks_among
from .networks import NETWORKS, PROBED, Networks
from .probes import PROBES
from .scatter_plot import scatter_svg
from .simulator import Floats, Row, Simulator

Predictions = dict[str, Floats]


def error_lines(title: str, data: Measurements, predictions: Predictions) -> Iterator[str]:
    def cell(predicted: Floats, part: Mask) -> str:
        errors = data.signed_errors(predicted)[part]
        return f"{errors[0]:+.1f}%" if errors.size == 1 else summary(abs(errors))

    width = max(map(len, data.parts())) + 2
    yield f"{title}: error, as {SUMMARY}"
    yield f"  {'':<{width}}{'rows':>6}" + "".join(f"{name:>18}" for name in predictions)
    for label, part in data.parts().items():
        cells = "".join(f"{cell(predicted, part):>18}" for predicted in predictions.values())
        yield f"  {printable(label):<{width}}{part.sum():>6}{cells}"


def is_held_out(row: Row) -> bool:
    probe = PROBES.get(row.get("probe", ""))
    return probe.is_held_out if probe else row.get("fidelity", "").upper() == "C"


@dataclass
class Calibration:
    simulator: Simulator
    platform: str
    fitted_keys: Sequence[str]  # patterns; without any, each kind of rows has its own
    kept_keys: Sequence[str]
    folds: int

    values: dict[str, float] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    plots: dict[str, str] = field(default_factory=dict)  # SVG, by file name

    def __post_init__(self) -> None:
        parameters = self.simulator.parameters()
        for pattern in [*self.fitted_keys, *self.kept_keys]:
            if not any(parameter.matches([pattern]) for parameter in parameters):
                raise BadInput(
                    f"no parameter matches '{pattern}'; `vpu-sim config {self.simulator.config}` lists them"
                )

    def run(self, rows: Sequence[Row]) -> None:
        tasks = tasks_among(rows, self.platform, self.simulator)
        networks = [row for row in rows if row.get(NETWORKS.predicted) and row.get(NETWORKS.measured)]
        if not tasks and not networks:
            columns = f"'{DPU.measured}', '{DMA.measured}' or '{NETWORKS.measured}'"
            raise BadInput(f"no row for {self.platform} has a measured {columns}")

        for data in tasks:
            self.fit(data)
        if fitted := [row for row in networks if not is_held_out(row)]:
            kind = PROBED if any(row.get("probe") for row in fitted) else NETWORKS
            self.fit(Networks(fitted, self.simulator.with_values(self.values), kind))
        if not self.values:
            raise BadInput("there is nothing to fit")
        if held_out := [*filter(is_held_out, networks)]:
            unseen = Networks(held_out, self.simulator)
            predictions = {"before": unseen.predict({}), "after": unseen.predict(self.values)}
            self.lines += error_lines("Networks that were not fitted", unseen, predictions)

    def fit(self, data: Measurements) -> None:
        free = data.decided(self.fitted_keys or data.kind.keys, self.kept_keys)
        if not free:
            say(f"the {data.kind.name} rows decide none of these parameters")
            return
        values = data.fit(free, data.everything)
        predictions = {"before": data.predict({}), "fitted": data.predict(values)}
        if self.folds and data.kind != PROBED:  # no other probe can stand in for one that is left out
            predictions["cross-validated"] = data.cross_validate(free, self.folds)
        title, predicted = [*predictions.items()][-1]
        panels = [data.panel(f"vpu-sim on {self.platform}, {title}", predicted)]
        if data.reference:
            title, predictions[title] = data.reference
            panels.append(data.panel(f"Intel's {title} on {self.platform}", predictions[title]))

        self.values |= values
        self.plots[f"{data.kind.name}-{self.platform}.svg"] = scatter_svg(panels, data.kind.unit)
        self.lines += error_lines(data.kind.title, data, predictions)
        for parameter in free:
            fitted = sum(values[key] for key in parameter.settings(1))
            self.lines.append(f"  {parameter.key}: {parameter.value:.4g} -> {fitted:.4g}")
