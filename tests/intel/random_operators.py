"""Each function here puts one operator, or a usual group of them, with random settings on a value `x`.

One that does not fit `x` returns None, or lets OpenVINO refuse it. A comment that starts with "Miscompiled"
leaves out a form whose blob does not compute its model; docs/reference/values.md lists them.
"""

import math

import numpy as np
from openvino import Type, opset1, opset8
from openvino import opset14 as ops


def real(value):
    return np.asarray(value, np.float32)


def some_axes(g, x):
    return sorted(map(int, g.random.choice(x.rank, g.between(1, max(x.rank - 1, 1)), replace=False)))


def any_axis(g, x):
    return g.between(min(1, x.rank - 1), x.rank - 1) if g.chance(0.9) else 0


def along(x, axis):
    return [size if other == axis % x.rank else 1 for other, size in enumerate(x.shape)]


def broadcast_shape(g, x):
    some = [size if g.chance(0.5) else 1 for size in x.shape]
    return g.pick([1], along(x, 1), along(x, 1), along(x, -1), x.shape[-1:], some, x.shape)


def stored_weights(g, shape, fan_in, channel_axes=1, may_be_integers=True):
    """A function that makes the nodes of constant weights, in one of the forms that exporters write."""
    per_channel = [*shape[:channel_axes], *[1] * (len(shape) - channel_axes)]
    weights = g.normal(shape, fan_in**-0.5) * g.uniform(per_channel, 0.5, 1.5)
    if g.chance(0.15):
        weights *= g.random.random(shape) < 0.3
    weights = real(weights.astype(np.float16))
    form = g.pick("i8", "i8", "i8", "u8", "i4", "u4", "fake") if g.quantised or g.chance(0.1) else "float"
    # Miscompiled: the zero point of u4 weights on integers, and integer weights that become a product.
    form = "i4" if form == "u4" and g.quantised else form
    # Miscompiled: the four-bit weights of a transposed convolution become zeros.
    # And OpenVINO's CPU misreads a matrix of them whose rows have an odd length.
    form = form.replace("4", "8") if channel_axes == 0 or (len(shape) == 2 and fan_in % 2) else form
    if form == "float" or fan_in == 1 or not may_be_integers:
        return lambda: ops.constant(weights)

    axes = tuple(range(channel_axes if g.chance(0.8) else 0, len(shape)))
    top = 7 if form in ("i4", "u4") else 127
    scale = real(np.maximum(np.abs(weights).max(axes, keepdims=True) / top, 1e-4).astype(np.float16))
    codes = np.clip(np.round(weights / scale), -top, top)
    if form == "fake":
        limits = [-top * scale, top * scale] * 2
        return lambda: ops.fake_quantize(ops.constant(real(codes * scale)), *limits, levels=255)

    zero = top + g.between(0, 1) if form[0] == "u" else 0

    def decompressed():
        stored = ops.constant((codes + zero).astype(np.uint8 if zero else np.int8), getattr(Type, form))
        floats = ops.convert(stored, np.float32)
        return ops.multiply(ops.subtract(floats, real(zero)) if zero else floats, scale)

    return decompressed


def window(g, x, sizes):
    spatial = x.rank - 2
    kernel = [g.pick(*sizes)] * spatial if g.chance(0.75) else [g.pick(*sizes) for _ in range(spatial)]
    strides = [g.pick(1, 1, 1, 2)] * spatial if g.chance(0.85) else [g.between(1, 4) for _ in kernel]
    if g.chance(0.7):
        before = after = [size // 2 for size in kernel] if g.chance(0.75) else [0] * spatial
    else:
        before, after = ([g.between(0, size // 2) for size in kernel] for _ in range(2))
    return kernel, strides, before, after


def with_bias(g, y, axis):
    y = g.apply(ops.add, y, g.normal(along(y, axis), 0.3)) if g.chance(0.7) else y
    return activation(g, y, follows_weights=True) if g.chance(0.6) else y


def convolution(g, x):
    if x.rank < 3:
        return None
    channels = x.shape[1]
    kernel, strides, before, after = window(g, x, (1, 1, 1, 3, 3, 3, 2, 5, 7))
    dilations = [g.pick(1, 1, 1, 1, 1, 2, 3)] * len(kernel)
    groups = g.pick(1, 1, 1, 1, channels, channels, math.gcd(channels, g.pick(2, 4, 3)))
    each = g.pick(1, 1, 1, 2) if groups == channels > 1 else g.pick(1, 3, 8, 16, 16, 24, 32, 48, 64)
    fan_in = channels // groups * math.prod(kernel)
    transposed = g.chance(0.12) and x.rank < 5  # Miscompiled: a kernel's depth is not mirrored.
    sides = [channels // groups, each] if transposed else [each, channels // groups]
    shape = [groups] * (groups > 1) + sides + kernel
    # Miscompiled: a dilation in depth or of a transposition, and integer weights in groups.
    dilations = [1] * len(kernel) if x.rank == 5 or transposed else dilations
    is_plain = groups == 1 or (groups == channels and each == 1 and not transposed)
    weights = stored_weights(g, shape, fan_in, 0 if transposed else 1 + (groups > 1), is_plain)
    settings = {"strides": strides, "pads_begin": before, "pads_end": after, "dilations": dilations}
    if transposed:
        operator = ops.group_convolution_backprop_data if groups > 1 else ops.convolution_backprop_data
    else:
        operator = ops.group_convolution if groups > 1 else ops.convolution
    return with_bias(g, g.apply(lambda x: operator(x, weights(), **settings), x), 1)


def linear(g, x):
    weights = stored_weights(g, [g.pick(1, 10, 16, 32, 64, 100, 256), x.shape[-1]], x.shape[-1])
    return with_bias(g, g.apply(lambda x: ops.matmul(x, weights(), False, True), x), -1)


def product(g, x):
    turned, other_turned = g.chance(0.2), g.chance(0.5)
    sides = [x.shape[-2 if turned else -1], g.pick(7, 16, 32, 50)]
    batch = x.shape[:-2] if g.chance(0.7) else []
    other = g.input(g.normal(batch + (sides[::-1] if other_turned else sides), sides[0] ** -0.5))
    return g.apply(ops.matmul, x, g.quantise(other) if g.quantised else other, turned, other_turned)


def attention(g, x):
    if x.rank not in (3, 4):
        return None
    keys, values = (g.input(x.shape) for _ in range(2))
    scores = g.apply(ops.multiply, g.apply(ops.matmul, x, keys, False, True), real(x.shape[-1] ** -0.5))
    if g.chance(0.5):
        hidden = np.triu(np.full([x.shape[-2]] * 2, g.pick(-1e4, -65504)), 1)
        scores = g.apply(ops.add, scores, real(hidden))
    return g.apply(ops.matmul, g.apply(ops.softmax, scores, -1), values, False, False)


def pool(g, x):
    if x.rank < 3:
        return None
    kernel, strides, before, after = window(g, x, (2, 2, 3, 3, 3, 1, 5, 13))
    rounding = g.pick("floor", "floor", "ceil")
    # Miscompiled: a window of 13 with a stride, and padding that no window reaches or that rounding up adds.
    reaches = np.add(x.shape[2:], before) + after - kernel
    if (max(strides) > 1 and 13 in kernel) or (
        np.remainder(reaches, strides).any() and (g.quantised or rounding == "ceil")
    ):
        strides = [1] * len(kernel)
    if g.chance(0.5):
        # Miscompiled: padding that is excluded, unless it is one pixel on each side and the stride is 1.
        excluded = g.chance(0.5) and before == after and max(before) <= 1 and max(strides) == 1
        return g.apply(opset1.avg_pool, x, strides, before, after, kernel, excluded, rounding)
    dilations = [g.pick(1, 1, 1, 2)] * len(kernel)
    return g.apply(opset8.max_pool, x, strides, dilations, before, after, kernel, rounding)


def adaptive_pool(g, x):
    sizes = [g.between(1, size) for size in x.shape[2:]]
    return g.apply(ops.adaptive_avg_pool, x, np.array(sizes)) if sizes else None


def activation(g, x, follows_weights=False):
    usual = [
        (ops.relu,),
        (ops.sigmoid,),
        (ops.tanh,),
        (ops.swish,),
        (ops.hswish,),
        (ops.gelu, g.pick("erf", "tanh")),
        (ops.clamp, g.pick(0.0, 0.0, -1.0, 0.25), g.pick(0.75, 6.0)),
        (ops.prelu, real([g.pick(0.125, 0.1, -0.25, 1.5)])),
    ]
    names = "abs asinh atan cos erf exp hsigmoid mish negative sin softplus softsign"
    others = [
        *((getattr(ops, name),) for name in names.split()),
        (ops.swish, real(1.702)),
        (ops.elu, g.pick(1.0, 0.5)),
        (ops.selu, real([1.67]), real([1.05])),
        (ops.hard_sigmoid, real(g.pick(0.2, 1 / 6)), real(0.5)),
        (ops.prelu, g.uniform(along(x, 1), -0.5, 0.5)),
        (ops.power, real(g.pick(2, 3))),
    ]
    operator, *settings = g.pick(*(usual if g.chance(0.7) else others))
    # Miscompiled: a lone rectifier goes into the next quantiser, which is then dropped.
    if g.quantised and not follows_weights and operator in (ops.relu, ops.clamp):
        return x
    return g.apply(operator, x, *settings)


def of_positive(g, x):
    y = g.apply(ops.add, g.apply(ops.abs, x), real(g.pick(0.25, 1)))
    operator, *settings = g.pick(
        (ops.sqrt,),
        (ops.log,),
        (ops.power, real(g.pick(-1, -0.5, 1.5))),
        (lambda y: ops.divide(real(1), y),),
    )
    return g.apply(operator, y, *settings)


def elementwise(g, x):
    operator = g.pick(
        *[ops.add, ops.multiply] * 3, ops.subtract, ops.maximum, ops.minimum, ops.squared_difference
    )
    earlier = [value for value in g.values if value.shape == x.shape]
    if earlier and g.chance(0.4):
        other = g.pick(*earlier)
    elif g.chance(0.5):
        other = g.normal(broadcast_shape(g, x))
    else:
        other = g.input(broadcast_shape(g, x))
        other = g.quantise(other) if g.quantised else other
    y = g.apply(operator, *((x, other) if g.chance(0.7) else (other, x)))
    return activation(g, y) if g.chance(0.3) else y


def divide(g, x):
    divisor = g.uniform(broadcast_shape(g, x), 0.5, 3)
    return g.apply(ops.divide, x, g.input(divisor) if g.chance(0.5) else divisor)


def stepwise(g, x):
    """What jumps takes inputs of its own, which no rounding can push over an edge."""
    first, second = g.input(g.normal(x.shape, 3)), g.input(g.uniform(broadcast_shape(g, x), 0.5, 3))
    if g.chance(0.5):
        test = g.apply(g.pick(ops.less, ops.greater, ops.less_equal, ops.greater_equal), first, second)
        return g.apply(ops.select, test, x, g.pick(second, real(-1)))
    rounding = (ops.round, g.pick("half_to_even", "half_away_from_zero"))
    operator, *settings = g.pick((ops.floor,), (ops.ceiling,), (ops.sign,), rounding)
    return g.apply(ops.add, x, g.apply(operator, first, *settings))


def truncated(dividend, divisor):
    """Miscompiled: a quotient that is rounded down gets the same kernel and arguments as this one."""
    quotient = ops.divide(dividend, divisor)
    quotient.set_attribute("m_pythondiv", False)
    return quotient


def integers(g, x):
    kind = g.pick(np.int32, np.int64)
    first = g.input(g.random.integers(-20, 20, x.shape, kind))
    second = g.input(g.random.choice([-7, -2, 1, 3, 5], broadcast_shape(g, x)).astype(kind))
    operator = g.pick(ops.add, ops.subtract, ops.multiply, truncated, ops.mod, ops.floor_mod, ops.maximum)
    return g.apply(ops.add, x, g.apply(ops.convert, g.apply(operator, first, second), np.float32))


def batch_norm(g, x):
    scale, shift, mean, variance = (g.uniform([x.shape[1]], 0.5, 1.5) for _ in range(4))
    return g.apply(ops.batch_norm_inference, x, scale, shift, mean, variance, 1e-5)


def softmax(g, x):
    return g.apply(g.pick(ops.softmax, ops.softmax, ops.log_softmax), x, g.pick(x.rank - 1, any_axis(g, x)))


def mean_and_variance(g, x):
    axes = g.pick([x.rank - 1], list(range(1, x.rank)), list(range(2, x.rank)) or [1], some_axes(g, x))
    if math.prod(x.shape[axis] for axis in axes) < 8:
        return None
    epsilon = g.pick(1e-5, 1e-3, 0.25), g.pick("inside_sqrt", "inside_sqrt", "outside_sqrt")
    y = g.apply(ops.mvn, x, np.array(axes), g.chance(0.85), *epsilon)
    if g.chance(0.5):
        shape = along(x, g.pick(1, -1))
        y = g.apply(ops.add, g.apply(ops.multiply, y, g.uniform(shape, 0.5, 1.5)), g.normal(shape))
    return y


def group_norm(g, x):
    channels = x.shape[1]
    groups = g.pick(math.gcd(channels, 8), math.gcd(channels, 6), channels)
    if x.rank < 3 or x.exact[0].size < 8 * groups:
        return None
    return g.apply(
        ops.group_normalization, x, g.uniform([channels], 0.5, 1.5), g.normal([channels]), groups, 1e-3
    )


def root_mean_square(g, x):
    gains = g.uniform(x.shape[-1:], 0.5, 1.5)

    def normalised(x):
        mean = ops.reduce_mean(ops.power(x, real(2)), np.array([-1]), True)
        return ops.multiply(ops.multiply(x, ops.divide(real(1), ops.sqrt(ops.add(mean, real(1e-3))))), gains)

    return g.apply(normalised, x) if x.shape[-1] >= 8 else None


def local_norm(g, x):
    if g.chance(0.6):
        axes = g.pick([1], [x.rank - 1], list(range(1, x.rank)))
        return g.apply(ops.normalize_l2, x, np.array(axes), g.pick(1e-2, 1.0), g.pick("add", "max"))
    return g.apply(ops.lrn, x, np.array(g.pick([1], [1], [2, 3])), 0.5, 0.75, 2.0, g.pick(3, 5))


def reduction(g, x):
    operator = getattr(ops, "reduce_" + g.pick("mean", "mean", "sum", "max", "min", "l1", "l2"))
    axes = g.pick(list(range(2, x.rank)) or [1], [1], [x.rank - 1], some_axes(g, x))
    if math.prod(x.shape[axis] for axis in axes) == 1:  # Miscompiled: the norm of one element keeps its sign.
        return None
    y = g.apply(operator, x, np.array(axes), g.chance(0.8))
    return g.apply(ops.multiply, x, g.apply(ops.sigmoid, y)) if y.rank == x.rank and g.chance(0.5) else y


def running_sum(g, x):
    return g.apply(ops.cum_sum, x, np.array(any_axis(g, x)), g.chance(0.5), g.chance(0.5))


def largest(g, x):
    axis = any_axis(g, x)
    return g.apply(ops.topk, x, g.between(1, min(x.shape[axis], 8)), axis, g.pick("max", "min"), "value")


def resize(g, x):
    if x.rank != 4:
        return None
    coordinates = "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "tf_half_pixel_for_nn"
    settings = {
        "mode": g.pick("nearest", "nearest", "linear_onnx", "linear_onnx", "cubic"),
        "coordinate_transformation_mode": g.pick(*coordinates),
        "nearest_mode": g.pick("floor", "floor", "round_prefer_floor", "round_prefer_ceil", "ceil", "simple"),
        "axes": np.array([2, 3]),
    }
    factors = (
        [g.pick(2, 2, 2, 3, 4, 0.5, 1.5)] * 2 if g.chance(0.7) else [g.pick(1, 2, 0.75, 1.3) for _ in "yx"]
    )
    # Miscompiled: factors that give no whole size.
    if g.chance(0.5) and not (np.multiply(x.shape[2:], factors) % 1).any():
        return g.apply(ops.interpolate, x, real(factors), shape_calculation_mode="scales", **settings)
    sizes = np.maximum(np.multiply(x.shape[2:], factors), 1).astype(np.int64)
    return g.apply(ops.interpolate, x, sizes, shape_calculation_mode="sizes", **settings)


def sample(g, x):
    if x.rank != 4:
        return None
    grid = g.input(g.normal([x.shape[0], g.between(2, 12), g.between(2, 12), 2], 0.6))
    settings = {"align_corners": g.chance(0.5), "mode": "bilinear", "padding_mode": g.pick("zeros", "border")}
    return g.apply(ops.grid_sample, x, grid, settings)


def concatenate(g, x):
    axis = g.pick(1, any_axis(g, x))
    shape = [g.pick(1, 5, 16, size) if other == axis else size for other, size in enumerate(x.shape)]
    fitting = [
        v for v in g.values if np.delete(v.shape, axis % v.rank).tolist() == np.delete(x.shape, axis).tolist()
    ]
    other = g.pick(*fitting) if fitting and g.chance(0.6) else g.input(shape)
    return g.apply(
        lambda *parts: ops.concat(list(parts), axis), *g.pick((x, other), (other, x), (x, other, x))
    )


def cut(g, x):
    axes = some_axes(g, x)
    starts = [g.between(0, (x.shape[axis] - 1) // 2) for axis in axes]
    ends = [x.shape[axis] - g.between(0, (x.shape[axis] - 1) // 3) for axis in axes]
    steps = [g.pick(1, 1, 1, 2, 3) for _ in axes]
    if g.chance(0.1):
        # Miscompiled: a reversal along with other steps.
        starts[0], ends[0], steps = -1, -(2**31), [-1] + [1] * (len(axes) - 1)
    return g.apply(ops.slice, x, *map(np.array, (starts, ends, steps, axes)))


def gate(g, x):
    axis = g.pick(1, x.rank - 1)

    def gated(x):
        first, second = ops.split(x, np.array(axis), 2).outputs()
        return ops.multiply(first, ops.sigmoid(second))

    return g.apply(gated, x)


def pad(g, x):
    axes = some_axes(g, x) if g.chance(0.4) else range(2, x.rank)
    sides = [
        [g.between(0, min(3, size - 1)) * (axis in axes) for axis, size in enumerate(x.shape)] for _ in "<>"
    ]
    mode = g.pick("constant", "constant", "edge", "reflect", "symmetric")
    return g.apply(ops.pad, x, *map(np.array, sides), mode, real(g.pick(0, 0, 0.5)))


def transpose(g, x):
    order = g.random.permutation(x.rank) if g.chance(0.2) else [0, *(1 + g.random.permutation(x.rank - 1))]
    return g.apply(ops.transpose, x, np.array(order))


def reshape(g, x):
    shape, axis = x.shape, g.between(1, x.rank - 1)
    if x.rank > 2 and axis < x.rank - 1 and g.chance(0.6):
        shape[axis : axis + 2] = [-1]
    elif x.rank < 5:
        shape[axis : axis + 1] = [math.gcd(shape[axis], g.pick(2, 4, 6, 8)), -1]
    return g.apply(ops.reshape, x, np.array(shape), False)


def blocks(g, x):
    mode, size = g.pick("blocks_first", "depth_first"), g.pick(2, 2, 2, 3, 4)
    operator, *settings = g.pick(
        (ops.depth_to_space, mode, size), (ops.space_to_depth, mode, size), (ops.shuffle_channels, 1, size)
    )
    return g.apply(operator, x, *settings) if x.rank == 4 else None


def repeat(g, x):
    if 1 in x.shape[1:] and g.chance(0.7):
        shape = [x.shape[0], *(g.pick(3, 16) if size == 1 else size for size in x.shape[1:])]
        return g.apply(ops.broadcast, x, np.array(shape))
    return g.apply(ops.tile, x, np.array([1, *(g.pick(1, 1, 2, 3) for _ in x.shape[1:])]))


def roll(g, x):
    axes = some_axes(g, x)
    return g.apply(ops.roll, x, np.array([g.between(-3, 3) for _ in axes]), np.array(axes))


def gather(g, x):
    axis, elementwise = any_axis(g, x), g.chance(0.25)
    shape = g.pick([g.between(1, 9)], [g.between(1, 9)], [2, 3] if x.rank < 4 else [4])
    if elementwise:
        shape = [shape[0] if other == axis else size for other, size in enumerate(x.shape)]
    size = x.shape[axis]
    indices = g.random.integers(-size if g.chance(0.2) else 0, size, shape, g.pick(np.int32, np.int64))
    indices = g.input(indices) if g.chance(0.6) else indices
    if elementwise:
        return g.apply(ops.gather_elements, x, indices, axis)
    return g.apply(ops.gather, x, indices, np.array(axis))


def embedding(g, x):
    rows = g.pick(10, 300, 5000)
    table = g.normal([rows, x.shape[-1]])
    tokens = g.input(g.random.integers(0, rows, x.shape[:-1], g.pick(np.int32, np.int64)))
    return g.apply(ops.add, x, g.apply(ops.gather, table, tokens, np.array(0)))


def scatter(g, x):
    axis = any_axis(g, x)
    count = g.between(1, x.shape[axis])
    updates = g.input([count if other == axis else size for other, size in enumerate(x.shape)])
    if g.chance(0.5):
        places = g.random.permutation(x.shape[axis])[:count].astype(np.int32)
        return g.apply(ops.scatter_update, x, g.input(places), updates, np.array(axis))
    places = g.random.random(x.shape).argsort(axis).take(range(count), axis).astype(np.int32)
    merging = g.pick("none", "none", "sum", "max")
    return g.apply(ops.scatter_elements_update, x, g.input(places), updates, np.array(axis), merging)


def rotary(g, x):
    if x.rank != 4 or x.shape[3] % 2:
        return None
    half, angles = x.shape[3] // 2, g.uniform([1, 1, *x.shape[2:]], -3, 3)
    cosines, sines = (g.input(real(function(angles).astype(np.float16))) for function in (np.cos, np.sin))

    def rotated(x, cosines, sines):
        # Miscompiled: halves that come from a Split are taken for interleaved pairs.
        first, second = (ops.slice(x, [start], [start + half], [1], [3]) for start in (0, half))
        turned = ops.concat([ops.multiply(second, real(-1)), first], 3)
        return ops.add(ops.multiply(x, cosines), ops.multiply(turned, sines))

    return g.apply(rotated, x, cosines, sines)


def recurrent(g, x):
    if x.shape[1] > 32 or x.shape[0] > 2 or x.exact[0, 0].size > 400:
        return None
    x = g.apply(ops.reshape, x, np.array([0, 0, -1]), True)
    width, direction = g.pick(8, 32, 64), g.pick("forward", "reverse", "bidirectional")
    ways, gates = 1 + (direction == "bidirectional"), g.pick(3, 4)
    states = [g.input([x.shape[0], ways, width]) for _ in range(gates - 2)]
    lengths = np.full(x.shape[0], x.shape[1], np.int32)
    weights = [g.normal([ways, gates * width, size], size**-0.5) for size in (x.shape[2], width)]
    operator = ops.lstm_sequence if gates == 4 else ops.gru_sequence
    return g.apply(operator, x, *states, lengths, *weights, g.normal([ways, gates * width]), width, direction)


def requantise(g, x):
    return g.quantise(
        x, g.pick(None, 1, 1, any_axis(g, x)), g.pick(256, 256, 255, 16, 1024, 1024), g.chance(0.3)
    )


# fmt: off
OPERATORS = [
    *[convolution] * 14, *[elementwise] * 6, *[pool] * 4, *[activation, linear, requantise] * 3,
    *[blocks, concatenate, mean_and_variance, reduction, resize, softmax, transpose, reshape] * 2,
    adaptive_pool, attention, batch_norm, cut, divide, embedding, gate, gather, group_norm, integers, largest,
    local_norm, of_positive, pad, product, recurrent, repeat, roll, root_mean_square, rotary, running_sum,
    sample, scatter, stepwise,
]
# fmt: on
