"""Kernels that work along rows: softmaxes, normalisations, reductions and selections."""

import numpy as np
from openvino import opset14 as ops
from random_operators import real

from kernel_cases import emits


def distinct(g, *shape):
    """Whole numbers that fp16 holds, with no ties among the largest of a row."""
    row = np.maximum(np.arange(shape[-1]) - shape[-1] + 500, 0) / 64
    return g.input(real(g.random.permuted(np.broadcast_to(row, shape), axis=-1)))


def with_argmax(finish):
    """As a speech decoder ends."""

    def build(x):
        place = ops.topk(x, 1, 1, "max", "none").output(1)
        flat = ops.reshape(ops.convert(place, np.int64), [-1], False)
        return [finish(ops.log_softmax(x, 1), place).output(0), flat.output(0)]

    return build


@emits("log_softmax_topk", on="5010 5020")
def log_softmax_and_its_argmax(g):
    return g.apply_all(with_argmax(lambda y, _: y), distinct(g, 130, 7049))


@emits("log_softmax_peak", on="5010 5020")
def largest_of_a_log_softmax(g):
    peak = with_argmax(lambda y, place: ops.reshape(ops.gather_elements(y, place, 1), [-1], False))
    return g.apply_all(peak, distinct(g, 130, 7049))


@emits("softmaxFp32", on="4000 5010", parameters="compute-layers-with-higher-precision=SoftMax")
def softmax_in_fp32(g):
    return [g.apply(ops.softmax, g.input([1, 6, 10, 14]), axis) for axis in (1, 3)]


@emits("topk_dma", on="5010 5020")
def best_of_a_vocabulary(g):
    return g.apply_all(ops.topk, distinct(g, 2, 32000), 40, 1, "max", "value")


@emits("scatter_update_dma", on="5010 5020")
def rows_replaced(g):
    x = g.input([1, 6, 10, 14])
    return [
        g.apply(ops.scatter_update, x, g.input(np.int32([7, 2])), g.input([1, 6, 2, 14]), 2),
        g.apply(ops.scatter_update, g.input([9, 20]), np.int32([[7, 2], [0, 4]]), g.input([2, 2, 20]), 0),
    ]


@emits("lrn")
def responses_normalised_over_a_square(g):
    return g.apply(ops.lrn, g.input([1, 6, 10, 14]), np.int64([2, 3]), 0.5, 0.75, 2.0, 3)


@emits("normalize_l2_innermost mvn1_p00 rms_norm", on="4000 5010")
def rows_of_special_lengths(g):
    def by_root_mean_square(x, gains):
        mean = ops.reduce_mean(ops.power(x, real(2)), [-1], True)
        return ops.multiply(ops.multiply(x, ops.divide(real(1), ops.sqrt(ops.add(mean, real(1e-5))))), gains)

    return [
        g.apply(ops.normalize_l2, g.input([1, 6, 10, 64]), [3], 1e-6, "add"),
        g.apply(ops.mvn, g.input([1, 10, 128]), [2], True, 1e-5, "inside_sqrt"),
        g.apply(by_root_mean_square, g.input([1, 10, 96]), g.normal([96])),
    ]


@emits("softmax_convert_fp32", on="5010")
def softmax_that_ends_a_model(g):
    return g.apply(ops.softmax, g.apply(ops.add, g.input([1, 4, 30, 200]), g.input([1, 4, 30, 200])), -1)
