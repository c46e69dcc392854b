import numpy as np
from openvino import opset14 as ops
from openvino_graph import Value, as_fp16

from kernel_cases import emits


@emits("convolution", software=True)
def convolutions(g):
    image = g.input([2, 6, 9, 11])
    return [
        g.apply(ops.convolution, image, g.normal([4, 6, 3, 2]), [2, 1], [1, 0], [2, 1], [1, 2]),
        g.apply(ops.group_convolution, image, g.normal([3, 4, 2, 2, 3]), [1, 2], [0, 1], [1, 1], [2, 1]),
        g.apply(ops.convolution, g.input([1, 3, 12]), g.input([5, 3, 3]), [1], [1], [1], [1]),
    ]


@emits("fully_connected", software=True, parameters="convert-fc-to-conv=false")
def fully_connected(g):
    product = g.apply(ops.matmul, g.input([3, 10]), g.normal([7, 10]), False, True)
    return [
        g.apply(ops.add, product, g.normal([1, 7])),
        g.apply(ops.matmul, g.input([2, 5]), g.input([4, 5]), False, True),
    ]


def deform(g, height, groups, offset_groups, fades_at_edge, outputs=6):
    offsets = g.input(g.normal([1, offset_groups * 12, height, 10], 1.5))
    mask = g.input(g.uniform([1, offset_groups * 6, height, 10], 0, 1))
    filters, window = g.normal([outputs, 4 // groups, 3, 2]), ([2, 1], [1, 0], [1, 1], [1, 2])
    operands = g.input([1, 4, 2 * height - 1, 11]), offsets, filters, *window, mask
    return g.apply(ops.deformable_convolution, *operands, "EXPLICIT", groups, offset_groups, fades_at_edge)


@emits("deformable_convolution", on="3720 4000")
def deformable_convolutions(g):
    return [deform(g, 5, 1, 1, True), deform(g, 40, 1, 2, False)]


@emits("deformable_convolution", on="5020")
def deformable_convolution_cut_by_rows(g):
    """On one tile: where several share the rows, the compiler tells each that it has the first tile's."""
    return deform(g, 40, 1, 1, True, outputs=1)


@emits("deformable_convolution", on="4000", software=True)
def deformable_convolution_in_groups(g):
    """Otherwise the compiler shares the filters among the tiles, and tells none which group it has."""
    return deform(g, 5, 2, 2, True)


@emits("inverse")
def inverse(g):
    # The large elements are off the diagonal, so that rows must be exchanged.
    matrices = g.input(np.round(g.normal([2, 3, 4, 4], 16)) / 32 + 3 * np.eye(4, dtype=np.float32)[::-1])
    return [g.apply(ops.inverse, matrices, adjoint) for adjoint in (False, True)]


@emits("dft idft", parameters="convert-fft-to-conv=false")
def complex_fourier_transforms(g):
    pairs = g.input([3, 6, 5, 2])
    return [
        g.apply(ops.dft, pairs, np.int32([2, 0])),
        g.apply(ops.dft, pairs, np.int32([1, 2]), np.int32([4, 8])),
        g.apply(ops.idft, pairs, np.int32([0, 1]), np.int32([5, -1])),
    ]


@emits("rdft irdft", parameters="convert-fft-to-conv=false")
def real_fourier_transforms(g):
    """Against NumPy, because the CPU cannot lengthen a real signal."""
    real, pairs = g.input([2, 6, 5]), g.input([3, 6, 5, 2])

    def value(transform, x, axes, sizes, result):
        result = np.float32(result)
        return Value(transform(x.node, np.int32(axes), np.int32(sizes)).output(0), result, as_fp16(result))

    def forward(axes, sizes):
        spectrum = np.fft.rfftn(real.exact, sizes, axes)
        return value(ops.rdft, real, axes, sizes, np.stack([spectrum.real, spectrum.imag], -1))

    def backward(axes, sizes):
        return value(ops.irdft, pairs, axes, sizes, np.fft.irfftn(pairs.exact @ [1, 1j], sizes, axes))

    return [
        forward([2], [5]),
        forward([2, 1], [4, 9]),
        backward([1, 2], [6, 8]),
        backward([1], [7]),
        backward([2], [12]),
    ]
