import numpy as np
import openvino as ov
from openvino import opset14 as ops
from openvino_graph import Value

from kernel_cases import emits
from kernel_cases.by_name import operator


@emits("batch_to_space space_to_batch", software=True)
def blocks_and_batches(g):
    return [
        g.apply(ops.space_to_batch, g.input([2, 3, 5, 7]), [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 2]),
        g.apply(
            ops.space_to_batch, g.input([1, 4, 3, 2, 5]), [1, 2, 1, 2, 3], [0, 1, 0, 0, 1], [0, 1, 0, 0, 0]
        ),
        g.apply(ops.batch_to_space, g.input([12, 3, 4, 2]), [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 2, 1]),
        g.apply(ops.batch_to_space, g.input([4, 3, 5]), [1, 2, 2], [0, 1, 0], [0, 0, 3]),
    ]


@emits("extract_image_patches")
def image_patches(g):
    image = g.input([2, 3, 9, 10])
    return [
        g.apply(ops.extract_image_patches, image, [2, 3], [2, 3], [1, 2], padding)
        for padding in ("valid", "same_lower", "same_upper")
    ]


@emits("roll", release="2026.0.0")
def roll(g):
    forms = [
        ([2, 3, 4, 5], [1, -7], [1, 3]),
        ([5, 6, 7], [1, 2, 3], [0, -1, 1]),
        ([1, 8, 14, 14], [-3, 2], [2, 3]),
    ]
    return [
        g.apply(ops.roll, g.input(shape), np.int32(shifts), np.int32(axes)) for shape, shifts, axes in forms
    ]


@emits("reverse", software=True)
def reverse(g):
    """The compiler sorts a mask as if it listed axes, so only a sorted one keeps its meaning."""
    flip = operator("opset1", "Reverse")
    return [
        g.apply(flip, g.input([2, 3, 4, 5]), np.int32([3, 1]), mode="index"),
        g.apply(flip, g.input([3, 4, 5]), np.array([False, True, True]), mode="mask"),
    ]


@emits("depth_to_space_p00", on="4000 5010")
def depth_to_space_into_fp32(g):
    deep = g.apply(
        ops.convolution, g.input([1, 16, 8, 32]), g.normal([16, 16, 1, 1]), [1, 1], [0, 0], [0, 0], [1, 1]
    )
    return g.apply(
        ops.transpose, g.apply(ops.depth_to_space, deep, "blocks_first", 2), np.int32([0, 2, 3, 1])
    )


@emits("copy", on="4000")
def joined_rows_of_four_bits(g):
    parts = [g.input(g.random.integers(-8, 8, [1, 2, 3, width]).astype(np.float16)) for width in (6, 7)]
    joined = ops.concat([ops.convert(part.node, ov.Type.i4) for part in parts], 3)
    expected = np.concatenate([part.exact for part in parts], 3)
    return Value(ops.convert(joined, np.float16).output(0), expected, expected)
