"""The shape of a decoder, from its config.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._intel.tools import ToolError

# How each kind of model differs from Llama.
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {},
    "mistral": {},
    "smollm3": {},
    "qwen2": {"has_qkv_bias": True},
    "qwen3": {"norms_heads": True},
    "phi3": {"fuses_projections": True},
    "granite": {},
    "gemma3_text": {"norms_heads": True, "norms_results": True, "uses_gelu": True},
    "lfm2": {"norms_heads": True},
}
TIED_BY_DEFAULT = ("smollm3", "gemma3_text", "lfm2")
MOST_LAYERS, MOST_WIDTH, MOST_MATRIX_WEIGHTS = 256, 1 << 20, 1 << 31


@dataclass(frozen=True)
class Layer:
    taps: int = 0  # of a short convolution that takes the place of attention
    window: int = 0  # the tokens that attention sees, unless that is all
    rotates: bool = True


@dataclass(frozen=True)
class Architecture:
    layers: tuple[Layer, ...]
    width: int
    inner_width: int
    heads: int
    kv_heads: int
    head_width: int
    rotary_width: int
    vocabulary: int
    is_tied: bool
    has_qkv_bias: bool = False
    norms_heads: bool = False
    norms_results: bool = False
    fuses_projections: bool = False
    uses_gelu: bool = False


class Config:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.get = {key: value for key, value in fields.items() if value is not None}.get

    def size(self, key: str, default: int | None = None, most: int = MOST_WIDTH) -> int:
        value = self.get(key, default)
        if value is None:
            raise ToolError(f"it has no {key}")
        if type(value) is not int or not 0 < value <= most:
            raise ToolError(f"{key} must be a whole number from 1 to {most}")
        return value

    def share(self, key: str) -> float:
        value = self.get(key, 1)
        if type(value) not in (int, float) or not 0 < value <= 16:
            raise ToolError(f"{key} must be a factor above 0")
        return float(value)

    def per_layer(self, key: str, default: list[Any]) -> list[Any]:
        values = self.get(key, default)
        if not isinstance(values, list) or len(values) < len(default):
            raise ToolError(f"{key} must list {len(default)} layers")
        return values[: len(default)]


def layers_of(config: Config, family: str) -> tuple[Layer, ...]:
    numbers = range(config.size("num_hidden_layers", most=MOST_LAYERS))
    kinds = ["full_attention" for _ in numbers]
    if family == "lfm2":
        attending = config.get("full_attn_idxs", numbers)
        kinds = ["full_attention" if number in attending else "conv" for number in numbers]
    elif family == "gemma3_text":
        period = config.size("sliding_window_pattern", 6)
        kinds = ["sliding_attention" if (number + 1) % period else "full_attention" for number in numbers]
    elif family in ("mistral", "phi3") and config.get("sliding_window"):
        kinds = ["sliding_attention" for _ in numbers]
    period = config.size("no_rope_layer_interval", 4) if family == "smollm3" else MOST_LAYERS + 1
    rotating = config.per_layer("no_rope_layers", [(number + 1) % period for number in numbers])

    def layer(kind: object, rotates: object) -> Layer:
        if kind == "conv":
            return Layer(taps=config.size("conv_L_cache", 3))
        if kind not in ("full_attention", "sliding_attention"):
            raise ToolError(f"a layer of the type '{kind}' cannot be built")
        window = config.size("sliding_window") if kind == "sliding_attention" else 0
        return Layer(window=window, rotates=bool(rotates))

    return tuple(map(layer, config.per_layer("layer_types", kinds), rotating))


def inner_width_of(config: Config, family: str) -> int:
    if family != "lfm2":
        return config.size("intermediate_size")
    width = config.size("block_ff_dim" if config.get("block_ff_dim") else "intermediate_size")
    if not config.get("block_auto_adjust_ff_dim", True):
        return width
    step = config.size("block_multiple_of", 256)
    return -(-int(2 * width // 3 * config.share("block_ffn_dim_multiplier")) // step) * step


def architecture_of(config: Config) -> Architecture:
    family = config.get("model_type")
    if not isinstance(family, str) or family not in FAMILIES:
        raise ToolError(
            f"its model_type is {json.dumps(family)}, and --weights can build {', '.join(FAMILIES)}; "
            "export any other model with optimum-cli"
        )
    width, heads = config.size("hidden_size"), config.size("num_attention_heads")
    head_width = config.size("head_dim", width // heads)
    built = Architecture(
        layers=layers_of(config, family),
        width=width,
        inner_width=inner_width_of(config, family),
        heads=heads,
        kv_heads=config.size("num_key_value_heads", heads),
        head_width=head_width,
        rotary_width=min(int(head_width * config.share("partial_rotary_factor")), head_width) // 2 * 2,
        vocabulary=config.size("vocab_size"),
        is_tied=bool(config.get("tie_word_embeddings", family in TIED_BY_DEFAULT)),
        **{"has_qkv_bias": bool(config.get("attention_bias"))} | FAMILIES[family],
    )
    if heads % built.kv_heads:
        raise ToolError(f"its {heads} heads cannot share {built.kv_heads} heads of keys and values")
    if width * max(built.vocabulary, 2 * built.inner_width, 3 * heads * head_width) > MOST_MATRIX_WEIGHTS:
        raise ToolError(f"it has a matrix of more than {MOST_MATRIX_WEIGHTS} weights")
    return built


def read_architecture(path: Path) -> Architecture:
    try:
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict):
            raise ToolError("it is not a model's config")
        return architecture_of(Config(fields))
    except (ToolError, ValueError, TypeError, RecursionError) as error:
        raise ToolError(f"{path}: {error}") from error
