"""The zoo's detectors, each up to where its host code takes over."""

import numpy as np
import torch
import torchvision
import transformers
from torch import Tensor, nn

from networks.layers import Network, as_if_trained, concat, constant, image, override
from networks.zoo_forms import mean, stem_pool, use_tanh_gelu

# The decoder is not exported, so one layer of it is enough.
DETR_SETTINGS = {"hidden_expansion": 0.5, "decoder_layers": 1, "num_labels": 80}


def ssdlite() -> Network:
    net = as_if_trained(torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None))
    heads = (net.head.classification_head.module_list, net.head.regression_head.module_list)

    def forward(x: Tensor) -> tuple[Tensor, ...]:
        levels = net.backbone(x).values()
        return tuple(head[index](level) for index, level in enumerate(levels) for head in heads)

    return Network(forward, image(320))


def layer_norm_below_peak(norm: nn.Module, x: Tensor) -> Tensor:
    divisor = (x.abs().amax(-1, keepdim=True) * 0.125).clamp(min=1)
    small = x / divisor
    centred = small - mean(small, -1)
    variance = mean(centred * centred, -1) * (divisor * divisor)
    return centred * divisor * torch.rsqrt(variance + norm.eps) * norm.weight + norm.bias


def detr_encoder(net: nn.Module) -> Network:
    as_if_trained(net)
    use_tanh_gelu(net)
    override(net, nn.LayerNorm, layer_norm_below_peak)
    for part in net.modules():
        if isinstance(part, nn.MaxPool2d | nn.AvgPool2d):
            part.ceil_mode = False  # the sizes divide evenly, and torch's rounding up would leave the DPU
        elif "SinePosition" in type(part).__name__:
            table = torch.rand(1, 400, 256)
            part.forward = lambda *_, table=table, **__: table
    valid_anchors = constant((np.arange(8400) % 80 > 0)[None, :, None])

    def forward(x: Tensor) -> tuple[Tensor, Tensor]:
        levels = net.backbone.model(x).feature_maps
        levels = net.encoder([net.encoder_input_proj[index](level) for index, level in enumerate(levels)])
        projections = zip(net.decoder_input_proj, levels.last_hidden_state, strict=True)
        memory = concat(*(project(level).flatten(2).transpose(1, 2) for project, level in projections))
        return net.enc_score_head(net.enc_output(valid_anchors * memory)), memory * 2

    return Network(forward, image(640))


def rtdetr_encoder() -> Network:
    """Of RT-DETRv2 on ResNet-18."""
    backbone = transformers.RTDetrResNetConfig(
        depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], layer_type="basic", out_indices=[2, 3, 4]
    )
    config = transformers.RTDetrV2Config(
        backbone_config=backbone, encoder_in_channels=[128, 256, 512], **DETR_SETTINGS
    )
    net = transformers.RTDetrV2Model(config)
    override(net, nn.MaxPool2d, lambda _, x: stem_pool(x))
    return detr_encoder(net)


def dfine_encoder() -> Network:
    """Of D-FINE-S."""
    backbone = transformers.HGNetV2Config(
        stem_channels=[3, 16, 16],
        stage_in_channels=[16, 64, 256, 512],
        stage_mid_channels=[16, 32, 64, 128],
        stage_out_channels=[64, 256, 512, 1024],
        hidden_sizes=[64, 256, 512, 1024],
        stage_num_blocks=[1, 1, 2, 1],
        stage_numb_of_layers=[3] * 4,
        use_learnable_affine_block=True,
        out_indices=[2, 3, 4],
    )
    config = transformers.DFineConfig(
        backbone_config=backbone, encoder_in_channels=[256, 512, 1024], depth_mult=0.34, **DETR_SETTINGS
    )
    return detr_encoder(transformers.DFineModel(config))
