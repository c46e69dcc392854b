"""`python -m networks.whole NETWORK FOLDER` writes `model.xml` and `inputs.npz`, for checks of values.

It downloads trained weights where a hub has them by name.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nncf
import numpy as np
import openvino as ov
import timm
import torch
import torchvision
import transformers
from openvino import opset14 as ops
from PIL import Image
from torch import Tensor, nn
from ultralytics.utils import ASSETS

from networks import yolo
from networks.export import converted
from networks.layers import Network, as_if_trained

MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
WHISPER = "openai/whisper-tiny"

Example = tuple[ov.Model, list[Any]]  # a model and its inputs


def photo(size: int) -> Any:
    return Image.open(ASSETS / "bus.jpg").resize((size, size))


def pixels(size: int, *, normalised: bool = True) -> Tensor:
    scaled = np.asarray(photo(size), np.float32) / 255
    return (
        torch.tensor((scaled - MEAN) / DEVIATION if normalised else scaled)
        .permute(2, 0, 1)[None]
        .contiguous()
    )


def traced(net: nn.Module, forward: Callable[..., Any], *inputs: Tensor) -> Example:
    net.eval().requires_grad_(False)
    return converted(Network(forward, inputs)), [x.numpy() for x in inputs]


def standardise(net: nn.Module, run: Callable[[], Any]) -> None:
    """Gives each convolution's outputs a spread of 1, so that an untrained network follows its input."""

    def rescale(convolution: nn.Conv2d, _: Any, y: Tensor) -> Tensor:
        spread = y.std()
        convolution.weight /= spread
        if convolution.bias is None:
            return y / spread
        shift = 1 - y.mean((0, 2, 3)) / spread
        convolution.bias.copy_(convolution.bias / spread + shift)
        return y / spread + shift[:, None, None]

    parts = [part for name, part in net.named_modules() if isinstance(part, nn.Conv2d) and "dfl" not in name]
    hooks = [part.register_forward_hook(rescale) for part in parts]
    run()
    for hook in hooks:
        hook.remove()


def yolo11n_float() -> Example:
    """Untrained. The outputs are the boxes' centres, their sizes and the classes' scores."""
    network, x = yolo.detector("yolo11n", 640), pixels(640, normalised=False)
    standardise(network.forward, lambda: network.forward(x))
    model = converted(network)
    parts = ops.variadic_split(model.get_results()[0].input_value(0), 1, [2, 2, 80]).outputs()
    return ov.Model(parts, model.get_parameters()), [x.numpy()]


def yolo11n_int8() -> Example:
    model, inputs = yolo11n_float()
    quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
    settings = yolo.spare_the_decoding(model)
    return nncf.quantize(
        model, nncf.Dataset(inputs), subset_size=1, advanced_parameters=quick, **settings
    ), inputs


def ssd_with_nms() -> Example:
    """Untrained. The outputs are every box, its scores, and the indices of those that are kept."""
    net = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=5)
    x = pixels(320)
    standardise(as_if_trained(net), lambda: net.head(list(net.backbone(x).values())))
    anchors = net.anchor_generator(
        torchvision.models.detection.image_list.ImageList(x, [(320, 320)]), list(net.backbone(x).values())
    )[0]

    def forward(x: Tensor) -> tuple[Tensor, Tensor]:
        heads = net.head(list(net.backbone(x).values()))
        boxes = net.box_coder.decode_single(heads["bbox_regression"][0], anchors / 320)
        return boxes[None], heads["cls_logits"].softmax(-1).transpose(1, 2)[:, 1:]

    model, inputs = traced(net, forward, x)
    boxes, scores = (result.input_value(0) for result in model.get_results())
    kept = ops.non_max_suppression(
        boxes,
        scores,
        np.int32(20),
        np.float32(0.5),
        np.float32(0),
        sort_result_descending=False,
        output_type="i32",
    )
    return ov.Model([boxes, scores, kept.output(0)], model.get_parameters()), inputs


def spectrogram() -> Tensor:
    """Of two rising tones."""
    seconds = np.arange(80_000) / 16_000
    sound = 0.2 * np.sin(900 * seconds**2) + 0.1 * np.sin(3000 * seconds**1.5)
    return transformers.WhisperFeatureExtractor()(
        sound, sampling_rate=16_000, return_tensors="pt"
    ).input_features


def whisper_encoder() -> Example:
    net = transformers.WhisperModel.from_pretrained(WHISPER).encoder
    return traced(net, lambda x: net(x).last_hidden_state, spectrogram())


def whisper_decoder() -> Example:
    net = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER).requires_grad_(False)
    tokens = transformers.AutoTokenizer.from_pretrained(WHISPER)(
        "A tone rises, and another one follows it.", return_tensors="pt"
    ).input_ids

    def forward(tokens: Tensor, heard: Tensor) -> Tensor:
        return net.proj_out(
            net.model.decoder(tokens, encoder_hidden_states=heard, use_cache=False).last_hidden_state
        )

    return traced(net, forward, tokens, net.model.encoder(spectrogram()).last_hidden_state)


def dinov2_small() -> Example:
    net = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return traced(net, lambda x: net(x).last_hidden_state, pixels(224))


def detr() -> Example:
    net = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return traced(net, lambda x: net(x, return_dict=False)[:2], pixels(640))


def camera() -> Example:
    """ResNet-18 on a frame of NV12, which the NPU converts, resizes and normalises."""
    net = timm.create_model("resnet18.a1_in1k", pretrained=True)
    steps = ov.preprocess.PrePostProcessor(traced(net, net, pixels(224))[0])
    frame = steps.input().tensor().set_element_type(ov.Type.u8).set_spatial_static_shape(480, 480)
    frame.set_color_format(ov.preprocess.ColorFormat.NV12_SINGLE_PLANE)
    work = (
        steps.input()
        .preprocess()
        .convert_element_type(ov.Type.f32)
        .convert_color(ov.preprocess.ColorFormat.RGB)
    )
    work.resize(ov.preprocess.ResizeAlgorithm.RESIZE_LINEAR).mean(list(255 * MEAN)).scale(
        list(255 * DEVIATION)
    )
    steps.input().model().set_layout(ov.Layout("NCHW"))
    planes = np.asarray(photo(480).convert("YCbCr"))
    return steps.build(), [
        np.concatenate([planes[..., 0], planes[::2, ::2, 1:].reshape(240, 480)])[None, ..., None]
    ]


if __name__ == "__main__":
    torch.manual_seed(0)
    model, inputs = globals()[sys.argv[1]]()
    for kind, ports in (("input", model.inputs), ("output", model.outputs)):
        for index, port in enumerate(ports):
            port.get_tensor().set_names({f"{kind}{index}"})
    ov.save_model(model, Path(sys.argv[2], "model.xml"), compress_to_fp16=False)
    np.savez(Path(sys.argv[2], "inputs"), **{f"input{index}": x for index, x in enumerate(inputs)})
