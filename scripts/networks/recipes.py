"""What the name of a network stands for."""

import re
from dataclasses import dataclass
from typing import Literal

from vpu_sim._intel.tools import ToolError

Precision = Literal["fp32", "fp16", "int8"]


@dataclass(frozen=True)
class Recipe:
    builder: str  # MODULE.FUNCTION in this package: a name, as importing it takes torch
    arguments: tuple[str | int, ...] = ()
    precision: Precision = "fp16"  # of the weights in the model file


TIMM_THROUGH_ONNX = (
    r"efficientnet_b0|ese_vovnet19b_dw|mobilenetv2_\d+d?|mobilenetv3_small_\d+|resnet\d+|vgg\d+"
)

# The groups of a pattern are the arguments of its builder.
FAMILIES = {
    rf"({TIMM_THROUGH_ONNX})": "classifiers.timm_through_onnx",
    r"(shufflenet_v2_x\d_\d)": "classifiers.torchvision_through_onnx",
    r"(yolo(?:v8|11|26)[nsmlx])_(\d+)": "yolo.detector",
    r"bert_l(\d+)_s(\d+)": "sequences.bert",
    r"matmul_(fq|u8)_(\d+)x(\d+)x(\d+)": "graphs.int8_matmul",
    r"matmul_fed8_(\d+)x(\d+)x(\d+)": "graphs.matmul_with_fed_weights",
}

SINGLES = {
    "age-gender-head": Recipe("graphs.age_gender_head", precision="fp32"),
    "mobilenetv2-int8": Recipe("classifiers.timm_traced", ("mobilenetv2_100",), "int8"),
    "resnet50-fp16-timing": Recipe("classifiers.timm_traced", ("resnet50",)),
    "resnet50-int8-timing": Recipe("classifiers.timm_traced", ("resnet50",), "int8"),
}

# The networks of john-rocky/windows-zoo, each named zoo_FUNCTION.
ZOO = {
    "classifiers": ("efficientnet_b0", "resnet18", "resnet50_448", "ufld"),
    "dense": ("bisenet", "dmcount", "edsr", "mlsd_tiny", "modnet", "nafnet_gopro", "style", "u2net"),
    "detectors": ("dfine_encoder", "rtdetr_encoder", "ssdlite"),
    "pose": ("rtmpose_m_face", "rtmpose_s"),
    "sequences": ("dac_decoder", "dinov2_s", "wav2vec2_frontend"),
}
SINGLES |= {
    f"zoo_{name}": Recipe(f"{module}.{name}", precision="fp32") for module in ZOO for name in ZOO[module]
}


def recipe_of(network: str) -> Recipe:
    if network in SINGLES:
        return SINGLES[network]
    for pattern, builder in FAMILIES.items():
        if match := re.fullmatch(pattern, network.removesuffix("-int8")):
            arguments = tuple(int(word) if word.isdigit() else word for word in match.groups())
            return Recipe(builder, arguments, "int8" if network.endswith("-int8") else "fp16")
    raise ToolError(f"scripts/networks/recipes.py has no recipe for {network}")
