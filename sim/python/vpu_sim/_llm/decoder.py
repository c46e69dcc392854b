"""Builds the stateful graph that optimum-cli would export for a decoder, so that NPUW cuts it alike."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from .architecture import Architecture, Layer
from .placeholders import Node, Placeholders

END = 2**63 - 1
MASKED = -65504


def sizes(*values: int) -> Node:
    return ops.constant(np.array(values, np.int64))


def index(value: int) -> Node:
    return ops.constant(np.int64(value))


def scalar(value: float, rank: int = 0) -> Node:
    return ops.constant(np.full([1] * rank, value, np.float32))


def size_of(tensor: Node, axis: int) -> Node:
    return ops.gather(ops.shape_of(tensor), index(axis), index(0))


def listed(size: Node) -> Node:
    return ops.reshape(size, sizes(1), False)


def count_up(start: Node, stop: Node) -> Node:
    return ops.range(start, stop, index(1), "i64")


def with_axes(tensor: Node, *axes: int) -> Node:
    return functools.reduce(lambda node, axis: ops.unsqueeze(node, index(axis)), axes, tensor)


def cut(tensor: Node, axis: int, start: int, stop: int = END) -> Node:
    return ops.slice(tensor, sizes(start), sizes(stop), sizes(1), sizes(axis))


def swap_axes_1_and_2(tensor: Node) -> Node:
    rank = tensor.get_output_partial_shape(0).rank.get_length()
    return ops.transpose(tensor, np.array([0, 2, 1, 3][:rank], np.int32))


class Decoder:
    def __init__(self, shape: Architecture, weights: Placeholders) -> None:
        self.shape, self.weights = shape, weights
        self.ids, self.mask, self.positions = (
            self._input(name, [-1, -1], np.int64) for name in ("input_ids", "attention_mask", "position_ids")
        )
        self.beams = self._input("beam_idx", [-1], np.int32)
        self.batch = ops.gather(ops.shape_of(self.ids), sizes(0), index(0))
        self.assignments: list[Node] = []
        self.masks: dict[int, Node] = {}
        self.rotations: dict[int, tuple[Node, Node]] = {}
        self.tokens: Node = None
        self.past_tokens: Node = None

    def save(self, path: Path) -> None:
        embeddings = self.weights.table(self.shape.vocabulary, self.shape.width)
        x = ops.gather(embeddings, ops.convert(self.ids, np.int32), np.int32(0))
        if self.shape.norms_results:
            x = ops.multiply(x, scalar(self.shape.width**0.5, 3))
        for number, layer in enumerate(self.shape.layers):
            ordinal = sum(bool(other.taps) == bool(layer.taps) for other in self.shape.layers[:number])
            mix = self._convolution if layer.taps else self._attention
            x = self._residual(x, mix(self._norm(x), layer, ordinal))
            x = self._residual(x, self._feed_forward(self._norm(x)))
        head = (
            embeddings if self.shape.is_tied else self.weights.table(self.shape.vocabulary, self.shape.width)
        )
        logits = ops.matmul(self._norm(x), head, False, True)
        logits.output(0).set_names({"logits"})
        inputs = [self.ids, self.mask, self.positions, self.beams]
        model = ov.Model([ops.result(logits)], self.assignments, inputs, "Model0")
        ov.save_model(model, path, compress_to_fp16=False)

    @staticmethod
    def _input(name: str, shape: list[int], dtype: Any) -> Node:
        parameter = ops.parameter(shape, dtype, name=name)
        parameter.output(0).set_names({name})
        return parameter

    def _residual(self, x: Node, result: Node) -> Node:
        return ops.add(x, self._norm(result) if self.shape.norms_results else result)

    def _norm(self, x: Node) -> Node:
        *outer, width = x.get_output_partial_shape(0)
        rank = len(outer) + 1
        mean_square = ops.reduce_mean(ops.power(x, scalar(2, rank)), sizes(-1), True)
        inverse = ops.divide(scalar(1, rank), ops.sqrt(ops.add(mean_square, scalar(1e-5, rank))))
        gains = self.weights.floats(*[1] * len(outer), width.get_length())
        return ops.multiply(gains, ops.multiply(x, inverse))

    def _project(self, x: Node, width: int, has_bias: bool = False) -> Node:
        matrix = self.weights.matrix(width, x.get_output_partial_shape(0)[2].get_length())
        y = ops.matmul(x, matrix, False, True)
        return ops.add(y, self.weights.floats(1, 1, width)) if has_bias else y

    def _feed_forward(self, x: Node) -> Node:
        width = self.shape.inner_width
        if self.shape.fuses_projections:
            gate, up = ops.variadic_split(self._project(x, 2 * width), index(-1), sizes(width, -1)).outputs()
        else:
            gate, up = self._project(x, width), self._project(x, width)
        active = ops.gelu(gate, "TANH") if self.shape.uses_gelu else ov.opset4.swish(gate)
        return self._project(ops.multiply(active, up), self.shape.width)

    def _state(self, names: str, shape: list[int]) -> tuple[Node, Any]:
        """The past, and the variable that takes the present. A size of -1 grows with the tokens."""
        description = ov.op.util.VariableInfo()
        description.data_shape, description.data_type = ov.PartialShape([-1, *shape]), ov.Type.f32
        description.variable_id = names
        variable = ov.op.util.Variable(description)
        empty = ops.concat([self.batch, *(sizes(max(size, 0)) for size in shape)], 0)
        past = ops.read_value(ops.broadcast(scalar(0), empty), variable)
        return ops.gather(past, self.beams, index(0)), variable

    def _convolution(self, x: Node, layer: Layer, ordinal: int) -> Node:
        width = self.shape.width
        # Padding must not enter the state, except in a step, whose mask is that of the cache.
        tokens = size_of(x, 1)
        is_step = ops.convert(ops.equal(tokens, index(1)), np.float32)
        given = ops.convert(
            with_axes(ops.slice(self.mask, sizes(0), listed(tokens), sizes(1), sizes(1)), 2), np.float32
        )
        x = ops.multiply(
            x,
            ops.add(ops.multiply(given, ops.subtract(scalar(1), is_step)), is_step),
        )
        thirds = swap_axes_1_and_2(self._project(x, 3 * width))
        gate_in, gate_out, signal = ops.variadic_split(thirds, index(-2), sizes(width, width, -1)).outputs()
        names = f"cache_params.past.conv.{ordinal}cache_params.present.conv.{ordinal}"
        past, variable = self._state(names, [width, layer.taps])
        present = ops.concat([past, ops.multiply(gate_in, signal)], -1)
        self.assignments.append(ops.assign(cut(present, 2, -layer.taps), variable))
        filtered = ops.group_convolution(
            present, self.weights.table(width, 1, 1, layer.taps), [1], [0], [0], [1]
        )
        gated = ops.multiply(gate_out, cut(filtered, 2, 1))
        return ops.matmul(gated, self.weights.matrix(width, width), True, True)

    def _attention(self, x: Node, layer: Layer, ordinal: int) -> Node:
        shape = self.shape
        widths = [heads * shape.head_width for heads in (shape.heads, shape.kv_heads, shape.kv_heads)]
        if shape.fuses_projections:
            fused = self._project(x, sum(widths))
            parts = [cut(fused, 2, sum(widths[:part]), sum(widths[: part + 1])) for part in range(3)]
        else:
            parts = [self._project(x, width, shape.has_qkv_bias) for width in widths]
        queries, keys, values = (
            ops.reshape(part, sizes(0, 0, width // shape.head_width, shape.head_width), True)
            for part, width in zip(parts, widths, strict=True)
        )
        if shape.norms_heads:
            queries, keys = self._norm(queries), self._norm(keys)
        queries, keys, values = map(swap_axes_1_and_2, (queries, keys, values))
        if layer.rotates:
            queries, keys = self._rotated(queries, layer), self._rotated(keys, layer)
        if self.tokens is None:
            self.tokens = size_of(x, 1)
        keys, values = self._cached(keys, f"{ordinal}.key"), self._cached(values, f"{ordinal}.value")
        mask, scale = self._mask(layer.window), scalar(shape.head_width**-0.5)
        mixed = ops.scaled_dot_product_attention(queries, keys, values, mask, scale)
        return self._project(ops.reshape(swap_axes_1_and_2(mixed), sizes(0, 0, widths[0]), True), shape.width)

    def _rotated(self, x: Node, layer: Layer) -> Node:
        width, half = self.shape.rotary_width, self.shape.rotary_width // 2
        if layer.window not in self.rotations:
            frequencies = ((1e4 + layer.window) ** -(np.arange(half) / half)).astype(np.float32)
            positions = ops.convert(with_axes(self.positions, 1), np.float32)
            angles = swap_axes_1_and_2(ops.matmul(frequencies.reshape(1, half, 1), positions, False, False))
            both = ops.concat([angles, angles], -1)
            self.rotations[layer.window] = with_axes(ops.cos(both), 1), with_axes(ops.sin(both), 1)
        cosines, sines = self.rotations[layer.window]
        is_whole = width == self.shape.head_width
        turning = x if is_whole else cut(x, 3, 0, width)
        negated = ops.multiply(cut(turning, 3, half), ops.convert(np.int32(-1), np.float32))
        crossed = ops.concat([negated, cut(turning, 3, 0, half)], -1)
        turned = ops.add(ops.multiply(turning, cosines), ops.multiply(crossed, sines))
        return turned if is_whole else ops.concat([turned, cut(x, 3, width)], -1)

    def _cached(self, new: Node, name: str) -> Node:
        """Appends keys or values to their cache, and repeats all for each head of the queries."""
        heads, kv_heads, width = self.shape.heads, self.shape.kv_heads, self.shape.head_width
        past, variable = self._state(f"past_key_values.{name}present.{name}", [kv_heads, -1, width])
        present = ops.concat([past, new], -2)
        self.assignments.append(ops.assign(present, variable))
        if self.past_tokens is None:
            self.past_tokens = size_of(past, 2)
            outer = ops.gather(ops.shape_of(present), sizes(0, 1), index(0))
            all_tokens = ops.add(listed(self.past_tokens), listed(self.tokens))
            self.repeated_shape = ops.concat([outer, sizes(heads // kv_heads), all_tokens, sizes(width)], 0)
        if heads == kv_heads:
            return present
        repeated = ops.broadcast(with_axes(present, 2), self.repeated_shape, broadcast_spec="BIDIRECTIONAL")
        return ops.reshape(repeated, sizes(0, heads, -1, width), True)

    def _mask(self, window: int) -> Node:
        if window not in self.masks:
            all_tokens = ops.add(self.past_tokens, self.tokens)
            keys = with_axes(count_up(index(0), all_tokens), 0, 1, 2)
            queries = with_axes(ops.add(count_up(index(0), self.tokens), self.past_tokens), 0, 1, 3)
            seen = ops.less_equal(keys, queries)
            if window:
                oldest = ops.add(queries, np.full([1] * 4, -window, np.int64))
                seen = ops.bitwise_and(ops.bitwise_and(np.bool_(True), ops.greater(keys, oldest)), seen)
            given = ops.gather(
                ops.reshape(ops.convert(self.mask, ov.Type.boolean), sizes(-1), False), keys, index(0)
            )
            seen = ops.bitwise_and(ops.bitwise_and(np.bool_(True), seen), given)
            self.masks[window] = ops.select(seen, scalar(0), scalar(MASKED))
        return self.masks[window]
