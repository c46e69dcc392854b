"""Writes an architecture with random weights as ONNX, with inputs and ONNX Runtime's outputs."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
import transformers
from onnxruntime import quantization

from architectures import VOCABULARY, Architecture, Input, Quantisation
from coverage_results import Tensors

CALIBRATION_SEEDS = range(4)


def draw_signal(shape: tuple[int, ...], random: np.random.Generator) -> Any:
    """Patches of several sizes over an offset. To a pooling layer, all white noise looks the same."""
    values = np.zeros(shape)
    for patch in (1, 4, 16, 64):
        coarse = random.normal(size=[-(-size // patch) if size > 3 else size for size in shape])
        spread = np.ix_(*[np.arange(size) // (patch if size > 3 else 1) for size in shape])
        values += random.uniform(0.1, 0.8) * coarse[spread]
    offset = random.normal(0, 0.5, [size if size <= 3 else 1 for size in shape])
    return (values + offset).astype(np.float32)


def draw(tensor: Input, random: np.random.Generator) -> Any:
    if tensor.kind == "signal":
        return draw_signal(tensor.shape, random)
    if tensor.kind == "tokens":
        return random.integers(4, VOCABULARY, tensor.shape)
    mask = np.ones(tensor.shape, np.int64)
    mask[..., -tensor.shape[-1] // 3 :] = 0
    return mask


def draw_inputs(architecture: Architecture, seed: int) -> Tensors:
    random = np.random.default_rng(seed)
    return {name: draw(tensor, random) for name, tensor in architecture.inputs.items()}


def build(architecture: Architecture) -> Any:
    if architecture.library == "timm":
        return timm.create_model(architecture.model, **architecture.settings)
    if architecture.library == "torchvision":
        return torchvision.models.get_model(architecture.model, **architecture.settings)
    config = transformers.AutoConfig.for_model(architecture.model, **architecture.settings)
    config.use_cache = False
    return getattr(transformers, architecture.head).from_config(config)


def tensors_in(result: Any) -> list[Any]:
    if isinstance(result, torch.Tensor):
        return [result]
    parts = result.values() if isinstance(result, dict) else result
    return [tensor for part in parts if part is not None for tensor in tensors_in(part)]


def with_plain_signature(model: Any, architecture: Architecture) -> Any:
    """A module from tensors in the order of the inputs to a tuple of tensors."""

    def forward(self: Any, *inputs: Any) -> tuple[Any, ...]:
        if architecture.library == "transformers":
            return tuple(tensors_in(self.model(**dict(zip(architecture.inputs, inputs, strict=True)))))
        return tuple(tensors_in(self.model(*inputs)))

    module = type("Exported", (torch.nn.Module,), {"forward": forward})()
    module.model = model
    return module.eval()


def redraw_constant_parameters(model: Any) -> None:
    """Libraries start scales at 0, 1e-6 or 1 and biases at 0, which would hide faults in whole branches."""
    for name, parameter in model.named_parameters():
        if parameter.min() != parameter.max():
            continue
        last = name.rsplit(".", 1)[-1]
        if "bias" in last or "beta" in last or (parameter.dim() > 1 and parameter.max() == 0):
            parameter.normal_(0, 0.1)
        elif parameter.max() < 0.5:
            parameter.uniform_(0.1, 0.5)
        else:
            parameter.mul_(torch.empty_like(parameter).uniform_(0.7, 1.3))


def keep_activations_near_one(model: Any, inputs: tuple[Any, ...]) -> None:
    """Scales each layer's weights, and sets each batch norm's statistics, in one pass over the inputs."""
    seen = set()

    def scale_weights(layer: Any, arguments: Any, result: Any) -> Any:
        if layer in seen:
            return result
        seen.add(layer)
        unbiased = result - layer.forward(torch.zeros_like(arguments[0]), *arguments[1:])
        layer.weight.div_(unbiased.square().mean().sqrt().clamp(min=1e-6))
        return layer.forward(*arguments)

    def set_statistics(norm: Any, arguments: Any) -> None:
        # Taking out the true mean would make a deep random network chaotic, unlike a trained one.
        power = arguments[0].square().mean()
        norm.running_mean.normal_(0, 0.1).mul_(power.sqrt())
        norm.running_var.uniform_(0.7, 1.3).mul_(power)

    with contextlib.ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.modules.conv._ConvNd):
                hooks.enter_context(layer.register_forward_hook(scale_weights))
            elif getattr(layer, "running_var", None) is not None:
                hooks.enter_context(layer.register_forward_pre_hook(set_statistics))
        model(*inputs)


def write_float_model(architecture: Architecture, path: Path, default_weights: bool) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = with_plain_signature(build(architecture), architecture)
    inputs = tuple(torch.from_numpy(values) for values in draw_inputs(architecture, 0).values())
    with torch.no_grad():
        if not default_weights:
            redraw_constant_parameters(model)
            keep_activations_near_one(model, inputs)
    torch.onnx.export(
        model.requires_grad_(False),
        inputs,
        path,
        input_names=list(architecture.inputs),
        dynamo=architecture.dynamo_opset is not None,
        opset_version=architecture.dynamo_opset or 17,
    )


def quantise(architecture: Architecture, scheme: Quantisation, source: Path, path: Path) -> None:
    samples = (draw_inputs(architecture, seed) for seed in CALIBRATION_SEEDS)
    reader = type("Samples", (), {"get_next": lambda _: next(samples, None)})()
    types = {"u8": quantization.QuantType.QUInt8, "i8": quantization.QuantType.QInt8}
    quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
    quantization.quantize_static(
        source,
        path,
        reader,
        quant_format=quantization.QuantFormat.QDQ,
        per_channel=scheme.per_channel,
        activation_type=types[scheme.activations],
        weight_type=types[scheme.weights],
        # A mask of -3.4e38 has no useful range, so text models are quantised at their products alone.
        op_types_to_quantize=["MatMul", "Gemm"] if "attention_mask" in architecture.inputs else None,
    )


def reference_outputs(path: Path, samples: list[Tensors], optimised: bool) -> list[Tensors]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if optimised:
        # Without it, a CPU that lacks VNNI saturates its sums of bytes, which would widen the tolerance.
        options.add_session_config_entry("session.x64quantprecision", "1")
    else:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return [dict(zip(names, session.run(names, inputs), strict=True)) for inputs in samples]


def save(path: Path, tensors: dict[str, Any]) -> None:
    np.savez(path, **tensors)


def export(architecture: Architecture, folder: Path, default_weights: bool) -> None:
    path = folder / "model.onnx"
    samples = [draw_inputs(architecture, seed) for seed in (0, 1)]
    if architecture.quantisation:
        source = folder / "float.onnx"
        write_float_model(architecture, source, default_weights)
        quantise(architecture, architecture.quantisation, source, path)
        source.unlink()
        save(folder / "optimised.npz", reference_outputs(path, samples[:1], optimised=True)[0])
    else:
        write_float_model(architecture, path, default_weights)
    reference, other = reference_outputs(path, samples, optimised=False)
    save(folder / "inputs.npz", samples[0])
    save(folder / "other.npz", other)
    save(folder / "reference.npz", reference)
