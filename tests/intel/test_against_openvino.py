"""Random models go through Intel's compiler and the simulator, and must give what OpenVINO's CPU gives."""

import numpy as np
import pytest
from blobs import blob_of, outputs_of
from intel_compiler import TILES, Options, ToolError
from random_models import random_model

PLATFORMS = list(TILES)


def options_of(seed, g):
    """Each platform gets a float and a quantised model in turn. Some are compiled in a less usual way."""
    platform = PLATFORMS[seed // 2 % len(PLATFORMS)]
    tiles = g.between(1, TILES[platform]) if g.chance(0.2) else None
    overrides = {"NPU_QDQ_OPTIMIZATION": "YES"} if g.quantised and g.chance(0.15) else {}
    profile = g.chance(0.15)
    parameters = ["enable-se-ptrs-operations=true"] if platform == "3720" and g.chance(0.3) else ()
    return Options(platform, profile, tiles, parameters, overrides)


def excess_error(got, value):
    """The error over what rounding explains, in the whole and in the worst slice along any axis."""

    def rms(array, axes):
        return np.sqrt(np.mean(np.square(array, dtype=np.float64), axes))

    noise, error = value.rough - value.exact, got - value.exact
    allowed = 3 * rms(noise, None) + 2e-3 * rms(value.exact, None)
    excesses = [rms(error, None) / allowed]
    for axis in range(value.rank):
        others = tuple(other for other in range(value.rank) if other != axis)
        allowed_here = allowed + 3 * rms(noise, others) + 2e-3 * rms(value.exact, others)
        excesses.append(np.max(rms(error, others) / allowed_here) / 2)
    return np.max(excesses)
