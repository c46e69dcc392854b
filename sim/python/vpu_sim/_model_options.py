"""The keywords that say how Intel's compiler is to compile a model."""

from collections.abc import Mapping
from typing import TypedDict

from ._errors import BadInput
from ._workspace import Value, options


class ModelOptions(TypedDict, total=False):
    platform: int | str
    tiles: int
    profile: bool
    input_type: str | Mapping[str, str]
    input_layout: str | Mapping[str, str]
    property: Mapping[str, Value]
    parameter: Mapping[str, Value]
    openvino: str
    # Of a language model.
    prompt: int
    tokens: int


def model_arguments(chosen: ModelOptions) -> list[str]:
    for keyword in chosen.keys() - ModelOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {keyword!r}")
    if "," in str(chosen.get("platform")):
        raise BadInput("a call takes one platform")
    return options(**chosen)
