"""Models from Hugging Face, as optimum-cli exports them for OpenVINO GenAI."""

from pathlib import Path

from networks import environment
from vpu_sim._intel.cache import cache_folder, key_of, setting_up
from vpu_sim._intel.tools import run


def genai_python() -> list[str | Path]:
    """The command of a Python that has GenAI, which is installed if need be."""
    environment.install(environment.GENAI)
    return environment.python(environment.GENAI)


def exported(hub_name: str, *optimum_options: str) -> Path:
    """The model's folder, which is kept in the user's cache."""
    key = key_of([environment.GENAI, hub_name, *optimum_options])
    folder = cache_folder() / "pretrained" / f"{Path(hub_name).name}-{key[:12]}"
    with setting_up("pretrained"):
        if not folder.exists():
            draft = folder.with_name(f"{folder.name}.partial")
            command = [*genai_python(), "-m", "optimum.commands.optimum_cli", "export", "openvino"]
            command += ["--model", hub_name, *optimum_options, draft]
            run(f"exporting {hub_name}", command, HF_HUB_DISABLE_TELEMETRY="1")
            draft.rename(folder)
    return folder
