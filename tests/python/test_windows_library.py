"""The bridge, on the C library that comes with Wine."""

import os

import pytest

from vpu_sim._intel import wine
from vpu_sim._intel.tools import ToolError
from vpu_sim._intel.windows_library import WindowsLibrary


@pytest.fixture
def c_library(vpu_sim_binary, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    with WindowsLibrary(wine.prefix() / "drive_c/windows/system32/msvcrt.dll") as library:
        yield library


def test_a_start_that_wine_loses_is_made_once_more(c_library, tmp_path, monkeypatch):
    library, command = wine.prefix() / "drive_c/windows/system32/msvcrt.dll", wine.bridge_command()
    failing_once = ["sh", "-c", 'mkdir tried && exit 1; exec "$@"', "sh", *command]
    monkeypatch.setattr(wine, "bridge_command", lambda: failing_once)
    with WindowsLibrary(library, tmp_path) as started:
        assert started.call("abs", -7) == 7

    monkeypatch.setattr(wine, "bridge_command", lambda: ["false"])
    with pytest.raises(ToolError, match="ended with status 1"):
        WindowsLibrary(library)


def test_calls_memory_and_a_crash(c_library):
    text = c_library.allocate(200)
    c_library.call("sprintf", text, "%s" + " %d" * 20, "größe", *range(-1, 19))
    assert c_library.get_text(text) == " ".join(["größe", *map(str, range(-1, 19))])

    content = os.urandom(3_000_001)
    assert c_library.get(c_library.put(content), len(content)) == content

    with pytest.raises(ToolError, match="has no function absent"):
        c_library.call("absent")

    c_library.call("puts", "last words")
    c_library.call("fflush", 0)
    with pytest.raises(ToolError, match=r"msvcrt.dll ended with status \d+\nlast words"):
        c_library.call("strlen", 8)
