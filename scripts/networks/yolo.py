"""Ultralytics' detectors, as its exporter prepares them for OpenVINO."""

from typing import Any

import openvino
from torch import nn
from ultralytics.nn.modules import C2f
from ultralytics.nn.tasks import DetectionModel

from networks.layers import Network, as_if_trained, image


def spare_the_decoding(model: openvino.Model) -> dict[str, Any]:
    """The sigmoids, and the head's decoding of boxes, stay in floating point."""
    import nncf  # slow to import

    kinds = {node.get_friendly_name(): node.get_type_name() for node in model.get_ordered_ops()}
    sigmoids = [name for name, kind in kinds.items() if kind == "Sigmoid"]
    head = sigmoids[-1].split("/")[0]
    spared = [name for name in kinds if name in sigmoids or name.startswith((f"{head}/", f"{head}.dfl"))]
    return {"preset": nncf.QuantizationPreset.MIXED, "ignored_scope": nncf.IgnoredScope(names=spared)}


def detector(name: str, size: int) -> Network:
    net = DetectionModel(f"{name}.yaml", verbose=False).eval()
    for part in net.modules():
        if isinstance(part, nn.BatchNorm2d):
            # These keep the activations from dying out, so that quantisation finds a range for each.
            part.bias.data.uniform_(0.01, 0.1)
            part.running_var.fill_(0.35)
        elif isinstance(part, C2f):
            part.forward = part.forward_split
    head = net.model[-1]
    head.end2end = name.startswith("yolo26")
    head.export, head.format, head.dynamic = True, "openvino", False
    net = net.fuse(verbose=False).requires_grad_(False)
    net(*image(size))  # the first call makes the anchors, which would otherwise be traced
    inputs = image(size)
    return Network(as_if_trained(net), inputs, quantisation=spare_the_decoding)
