"""OpenVINO GenAI generates on the virtual NPU what the model gives on a CPU."""

import json
from pathlib import Path

import numpy as np
import openvino as ov
import pytest

from networks.pretrained import exported, genai_python

pytestmark = pytest.mark.slow

PROBE = Path(__file__).resolve().parents[2] / "scripts" / "genai_probe.py"
PROMPTS = [
    "The capital of France is",
    "def fibonacci(n):",
    "Once upon a time, in a village by the sea,",
    "Water boils at a lower temperature on a mountain because",
    "<|im_start|>user\nName three planets.<|im_end|>\n<|im_start|>assistant\n",
]
TOKENS = 16
# A logit is rounded to fp16 itself, and so is everything that it is made from.
NEAR_TIE_FP16_STEPS = 4
EXACT = {"INFERENCE_PRECISION_HINT": "f32", "KV_CACHE_PRECISION": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}


def logits_of(model, tokens):
    """For the token that follows each."""
    ids = np.array([tokens])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "beam_idx": np.zeros(1, np.int32)}
    return model.create_infer_request().infer(inputs | {"position_ids": np.arange(ids.size)[None]})[0][0]


@pytest.mark.parametrize(
    ("platform", "weights"),
    [
        (platform, f"int4 --sym --group-size={size}")
        for platform in ("3720", "4000", "5010", "5020")
        for size in (-1, 64)
    ]
    + [("3720", "int8 --sym"), ("4000", "int8"), ("5010", "nf4 --group-size=64")],
)
def test_greedy_tokens_are_the_cpus_but_for_near_ties(vpu_sim, platform, weights):
    folder = exported("HuggingFaceTB/SmolLM2-135M-Instruct", *f"--weight-format={weights}".split())
    command = [*genai_python(), PROBE, folder, str(TOKENS), *PROMPTS]
    done = vpu_sim("exec", "--platform", platform, "--", *command, timeout=1800)
    assert done.returncode == 0, done.stderr
    on_cpu = ov.Core().compile_model(folder / "openvino_model.xml", "CPU", EXACT)
    for prompt, run in zip(PROMPTS, json.loads(done.stdout.splitlines()[-1]), strict=True):
        # The CPU is given the NPU's tokens, so those after a near tie are checked as well.
        logits = logits_of(on_cpu, run["prompt"] + run["tokens"][:-1])[-TOKENS:]
        best, chosen = logits.max(axis=1), logits[range(TOKENS), run["tokens"]]
        steps = (best - chosen) / np.spacing(np.abs(best).astype(np.float16))
        print(
            f"{prompt!r}: {np.count_nonzero(steps)} tokens differ, by up to {steps.max():.1f} steps of fp16"
        )
        assert steps.max() <= NEAR_TIE_FP16_STEPS, prompt
