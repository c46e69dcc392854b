"""The reference compiler's latency: against that of Intel's blobs, and as the chip grows.

With `-s`, each ratio is printed.
"""

import functools
import itertools
import json
import os
import re

import fresh_networks as fresh
import numpy as np
import onnx
import pytest
import reference_networks as networks
from from_openvino import from_openvino
from onnx_cases import Samples, device_us, succeeds, write_case
from onnx_graph import Graph
from onnxruntime import quantization

from networks import environment
from networks.blobs import measured_blobs

MOST_RATIO = 1.2
MOST_LOSS = 1.02

# Those of the corpus's networks that come without their model, and whether they are quantised.
REBUILT = {
    "resnet18-fp16": (networks.resnet18, False),
    "resnet18-int8": (networks.resnet18, True),
    "mobilenetv2-int8": (networks.mobilenet_v2, True),
}
WITH_MODELS = ["resnet50-fp16-timing", "resnet50-int8-timing", "vits-fp16-timing", "minilm-int8-timing"]

OTHERS = {
    "long attention": fresh.long_attention,
    "embedding": networks.embedding,
    "feed-forward": networks.feed_forward,
    "Whisper": functools.partial(networks.whisper_encoder, layers=4),
    "2048 tokens": networks.attention,
    "4096 tokens": functools.partial(networks.attention, tokens=4096, width=256, heads=4),
    "perceptron": networks.perceptron,
    "perceptron of one row": functools.partial(networks.perceptron, rows=1),
    "perceptron of many rows": functools.partial(networks.perceptron, rows=16384, widths=(256, 256, 256, 3)),
    "U-Net": fresh.unet,
    "Llama": fresh.llama,
}

# YOLO26 ends in a TopK, which the reference compiler refuses.
VALIDATION = sorted(
    {blob.network for blob in measured_blobs() if re.match("validation/(?!yolo26)", blob.path)}
)


def saved(build, folder):
    graph = Graph()
    build(graph)
    onnx.save(graph.model(), folder / "model.onnx")
    return folder / "model.onnx"


def corpus_model(case, folder):
    if case.name in REBUILT:
        build, quantised = REBUILT[case.name]
        return write_case(build, folder, quantised).model
    return saved(lambda g: from_openvino(g, case / "model.xml"), folder)


def validation_model(name, folder):
    if sizes := re.fullmatch(r"matmul_(\w+)_(\d+)x(\d+)x(\d+)", name):
        return saved(lambda g: networks.int8_matmul(g, sizes[1], *map(int, sizes.groups()[1:])), folder)
    model = folder / "model.onnx"
    environment.install()
    environment.export(name, False, model)
    if name.endswith("-int8"):
        (image,) = onnx.load(model).graph.input
        shape = [size.dim_value for size in image.type.tensor_type.shape.dim]
        sample = Samples({image.name: np.random.default_rng(0).random(shape, np.float32)})
        quantization.quantize_static(
            model, model, sample, per_channel=True, activation_type=quantization.QuantType.QUInt8
        )
    return model


def our_us(vpu_sim, model, chip, *options):
    blob = model.with_suffix(".blob")
    succeeds(vpu_sim("compile", model, "-o", blob, *chip, *options, timeout=600))
    succeeds(vpu_sim("check", blob, *chip, timeout=600))
    return device_us(vpu_sim, blob, *chip)


def ratio(vpu_sim, model, intels_blob=None):
    """On the platform and the tiles of Intel's blob. Without one, its compiler gets the same file."""
    theirs = [intels_blob] if intels_blob else [model, "--platform=4000"]
    report = json.loads(succeeds(vpu_sim("run", *theirs, "--json", "-", timeout=1800)))
    platform, tiles, intels_us = (
        report["blob"]["platform"],
        report["blob"]["tiles"],
        report["latency_us"]["device"],
    )
    us = our_us(vpu_sim, model, [f"--config={platform}"], f"--tiles={tiles}")
    name = intels_blob.parent.name if intels_blob else os.environ["PYTEST_CURRENT_TEST"].partition("::")[2]
    print(f"\n{name} on {tiles} tiles of {platform}: {us:.1f} / {intels_us:.1f} us = {us / intels_us:.2f}")
    return us / intels_us


def losses(vpu_sim, model, tiles, sizes_kib):
    """The chips that are slower than one with half their tiles or half their CMX."""
    us = {
        (count, kib): our_us(vpu_sim, model, [f"--set=tiles={count}", f"--set=cmx.size_kib={kib}"])
        for count, kib in itertools.product(tiles, sizes_kib)
    }
    halves = [
        (chip, half) for chip in us for half in ((chip[0] / 2, chip[1]), (chip[0], chip[1] / 2)) if half in us
    ]
    assert halves
    return {(chip, half): us[chip] / us[half] for chip, half in halves if us[chip] > MOST_LOSS * us[half]}


@pytest.mark.parametrize("platform", ["4000", pytest.param("5010", marks=pytest.mark.slow)])
def test_operators_of_the_corpus(vpu_sim, corpus, tmp_path, platform):
    ratios = {
        case.name: ratio(vpu_sim, corpus_model(case, tmp_path), case / f"{platform}.blob")
        for case in sorted((corpus / "ops").iterdir())
    }
    assert len(ratios) > 40
    assert {name: value for name, value in ratios.items() if value > MOST_RATIO} == {}


@pytest.mark.parametrize("name", [*REBUILT, *WITH_MODELS])
def test_network_of_the_corpus(vpu_sim, corpus, tmp_path, name):
    model = corpus_model(corpus / "nets" / name, tmp_path)
    for platform in ("4000", "5010"):
        assert ratio(vpu_sim, model, corpus / "nets" / name / f"{platform}.blob") <= MOST_RATIO, platform


@pytest.mark.parametrize(
    ("build", "most_mb"), [(networks.embedding, 1), (networks.attention, 50), (networks.feed_forward, 70)]
)
def test_ddr_carries_no_table_scores_or_hidden_layer(vpu_sim, tmp_path, build, most_mb):
    """The table has 23 MB and the scores 67. The hidden layer's 6 would cross for each slice of weights."""
    model = saved(build, tmp_path)
    our_us(vpu_sim, model, [])
    report = json.loads(succeeds(vpu_sim("run", model.with_suffix(".blob"), "--json", "-")))
    assert sum(layer["ddr_bytes"] for layer in report["layers"]) < most_mb * 1e6


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHERS)
def test_same_file_through_both_compilers(vpu_sim, tmp_path, name):
    assert ratio(vpu_sim, saved(OTHERS[name], tmp_path)) <= MOST_RATIO


@pytest.mark.slow
@pytest.mark.parametrize("name", VALIDATION)
def test_network_of_the_validation_set(vpu_sim, validation_blobs, tmp_path, name):
    model = validation_model(name, tmp_path)
    # The set's int8 detectors were quantised by another tool, and its u8 inputs have no ONNX form here.
    blobs = [
        blob
        for blob in sorted((validation_blobs / "validation" / name).glob("[45]*.blob"))
        if ".u8" not in blob.name and not name.endswith("-int8")
    ]
    for blob in blobs or [None]:
        assert ratio(vpu_sim, model, blob) <= MOST_RATIO, blob
    assert losses(vpu_sim, model, (2, 4), (1536, 3072)) == {}


@pytest.mark.parametrize("build", [fresh.long_attention, fresh.mobilenet_v3, fresh.swin])
def test_doubling_costs_nothing(vpu_sim, tmp_path, build):
    assert losses(vpu_sim, saved(build, tmp_path), (4, 8, 16), (1024, 2048, 4096)) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*REBUILT, *WITH_MODELS, *OTHERS])
def test_doubling_costs_nothing_on_any_chip(vpu_sim, corpus, tmp_path, name):
    model = (
        saved(OTHERS[name], tmp_path) if name in OTHERS else corpus_model(corpus / "nets" / name, tmp_path)
    )
    assert losses(vpu_sim, model, (1, 2, 4, 8, 16), (512, 1024, 2048, 4096, 8192, 16384)) == {}
    assert losses(vpu_sim, model, (3, 6, 12), (768, 1536, 3072)) == {}


def test_blob_keeps_its_tiles_where_fewer_work(vpu_sim, tmp_path):
    model, chip = saved(fresh.mobilenet_v3, tmp_path), ["--set=tiles=16"]
    all_at_work = our_us(vpu_sim, model, chip, "--disable=try-smaller-chips")
    assert our_us(vpu_sim, model, chip) < all_at_work / MOST_LOSS
    report = json.loads(succeeds(vpu_sim("run", model.with_suffix(".blob"), *chip, "--json", "-")))
    assert report["blob"]["tiles"] == 16
