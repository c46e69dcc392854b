"""Kernels that normalise along the last axis. They sum in f32, which f16 is too coarse for."""

import math

from vpu_sim import dsl


@dsl.kernel("com.example.Softmax", cut="rows")
def softmax(x: dsl.Buffer, y: dsl.Buffer) -> None:
    for row in range(len(x)):
        peaks = dsl.f16.full(-math.inf)
        for part in dsl.vectors(x[row]):
            peaks = dsl.maximum(peaks, dsl.where(part.mask, x[row, part], -math.inf))
        peak = dsl.max_of(peaks)

        sums = dsl.f32.full(0, lanes=dsl.f16.lanes)
        for part in dsl.vectors(x[row]):
            power = dsl.exp(x[row, part] - peak)
            y[row, part] = power
            sums += dsl.f32(dsl.where(part.mask, power, 0))
        scale = dsl.f16(1 / dsl.sum_of(sums))

        for part in dsl.vectors(y[row]):
            y[row, part] *= scale


@dsl.kernel("com.example.Mvn", cut="rows")
def mvn(x: dsl.Buffer, y: dsl.Buffer, *, epsilon: float = 1e-5) -> None:
    """Gives each row a mean of 0 and a variance of 1."""
    length = x.shape[1]
    for row in range(len(x)):
        sums = squares = dsl.f32.full(0, lanes=dsl.f16.lanes)
        for part in dsl.vectors(x[row]):
            v = dsl.f32(x[row, part])
            sums += v
            squares += v * v
        mean = dsl.sum_of(sums) / length
        variance = dsl.maximum(dsl.sum_of(squares) / length - mean * mean, 0)
        scale = 1 / dsl.sqrt(variance + epsilon)

        for part in dsl.vectors(x[row]):
            y[row, part] = dsl.f16((dsl.f32(x[row, part]) - mean) * scale)
