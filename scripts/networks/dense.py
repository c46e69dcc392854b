"""The zoo's networks from an image to an image or a map."""

import numpy as np
import torch
import torchvision
from torch import Tensor
from torch.nn import functional

from networks.layers import (
    Network,
    as_if_trained,
    biases,
    concat,
    constant,
    conv,
    conv_relu,
    depth,
    double,
    image,
    resize,
    scales,
    side,
)
from networks.zoo_forms import mean, mean_by_axes, mean_by_pools, pixel_shuffle, resnet_backbone, scaled_norm


def dmcount() -> Network:
    """Crowd counting on VGG-19."""
    # A bilinear resize from 32 to 64 along one axis, as a matrix.
    stretch = constant(np.maximum(0, 1 - abs(np.arange(32)[:, None] - np.linspace(0, 31, 64))))

    def forward(x: Tensor) -> Tensor:
        for stage, (channels, layers) in enumerate(((64, 2), (128, 2), (256, 4), (512, 4), (512, 4))):
            if stage:
                x = functional.max_pool2d(x, 2)
            for _ in range(layers):
                x = conv_relu(x, channels)
        x = (x.transpose(2, 3) @ stretch).transpose(2, 3) @ stretch
        return conv_relu(conv_relu(conv_relu(x, 256), 128), 1, 1)

    return Network(forward, image(512))


def edsr() -> Network:
    """Super-resolution by 4."""

    def forward(x: Tensor) -> Tensor:
        x = first = conv(x, 64)
        for _ in range(16):
            x = conv(conv_relu(x, 64), 64) + x
        x = conv(x, 64) + first
        for _ in range(2):
            x = pixel_shuffle(conv(x, 256))
        return conv(x, 3)

    return Network(forward, image(128))


def style() -> Network:
    """Johnson et al.'s style transfer."""

    def pad_and_conv(x: Tensor, channels: int, kernel: int = 3, stride: int = 1) -> Tensor:
        return conv(functional.pad(x, [kernel // 2] * 4), channels, kernel, stride, padded=False)

    def normed(x: Tensor, *sizes: int) -> Tensor:
        return scaled_norm(pad_and_conv(x, *sizes), mean_by_axes, 4)

    def forward(x: Tensor) -> Tensor:
        for sizes in ((32, 9, 1), (64, 3, 2), (128, 3, 2)):
            x = normed(x, *sizes).relu()
        for _ in range(5):
            x = normed(normed(x, 128).relu(), 128) + x
        for channels in (64, 32):
            x = normed(double(x, "nearest"), channels).relu()
        return pad_and_conv(x, 3, 9)

    return Network(forward, image(256))


def bisenet() -> Network:
    """Face parsing into 19 classes."""
    backbone = resnet_backbone(18)

    def refine(x: Tensor) -> Tensor:
        x = conv_relu(x, 128)
        return x * conv(mean(x, 2, 3), 128, 1).sigmoid()

    def forward(picture: Tensor) -> Tensor:
        fine, middle, coarse = backbone(picture)
        x = resize(conv_relu(mean(coarse, 2, 3), 128, 1), side(coarse), "nearest")
        for level in (coarse, middle):
            x = conv_relu(double(refine(level) + x, "nearest"), 128)
        x = conv_relu(concat(fine, x), 256, 1)
        x = x * conv(conv_relu(mean(x, 2, 3), 64, 1, bias=False), 256, 1, bias=False).sigmoid() + x
        return resize(conv(conv_relu(x, 256), 19, 1, bias=False), side(picture))

    return Network(forward, image(512))


def u2net() -> Network:
    """Portrait drawing."""

    def residual_u(x: Tensor, pools: int, inner: int, channels: int) -> Tensor:
        dilations = [1] * (pools + 1) + [2] if pools else [1, 2, 4, 8]
        x = first = conv_relu(x, channels)
        skips = []
        for level, dilation in enumerate(dilations):
            x = conv_relu(functional.max_pool2d(x, 2) if 0 < level <= pools else x, inner, dilation=dilation)
            skips.append(x)
        for level in reversed(range(len(dilations) - 1)):
            x = concat(double(x) if level < pools else x, skips[level])
            x = conv_relu(x, inner if level else channels, dilation=dilations[level])
        return x + first

    def forward(picture: Tensor) -> Tensor:
        skips = [residual_u(picture, 5, 32, 64)]
        for sizes in ((4, 32, 128), (3, 64, 256), (2, 128, 512), (0, 256, 512), (0, 256, 512)):
            skips.append(residual_u(functional.max_pool2d(skips[-1], 2), *sizes))
        levels = [skips.pop()]
        for sizes in ((0, 256, 512), (2, 128, 256), (3, 64, 128), (4, 32, 64), (5, 16, 64)):
            levels.insert(0, residual_u(concat(double(levels[0]), skips.pop()), *sizes))
        finest, *others = (conv(level, 1) for level in levels)
        return conv(concat(finest, *(resize(other, side(picture)) for other in others)), 1, 1).sigmoid()

    return Network(forward, image(512))


def mlsd_tiny() -> Network:
    """Line segments, on the start of a MobileNetV2 that is padded as TensorFlow does."""

    def conv_relu6(x: Tensor, channels: int, stride: int, groups: int = 1) -> Tensor:
        if stride == 2:
            x = functional.pad(x, [0, 1, 0, 1])
        return functional.relu6(conv(x, channels, 3, stride, groups=groups, padded=stride == 1))

    def bottleneck(x: Tensor, channels: int, stride: int) -> Tensor:
        wide = 6 * depth(x)
        return conv(conv_relu6(functional.relu6(conv(x, wide, 1)), wide, stride, groups=wide), channels, 1)

    def forward(x: Tensor) -> Tensor:
        x = conv(conv_relu6(conv_relu6(x, 32, 2), 32, 1, groups=32), 16, 1)
        levels = []
        for channels, residuals in ((24, 1), (32, 2), (64, 3)):
            x = bottleneck(x, channels, 2)
            for _ in range(residuals):
                x = x + bottleneck(x, channels, 1)
            levels.append(x)
        for level, channels in ((levels[1], 64), (levels[0], 32)):
            x = concat(conv_relu(level, channels, 1), double(conv_relu(x, channels, 1)))
            x = conv_relu(conv_relu(x, 2 * channels) + x, 64)
        return double(conv(conv_relu(conv_relu(x, 64, dilation=5), 64), 16, 1)[:, 7:])

    return Network(forward, image(512, channels=4))


def modnet() -> Network:
    """Portrait matting."""
    backbone = as_if_trained(torchvision.models.mobilenet_v2().features)

    def unit(x: Tensor, channels: int, *sizes: int) -> Tensor:
        """Half of the channels get a batch norm, and half an instance norm."""
        half = channels // 2
        batch, instance = conv(x, channels, *sizes).chunk(2, 1)
        centred = instance - mean_by_pools(instance)
        batch = functional.batch_norm(batch, biases(half), scales(half), scales(half), biases(half))
        return concat(batch, centred * torch.rsqrt(mean_by_pools(centred * centred) + 1e-5)).relu()

    def forward(picture: Tensor) -> Tensor:
        x, levels = picture, []
        for block in backbone:
            x = block(x)
            levels.append(x)
        squeezed = conv_relu(functional.adaptive_avg_pool2d(x, 1), 320, 1, bias=False)
        x = x * conv(squeezed, 1280, 1, bias=False).sigmoid()
        coarse = double(unit(double(unit(double(x), 96, 5)), 32, 5))
        early = unit(levels[1], 32, 1)
        x = concat(unit(concat(resize(picture, 256), early), 32, 3, 2), unit(levels[3], 32, 1))
        x = concat(unit(x, 64), coarse, resize(picture, 128))
        for channels in (64, 64, 32):
            x = unit(x, channels)
        x = concat(double(x), early)
        for channels in (64, 32, 32, 32):
            x = unit(x, channels)
        x = unit(concat(double(unit(coarse, 32, 5)), x), 32)
        return conv(unit(concat(double(x), picture), 16), 1, 1).sigmoid()

    return Network(forward, image(512))


def nafnet_gopro() -> Network:
    """Deblurring."""

    def widen(x: Tensor) -> Tensor:
        return conv(scaled_norm(x, lambda values: mean(values, 1), 128), 2 * depth(x), 1)

    def gate(x: Tensor) -> Tensor:
        return torch.mul(*x.chunk(2, 1))

    def block(x: Tensor) -> Tensor:
        channels = depth(x)
        y = gate(conv(widen(x), 2 * channels, groups=2 * channels))
        x = x + conv(y * conv(mean_by_axes(y), channels, 1), channels, 1) * scales(1, channels, 1, 1)
        return x + conv(gate(widen(x)), channels, 1) * scales(1, channels, 1, 1)

    def forward(picture: Tensor) -> Tensor:
        x, skips = conv(picture, 32), []
        for blocks in (1, 1, 1, 28):
            for _ in range(blocks):
                x = block(x)
            skips.append(x)
            x = conv(x, 2 * depth(x), 2, 2, padded=False)
        x = block(x)
        for skip in reversed(skips):
            x = block(pixel_shuffle(conv(x, 2 * depth(x), 1, bias=False)) + skip)
        return conv(x, 3) + picture

    return Network(forward, image(256))
