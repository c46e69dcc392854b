"""Wine, with a prefix of its own in the cache, and the program that runs in it."""

import os
import shutil
import tempfile
from pathlib import Path

from .cache import cache_folder, setting_up
from .tools import ToolError, run, say

WINE_FIX = "sudo apt install wine wine64"
CACHE_DRIVE = "v:"  # OpenVINO finds its compiler only under a path in ASCII
PREFIX_SIZE = "up to 1 GB"


def prefix() -> Path:
    return cache_folder() / "wine"


def prefix_stamp() -> Path:
    return prefix() / "ready-for-vpu-sim"


def variables() -> dict[str, str]:
    return {
        "WINEPREFIX": str(prefix()),
        "WINEARCH": "win64",
        "WINEDEBUG": "-all",
        # No offer to download .NET or a browser, no menu entries, no debugger, no services and no window.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe,services.exe=d",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
        "TMPDIR": os.path.abspath(tempfile.gettempdir()),  # its server changes its folder
        "LC_ALL": "C.UTF-8",  # Wine decodes file names by the locale
    }


def windows_path(path: Path) -> bytes:
    """As a wide string."""
    cache = cache_folder()
    is_on_drive = path.is_relative_to(cache) and not str(cache).isascii()
    text = f"{CACHE_DRIVE}/{path.relative_to(cache)}" if is_on_drive else f"Z:{path.absolute()}"
    return f"{text}\0".replace("/", "\\").encode("utf-16-le", errors="replace")


def find_bridge() -> Path:
    """In an installed package, beside the program that started this, or in a checkout's build folder."""
    here = Path(__file__).resolve().parent
    program = os.environ.get("VPU_SIM_BINARY")
    for folder in (here, *([Path(program).absolute().parent] if program else []), here / "../../../../build"):
        if (folder / "bridge.exe").is_file():
            return (folder / "bridge.exe").resolve()
    raise ToolError(
        "Intel's compiler cannot run, since vpu-sim's bridge.exe is missing. Building vpu-sim makes it, "
        "on x86-64 and with a GNU ld that has the emulation i386pep"
    )


def bridge_command() -> list[str | Path]:
    """Sets Wine up on first use."""
    if shutil.which("wine") is None:
        raise ToolError(
            "no installed OpenVINO has the NPU compiler, and running its Windows build needs Wine; "
            f"on Debian: {WINE_FIX}"
        )
    bridge = find_bridge()
    with setting_up("wine"):
        if not prefix_stamp().exists():
            say(f"setting up Wine for Intel's compiler, once: {PREFIX_SIZE} in {prefix()}")
            run("setting up Wine", ["wine", "winecfg", "-v", "win10"], None, **variables())
            prefix_stamp().touch()
        drive = prefix() / "dosdevices" / CACHE_DRIVE
        if not drive.is_symlink():
            drive.symlink_to("../..")
    return ["wine", bridge]
