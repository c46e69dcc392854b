"""Fits the DSL's machine table to two of the example kernels, and compares the others with Intel's."""

import itertools
import json
import subprocess
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import vpu_sim
from doc_tables import Table
from vpu_sim._operator_registry import Chip, OperatorCall, TensorType, registry
from vpu_sim.dsl import Kernel
from vpu_sim.dsl._call import CheckedCall
from vpu_sim.dsl._kernel import cores_of

ROOT = Path(__file__).resolve().parent.parent
PROFILED = ROOT / "tests/models/shave/profiled-5010.txt"
# By Intel's names: the example, and its number of inputs.
EXAMPLES = {
    "eltwise_mul": ("Multiply", 2),
    "softmax": ("Softmax", 1),
    "activation_gelu": ("Gelu", 1),
    "mvn1": ("Mvn", 1),
}
# Only multiplication is bound by the ports, and softmax has every other kind of operation.
FITTED_PAIR = ("eltwise_mul", "softmax")
# Shorter calls tell more of how Intel's kernels read their arguments than of the machine.
LEAST_FITTED_CYCLES = 9000
# Each with its start, least and most.
FREE_KEYS = {
    "shave.core.word_cycles": (1.25, 1, 4),
    "shave.core.function_cycles": (2, 1, 8),
}


def profiled_calls(kernel: str, chip: Chip) -> Iterator[tuple[CheckedCall, float]]:
    name, inputs = EXAMPLES[kernel]
    example = registry[f"com.example.{name}"]
    assert isinstance(example, Kernel)
    for line in PROFILED.read_text("utf-8").splitlines():
        if line.startswith(f"{kernel} "):
            length, rows, cycles = map(int, line.split()[1:])
            tensor = TensorType(
                np.dtype(np.float16), (rows, length) if example.cut == "rows" else (rows * length,)
            )
            yield example.checked(OperatorCall([tensor] * inputs, [tensor], {}), cores_of(chip, 1)), cycles


class KernelStudy:
    def __init__(self, binary: Path) -> None:
        self.shipped: Chip = json.loads(subprocess.check_output([binary, "config", "5010", "--numbers"]))
        for file in (ROOT / "examples/kernels").glob("*.py"):
            vpu_sim.load_operators(file)
        self._rows = {kernel: list(profiled_calls(kernel, self.shipped)) for kernel in EXAMPLES}

    def ratios(self, kernel: str, chip: Chip, least_cycles: float = 0) -> NDArray[np.float64]:
        """Of our cycles to Intel's."""
        entry = chip["shave.call_cycles"]
        return np.array(
            [
                (entry + call.timing(0, chip).cycles) / cycles
                for call, cycles in self._rows[kernel]
                if cycles >= least_cycles
            ]
        )

    def fitted(self, kernels: Collection[str]) -> Chip:
        """Each kernel weighs the same, and outliers weigh little."""

        def chip_with(values: NDArray[np.float64]) -> Chip:
            return {**self.shipped, **dict(zip(FREE_KEYS, values.tolist(), strict=True))}

        def loss(values: NDArray[np.float64]) -> float:
            return sum(
                float(np.abs(np.log(self.ratios(each, chip_with(values), LEAST_FITTED_CYCLES))).mean())
                for each in kernels
            )

        starts, lows, highs = zip(*FREE_KEYS.values(), strict=True)
        bounds, tolerances = list(zip(lows, highs, strict=True)), {"xatol": 0.005, "fatol": 1e-5}
        return chip_with(
            minimize(loss, starts, method="Nelder-Mead", bounds=bounds, options=tolerances).x.round(2)
        )

    def shipped_table(self) -> Table:
        table = [["Kernel", "Rows", "Role", "Median error", "90th percentile", "Median bias"]]
        for kernel in EXAMPLES:
            errors = self.ratios(kernel, self.shipped) - 1
            sizes = [f"{size:.1%}" for size in np.quantile(np.abs(errors), [0.5, 0.9])]
            role = "fitted" if kernel in FITTED_PAIR else "held out"
            table.append([f"`{kernel}`", str(len(errors)), role, *sizes, f"{np.median(errors):+.1%}"])
        return table

    def pairs_table(self) -> Table:
        """A row for each pair, with the median errors of the two that it leaves out."""
        table = [[*(f"`{kernel}`" for kernel in EXAMPLES), *(f"`{key.split('.')[-1]}`" for key in FREE_KEYS)]]
        for pair in itertools.combinations(EXAMPLES, 2):
            chip = self.fitted(pair)
            errors = [
                "fitted" if kernel in pair else f"{np.median(np.abs(self.ratios(kernel, chip) - 1)):.1%}"
                for kernel in EXAMPLES
            ]
            table.append([*errors, *(f"{chip[key]:g}" for key in FREE_KEYS)])
        return table
