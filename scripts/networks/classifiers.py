"""Networks that end in scores for a whole image."""

import timm
import torch
import torchvision
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional

from networks.layers import Network, as_if_trained, conv, image, linear, override
from networks.zoo_forms import mean_by_axes, mean_by_pools, resnet_backbone


def timm_traced(name: str) -> Network:
    """Normalised images are signed. That gives an int8 input a zero point, and so another first layer."""
    return Network(as_if_trained(timm.create_model(name)), image(224), calibration_sample=torch.randn_like)


def timm_through_onnx(name: str) -> Network:
    return Network(as_if_trained(timm.create_model(name)), image(224), through_onnx=True)


def torchvision_through_onnx(name: str) -> Network:
    return Network(as_if_trained(torchvision.models.get_model(name)), image(224), through_onnx=True)


def resnet18() -> Network:
    backbone = resnet_backbone(18)

    def forward(x: Tensor) -> Tensor:
        return linear(functional.adaptive_avg_pool2d(backbone(x)[-1], 1).flatten(1), 1081)

    return Network(forward, image(224))


def resnet50_448() -> Network:
    backbone = resnet_backbone(50)

    def forward(x: Tensor) -> tuple[Tensor, Tensor]:
        x = mean_by_axes(backbone(x)[-1]).flatten(1)
        return linear(x, 90).softmax(1), linear(x, 90).softmax(1)

    return Network(forward, image(448))


def efficientnet_b0() -> Network:
    def excite(block: nn.Module, x: Tensor) -> Tensor:
        return x * block.gate(block.conv_expand(block.act1(block.conv_reduce(mean_by_pools(x)))))

    net = as_if_trained(timm.create_model("tf_efficientnet_b0", num_classes=8))
    override(net, SqueezeExcite, excite)
    return Network(net, image(224))


def ufld() -> Network:
    """Ultra-Fast Lane Detection: one of 201 cells, in each of 18 rows, for each of 4 lanes."""
    backbone = resnet_backbone(18)

    def forward(x: Tensor) -> Tensor:
        x = conv(backbone(x)[-1], 8, 1).reshape(1, 1800)
        return linear(functional.relu(linear(x, 2048)), 201 * 18 * 4).reshape(1, 201, 18, 4)

    return Network(forward, image(288, 800))
