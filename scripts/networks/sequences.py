"""Transformers and audio networks."""

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from networks.layers import (
    Network,
    as_if_trained,
    biases,
    concat,
    constant,
    conv,
    image,
    override,
    scales,
    weights,
)
from networks.zoo_forms import mean, tanh_gelu, use_tanh_gelu


def bert(layers: int, tokens: int) -> Network:
    """Of width 384, with the three inputs and the additive mask of the usual ONNX export."""
    config = transformers.BertConfig(
        hidden_size=384, intermediate_size=1536, num_hidden_layers=layers, attn_implementation="eager"
    )
    net = as_if_trained(transformers.BertModel(config, add_pooling_layer=False))

    def forward(ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        penalty = (1 - mask[:, None, None].float()) * torch.finfo(torch.float32).min
        return net.encoder(net.embeddings(input_ids=ids, token_type_ids=types), attention_mask=penalty)[0]

    ids = torch.randint(config.vocab_size, (1, tokens))
    return Network(forward, (ids, torch.ones_like(ids), torch.zeros_like(ids)), through_onnx=True)


def dinov2_s() -> Network:
    width, heads, tokens = 384, 6, 1025

    def norm(x: Tensor) -> Tensor:
        centred = x - mean(x, -1)
        variance = mean((centred * (1 / 64)).pow(2), -1) * 4096.0
        return centred * torch.rsqrt(variance + 1e-6) * scales(width) + biases(width)

    def project(x: Tensor, features: int) -> Tensor:
        return x @ weights(features, int(x.shape[-1])).t() + biases(features)

    def attention(x: Tensor) -> Tensor:
        parts = project(x, 3 * width).split(width, -1)
        query, key, value = (part.view(1, tokens, heads, width // heads).transpose(1, 2) for part in parts)
        mixed = ((query * 0.125) @ key.transpose(2, 3)).softmax(-1) @ value
        return project(mixed.transpose(1, 2).reshape(1, tokens, width), width)

    def forward(x: Tensor) -> Tensor:
        patches = conv(x, width, 14, 14, padded=False).flatten(2).transpose(1, 2)
        x = concat(biases(1, 1, width), patches) + biases(1, tokens, width)
        for _ in range(12):
            x = x + attention(norm(x))
            x = x + project(tanh_gelu(project(norm(x), 4 * width)), width)
        return norm(x)[:, 1:]

    return Network(forward, image(448))


def wav2vec2_frontend() -> Network:
    """The convolutions before the transformer, on a second of sound."""
    net = as_if_trained(transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(num_hidden_layers=1)))
    use_tanh_gelu(net)
    first, *others = net.feature_extractor.conv_layers

    def forward(x: Tensor) -> Tensor:
        x = first.conv(x[:, None]).reshape(1, 512, 1, -1)
        x = x - mean(x, 2, 3)
        x = (x * torch.rsqrt(mean(x.pow(2), 2, 3) + 1e-5)).reshape(1, 512, -1)
        x = tanh_gelu(x * scales(1, 512, 1) + biases(1, 512, 1))
        for layer in others:
            x = layer(x)
        return net.feature_projection(x.transpose(1, 2))[0]

    return Network(forward, (torch.rand(1, 16000),))


def zero_stuffed_conv(layer: nn.Module, x: Tensor) -> Tensor:
    """ConvTranspose1d as a nearest resize, a mask that zeroes the copies, and a convolution."""
    (stride,), (crop,), (kernel,) = layer.stride, layer.padding, layer.kernel_size
    length = int(x.shape[2]) * stride
    mask = constant((np.arange(length) % stride == 0)[None, None])
    x = functional.interpolate(x[:, :, None], (1, length)).squeeze(2) * mask
    filters = weights(layer.out_channels, layer.in_channels, kernel)
    return functional.conv1d(x, filters, layer.bias, padding=kernel - 1)[..., crop : length + stride - crop]


def dac_decoder() -> Network:
    """Of the Descript Audio Codec at 16 kHz, for a second of sound."""
    config = transformers.DacConfig(downsampling_ratios=[2, 4, 5, 8], n_codebooks=12, sampling_rate=16000)
    decoder = as_if_trained(transformers.DacModel(config).decoder)
    override(decoder, nn.ConvTranspose1d, zero_stuffed_conv)
    return Network(decoder, (torch.rand(1, 1024, 50),))
