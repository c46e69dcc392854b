"""Common architectures at their usual widths, with fewer blocks, small inputs and random weights."""

import numpy as np


def squeeze_excite(g, x, channels, activation, gate):
    squeezed = activation(g.conv(g.GlobalAveragePool(x), channels, channels // 4))
    return g.Mul(x, gate(g.conv(squeezed, channels // 4, channels)))


def inverted_residuals(g, blocks, activation, inner_activation, gate):
    x, channels = activation(g.conv(g.input((1, 3, 96, 96)), 3, 16, 3, 2)), 16
    for kernel, wide, outputs, stride in blocks:
        y = activation(g.conv(activation(g.conv(x, channels, wide)), wide, wide, kernel, stride, wide))
        y = g.conv(squeeze_excite(g, y, wide, inner_activation, gate), wide, outputs)
        x, channels = g.Add(x, y) if (stride, outputs) == (1, channels) else y, outputs
    g.classify(activation(g.conv(x, channels, 576)), 576)


def mobilenet_v3(g):
    blocks = [(3, 16, 16, 2), (3, 72, 24, 2), (3, 88, 24, 1), (5, 96, 40, 2), (5, 240, 40, 1)]
    inverted_residuals(g, blocks, g.HardSwish, g.Relu, lambda x: g.HardSigmoid(x, alpha=1 / 6))


def efficientnet(g):
    blocks = [(3, 96, 24, 2), (3, 144, 24, 1), (5, 144, 40, 2), (5, 240, 40, 1), (3, 240, 80, 2)]
    inverted_residuals(g, blocks, g.silu, g.silu, g.Sigmoid)


def squeezenet(g):
    x, channels = g.Relu(g.conv(g.input((1, 3, 112, 112)), 3, 64, 3, 2, pad=0)), 64
    for narrow in (16, 32, 48):
        x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
        for _ in range(2):
            y = g.Relu(g.conv(x, channels, narrow))
            x = g.Concat(*(g.Relu(g.conv(y, narrow, 4 * narrow, kernel)) for kernel in (1, 3)), axis=1)
            channels = 8 * narrow
    g.output("scores", g.Softmax(g.Flatten(g.GlobalAveragePool(g.Relu(g.conv(x, channels, 100))))))


def densenet(g):
    x, channels = g.Relu(g.conv(g.input((1, 3, 64, 64)), 3, 64, 7, 2)), 64
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for _ in range(2):
        for _ in range(3):
            y = g.Relu(g.conv(g.Relu(g.batch_norm(x, channels)), channels, 128))
            x, channels = g.Concat(x, g.conv(y, 128, 32, 3), axis=1), channels + 32
        x, channels = g.conv(g.Relu(g.batch_norm(x, channels)), channels, channels // 2), channels // 2
        x = g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])
    g.classify(x, channels)


def shufflenet_v2(g):
    def branch(x, inputs, half, stride):
        x = g.conv(g.Relu(g.conv(x, inputs, half)), half, half, 3, stride, half)
        return g.Relu(g.conv(x, half, half))

    def shuffle(left, right, half, size):
        x = g.Reshape(g.Concat(left, right, axis=1), [1, 2, half, size, size])
        return g.Reshape(g.Transpose(x, perm=[0, 2, 1, 3, 4]), [1, 2 * half, size, size])

    x, channels = g.Relu(g.conv(g.input((1, 3, 56, 56)), 3, 24, 3, 2)), 24
    for half, size in ((58, 14), (116, 7)):
        left = g.Relu(g.conv(g.conv(x, channels, channels, 3, 2, channels), channels, half))
        x, channels = shuffle(left, branch(x, channels, half, 2), half, size), 2 * half
        left, right = g.Split(x, [half, half], axis=1, results=2)
        x = shuffle(left, branch(right, half, half, 1), half, size)
    g.classify(x, channels)


def convnext(g):
    x, channels = g.input((1, 3, 56, 56)), 3
    for width, step in ((96, 4), (192, 2)):
        x, channels = g.conv(x, channels, width, step, step, pad=0), width
        y = g.layer_norm(g.Transpose(g.conv(x, width, width, 7, 1, width), perm=[0, 2, 3, 1]), width)
        y = g.linear(g.Gelu(g.linear(y, width, 4 * width)), 4 * width, width)
        x = g.Add(x, g.Transpose(g.Mul(y, g.normal(width)), perm=[0, 3, 1, 2]))
        x = g.Transpose(g.layer_norm(g.Transpose(x, perm=[0, 2, 3, 1]), width), perm=[0, 3, 1, 2])
    g.classify(x, channels)


def yolo_v8(g):
    def conv(*arguments):
        return g.silu(g.conv(*arguments, gain=1.6))

    def cross_stage(x, inputs, half):
        left, right = g.Split(conv(x, inputs, 2 * half), [half, half], axis=1, results=2)
        last = g.Add(right, conv(conv(right, half, half, 3), half, half, 3))
        return conv(g.Concat(left, right, last, axis=1), 3 * half, 2 * half)

    fine = cross_stage(conv(conv(g.input((1, 3, 64, 64)), 3, 16, 3, 2), 16, 32, 3, 2), 32, 16)
    pools = [conv(fine, 32, 32, 3, 2)]
    for _ in range(3):
        pools.append(g.MaxPool(pools[-1], kernel_shape=[5, 5], pads=[2] * 4))
    coarse = conv(g.Concat(*pools, axis=1), 128, 64)
    enlarged = g.Resize(
        coarse, "", [1.0, 1, 2, 2], nearest_mode="floor", coordinate_transformation_mode="asymmetric"
    )
    fine = cross_stage(g.Concat(enlarged, fine, axis=1), 96, 32)
    heads = g.Concat(*(g.Reshape(g.conv(x, 64, 144), [1, 144, -1]) for x in (fine, coarse)), axis=2)
    bins, classes = g.Split(heads, [64, 80], axis=1, results=2)
    bins = g.Softmax(g.Transpose(g.Reshape(bins, [1, 4, 16, 320]), perm=[0, 2, 1, 3]), axis=1)
    sides = g.Reshape(g.Conv(bins, np.arange(16.0).reshape(1, 16, 1, 1)), [1, 4, 320])
    g.output("boxes", g.Mul(g.Sub(g.normal(1, 4, 320), sides), g.normal(1, 320)))
    g.output("classes", g.Sigmoid(classes))


def unet(g):
    def block(x, inputs, outputs, size):
        return g.silu(g.group_norm(g.conv(x, inputs, outputs, 3), [1, outputs, size, size], 8))

    top = block(g.input((1, 3, 64, 64)), 3, 32, 64)
    middle = block(g.MaxPool(top, kernel_shape=[2, 2], strides=[2, 2]), 32, 64, 32)
    x = block(g.MaxPool(middle, kernel_shape=[2, 2], strides=[2, 2]), 64, 128, 16)
    x = g.ConvTranspose(x, g.normal(128, 64, 2, 2, deviation=0.1), strides=[2, 2])
    x = block(g.Concat(x, middle, axis=1), 128, 32, 32)
    x = g.Resize(x, "", [1.0, 1, 2, 2], mode="linear", coordinate_transformation_mode="align_corners")
    g.output("mask", g.Softmax(g.conv(block(g.Concat(x, top, axis=1), 64, 32, 64), 32, 5), axis=1))


def attention(g, x, shape, heads, mask, position=lambda x: x):
    batch, tokens, width = shape
    query, key, value = (
        g.Transpose(g.Reshape(g.linear(x, width, width), [batch, tokens, heads, -1]), perm=[0, 2, 1, 3])
        for _ in range(3)
    )
    scores = g.MatMul(position(query), g.Transpose(position(key), perm=[0, 1, 3, 2]))
    mixed = g.MatMul(g.Softmax(mask(g.Mul(scores, (width / heads) ** -0.5))), value)
    return g.linear(g.Reshape(g.Transpose(mixed, perm=[0, 2, 1, 3]), shape), width, width)


def feed_forward(g, x, width, approximate="none"):
    return g.linear(g.Gelu(g.linear(x, width, 4 * width), approximate=approximate), 4 * width, width)


def embed(g, tokens, width):
    ids = g.input(g.random.integers(0, 1000, (1, tokens)))
    return g.Add(g.Gather(g.normal(1000, width), ids), g.normal(1, tokens, width))


def swin(g):
    def roll(x, shift):
        for axis in (1, 2):
            x = g.Concat(g.Slice(x, [shift], [14], [axis]), g.Slice(x, [0], [shift], [axis]), axis=axis)
        return x

    def regroup(x, split, shape):
        return g.Reshape(g.Transpose(g.Reshape(x, split), perm=[0, 1, 3, 2, 4, 5]), shape)

    x = g.Transpose(g.conv(g.input((1, 3, 56, 56)), 3, 96, 4, 4, pad=0), perm=[0, 2, 3, 1])
    for shift in (0, 3):
        y = g.layer_norm(x, 96)
        y = regroup(roll(y, shift) if shift else y, [1, 2, 7, 2, 7, 96], [4, 49, 96])
        y = attention(g, y, [4, 49, 96], 3, lambda scores: g.Add(scores, g.normal(4, 3, 49, 49)))
        y = regroup(y, [1, 2, 2, 7, 7, 96], [1, 14, 14, 96])
        x = g.Add(x, roll(y, 14 - shift) if shift else y)
        x = g.Add(x, feed_forward(g, g.layer_norm(x, 96), 96))
    corners = [g.Slice(x, [row, column], [14, 14], [1, 2], [2, 2]) for row in (0, 1) for column in (0, 1)]
    x = g.linear(g.layer_norm(g.Concat(*corners, axis=3), 384), 384, 192)
    g.classify(g.Transpose(x, perm=[0, 3, 1, 2]), 192)


def distilbert(g):
    x = g.layer_norm(embed(g, 32, 768), 768)
    padding = g.Equal(g.input((np.arange(32) < 27).astype(np.int64).reshape(1, 32)), 0)
    padding = g.Expand(g.Reshape(padding, [1, 1, 1, 32]), [1, 12, 32, 32])
    lowest = np.finfo(np.float32).min
    x = g.Add(x, attention(g, x, [1, 32, 768], 12, lambda scores: g.Where(padding, lowest, scores)))
    x = g.layer_norm(x, 768)
    x = g.layer_norm(g.Add(x, feed_forward(g, x, 768)), 768)
    g.output("hidden", x)
    g.output("pooled", g.Tanh(g.linear(g.Gather(x, 0, axis=1), 768, 768)))


def gpt2(g):
    x, visible = embed(g, 32, 768), np.tri(32, dtype=bool)
    y = attention(g, g.layer_norm(x, 768), [1, 32, 768], 12, lambda scores: g.Where(visible, scores, -1e4))
    x = g.Add(x, y)
    x = g.Add(x, feed_forward(g, g.layer_norm(x, 768), 768, "tanh"))
    g.output("logits", g.linear(g.layer_norm(x, 768), 768, 1000, bias=False))


def llama(g):
    angles = np.tile(np.outer(np.arange(32), 1e4 ** -(np.arange(32) / 32)), 2).reshape(1, 1, 32, 64)

    def rotate(x):
        turned = g.Concat(g.Neg(g.Slice(x, [32], [64], [3])), g.Slice(x, [0], [32], [3]), axis=3)
        return g.Add(g.Mul(x, np.cos(angles)), g.Mul(turned, np.sin(angles)))

    x, future = embed(g, 32, 512), (np.tri(32) - 1) * 1e4
    x = g.Add(x, attention(g, g.rms_norm(x, 512), [1, 32, 512], 8, lambda y: g.Add(y, future), rotate))
    y = g.rms_norm(x, 512)
    y = g.Mul(g.silu(g.linear(y, 512, 1376, bias=False)), g.linear(y, 512, 1376, bias=False))
    x = g.Add(x, g.linear(y, 1376, 512, bias=False))
    g.output("logits", g.linear(g.rms_norm(x, 512), 512, 1000, bias=False))


def long_attention(g):
    g.output("mixed", attention(g, g.input((1, 1024, 128)), [1, 1024, 128], 2, lambda scores: scores))
