"""Random models go through Intel's compiler and the simulator, and must give what OpenVINO's CPU gives."""

import re
from collections import Counter

import pytest
from blobs import CompilerRefused, Refused, blob_of, outputs_of
from miscompiled import MISCOMPILED
from random_models import random_model

from platform_tiles import TILES
from vpu_sim._intel.options import Options

PLATFORMS = list(TILES)
SEEDS = 2200
NAMED_CAUSE = r"the SHAVE kernel \w+|the descriptor at 0x"


def options_of(seed, g):
    """Each platform gets a float and a quantised model in turn. Some are compiled in a less usual way."""
    platform = PLATFORMS[seed // 2 % len(PLATFORMS)]
    tiles = g.between(1, TILES[platform]) if g.chance(0.2) else None
    overrides = {"NPU_QDQ_OPTIMIZATION": "YES"} if g.quantised and g.chance(0.15) else {}
    # Miscompiled: by default, every item of a batch can get the first's input.
    if any(value.shape[0] > 1 for value in g.inputs):
        overrides["NPU_BATCH_COMPILER_MODE_SETTINGS"] = "batch-compile-method=unroll"
    profile = g.chance(0.15)
    parameters = ["enable-se-ptrs-operations=true"] if platform == "3720" and g.chance(0.3) else ()
    return Options(platform, profile, tiles, parameters, overrides)


def verdict(vpu_sim, seed, folder):
    g, outputs = random_model(seed)
    model, inputs = g.model(outputs)
    try:
        blob = blob_of(model, options_of(seed, g), folder)
        assert seed in MISCOMPILED or vpu_sim("check", blob).returncode != 1, seed
        got, _ = outputs_of(vpu_sim, blob, inputs, folder)
    except CompilerRefused:
        return "not compiled"
    except Refused as refusal:
        assert re.search(NAMED_CAUSE, str(refusal)), seed
        return "refused"
    is_right = all(value.admits(got[f"output{index}"]) for index, value in enumerate(outputs))
    return "right" if is_right else "wrong"


def require_right(vpu_sim, seeds, tmp_path_factory):
    verdicts = {seed: verdict(vpu_sim, seed, tmp_path_factory.mktemp(f"seed{seed}-")) for seed in seeds}
    counts = Counter(verdicts.values())
    print(dict(counts))
    assert {seed for seed in seeds if verdicts[seed] == "wrong"} == MISCOMPILED.keys() & seeds
    assert counts["right"] >= 0.7 * len(seeds)


@pytest.mark.parametrize("first", [0, 216])
def test_some_random_models(vpu_sim, tmp_path_factory, first):
    require_right(vpu_sim, range(first, first + 16), tmp_path_factory)


def test_a_pool_that_scales_each_channel(vpu_sim, tmp_path):
    assert verdict(vpu_sim, 717, tmp_path) == "right"


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, SEEDS, 100))
def test_many_random_models(vpu_sim, tmp_path_factory, first):
    require_right(vpu_sim, range(first, first + 100), tmp_path_factory)
