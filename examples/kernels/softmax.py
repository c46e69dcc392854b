"""Softmax along the last axis. It sums in f32, since f16 is too coarse for that."""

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
