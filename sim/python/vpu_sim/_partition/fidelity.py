"""Nodes that the compiler takes, but that would not give ONNX Runtime's values on the NPU."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper

from .graph import Graph, Node, attribute

LARGEST_FP16 = 65504
# Ordinary values times this are where fp16 begins to lose bits.
FAINT_FACTOR = 2.0**-14

FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16}

REARRANGEMENTS = {"Expand", "Flatten", "Identity", "Reshape", "Squeeze", "Tile", "Transpose", "Unsqueeze"}
MOVES = REARRANGEMENTS | {
    "Concat",
    "Dropout",
    "Gather",
    "GatherElements",
    "Pad",
    "ScatterND",
    "Slice",
    "Split",
    "Trilu",
}
PRODUCTS = {"Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"}
SCALERS = {
    "DequantizeLinear",
    "Div",
    "GroupNormalization",
    "InstanceNormalization",
    "LayerNormalization",
    "Mul",
    "RMSNormalization",
}
# Somewhere these make much of a small error in their operand.
STEEP = {"Acos", "Acosh", "Atanh", "Log"}
# Somewhere these are close to a constant, and a difference keeps only the last digits: exp(x) - 1.
LEVELLING = {"Cos", "Cosh", "Exp", "Sigmoid", "Softplus", "Tanh"}
INEXACT_ON_INTEGERS = {"Pow", "ReduceL1", "ReduceL2", "ReduceMean", "ReduceProd", "ReduceSum"}
# A huge operand of these can make a huge result.
CARRIERS = MOVES | {"Add", "Cast", "Clip", "Max", "Mean", "Min", "Mul", "Neg", "Sub", "Sum", "Where"}
# The size of a constant matters to these. It does not to a bound or a comparison.
TRUE_TO_SIZE = (CARRIERS - {"Clip", "Max", "Min"}) | PRODUCTS | {"Div", "Mod", "Pow", "PRelu"}
# To these, a mask that was saturated is as good as the true one; to the second kind only if it is negative.
COMPARISONS = {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"}
BLIND_TO_SIZE = COMPARISONS | {"Attention", "Shape", "Sigmoid", "Softmax"}
BLIND_TO_DEPTH = {"ArgMax", "Exp", "GlobalMaxPool", "MaxPool", "ReduceMax", "Relu"}


def is_faint(factors: NDArray[Any]) -> bool:
    return bool(((factors > 0) & (factors < FAINT_FACTOR)).any())


def largest_by_channel(weights: NDArray[Any]) -> list[NDArray[Any]]:
    """Along each axis on which the results may lie."""
    axes = range(weights.ndim)
    return [
        weights.max(tuple(a for a in axes if a != kept), initial=0)
        for kept in axes
        if kept in (0, 1, axes[-1])
    ]


class Fidelity:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._readers: dict[str, list[Node]] = {}
        for node in graph.nodes:
            for tensor in node.inputs:
                self._readers.setdefault(tensor, []).append(node)

    def doubts(self) -> dict[Node, str]:
        """Why each of these nodes belongs on the CPU."""
        reasons: dict[Node, str] = {}
        for node in self._graph.nodes:
            for doubted, reason in self._doubts_from(node):
                reasons.setdefault(doubted, reason)
        return reasons

    def is_delicate(self, node: Node) -> bool:
        """Whether fp16 may lose its results although no value leaves the range."""
        return node.op in STEEP or self._may_cancel(node) or self._has_faint_channel(node)

    def _may_cancel(self, node: Node) -> bool:
        return node.op in LEVELLING and any(
            reader.op == "Sub"
            or (reader.op == "Add" and any(low < 0 for _, low, _ in self._ranges(reader.inputs)))
            for reader in self._reached(node.outputs, REARRANGEMENTS)
        )

    def _has_faint_channel(self, node: Node) -> bool:
        """Whether its constant factors can make a channel too small for fp16, beside larger ones."""
        graph, operands = self._graph, list(node.proto.input)
        if node.op == "BatchNormalization" and all(tensor in graph.constants for tensor in operands[1:]):
            scale, variance = (numpy_helper.to_array(graph.constants[operands[at]]) for at in (1, 4))
            return is_faint(np.abs(scale) / np.sqrt(np.abs(variance.astype(float)) + 1e-12))
        if node.op not in PRODUCTS | SCALERS:
            return False
        for place, tensor in enumerate(operands[:2]):
            if tensor in graph.weights:  # the largest integer is about 100
                scales = numpy_helper.to_array(graph.constants[graph.weights[tensor].proto.input[1]])
                factors = [100 * np.abs(scales.astype(float))]
            elif tensor in graph.constants and graph.element_type(tensor) in FLOATS:
                values = np.abs(numpy_helper.to_array(graph.constants[tensor]))
                if node.op == "Div" and place == 1:
                    values = 1 / values[values > 0].astype(float)
                factors = largest_by_channel(values) if node.op in PRODUCTS else [values]
            else:
                continue
            if any(map(is_faint, factors)):
                return True
        return False

    def is_mask(self, tensor: str) -> bool:
        """Whether it goes into a softmax, and nothing asks how far below zero its elements are."""
        reached = self._reached([tensor], CARRIERS)
        is_weighed = any(node.op in ("Attention", "Softmax") for node in reached)
        return (
            is_weighed
            and tensor not in self._graph.outputs
            and self._end_in(reached, BLIND_TO_SIZE | BLIND_TO_DEPTH)
        )

    def table_entries(self, tensor: str, on_cpu: Collection[Node]) -> int | None:
        """Of the smallest table in which the NPU looks up every element of the tensor."""
        graph = self._graph
        if graph.element_type(tensor) in FLOATS:
            return None
        between = self._reached([tensor], REARRANGEMENTS | {"Cast"})
        indices = {tensor, *(n.outputs[0] for n in between if n.op in REARRANGEMENTS or n.op == "Cast")}
        sizes = [
            shape[attribute(node.proto, "axis").i]
            for node in between
            if node.op == "Gather" and node not in on_cpu and node.proto.input[1] in indices
            if (shape := graph.shape(node.proto.input[0]))
        ]
        return min(sizes, default=None)

    def _doubts_from(self, node: Node) -> Iterator[tuple[Node, str]]:
        if node.op == "Dropout" and self._may_train(node):
            yield node, "it may be in training mode"
        elif (
            node.op in INEXACT_ON_INTEGERS
            and node.outputs
            and self._graph.element_type(node.outputs[0]) not in FLOATS
        ):
            yield node, "ONNX Runtime rounds and saturates its large integers, and the NPU does not"
        elif node.op in ("ConvInteger", "MatMulInteger"):
            for reader in self._reached(node.outputs, REARRANGEMENTS | {"Add", "Cast"}):
                yield reader, f"the sums of '{node.name}' are too large for fp16 until they are scaled"
        elif node.op == "LogSoftmax" and any(
            reader.op == "NegativeLogLikelihoodLoss" for reader in self._reached(node.outputs, REARRANGEMENTS)
        ):
            yield node, "a loss picks its results that are nearest to zero, which may be too small for fp16"
        elif node.op in TRUE_TO_SIZE and (constant := self._lost_constant(node)):
            yield node, f"its constant '{constant}' is too large for fp16"
            for reader in [] if node.op == "Div" else self._reached(node.outputs, CARRIERS):
                yield reader, f"it reads values from '{node.name}' that may be too large for fp16"

    def _may_train(self, node: Node) -> bool:
        mode = node.proto.input[2] if len(node.proto.input) > 2 else ""
        constant = self._graph.constants.get(mode)
        return bool(mode) and (constant is None or bool(numpy_helper.to_array(constant).any()))

    def _lost_constant(self, node: Node) -> str:
        """A constant beyond fp16 that is no mask: more than its sign reaches a result."""
        for constant, low, high in self._ranges(node.inputs):
            if max(-low, high) <= LARGEST_FP16:
                continue
            blind = BLIND_TO_SIZE | (BLIND_TO_DEPTH if high <= LARGEST_FP16 else set())
            if not self._end_in([node, *self._reached(node.outputs, CARRIERS)], blind):
                return constant
        return ""

    def _end_in(self, nodes: list[Node], ends: set[str]) -> bool:
        """Whether each is one of those operators, or only carries its operands on to other nodes."""
        outputs = set(self._graph.outputs)
        return all(
            node.op in ends or (node.op in CARRIERS and outputs.isdisjoint(node.outputs)) for node in nodes
        )

    def _ranges(self, tensors: list[str]) -> Iterator[tuple[str, float, float]]:
        """Of those that are float constants, widened to 0."""
        for tensor in tensors:
            if tensor in self._graph.constants and self._graph.element_type(tensor) in FLOATS:
                values = numpy_helper.to_array(self._graph.constants[tensor])
                low, high = (float(pick.reduce(values, None, initial=0)) for pick in (np.fmin, np.fmax))
                yield tensor, low, high

    def _reached(self, tensors: list[str], through: set[str]) -> list[Node]:
        """The readers of these tensors, and of those that such operators make of them."""
        reached: dict[Node, None] = {}
        waiting = list(tensors)
        while waiting:
            for reader in self._readers.get(waiting.pop(), []):
                goes_on = reader.op in through and reader not in reached
                reached[reader] = None
                if goes_on:
                    waiting += [t for t in reader.outputs if self._graph.element_type(t) != TensorProto.BOOL]
        return list(reached)
