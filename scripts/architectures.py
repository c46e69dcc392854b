"""The public architectures that scripts/coverage exports: one small member of each family."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Input:
    """`mask` hides the last third of the tokens. `signal` is an image, a video, a sound or a spectrogram."""

    kind: Literal["signal", "tokens", "mask"]
    shape: Shape


@dataclass(frozen=True)
class Quantisation:
    activations: Literal["u8", "i8"]
    weights: Literal["u8", "i8"]
    per_channel: bool

    def __str__(self) -> str:
        return f"{self.activations}-{self.weights}-{'channel' if self.per_channel else 'tensor'}"


@dataclass(frozen=True)
class Architecture:
    library: Literal["timm", "torchvision", "transformers"]
    model: str
    task: str
    inputs: dict[str, Input]
    # What differs from the library's defaults: arguments of the model, or of its config.
    settings: dict[str, Any] = field(default_factory=dict)
    # The class of transformers that puts a head on the model.
    head: str = "AutoModel"
    # With an opset, the exporter is torch's default one. Without, it is TorchScript's, at opset 17.
    dynamo_opset: int | None = None
    quantisation: Quantisation | None = None

    @property
    def name(self) -> str:
        return f"{self.model}.{self.quantisation}" if self.quantisation else self.model


VOCABULARY = 4096
TEXT = {"input_ids": Input("tokens", (1, 48)), "attention_mask": Input("mask", (1, 48))}
DECODER_TEXT = {"decoder_input_ids": Input("tokens", (1, 16))}
FEW_LAYERS = {"num_hidden_layers": 2}
SMALL_TEXT = FEW_LAYERS | {"vocab_size": VOCABULARY}
NARROW = SMALL_TEXT | {"hidden_size": 512, "num_attention_heads": 8}
NARROW_LLAMA = NARROW | {"intermediate_size": 1376, "num_key_value_heads": 2, "pad_token_id": 0}
FEW_LAYERS_EACH = {"encoder_layers": 2, "decoder_layers": 2}


def signal(*shape: int, name: str = "x") -> dict[str, Input]:
    return {name: Input("signal", (1, *shape))}


def pixels(side: int) -> dict[str, Input]:
    return signal(3, side, side, name="pixel_values")


def timm(task: str, side: int, names: str, dynamo_opset: int | None = None) -> list[Architecture]:
    inputs = signal(3, side, side)
    return [Architecture("timm", name, task, inputs, dynamo_opset=dynamo_opset) for name in names.split()]


def torchvision(task: str, shape: Shape, names: str, **settings: Any) -> list[Architecture]:
    return [Architecture("torchvision", name, task, signal(*shape), settings) for name in names.split()]


def transformers(
    task: str, inputs: dict[str, Input], names: str, settings: dict[str, Any], dynamo_opset: int | None = None
) -> list[Architecture]:
    head = {"text decoder": "AutoModelForCausalLM", "segmentation": "AutoModelForSemanticSegmentation"}.get(
        task, "AutoModel"
    )
    return [
        Architecture("transformers", name, task, inputs, settings, head, dynamo_opset)
        for name in names.split()
    ]


FLOAT = [
    *torchvision(
        "CNN",
        (3, 224, 224),
        """alexnet densenet121 efficientnet_b0 googlenet mnasnet0_5 mobilenet_v2 mobilenet_v3_small
        regnet_y_400mf resnet18 resnext50_32x4d shufflenet_v2_x0_5 squeezenet1_1 vgg11""",
    ),
    *timm(
        "CNN",
        224,
        """convmixer_768_32 convnext_atto cs3darknet_s dla34 dpn68 ese_vovnet19b_dw fasternet_t0
        fbnetc_100 gernet_s ghostnet_050 hardcorenas_a hgnetv2_b0 hrnet_w18_small inception_next_atto
        lcnet_035 mixnet_s mobilenetv1_100 mobilenetv4_conv_small mobileone_s0 nf_regnet_b0 rdnet_tiny
        repghostnet_050 repvgg_a0 res2net50_48w_2s resnest14d resnetv2_50 rexnet_100 selecsls42 seresnet18
        skresnet18 starnet_s050 tf_efficientnetv2_b0 tresnet_m ecaresnet26t gcresnext26ts resnetblur18""",
    ),
    *timm("CNN", 299, "inception_v3 legacy_xception"),
    *timm("CNN", 224, "convnextv2_atto mambaout_femto", dynamo_opset=20),
    *timm("MLP", 224, "gmlp_ti16_224 mixer_s32_224 poolformer_s12 resmlp_12_224"),
    *timm(
        "vision transformer",
        224,
        """cait_xxs24_224 coat_lite_tiny convit_tiny crossvit_tiny_240 davit_tiny focalnet_tiny_srf
        deit_tiny_distilled_patch16_224 gcvit_xxtiny hiera_tiny_224 nest_tiny pit_ti_224 pvt_v2_b0
        swin_tiny_patch4_window7_224 twins_svt_small visformer_tiny xcit_nano_12_p16_224""",
    ),
    *timm("vision transformer", 224, "vit_tiny_patch16_224", dynamo_opset=23),
    *timm("vision transformer", 224, "eva02_tiny_patch14_224", dynamo_opset=20),
    *timm(
        "hybrid",
        224,
        """coatnet_nano_rw_224 efficientformer_l1 efficientformerv2_s0 efficientvit_b0 efficientvit_m0
        levit_128s repvit_m0_9 shvit_s1 swiftformer_xs tiny_vit_5m_224""",
    ),
    *timm(
        "hybrid",
        256,
        """botnet26t_256 edgenext_xx_small fastvit_t8 lambda_resnet26t maxvit_rmlp_pico_rw_256
        mobilevit_xxs mobilevitv2_050""",
    ),
    *timm("hybrid", 256, "halonet26t", dynamo_opset=18),
    *timm("recurrent", 224, "sequencer2d_s"),
    *torchvision(
        "segmentation",
        (3, 224, 224),
        "deeplabv3_mobilenet_v3_large fcn_resnet50 lraspp_mobilenet_v3_large",
        weights_backbone=None,
    ),
    *transformers("segmentation", pixels(256), "segformer", {}),
    *torchvision("detection", (3, 320, 320), "ssdlite320_mobilenet_v3_large", weights_backbone=None),
    *torchvision(
        "detection",
        (3, 320, 320),
        "fasterrcnn_mobilenet_v3_large_320_fpn fcos_resnet50_fpn retinanet_resnet50_fpn",
        weights_backbone=None,
        min_size=320,
        num_classes=8,
    ),
    *torchvision("video", (3, 8, 112, 112), "mc3_18 r2plus1d_18 r3d_18"),
    *transformers(
        "video",
        signal(4, 3, 112, 112, name="pixel_values"),
        "timesformer videomae",
        FEW_LAYERS | {"image_size": 112, "num_frames": 4},
    ),
    *transformers("vision transformer", pixels(224), "beit clip_vision_model dinov2", FEW_LAYERS),
    *transformers("vision transformer", pixels(224), "siglip_vision_model", FEW_LAYERS, 18),
    *transformers("vision transformer", pixels(224), "swinv2", {"depths": [2, 2, 2, 2], "image_size": 224}),
    *transformers("vision transformer", pixels(224), "yolos", FEW_LAYERS | {"image_size": [224, 224]}),
    *transformers("hybrid", pixels(224), "cvt", {}),
    *transformers(
        "text encoder",
        TEXT,
        """bert convbert deberta deberta-v2 distilbert electra mobilebert mpnet nystromformer roberta roformer
        squeezebert""",
        SMALL_TEXT,
    ),
    *transformers("text encoder", TEXT, "albert", NARROW | {"intermediate_size": 2048}),
    *transformers("text encoder", TEXT, "modernbert", SMALL_TEXT | {"pad_token_id": 0}, 20),
    *transformers("text decoder", TEXT, "bloom gpt2 opt xglm", SMALL_TEXT),
    *transformers("text decoder", TEXT, "codegen falcon gptj mpt", NARROW),
    *transformers("text decoder", TEXT, "gpt_neox phi", NARROW | {"intermediate_size": 2048}),
    *transformers("text decoder", TEXT, "gemma2 olmo2 phi3 stablelm starcoder2", NARROW_LLAMA),
    *transformers("text decoder", TEXT, "llama", NARROW_LLAMA, 23),
    *transformers("text decoder", TEXT, "qwen3", NARROW_LLAMA, 20),
    *transformers("encoder-decoder", TEXT | DECODER_TEXT, "t5", SMALL_TEXT | {"num_decoder_layers": 2}),
    *transformers(
        "encoder-decoder",
        TEXT | DECODER_TEXT,
        "bart m2m_100 pegasus",
        FEW_LAYERS_EACH | {"vocab_size": VOCABULARY},
    ),
    *transformers(
        "audio",
        signal(80, 3000, name="input_features") | DECODER_TEXT,
        "whisper",
        FEW_LAYERS_EACH | {"vocab_size": VOCABULARY, "pad_token_id": 0},
        dynamo_opset=20,
    ),
    *transformers(
        "audio", signal(16000, name="input_values"), "sew wav2vec2 wav2vec2-conformer wavlm", FEW_LAYERS
    ),
    *transformers(
        "audio",
        signal(256, 128, name="input_values"),
        "audio-spectrogram-transformer",
        FEW_LAYERS | {"max_length": 256},
    ),
]


def quantised(scheme: Quantisation, names: str) -> list[Architecture]:
    by_name = {architecture.name: architecture for architecture in FLOAT}
    return [replace(by_name[name], quantisation=scheme) for name in names.split()]


ARCHITECTURES = [
    *FLOAT,
    *quantised(Quantisation("u8", "i8", per_channel=True), "resnet18 mobilenet_v2 efficientnet_b0 bert"),
    *quantised(
        Quantisation("i8", "i8", per_channel=True), "regnet_y_400mf googlenet lraspp_mobilenet_v3_large"
    ),
    *quantised(
        Quantisation("u8", "u8", per_channel=False),
        "squeezenet1_1 shufflenet_v2_x0_5 mixer_s32_224 pit_ti_224",
    ),
    *quantised(Quantisation("i8", "i8", per_channel=False), "resnet18 repghostnet_050 r2plus1d_18"),
]
