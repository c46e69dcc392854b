import numpy as np
from openvino import opset14 as ops

from kernel_cases import emits
from kernel_cases.by_name import operator


def regions(g, count, extent):
    """Some reach outside the image, and some are smaller than a pixel."""
    low = g.uniform([count, 2], -0.15 * extent, 0.7 * extent)
    size = g.uniform([count, 2], 0.1, 0.8) ** 2 * extent
    return (np.round(np.hstack([low, low + size]) * 32) / 32).astype(np.float32)


def with_batches(g, boxes):
    return g.input(np.hstack([g.random.integers(0, 2, [len(boxes), 1]).astype(np.float32), boxes]))


@emits("roi_align", quick=True)
def roi_align(g):
    image, boxes = g.input([2, 5, 10, 13]), g.input(regions(g, 9, 26))
    batches = g.input(g.random.integers(0, 2, 9, np.int32))
    forms = [(0, "avg", "asymmetric"), (2, "max", "half_pixel_for_nn"), (0, "avg", "half_pixel")]
    return [
        g.apply(ops.roi_align, image, boxes, batches, 3, 2, samples, 0.5, mode, alignment)
        for samples, mode, alignment in forms
    ]


@emits("roi_pooling ps_roipooling")
def roi_pooling(g):
    image, boxes = g.input([2, 18, 10, 13]), with_batches(g, regions(g, 9, 26))
    return [
        g.apply(ops.roi_pooling, image, boxes, [3, 2], 0.5, "max"),
        g.apply(ops.roi_pooling, image, with_batches(g, regions(g, 9, 1)), [3, 4], 1.0, "bilinear"),
        g.apply(ops.roi_pooling, image, with_batches(g, regions(g, 9, 1)), [1, 2], 1.0, "bilinear"),
        g.apply(ops.psroi_pooling, image, boxes, 2, 3, 0.5, 1, 1, "average"),
    ]


@emits("experimental_detectron_roi_feature_extractor", on="4000", release="2026.0.0")
@emits("experimental_detectron_roi_feature_extractor")
def features_from_a_pyramid(g):
    extract = operator("opset6", "ExperimentalDetectronROIFeatureExtractor")
    boxes = g.input(np.round(regions(g, 12, 640)))
    levels = [g.input([1, 3, size, size]) for size in (20, 10, 5)]
    return [
        *g.apply_all(
            extract,
            boxes,
            *levels,
            output_size=3,
            sampling_ratio=2,
            pyramid_scales=[32, 64, 128],
            aligned=False,
        ),
        g.apply(
            extract,
            boxes,
            *levels[:2],
            output_size=2,
            sampling_ratio=0,
            pyramid_scales=[32, 64, 128],
            aligned=True,
        ),
    ]


@emits("grid_sample", on="4000", software=True)
def grid_sample(g):
    image, grid = g.input([2, 3, 5, 7]), g.input(g.uniform([2, 6, 4, 2], -2.5, 2.5))
    return [
        g.apply(
            ops.grid_sample, image, grid, {"mode": mode, "padding_mode": padding, "align_corners": aligned}
        )
        for mode in ("bilinear", "bicubic", "nearest")
        for padding in ("zeros", "border", "reflection")
        for aligned in (False, True)
    ]


@emits("adaptive_max_pool")
def adaptive_max_pool(g):
    forms = [([2, 3, 11], [4]), ([1, 4, 7, 9], [3, 4]), ([1, 2, 5, 6, 7], [2, 4, 3])]
    return [
        output
        for shape, sizes in forms
        for output in g.apply_all(ops.adaptive_max_pool, g.input(shape), np.int32(sizes), "i32")
    ]
