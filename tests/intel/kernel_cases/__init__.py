"""Small models that make Intel's compiler emit each SHAVE kernel. A module holds the cases of one subject."""

from collections.abc import Callable
from dataclasses import dataclass

from vpu_sim._intel.options import Options
from vpu_sim._intel.releases import DEFAULT_VERSION

CASES = []


@dataclass(frozen=True)
class Case:
    build: Callable
    kernels: set[str]
    options: Options
    release: str
    is_quick: bool


def emits(
    kernels,
    on="3720 4000 5010",
    *,
    software=False,
    parameters="",
    release=DEFAULT_VERSION,
    quick=False,
    **properties,
):
    """Marks a function of a Graph that gives the model's outputs. Lists are words in a string.

    `software` asks for kernels where the compiler would choose the DPU or the DMA. A `quick` case runs on its
    last platform outside the slow tier too. Of `parameters`, a released compiler heeds only the public ones.
    """
    overrides = properties | ({"NPU_COMPILATION_MODE": "ReferenceSW"} if software else {})

    def register(build):
        for platform in on.split():
            options = Options(platform, parameters=parameters.split(), overrides=overrides)
            CASES.append(Case(build, set(kernels.split()), options, release, quick and on.endswith(platform)))
        return build

    return register
