"""Kernels that work on each element alone: `vpu-sim run model.blob --operators elementwise.py`."""

import math

from vpu_sim import dsl


@dsl.kernel("com.example.Multiply", cut="elements")
def multiply(a: dsl.Buffer, b: dsl.Buffer, y: dsl.Buffer) -> None:
    for part in dsl.vectors(y):
        y[part] = a[part] * b[part]


@dsl.kernel("com.example.ScalarMultiply", cut="elements")
def scalar_multiply(a: dsl.Buffer, b: dsl.Buffer, y: dsl.Buffer) -> None:
    for i in range(len(y)):
        y[i] = a[i] * b[i]


@dsl.kernel("com.example.Gelu", cut="elements")
def gelu(x: dsl.Buffer, y: dsl.Buffer) -> None:
    """The usual approximation by tanh."""
    for part in dsl.vectors(x):
        v = x[part]
        y[part] = 0.5 * v * (1 + dsl.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v * v * v)))
