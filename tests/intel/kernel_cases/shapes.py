import numpy as np
import openvino as ov
from openvino import opset14 as ops

from kernel_cases import emits

ALL = "3720 4000 5010 5020"


def convolve(g, x, channels=16):
    weights = g.normal([channels, x.shape[1], 3, 3], 0.1)
    return g.apply(ops.convolution, x, weights, [1, 1], [1, 1], [1, 1], [1, 1])


def i32(*values):
    return np.array(values, np.int32)


def slice_of(g, x, begins, ends, steps):
    return g.apply(ops.strided_slice, x, begins, ends, steps, begin_mask=[], end_mask=[])


@emits("dynamic_expand shape_of dynamic_reshape", on=ALL, quick=True)
def bounded_batch(g):
    return g.apply(ops.relu, convolve(g, g.input([3, 16, 8, 8], {0: 8})))


@emits("dynamic_expand strided_slice")
@emits("dynamic_expand strided_slice", on="4000", release="2026.0.0")
def bounded_picture(g):
    return convolve(g, g.input([1, 16, 5, 9], {2: 16, 3: 16}))


@emits("dynamic_expand", on=ALL)
def bounded_sequence_through_a_dense_layer(g):
    x = g.apply(ops.matmul, g.input([1, 11, 64], {1: 32}), g.normal([64, 48], 0.1), False, False)
    return g.apply(ops.relu, x)


@emits("softmax", quick=True)
def softmax_along_a_bounded_axis(g):
    return g.apply(ops.softmax, g.input([1, 4, 11], {2: 32}), axis=2)


@emits("softmax strided_slice")
def attention_scores_of_a_bounded_sequence(g):
    queries, keys = (g.input([1, 2, 11, 16], {2: 32}) for _ in range(2))
    return g.apply(ops.softmax, g.apply(ops.matmul, queries, keys, False, True), axis=3)


@emits("softmax")
def softmax_across_a_bounded_axis(g):
    return g.apply(ops.softmax, g.input([2, 11, 24], {1: 32}), axis=2)


@emits("eltwise_mul")
def product_of_bounded_tensors(g):
    return g.apply(ops.multiply, g.input([1, 3, 5, 7], {3: 16}), g.input([1, 3, 1, 7], {3: 16}))


@emits("dynamic_expand")
def sum_of_bounded_tensors(g):
    return g.apply(ops.add, g.input([1, 16, 5, 7], {2: 9}), g.input([1, 16, 5, 7], {2: 9}))


@emits("activation_gelu")
def gelu_of_a_bounded_sequence(g):
    return g.apply(ops.gelu, g.input([1, 11, 24], {1: 32}), "erf")


@emits("mvn1")
def instance_norm_of_a_bounded_picture(g):
    return g.apply(ops.mvn, g.input([1, 3, 11, 24], {2: 16}), i32(2, 3), True, 1e-5, "inside_sqrt")


@emits("reduce_max")
def maximum_over_a_bounded_axis(g):
    return g.apply(ops.reduce_max, g.input([1, 3, 11, 24], {2: 32}), i32(2), True)


@emits("topk", quick=True)
def best_of_each_item_of_a_bounded_batch(g):
    scores = g.input(g.random.permutation(3 * 64).astype(np.float32).reshape(3, 64), {0: 8})
    return g.apply_all(ops.topk, scores, np.int32(3), 1, "max", "value")


@emits("interpolate")
def resize_of_a_bounded_batch(g):
    x = g.input([3, 16, 8, 8], {0: 8})
    return g.apply(ops.interpolate, x, np.float32([2, 2]), "cubic", "scales", axes=i32(2, 3))


@emits("softmax")
def softmax_along_a_middle_axis(g):
    return g.apply(ops.softmax, g.input([1, 3, 5, 7], {2: 8, 3: 16}), axis=2)


@emits("gather")
def embedding_of_a_bounded_sequence(g):
    return g.apply(ops.gather, g.normal([50, 16]), g.input(g.random.integers(0, 50, [2, 11]), {1: 32}), 0)


@emits("gather")
def gather_from_a_bounded_table(g):
    return g.apply(ops.gather, g.input([2, 11, 8], {1: 32}), g.input(i32(3, -1, 7), {0: 8}), 1)


@emits("reorder")
def transpose_of_two_bounded_axes(g):
    return g.apply(ops.transpose, g.input([1, 3, 5, 7], {2: 8, 3: 8}), i32(0, 1, 3, 2))


@emits("permute_cast", on="3720 4000")  # the compiler has no such kernel for later platforms
def softmax_along_a_bounded_column(g):
    return g.apply(ops.softmax, g.input([1, 2, 5, 1], {2: 16}), axis=2)


@emits("dynamic_reshape")
def reshape_with_open_sizes(g):
    return g.apply(ops.reshape, g.input([1, 11, 24], {1: 32}), i32(0, -1, 4, 6), True)


@emits("concat")
def concat_across_a_bounded_axis(g):
    parts = g.input([1, 2, 5, 8], {2: 16}), g.input([1, 3, 5, 8], {2: 16})
    return g.apply(lambda *nodes: ops.concat(nodes, 1), *parts)


@emits("dynamic_tile")
def broadcast_to_a_bounded_shape(g):
    def broadcast(x, like):
        return ops.broadcast(x, ops.shape_of(like), broadcast_spec="BIDIRECTIONAL")

    return g.apply(broadcast, g.input([4, 1, 1]), g.input([1, 4, 2, 3], {2: 5, 3: 5}))


@emits("range")
def range_of_inputs(g):
    return g.apply(ops.range, *(g.input(np.array(value, np.float32)) for value in (9, -2, -1.5)), "f32")


def places_of(g, x):
    return g.apply(lambda node: ops.transpose(ops.non_zero(node, "i32"), i32(1, 0)), x)


@emits("non_zero")
def places_that_are_not_zero(g):
    return g.apply(ops.non_zero, g.input(np.maximum(g.normal([3, 4, 5]), 0)))


@emits("non_zero")
def no_place_is_not_zero(g):
    return places_of(g, g.input(np.zeros([4, 8], np.float32)))


@emits("non_zero gatherND")
def gather_where_not_zero(g):
    return g.apply(ops.gather_nd, g.input([4, 8, 3]), places_of(g, g.input(np.maximum(g.normal([4, 8]), 0))))


@emits("scatter_nd_update")
def scatter_of_a_bounded_count(g):
    places = g.input(i32([0, 1], [3, 7], [2, 2]), {0: 9})
    return g.apply(ops.scatter_nd_update, g.input([4, 8]), places, g.input([3], {0: 9}))


@emits("lstm_sequence", on="4000 5010")
def lstm_over_a_bounded_sequence(g):
    def lstm(x, hidden, cell):
        lengths = ops.gather(ops.shape_of(x), i32(1), 0)
        return ops.lstm_sequence(x, hidden, cell, lengths, *weights, 16, "bidirectional")

    weights = [g.normal(shape, 0.2) for shape in ([2, 64, 32], [2, 64, 16], [2, 64])]
    return g.apply_all(lstm, g.input([1, 7, 32], {1: 20}), g.input([1, 2, 16]), g.input([1, 2, 16]))


@emits("strided_slice")
def slice_with_ends_as_input(g):
    return slice_of(g, g.input([4, 8, 20]), i32(0, 1, 2), g.input(i32(3, -2, 99)), i32(1, 1, 3))


@emits("strided_slice")
def slice_with_both_bounds_as_inputs(g):
    return slice_of(g, g.input([4, 8, 20]), *map(g.input, (i32(1, 2, 2), i32(3, -1, 17))), i32(1, 2, 3))


@emits("pad")
def pad_to_a_fixed_length(g):
    def padded(x):
        return ops.pad(x, i32(0), ops.subtract(i32(100), ops.shape_of(x, "i32")), "constant", np.float32(1.5))

    return g.apply(padded, g.input([37], {0: 100}))


@emits("pad")
def pad_of_a_bounded_picture(g):
    return g.apply(ops.pad, g.input([1, 3, 4, 5], {3: 8}), i32(0, 0, 1, 2), i32(0, 0, 0, 3), "edge")


@emits("pad_dma", on="5010 5020")
def constant_around_a_bounded_picture(g):
    x = g.input([1, 4, 30, 20], {2: 64, 3: 64})
    return g.apply(ops.pad, x, i32(0, 0, 1, 2), i32(0, 0, 3, 1), "constant", np.float32(1.5))


@emits("activation_atan_dma", on="5010 5020")
def atan_beyond_cmx(g):
    return g.apply(ops.atan, g.input([1, 1, 1, 500], {3: 1 << 22}))


@emits("interpolate_dma", on="5010 5020")
@emits("interpolate_dma", on="5010", release="2026.3.1")
def resize_with_scales_as_input(g):
    scales = g.input(np.array([1.5, 2.25], np.float32))
    return g.apply(ops.interpolate, g.input([1, 3, 6, 8]), scales, "linear_onnx", "scales", axes=i32(2, 3))


def branch(condition, x):
    node = ops.if_op(condition)
    parameters = [ops.parameter(x.shape, np.float16) for _ in range(2)]
    results = [ops.result(ops.sin(parameters[0])), ops.result(ops.abs(parameters[1]))]
    node.set_then_body(ov.Model(results[:1], parameters[:1]))
    node.set_else_body(ov.Model(results[1:], parameters[1:]))
    node.set_input(x, *parameters)
    return node.set_output(*results)


@emits("conditional_copy")
def both_branches(g):
    x = g.input(g.normal([1, 3, 4, 5]).astype(np.float16))
    return [g.apply(branch, g.input(np.array([taken])), x) for taken in (True, False)]


@emits("loop_select")
def loop_that_ends_early(g):
    def loop(x, count):
        value, left = ops.parameter(x.shape, np.float32), ops.parameter([1], np.float32)
        fewer = ops.subtract(left, np.float32(1))
        results = [ops.greater(fewer, np.float32(0)), ops.add(ops.sin(value), value), fewer]
        body = ov.Model(results, [value, left])
        node = ops.loop(ops.constant(np.array([5])), ops.constant(np.array([True])))
        node.set_function(body)
        node.set_special_body_ports([-1, 0])
        node.set_merged_input(value, x, results[1].output(0))
        node.set_merged_input(left, count, results[2].output(0))
        last = node.get_iter_value(results[1].output(0), -1)
        node.validate_and_infer_types()
        return last

    return g.apply(loop, g.input([2, 3, 4]), g.input(np.array([3], np.float32)))
