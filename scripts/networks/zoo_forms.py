"""How the graphs of john-rocky/windows-zoo spell common operators.

They were first adapted to a phone's GPU: means go one axis at a time, norms are scaled against overflow, and
transposed convolutions are written out. These forms cost time on an NPU, so they are kept.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

from networks.layers import as_if_trained, biases, constant, depth, double, override, scales, side


def mean(x: Tensor, *axes: int) -> Tensor:
    """As a sum and a product: the published sizes of the measured blobs fit this form, not ReduceMean."""
    return x.sum(axes, keepdim=True) * (1 / math.prod(int(x.shape[axis]) for axis in axes))


def mean_by_axes(x: Tensor) -> Tensor:
    return mean(mean(x, 3), 2)


def mean_by_pools(x: Tensor) -> Tensor:
    while (size := side(x)) > 1:
        x = functional.avg_pool2d(x, size if size % 2 else 2)
    return x


def scaled_norm(x: Tensor, average: Callable[[Tensor], Tensor], divisor: int) -> Tensor:
    small = x * (1 / divisor)
    centred = small - average(small)
    variance = average(centred * centred) * divisor**2
    shape = (1, depth(x), 1, 1)
    return centred * divisor * torch.rsqrt(variance + 1e-5) * scales(*shape) + biases(*shape)


def tanh_gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def use_tanh_gelu(module: nn.Module) -> None:
    from transformers.activations import GELUActivation  # slow to import

    override(module, (GELUActivation, nn.GELU), lambda _, x: tanh_gelu(x))


def pixel_shuffle(x: Tensor) -> Tensor:
    """By 2: a nearest resize, a mask that zeroes the copies, and a one-hot 2x2 convolution."""
    channels, size = depth(x), 2 * side(x)
    mask = constant(np.tile([[1, 0], [0, 0]], (1, 1, size // 2, size // 2)))
    one_hot = np.eye(channels).reshape(channels // 4, 2, 2, channels).transpose(0, 3, 1, 2)
    spread = double(x, "nearest") * mask
    return functional.conv2d(spread, constant(one_hot[..., ::-1, ::-1]), padding=1)[..., :size, :size]


def stem_pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(functional.pad(x, [1] * 4), 3, 2)


def resnet_backbone(layers: int) -> Callable[[Tensor], list[Tensor]]:
    """From an image to its features at strides 8, 16 and 32."""
    net = as_if_trained(torchvision.models.get_model(f"resnet{layers}"))

    def features(x: Tensor) -> list[Tensor]:
        levels = [stem_pool(functional.relu(net.bn1(net.conv1(x))))]
        for stage in (net.layer1, net.layer2, net.layer3, net.layer4):
            levels.append(stage(levels[-1]))
        return levels[2:]

    return features
