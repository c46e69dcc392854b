"""`python -m networks.export NETWORK MODEL.xml [--u8]` writes a network as OpenVINO IR.

With MODEL.onnx it writes PyTorch's own export, in floats, for the reference compiler.
"""

import argparse
import importlib
import tempfile
from pathlib import Path

import numpy as np
import openvino
import torch

from networks.layers import Network
from networks.recipes import recipe_of

PATTERN_VALUES = [*range(-120, -8), *range(8, 120)]
PATTERN_PERIOD = 13
FEWEST_PATTERNED = 4096
WEIGHT_READERS = {
    "Add",
    "Convert",
    "Convolution",
    "Gather",
    "GroupConvolution",
    "MatMul",
    "Reshape",
    "Transpose",
}


def converted(network: Network) -> openvino.Model:
    module, inputs = network.module(), network.inputs
    if network.through_onnx:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "model.onnx")
            torch.onnx.export(module, inputs, path, dynamo=False, opset_version=14)
            return openvino.convert_model(path)
    with torch.no_grad():
        traced = torch.jit.trace(module, inputs, strict=False, check_trace=False)
        return openvino.convert_model(traced, example_input=inputs, input=[list(x.shape) for x in inputs])


def quantised(model: openvino.Model, network: Network) -> openvino.Model:
    """Only the graph matters, so two random samples calibrate it."""
    import nncf  # slow to import

    samples = [[network.calibration_sample(x).numpy() for x in network.inputs] for _ in range(2)]
    quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
    options = network.quantisation(model)
    return nncf.quantize(model, nncf.Dataset(samples), subset_size=2, advanced_parameters=quick, **options)


def is_dense_weight(node: openvino.Node) -> bool:
    """Masks and one-hot kernels are not: their zeros are part of the network, and the compiler uses them."""
    return (
        node.get_type_name() == "Constant"
        and node.data.size >= FEWEST_PATTERNED
        and node.data.dtype in (np.int8, np.float16, np.float32)
        and np.count_nonzero(node.data) >= node.data.size / 2
        and any(
            use.get_node().get_type_name() in WEIGHT_READERS for use in node.output(0).get_target_inputs()
        )
    )


def pattern_weights(model: openvino.Model) -> None:
    """A repeating pattern has no zeros for the compiler to skip, and makes blobs that compress well."""
    for position, node in enumerate(model.get_ordered_ops()):
        if is_dense_weight(node):
            old = node.data
            pattern = np.random.default_rng(position).choice(PATTERN_VALUES, PATTERN_PERIOD, replace=False)
            pattern = (pattern if old.dtype == np.int8 else pattern / 4096).astype(old.dtype)
            repeated = np.tile(pattern, old.size // PATTERN_PERIOD + 1)[: old.size]
            new = openvino.op.Constant(repeated.reshape(old.shape))
            new.set_friendly_name(node.get_friendly_name())
            openvino.utils.replace_node(node, new)


def with_u8_input(model: openvino.Model) -> openvino.Model:
    """As benchmark_app feeds an image."""
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input(0).tensor().set_element_type(openvino.Type.u8)
    return steps.build()


def export(name: str, path: Path, u8_input: bool) -> None:
    recipe = recipe_of(name)
    module, function = recipe.builder.split(".")
    builder = getattr(importlib.import_module(f"networks.{module}"), function)
    torch.manual_seed(0)
    built = builder(*recipe.arguments)
    if path.suffix == ".onnx":
        torch.onnx.export(built.module(), built.inputs, path, dynamo=False, opset_version=17)
        return
    model = converted(built) if isinstance(built, Network) else built
    model.set_friendly_name(name.split("-")[0])
    for kind, ports in (("input", model.inputs), ("output", model.outputs)):
        for index, port in enumerate(ports):
            port.get_tensor().set_names({f"{kind}{index}"})
    if recipe.precision == "int8":
        model = quantised(model, built)
    pattern_weights(model)
    if u8_input:
        model = with_u8_input(model)
    openvino.save_model(model, path, compress_to_fp16=recipe.precision == "fp16")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network")
    parser.add_argument("model", type=Path)
    parser.add_argument("--u8", action="store_true")
    arguments = parser.parse_args()
    export(arguments.network, arguments.model, arguments.u8)
