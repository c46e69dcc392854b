"""Multiplication by vectors and by scalars: `vpu-sim run model.blob --operators multiply.py`."""

from vpu_sim import dsl


@dsl.kernel("com.example.Multiply", cut="elements")
def multiply(a: dsl.Buffer, b: dsl.Buffer, y: dsl.Buffer) -> None:
    for part in dsl.vectors(y):
        y[part] = a[part] * b[part]


@dsl.kernel("com.example.ScalarMultiply", cut="elements")
def scalar_multiply(a: dsl.Buffer, b: dsl.Buffer, y: dsl.Buffer) -> None:
    for i in range(len(y)):
        y[i] = a[i] * b[i]
