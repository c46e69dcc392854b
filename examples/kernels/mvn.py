"""Normalisation along the last axis. It sums in f32, since f16 is too coarse for that."""


from vpu_sim import dsl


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
