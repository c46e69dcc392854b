"""Writes one of the reference networks as FOLDER/model.onnx, for studies and for the benchmark."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

import reference_networks
from onnx_cases import write_case

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    images = ["resnet18", "resnet50", "mobilenet_v2", "vit_small", "image_filter"]
    others = ["encoder", "whisper_encoder", "attention", "feed_forward", "perceptron", "embedding"]
    parser.add_argument("network", choices=images + others)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--int8", action="store_true", help="quantise it with ONNX Runtime")
    arguments = parser.parse_args()
    write_case(getattr(reference_networks, arguments.network), arguments.folder, arguments.int8)
