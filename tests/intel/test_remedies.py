"""Every remedy that compiling again can try is tried, on the corpus's networks and on others."""

from pathlib import Path

import openvino as ov
import pytest
from blobs import CACHE
from openvino_graph import CORE

import vpu_sim
from networks import environment
from vpu_sim._intel.tools import run

pytestmark = pytest.mark.slow

# With the recipes of those that the corpus has no model of.
CORPUS_NETWORKS = {
    "minilm-int8-timing": None,
    "mobilenetv2-int8": "mobilenetv2-int8",
    "resnet18-fp16": "resnet18",
    "resnet18-int8": "resnet18-int8",
    "resnet50-fp16-timing": None,
    "resnet50-int8-timing": None,
    "vits-fp16-timing": None,
}
# No rule was written with their trials in view.
OTHER_NETWORKS = ["bert_l3_s256", "efficientnet_b0", "shufflenet_v2_x1_0", "yolo11n_640", "zoo_mlsd_tiny"]
STARTS = [
    {"platform": 3720},
    {"platform": 4000},
    {"platform": 5010},
    {"platform": 4000, "tiles": 2},
    {"platform": 3720, "profile": True},
]
PICTURE_STARTS = [{"platform": platform, "input_type": "u8"} for platform in (3720, 4000)]
COMPRESS = """
import sys, nncf, openvino as ov
model, mode, result = sys.argv[1:]
ov.save_model(nncf.compress_weights(ov.Core().read_model(model), mode=nncf.CompressWeightsMode[mode]), result)
"""


QUANTISE = """
import sys, nncf, numpy as np, openvino as ov
model = ov.Core().read_model(sys.argv[1])
samples = [[np.random.default_rng(0).normal(size=port.shape).astype("f") for port in model.inputs]]
quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
model = nncf.quantize(model, nncf.Dataset(samples), subset_size=1, advanced_parameters=quick)
ov.save_model(model, sys.argv[2])
"""


def exported(recipe: str) -> Path:
    model = CACHE / f"remedies-{recipe}" / "model.xml"
    if not model.exists():
        environment.install()
        model.parent.mkdir(parents=True, exist_ok=True)
        environment.export(recipe, False, model)
    return model


def with_f16_outputs(model, names, folder):
    steps = ov.preprocess.PrePostProcessor(CORE.read_model(model))
    for name in names:
        steps.output(name).tensor().set_element_type(ov.Type.f16)
    ov.save_model(steps.build(), folder / "f16-outputs.xml", compress_to_fp16=False)
    return folder / "f16-outputs.xml"


def quantised(model, folder):
    """A recipe quantises before it patterns the weights, which can leave a layer no range to calibrate."""
    if model.is_relative_to(CACHE):
        return exported(model.parent.name.removeprefix("remedies-") + "-int8")
    if not (folder / "int8.xml").exists():
        environment.install()
        run("NNCF", [*environment.python(), "-c", QUANTISE, model, folder / "int8.xml"])
    return folder / "int8.xml"


def with_smaller_inputs(model, folder):
    """None if its constants fix its sizes, as an embedding of positions does."""
    graph = CORE.read_model(model)
    sizes = {port: list(port.shape) for port in graph.inputs}
    try:
        graph.reshape(
            {port: [size * 5 // 7 if size > 16 else size for size in sizes[port]] for port in sizes}
        )
    except RuntimeError:
        return None
    ov.save_model(graph, folder / "smaller.xml", compress_to_fp16=False)
    return folder / "smaller.xml"


MODEL_CHANGES = {
    "quantise": quantised,
    "smaller_picture": with_smaller_inputs,
    "fewer_tokens": with_smaller_inputs,
}


def tried_remedies(model, folder, changes_model=False):
    """Yields whether each helps. Those that change the model take long, and are tried from the defaults."""
    takes_picture = len(CORE.read_model(model).input(0).shape) == 4
    for start in STARTS + PICTURE_STARTS * takes_picture:
        before = vpu_sim.run(model, **start)
        for kind, remedy in {
            each["kind"]: each for found in before.findings for each in found["remedies"]
        }.items():
            if remedy["compile"]:
                changed = model
            elif kind == "f16_outputs":
                changed = with_f16_outputs(model, remedy["ports"], folder)
            elif changes_model and len(start) == 1 and kind in MODEL_CHANGES:
                changed = MODEL_CHANGES[kind](model, folder)
            else:
                continue
            if changed is None:
                continue
            try:
                after = vpu_sim.run(changed, **start | (remedy["compile"] or {}))
                gain = before.latency_us.end_to_end / after.latency_us.end_to_end
            except vpu_sim.BadInput:  # advice that Intel's compiler refuses has not helped
                gain = 0
            print(f"{model.parent.name} {start} {kind}: {gain:.3f}")
            yield gain > 1


@pytest.fixture(autouse=True)
def program(vpu_sim_binary, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))


@pytest.mark.parametrize("network", CORPUS_NETWORKS)
def test_four_in_five_help_a_network_of_the_corpus(corpus, network, tmp_path):
    recipe = CORPUS_NETWORKS[network]
    model = exported(recipe) if recipe else corpus / "nets" / network / "model.xml"
    helped = list(tried_remedies(model, tmp_path, changes_model=True))
    assert 5 * sum(helped) >= 4 * len(helped) > 0


def test_four_in_five_help_other_networks(tmp_path):
    helped = [each for recipe in OTHER_NETWORKS for each in tried_remedies(exported(recipe), tmp_path)]
    assert 5 * sum(helped) >= 4 * len(helped) > 0


@pytest.mark.parametrize(
    ("recipe", "before", "kind", "after"),
    [
        ("resnet18", None, "quantise", "INT8_SYM"),
        ("resnet18", "INT8_ASYM", "symmetric_weights", "INT8_SYM"),
        ("bert_l3_s32", "INT8_SYM", "four_bit_weights", "INT4_SYM"),
    ],
)
def test_the_weights_that_a_remedy_asks_for_help(recipe, before, kind, after, tmp_path):
    def compressed(mode):
        run("NNCF", [*environment.python(), "-c", COMPRESS, exported(recipe), mode, tmp_path / f"{mode}.xml"])
        return tmp_path / f"{mode}.xml"

    def kinds(result):
        return {remedy["kind"] for finding in result.findings for remedy in finding["remedies"]}

    slow, quick = (
        vpu_sim.run(compressed(mode) if mode else exported(recipe), platform=5010) for mode in (before, after)
    )
    assert kind in kinds(slow) - kinds(quick)
    assert ("quantise" in kinds(slow)) == (before is None)
    assert quick.latency_us.end_to_end < slow.latency_us.end_to_end
