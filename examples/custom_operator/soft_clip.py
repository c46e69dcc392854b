"""A custom operator in Python: `vpu-sim run model.blob --operators soft_clip.py`."""

import math

import numpy as np
from numpy.typing import NDArray

import vpu_sim

LANES = 32  # of fp16 in a SHAVE's vector
CYCLES_PER_VECTOR = 12


def cycles(call: vpu_sim.OperatorCall) -> float:
    return CYCLES_PER_VECTOR * math.ceil(call.elements / LANES)


@vpu_sim.operator("com.example.SoftClip", cycles=cycles, cut="elements")
def soft_clip(x: NDArray[np.float32], *, limit: float = 1.0) -> NDArray[np.floating]:
    return x / (1 + np.abs(x) / limit)
