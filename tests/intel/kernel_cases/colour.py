import numpy as np
from openvino import opset14 as ops

from kernel_cases import emits


def planes(g, *shapes):
    return [g.input(g.random.integers(0, 256, shape).astype(np.float32)) for shape in shapes]


@emits("nv12_to_rgb i420_to_rgb", quick=True)
def colour_conversions(g):
    return [
        g.apply(ops.nv12_to_rgb, *planes(g, [1, 36, 32, 1])),
        g.apply(ops.nv12_to_bgr, *planes(g, [2, 6, 10, 1], [2, 3, 5, 2])),
        g.apply(ops.i420_to_bgr, *planes(g, [1, 36, 32, 1])),
        g.apply(ops.i420_to_rgb, *planes(g, [2, 6, 10, 1], [2, 3, 5, 1], [2, 3, 5, 1])),
    ]


@emits("nv12_to_rgb i420_to_rgb", on="5020")
def colour_conversions_of_a_camera_frame(g):
    [frame] = planes(g, [1, 720, 640, 1])
    return [g.apply(ops.nv12_to_bgr, frame), g.apply(ops.i420_to_rgb, frame)]


@emits("nv12_to_rgb i420_to_rgb", on="4000")
def colour_conversions_of_bytes(g):
    frame = g.input(g.random.integers(0, 256, [1, 120, 160, 1], np.uint8))
    return [g.apply(ops.nv12_to_rgb, frame), g.apply(ops.i420_to_bgr, frame)]
