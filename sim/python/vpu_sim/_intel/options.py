"""What a model is compiled for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

TILES = {"3720": 2, "4000": 6, "5010": 3, "5020": 1}  # of each platform
PARAMETERS_KEY = "NPU_COMPILATION_MODE_PARAMS"


@dataclass(frozen=True)
class Options:
    platform: str = "4000"
    profile: bool = False
    tiles: int | None = None
    parameters: Sequence[str] = ()
    overrides: Mapping[str, str] = field(default_factory=dict)

    def properties(self, estimate: bool) -> dict[str, str]:
        """The OpenVINO properties that ask for these options."""
        result = {"NPU_COMPILER_TYPE": "PLUGIN", "NPU_PLATFORM": self.platform}
        if self.profile:
            result["PERF_COUNT"] = "YES"
        if self.tiles is not None:
            result["NPU_TILES"] = str(self.tiles)
        result.update(self.overrides)
        parameters = [*result.pop(PARAMETERS_KEY, "").split(), *self.parameters]
        if estimate:
            parameters.append("enable-schedule-trace=true")
        if parameters:
            result[PARAMETERS_KEY] = " ".join(parameters)
        return result
