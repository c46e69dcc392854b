"""Layers as functions that draw their own weights, so that a network is one function, traced once.

A library's module cannot be made while tracing, so a builder makes it first and its function calls it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import MethodType
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

# NumPy's, because a trace records torch's random numbers as operators, and these as constants.
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Network:
    forward: Callable[..., Any]
    inputs: tuple[Tensor, ...]
    through_onnx: bool = False
    calibration_sample: Callable[[Tensor], Tensor] = torch.rand_like
    # From the converted model to the arguments of nncf.quantize.
    quantisation: Callable[[Any], dict[str, Any]] = lambda _: {}

    def module(self) -> nn.Module:
        if isinstance(self.forward, nn.Module):
            return self.forward
        return type("Function", (nn.Module,), {"forward": lambda _, *inputs: self.forward(*inputs)})().eval()


def image(height: int, width: int | None = None, channels: int = 3) -> tuple[Tensor]:
    return (torch.rand(1, channels, height, width or height),)


def as_if_trained(module: nn.Module) -> nn.Module:
    """A new module has biases of 0 and scales of 1, which conversion would remove."""
    for name, values in module.state_dict().items():
        if values.is_floating_point() and (values.ndim == 1 or name.endswith("alpha")):
            is_scale = name.endswith(("weight", "running_var", "alpha", "scale"))
            values.uniform_(*((0.8, 1.2) if is_scale else (0.01, 0.1)))
    return module.eval().requires_grad_(False)


def override(module: nn.Module, kind: Any, forward: Callable[[nn.Module, Tensor], Tensor]) -> None:
    """Makes every part of this kind compute `forward(part, x)`."""
    for part in module.modules():
        if isinstance(part, kind):
            part.forward = MethodType(forward, part)


def constant(values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))


def weights(*shape: int) -> Tensor:
    return constant(random.uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:])))


def scales(*shape: int) -> Tensor:
    return constant(random.uniform(0.8, 1.2, shape))


def biases(*shape: int) -> Tensor:
    return constant(random.uniform(0.01, 0.1, shape))


def depth(x: Tensor) -> int:
    """The channels, as a number: a traced shape would stay in the graph."""
    return int(x.shape[1])


def side(x: Tensor) -> int:
    return int(x.shape[2])


def concat(*parts: Tensor) -> Tensor:
    return torch.cat(parts, 1)


def linear(x: Tensor, features: int, bias: bool = True) -> Tensor:
    return functional.linear(x, weights(features, int(x.shape[-1])), biases(features) if bias else None)


def conv(
    x: Tensor,
    channels: int,
    kernel: int = 3,
    stride: int = 1,
    *,
    dilation: int = 1,
    groups: int = 1,
    bias: bool = True,
    padded: bool = True,
) -> Tensor:
    """Its bias also stands for a batch norm that follows it."""
    filters = weights(channels, depth(x) // groups, kernel, kernel)
    padding = dilation * (kernel // 2) if padded else 0
    return functional.conv2d(
        x, filters, biases(channels) if bias else None, stride, padding, dilation, groups
    )


def conv_relu(x: Tensor, *sizes: int, **options: Any) -> Tensor:
    return functional.relu(conv(x, *sizes, **options))


def resize(x: Tensor, size: int, mode: str = "bilinear") -> Tensor:
    return functional.interpolate(x, size=(size, size), mode=mode)


def double(x: Tensor, mode: str = "bilinear") -> Tensor:
    return resize(x, 2 * side(x), mode)
