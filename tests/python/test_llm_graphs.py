"""The graph that `llm --weights` builds from a config.json, and the search for NPUW's stages."""

import json
import random
import subprocess

import pytest

from networks.pretrained import exported, genai_python
from vpu_sim._intel.tools import ToolError
from vpu_sim._llm.architecture import FAMILIES, Layer, read_architecture
from vpu_sim._llm.stages import last_prompts

SMALL = {
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 2048,
    "num_hidden_layers": 12,
}
# Saves a model of this config with random weights.
RANDOM_MODEL = """
import json, sys, torch, transformers
tokens = dict(pad_token_id=0, bos_token_id=1, eos_token_id=2)
config = transformers.AutoConfig.for_model(**tokens, **json.loads(sys.argv[1]))
model = transformers.AutoModelForCausalLM.from_config(config)
for weights in model.parameters():
    torch.nn.init.normal_(weights)
model.save_pretrained(sys.argv[2])
"""


@pytest.fixture
def read(tmp_path):
    def of(encoding="utf-8", **fields):
        (tmp_path / "config.json").write_text(json.dumps(SMALL | fields), encoding)
        return read_architecture(tmp_path / "config.json")

    return of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_a_config_leaves_out_follows_from_the_rest(read, encoding):
    shape = read(encoding, model_type="mistral", num_key_value_heads=None, sliding_window=None)
    assert (shape.kv_heads, shape.head_width, shape.rotary_width, shape.is_tied) == (4, 64, 64, False)
    assert shape.layers == (Layer(),) * 12


def test_layers_differ_as_their_family_says(read):
    assert read(model_type="smollm3").layers[2:5] == (Layer(), Layer(rotates=False), Layer())
    assert read(model_type="gemma3_text", sliding_window=9).layers[4:6] == (Layer(window=9), Layer())
    hybrid = read(model_type="lfm2", full_attn_idxs=[1], block_ff_dim=12288)
    assert (hybrid.layers[:2], hybrid.inner_width) == ((Layer(taps=3), Layer()), 8192)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"model_type": "mixtral"}, '"mixtral", and --weights can build llama'),
        ({"hidden_size": None}, "it has no hidden_size"),
        ({"hidden_size": "256"}, "hidden_size must be a whole number"),
        ({"num_hidden_layers": 10**9}, "from 1 to 256"),
        ({"num_key_value_heads": 3}, "cannot share 3 heads"),
        ({"hidden_size": 2**20, "vocab_size": 2**20}, "a matrix of more than"),
        ({"layer_types": ["mamba"] * 12}, "of the type 'mamba'"),
        ({"layer_types": ["conv"]}, "must list 12 layers"),
    ],
)
def test_a_config_that_cannot_be_built_is_refused(read, fields, reason):
    with pytest.raises(ToolError, match=f"config.json: .*{reason}"):
        read(**{"model_type": "llama"} | fields)


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_every_prompt_at_which_the_calls_change(seed):
    ends = sorted(random.Random(seed).sample(range(1, 300), seed % 5))
    assert last_prompts(lambda prompt: sum(prompt > end for end in ends), 1, 300) == ends


def figures(vpu_sim, *arguments):
    done = vpu_sim("llm", *arguments, "--json=-", timeout=1800)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_built_as_exported(vpu_sim, folder, weights):
    real, built = figures(vpu_sim, folder), figures(vpu_sim, folder, f"--weights={weights}")
    ratios = {name: built[name] / real[name] for name in ("ttft_ms", "tpot_ms")}
    print(ratios)
    assert list(ratios.values()) == pytest.approx([1, 1], rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "options"),
    [
        ("int4-cw", "int4 --sym --group-size=-1"),
        ("int4-g64", "int4 --sym --group-size=64"),
        ("int8", "int8 --sym"),
        ("nf4", "nf4 --group-size=-1"),
    ],
)
def test_placeholders_take_as_long_as_real_weights(vpu_sim, weights, options):
    folder = exported("HuggingFaceTB/SmolLM2-135M-Instruct", *f"--weight-format={options}".split())
    assert_built_as_exported(vpu_sim, folder, weights)


@pytest.mark.slow
@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"lfm2"}))  # which needs an older transformers
def test_each_family_takes_as_long_as_its_export(vpu_sim, tmp_path, family):
    config = json.dumps(SMALL | {"model_type": family, "head_dim": 64})
    subprocess.run([*genai_python(), "-c", RANDOM_MODEL, config, tmp_path / family], check=True)
    options = ["--task=text-generation-with-past", "--weight-format=int4", "--sym", "--group-size=-1"]
    assert_built_as_exported(vpu_sim, exported(str(tmp_path / family), *options), "int4-cw")


@pytest.mark.slow
def test_whisper_has_an_encoder_and_a_real_time_factor(vpu_sim):
    report = figures(vpu_sim, exported("openai/whisper-tiny"), "--tokens=50")
    encoder, prefill, decode = report["phases"]
    assert encoder["work_ms"]["attention"] > 0 == encoder["work_ms"]["head"] < decode["work_ms"]["head"]
    assert report["encoder_ms"] == pytest.approx(
        encoder["time_ms"] - encoder["host_ms"]["audio_features"], abs=0.002
    )
    assert report["ttft_ms"] == pytest.approx(encoder["time_ms"] + prefill["time_ms"], abs=0.002)
    assert report["real_time_factor"] == pytest.approx(
        (report["ttft_ms"] + 49 * report["tpot_ms"]) / 30e3, rel=1e-3
    )
