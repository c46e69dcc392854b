"""Kernels whose attributes an older release lays out differently."""

import numpy as np
from openvino import opset14 as ops

from kernel_cases import emits
from kernel_cases.detection import nms_of_many_boxes_with_thresholds_as_inputs, suppressions


@emits("onehot", on="4000", release="2026.0.0")
def one_hot_without_a_mode(g):
    indices = g.input(np.int32([[0, 3, -1, 7, 2, -3]]))
    return g.apply(ops.one_hot, indices, np.int32(8), np.float32(2), np.float32(-1), 2)


@emits("pad", on="4000", release="2026.0.0")
def pad_without_a_mask(g):
    before, after = np.int64([0, 1, 2, 3]), np.int64([0, 2, 1, 4])
    return [g.apply(ops.pad, g.input([1, 5, 12, 14]), before, after, mode) for mode in ("edge", "symmetric")]


@emits("nms", on="4000", release="2026.3.0")
def nms_with_thresholds_twice(g):
    return suppressions(g)


emits("nms", on="5020", release="2026.3.0")(nms_of_many_boxes_with_thresholds_as_inputs)
