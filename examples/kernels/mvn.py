"""Normalisation along the last axis. It sums in f32, since f16 is too coarse for that."""

from vpu_sim import dsl


@dsl.kernel("com.example.Mvn", cut="rows")
def mvn(x: dsl.Buffer, y: dsl.Buffer, *, epsilon: float = 1e-5) -> None:
    """Gives each row a mean of 0 and a variance of 1."""
    length = x.shape[1]
    for row in range(len(x)):
        sums = squares = dsl.f32.full(0, lanes=dsl.f16.lanes)
        for part in dsl.vectors(x[row]):
            sums += dsl.f32(x[row, part])
        mean = dsl.sum_of(sums) / length

        # A pass of its own, since the squares of the values would drown a small spread around a large mean.
        for part in dsl.vectors(x[row]):
            deviation = dsl.where(part.mask, dsl.f32(x[row, part]) - mean, 0)
            squares += deviation * deviation
        scale = 1 / dsl.sqrt(dsl.sum_of(squares) / length + epsilon)

        for part in dsl.vectors(x[row]):
            y[row, part] = dsl.f16((dsl.f32(x[row, part]) - mean) * scale)
