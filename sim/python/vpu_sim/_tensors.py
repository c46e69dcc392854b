"""Arrays to and from the .npy files of `run`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import BadInput

Inputs = Mapping[str, ArrayLike] | NDArray[Any]


def write_inputs(inputs: Inputs, folder: Path) -> list[str]:
    """Gives the `--input` arguments."""
    named: Mapping[str, ArrayLike] = inputs if isinstance(inputs, Mapping) else {"": inputs}
    arguments = []
    for number, (name, values) in enumerate(named.items()):
        path = folder / f"<array {number}>"
        try:
            with path.open("wb") as file:
                np.save(file, np.asarray(values, order="C"), allow_pickle=False)
        except ValueError as error:
            raise BadInput(f"the input '{name or number}' is not an array of numbers") from error
        arguments.append(f"--input={name}={path}" if name else f"--input={path}")
    return arguments


def shape_arguments(shapes: Mapping[str, Sequence[int]] | None) -> list[str]:
    try:
        return [f"--shape={name}={'x'.join(map(str, sizes))}" for name, sizes in dict(shapes or {}).items()]
    except (TypeError, ValueError) as error:
        raise BadInput("shapes must be a dict of lists of sizes, by name") from error


def read_outputs(names: Sequence[str], folder: Path) -> dict[str, NDArray[Any]]:
    """Finds each output's file by the rule of `output_paths` in sim/tensors."""
    outputs = {}
    taken: set[str] = set()
    for name in names:
        short = name.encode()[:200].decode(errors="ignore")
        stem = safe = re.sub(r"^[.-]|[^\w.\x80-\U0010ffff-]|^$", "_", short)
        copy = 2
        while stem in taken or (stem != name and stem in names):
            stem, copy = f"{safe}-{copy}", copy + 1
        taken.add(stem)
        outputs[name] = np.load(folder / f"{stem}.npy")
    return outputs
