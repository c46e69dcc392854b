"""The networks that the compiler is judged on, at full size and with seeded random weights."""

import itertools

import fresh_networks as fresh
import numpy as np
from onnx import TensorProto

IMAGE = (1, 3, 224, 224)


def resnet(g, depths, block, expansion):
    x, channels = g.Relu(g.conv(g.input(IMAGE), 3, 64, 7, 2)), 64
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(depths):
        width = 64 << stage
        for index in range(depth):
            stride = 2 if stage > 0 and index == 0 else 1
            y = block(x, channels, width, stride)
            if (stride, channels) != (1, width * expansion):
                x = g.conv(x, channels, width * expansion, 1, stride, gain=1)
            x, channels = g.Relu(g.Add(y, x)), width * expansion
    classify(g, x, channels)


def classify(g, x, channels):
    weights, bias = g.normal(1000, channels, deviation=channels**-0.5), g.normal(1000, deviation=0.1)
    g.output("logits", g.Gemm(g.Flatten(g.GlobalAveragePool(x)), weights, bias, transB=1))


def resnet18(g):
    def block(x, channels, width, stride):
        return g.conv(g.Relu(g.conv(x, channels, width, 3, stride)), width, width, 3, gain=0.7)

    resnet(g, (2, 2, 2, 2), block, 1)


def resnet50(g):
    def block(x, channels, width, stride):
        x = g.Relu(g.conv(g.Relu(g.conv(x, channels, width)), width, width, 3, stride))
        return g.conv(x, width, 4 * width, gain=0.5)

    resnet(g, (3, 4, 6, 3), block, 4)


def mobilenet_v2(g):
    def activated(*arguments):
        return g.Clip(g.conv(*arguments), 0.0, 6.0)

    x, channels = activated(g.input(IMAGE), 3, 32, 3, 2), 32
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2)]
    for expansion, outputs, depth, first_stride in [*stages, (6, 320, 1, 1)]:
        for index in range(depth):
            wide, stride = channels * expansion, first_stride if index == 0 else 1
            y = activated(x, channels, wide) if expansion > 1 else x
            y = g.conv(activated(y, wide, wide, 3, stride, wide), wide, outputs, gain=1)
            x, channels = g.Add(x, y) if index > 0 else y, outputs
    classify(g, activated(x, channels, 1280), 1280)


def encoder(g, layers=1, tokens=64, width=128, heads=4):
    """As exporters write it: the shapes of its reshapes are computed from those of its tensors."""

    def regroup(x, *rest):
        sizes = g.Shape(x)
        leading = [g.Unsqueeze(g.Gather(sizes, axis), [0]) for axis in (0, 1)]
        return g.Reshape(x, g.Concat(*leading, np.array(rest), axis=0))

    x = g.input((1, tokens, width))
    for _ in range(layers):
        query, key, value = (
            g.Transpose(regroup(g.linear(x, width, width), heads, -1), perm=order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        weights = g.Softmax(g.Div(g.MatMul(query, key), (width / heads) ** 0.5))
        mixed = regroup(g.Transpose(g.MatMul(weights, value), perm=[0, 2, 1, 3]), -1)
        x = g.layer_norm(g.Add(x, g.linear(mixed, width, width)), width)
        y = g.linear(g.Gelu(g.linear(x, width, 4 * width)), 4 * width, width)
        x = g.layer_norm(g.Add(x, y), width)
    g.output("hidden", x)


def vit_small(g):
    x = g.Transpose(g.Reshape(g.conv(g.input(IMAGE), 3, 384, 16, 16, pad=0), [1, 384, 196]), perm=[0, 2, 1])
    x = g.Add(g.Concat(g.normal(1, 1, 384), x, axis=1), g.normal(1, 197, 384))
    for _ in range(12):
        x = transformer_layer(g, x, 197, 384, 6)
    g.output("logits", g.linear(g.Gather(g.layer_norm(x, 384), 0, axis=1), 384, 1000))


def transformer_layer(g, x, tokens, width, heads):
    x = g.Add(x, fresh.attention(g, g.layer_norm(x, width), [1, tokens, width], heads, lambda scores: scores))
    return g.Add(x, fresh.feed_forward(g, g.layer_norm(x, width), width))


def image_filter(g):
    """An image comes in and one goes out, with little work between them, so that layouts matter."""
    x = g.Relu(g.conv(g.input((1, 3, 360, 640)), 3, 16, 3))
    g.output("image", g.conv(g.Relu(g.conv(x, 16, 16, 3)), 16, 3, 3))


def whisper_encoder(g, layers=1):
    """Of Whisper tiny, which has four layers."""
    x = g.input((1, 80, 3000))
    for inputs, stride in ((80, 1), (384, 2)):
        weights = g.normal(384, inputs, 3, deviation=(3 * inputs) ** -0.5)
        x = g.Gelu(g.Conv(x, weights, g.normal(384, deviation=0.1), pads=[1, 1], strides=[stride]))
    x = g.Add(g.Transpose(x, perm=[0, 2, 1]), g.normal(1500, 384))
    for _ in range(layers):
        x = transformer_layer(g, x, 1500, 384, 6)
    g.output("hidden", g.layer_norm(x, 384))


def attention(g, tokens=2048, width=512, heads=8):
    shape = [1, tokens, width]
    g.output("mixed", fresh.attention(g, g.input(tuple(shape)), shape, heads, lambda scores: scores))


def feed_forward(g):
    g.output("y", fresh.feed_forward(g, g.input((1, 1024, 768)), 768))


def perceptron(g, rows=256, widths=(1024, 4096, 1024)):
    x = g.input((rows, widths[0]))
    for inputs, outputs in itertools.pairwise(widths):
        x = g.Relu(g.linear(x, inputs, outputs))
    g.output("y", x)


def embedding(g):
    g.output("rows", g.Gather(g.normal(30522, 384), g.input(g.random.integers(0, 30522, (1, 128)))))


def int8_matmul(g, form, rows, inner, columns):
    """As scripts/networks/graphs.py has them: quantised inside, given as bytes, or with weights as inputs."""
    step, zero = np.float32(1 / 128), np.uint8(128)
    x = g.input(np.ones((rows, inner), np.uint8 if form == "u8" else np.float16))
    if form == "fed8":
        weights = g.Cast(g.input(np.ones((columns, inner), np.int8)), to=TensorProto.FLOAT16)
        product = g.MatMul(x, g.Transpose(weights))
        return g.output("y", g.Mul(product, g.input(np.ones((1, columns), np.float16))))
    if form == "fq":
        x = g.QuantizeLinear(g.Cast(x, to=TensorProto.FLOAT), step, zero)
    weights = g.DequantizeLinear(g.random.integers(-127, 128, (inner, columns), np.int8), step)
    return g.output("y", g.Cast(g.MatMul(g.DequantizeLinear(x, step, zero), weights), to=TensorProto.FLOAT16))
