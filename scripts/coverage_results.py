"""Judges a model's outputs against ONNX Runtime's, and writes the tables of scripts/coverage."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architectures import Architecture

Tensors = dict[str, NDArray[Any]]

FLOAT_TOLERANCE = 1e-2
QUANTISED_TOLERANCE = 3e-2
# A quantised model may also be this many times as far off as ONNX Runtime is from itself.
DISAGREEMENTS = 2
# The outputs for another input must be this many tolerances away, or a match would say little.
LEAST_CONTRAST = 2
# So does a match within more than this, which is what a chaotic quantised model would be allowed.
LARGEST_TOLERANCE = 0.15
MATCHED_DETECTIONS = 0.9
NPU_MAC_PERCENT = 95

SUMMARY_START = "<!-- scripts/coverage summary -->\n"


@dataclass
class Result:
    """`contrast` is the error that the reference's outputs for another input would be given."""

    failure: str = ""
    error: float = math.inf
    tolerance: float = 0
    contrast: float = 0
    npu_mac_percent: float = 0
    macs_are_known: bool = True  # not if a node's sizes depend on the data
    npu_parts: int = 0
    cpu_parts: int = 0
    device_us: float = 0

    @property
    def verdict(self) -> str:
        if self.failure:
            return "fails"
        if not self.error <= self.tolerance:
            return "wrong"
        could_fail = self.tolerance <= min(self.contrast / LEAST_CONTRAST, LARGEST_TOLERANCE)
        return "correct" if could_fail else "inconclusive"


def tensor_error(values: NDArray[Any], reference: NDArray[Any]) -> float:
    """Relative L2 for floats. Anything else must be equal."""
    if (values.shape, values.dtype) != (reference.shape, reference.dtype):
        return math.inf
    if np.array_equal(values, reference):
        return 0
    if reference.dtype.kind != "f" or not reference.any():
        return math.inf
    exact = reference.astype(np.float64)
    error = float(np.linalg.norm(values - exact) / np.linalg.norm(exact))
    return math.inf if math.isnan(error) else error


def detection_error(outputs: Tensors, references: Tensors) -> float:
    """Detections whose scores nearly tie may swap places or suppress each other, so each is compared with
    the nearest one on the other side, both ways. This is the error that nine in ten stay within."""

    def rows(tensors: Tensors) -> list[list[NDArray[Any]]]:
        return [list(row) for row in zip(*(tensors[name] for name in references), strict=True)]

    ours, theirs = rows(outputs), rows(references)
    if not ours or not theirs:
        return math.inf
    errors = np.array([[max(map(tensor_error, row, other)) for other in theirs] for row in ours])
    return max(float(np.quantile(errors.min(axis), MATCHED_DETECTIONS, method="higher")) for axis in (0, 1))


def error_of(architecture: Architecture, outputs: Tensors, references: Tensors) -> float:
    if outputs.keys() != references.keys():
        return math.inf
    if architecture.task == "detection":
        return detection_error(outputs, references)
    return max(tensor_error(outputs[name], reference) for name, reference in references.items())


def quantised_tolerance(disagreement: float) -> float:
    return max(QUANTISED_TOLERANCE, DISAGREEMENTS * disagreement)


def summary(rows: Sequence[tuple[Architecture, Result]]) -> str:
    lines = [
        f"| | Tried | Correct | Correct, with {NPU_MAC_PERCENT}% of the MACs on the NPU |",
        "|---|---|---|---|",
    ]
    for title, quantised in (("Architectures, in float", False), ("Quantised variants of them", True)):
        results = [result for architecture, result in rows if bool(architecture.quantisation) == quantised]
        correct = [result for result in results if result.verdict == "correct"]
        on_npu = sum(
            result.macs_are_known and result.npu_mac_percent >= NPU_MAC_PERCENT for result in correct
        )
        lines.append(f"| {title} | {len(results)} | {len(correct)} | {on_npu} |")
    return "\n".join(lines) + "\n"


def row(architecture: Architecture, result: Result) -> list[str]:
    first_input = next(iter(architecture.inputs.values()))
    changes = [f"{key}={value}" for key, value in architecture.settings.items() if value is not None]
    if architecture.dynamo_opset:
        changes.append(f"dynamo, opset {architecture.dynamo_opset}")
    measured = [
        f"{result.error:.1e}",
        f"{result.tolerance:.2g}",
        f"{result.contrast:.2g}",
        f"{math.floor(result.npu_mac_percent * 10) / 10:.1f}" if result.macs_are_known else "unknown",
        f"{result.npu_parts} + {result.cpu_parts}",
        f"{result.device_us:.0f}",
    ]
    return [
        architecture.name,
        architecture.library,
        architecture.task,
        "x".join(map(str, first_input.shape)),
        result.verdict,
        *([""] * len(measured) if result.failure else measured),
        " ".join((result.failure or ", ".join(changes)).split()),
    ]


def table(rows: Sequence[tuple[Architecture, Result]]) -> str:
    titles = ["Model", "Library", "Kind", "Input", "Verdict", "Error", "Tolerance", "Contrast"]
    titles += ["MACs on the NPU, %", "Parts, NPU + CPU", "Simulated NPU time, us", "Notes"]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([titles, *(row(*each) for each in rows)])
    return text.getvalue()


def page_with(page: str, text: str) -> str:
    """Replaces the table below the marker, or adds both at the end."""
    before, _, after = page.partition(SUMMARY_START)
    return before + SUMMARY_START + text + re.sub(r"\A(\|.*\n)*", "", after)
