"""Virtual environments in the user's cache, in which the networks are exported."""

import fcntl
import sys
from pathlib import Path

from networks.recipes import recipe_of
from vpu_sim._intel.cache import cache_folder
from vpu_sim._intel.tools import ToolError, run

REQUIREMENTS = Path(__file__).resolve().with_name("requirements.txt")
GENAI = REQUIREMENTS.with_name("genai-requirements.txt")
OFFLINE = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_OFFLINE": "true",
}


def folder(requirements: Path) -> Path:
    return cache_folder() / f"{requirements.name.removesuffix(REQUIREMENTS.name)}networks-env"


def python(requirements: Path = REQUIREMENTS) -> list[str | Path]:
    """With -E, so that the caller's PYTHONPATH cannot replace a pinned package."""
    return [folder(requirements) / "bin" / "python", "-E"]


def install(requirements: Path = REQUIREMENTS) -> None:
    """Unless it is up to date."""
    home, interpreter = folder(requirements), python(requirements)
    wanted, stamp = requirements.read_text(), home / requirements.name
    cache_folder().mkdir(parents=True, exist_ok=True)
    with home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == wanted and Path(interpreter[0]).exists():
            return
        print(f"installing {requirements} into {home}", file=sys.stderr)
        run("making a virtual environment", [sys.executable, "-m", "venv", "--clear", home])
        pip = [*interpreter, "-m", "pip", "--quiet"]
        run("pip install", [*pip, "install", "--no-compile", "--requirement", requirements])
        # OpenVINO and NNCF report their use through this package, and work without it.
        run("pip uninstall", [*pip, "uninstall", "--yes", "openvino-telemetry"])
        stamp.write_text(wanted)  # last, so that an interrupted installation starts again


def export(network: str, u8_input: bool, model: Path) -> None:
    """Writes the network as OpenVINO IR or as ONNX, in a process of its own."""
    recipe_of(network)  # an unknown name fails here, without a traceback
    command = [*python(), "-W", "ignore", "-m", "networks.export", network, model, *["--u8"] * u8_input]
    variables = OFFLINE | {"YOLO_CONFIG_DIR": str(model.parent)}
    try:
        run(f"exporting {network}", command, REQUIREMENTS.parents[1], **variables)
    except ToolError:
        model.unlink(missing_ok=True)
        raise
