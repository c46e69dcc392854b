"""What a model is compiled for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from .tools import ToolError

ENCODED_PLATFORM = "4000"
PARAMETERS_KEY = "NPU_COMPILATION_MODE_PARAMS"
INPUT_TYPES = {"u8": 16, "i8": 7, "i32": 9, "i64": 10, "f16": 3, "f32": 4}  # with OpenVINO's numbers

# The form of each option's values, and how to say it.
ASSIGNMENT = (r"(?P<name>[^=]+)=(?P<value>.*)", "KEY=VALUE")
FOR_INPUT = r"((?P<name>.*)=)?\s*[\[(]?(?P<value>{})[\])]?"
FORMS = {
    "property": ASSIGNMENT,
    "parameter": ASSIGNMENT,
    "shape": (
        FOR_INPUT.format(r"[1-9]\d{0,8}(\s*[x,]\s*[1-9]\d{0,8})*"),
        "[NAME=]SIZES, as in x=1x3x224x224",
    ),
    "input_type": (FOR_INPUT.format("|".join(INPUT_TYPES)), f"one of {', '.join(INPUT_TYPES)}"),
    "input_layout": (FOR_INPUT.format("[A-Z]+(:[A-Z]+)?"), "a layout such as NHWC, or NHWC:NCHW"),
}


def by_name(typed: Mapping[str, Any], option: str) -> dict[str, str]:
    """A value without a name is under the empty one."""
    pattern, form = FORMS[option]
    values = {}
    for text in typed[option]:
        match = re.fullmatch(pattern, text.strip(), re.IGNORECASE)
        if match is None:
            raise ToolError(f"the {option.replace('_', ' ')} '{text}' is not {form}")
        name = (match["name"] or "").strip()
        if name in values and FORMS[option] != ASSIGNMENT:
            raise ToolError(f"--{option.replace('_', '-')} is given twice for {name or 'the input'}")
        values[name] = match["value"]
    return values


@dataclass(frozen=True)
class Options:
    platform: str = ENCODED_PLATFORM
    profile: bool = False
    tiles: int | None = None
    parameters: Sequence[str] = ()
    overrides: Mapping[str, str] = field(default_factory=dict)
    # By the input's name.
    shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    input_types: Mapping[str, str] = field(default_factory=dict)
    input_layouts: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, typed: Mapping[str, Any]) -> Self:
        """From the options of a command line, by their names."""
        return cls(
            typed["platform"],
            typed["profile"],
            typed["tiles"],
            ["=".join(pair) for pair in by_name(typed, "parameter").items()],
            by_name(typed, "property"),
            {name: [*map(int, re.findall(r"\d+", text))] for name, text in by_name(typed, "shape").items()},
            {name: text.lower() for name, text in by_name(typed, "input_type").items()},
            {name: text.upper() for name, text in by_name(typed, "input_layout").items()},
        )

    def properties(self, estimate: bool) -> dict[str, str]:
        """The OpenVINO properties that ask for these options."""
        result = {"NPU_COMPILER_TYPE": "PLUGIN", "NPU_PLATFORM": self.platform}
        if self.profile:
            result["PERF_COUNT"] = "YES"
        if self.tiles is not None:
            result["NPU_TILES"] = str(self.tiles)
        for key, option in (("NPU_PLATFORM", "--platform"), ("NPU_TILES", "--tiles")):
            if key in result and self.overrides.get(key, result[key]).removeprefix("NPU") != result[key]:
                raise ToolError(
                    f"{key} is {self.overrides[key]}, and this is for {result[key]}; use {option}"
                )
        result.update(self.overrides)
        parameters = [*result.pop(PARAMETERS_KEY, "").split(), *self.parameters]
        if estimate:
            parameters.append("enable-schedule-trace=true")
        if parameters:
            result[PARAMETERS_KEY] = " ".join(parameters)
        return result
