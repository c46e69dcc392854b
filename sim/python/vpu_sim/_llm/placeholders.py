"""Weights that stand in for a model's own, in the forms in which NNCF compresses them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as ops

Node = Any
PERIOD_BYTES = 1_000_003  # a prime, so that no two slices of a matrix are alike for the compiler to merge


class Placeholders:
    """All matrices of a size are the same bytes, so a model of any depth needs the memory of one layer.

    They are not zeros, since the compiler would make those sparse.
    """

    def __init__(self, form: str) -> None:
        self.type, _, grouping = form.partition("-")
        self.group = int(grouping[1:]) if grouping.startswith("g") else 0
        self._noise = np.random.default_rng(0).normal(128, 32, PERIOD_BYTES).clip(0, 255).astype(np.uint8)
        self._packed: dict[int, Any] = {}

    def floats(self, *shape: int, dtype: Any = np.float32) -> Node:
        return ops.constant((np.resize(self._noise, shape) / 1e4 + 0.01).astype(dtype))

    def matrix(self, rows: int, columns: int) -> Node:
        if self.type == "int8":
            return self.table(rows, columns)
        packed = ov.Type.nf4 if self.type == "nf4" else ov.Type.i4
        if not self.group:
            return ops.convert(self._scaled(packed, [rows, columns]), np.float32)
        if columns % self.group:  # NNCF can leave such a matrix to its fallback
            return self.table(rows, columns)
        grouped = self._scaled(packed, [rows, columns // self.group, self.group])
        return ops.convert(ops.reshape(grouped, np.array([rows, columns]), False), np.float32)

    def table(self, *shape: int) -> Node:
        """Embeddings, the head and convolutions keep 8 bits, with zero points if the rest has 4."""
        return ops.convert(self._scaled(ov.Type.i8 if self.type == "int8" else ov.Type.u8, shape), np.float32)

    def _integers(self, packed: Any, shape: Sequence[int]) -> Node:
        size_bytes = -(-math.prod(shape) * packed.bitwidth // 8)
        if size_bytes not in self._packed:
            noise = self._noise ^ 128 if packed == ov.Type.i8 else self._noise
            self._packed[size_bytes] = np.resize(noise, size_bytes)
        tensor = ov.Tensor(self._packed[size_bytes], ov.Shape(shape), packed)
        return ops.convert(ov.op.Constant(tensor, shared_memory=True), np.float16)

    def _scaled(self, packed: Any, shape: Sequence[int]) -> Node:
        per_group = [*shape[:-1], 1]
        values = self._integers(packed, shape)
        if packed == ov.Type.u8:
            values = ops.subtract(values, self._integers(packed, per_group))
        return ops.multiply(values, self.floats(*per_group, dtype=np.float16))
