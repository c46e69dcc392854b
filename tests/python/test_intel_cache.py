"""The cache of the compiler's results."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vpu_sim._intel.cache import cached, entries
from vpu_sim._intel.tools import ToolError


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("VPU_SIM_CACHE_MB", "0.0025")


def entry(name):
    return cached([name], lambda draft: draft.write_text(name * 1000))


def use(*names):
    for name in names:
        with entry(name):
            time.sleep(0.01)  # the clock of file times is coarse


def kept():
    return "".join(path.read_text()[0] for path in entries())


def test_the_least_recently_used_makes_room():
    use(*"abac")
    assert kept() == "ac"


def test_an_entry_in_use_stays():
    with entry("a"):
        use(*"bcd")
    assert kept() == "ad"


def test_one_of_many_makes_the_file():
    drafts = []

    def make(draft):
        drafts.append(draft)
        time.sleep(0.05)
        draft.write_text("made")

    def read(_):
        with cached(["key"], make) as path:
            return path.read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["made"] * 4
    assert len(drafts) == 1


def test_a_failure_leaves_nothing():
    def make(draft):
        draft.write_text("half")
        raise ToolError("failed")

    with pytest.raises(ToolError, match="failed"), cached(["key"], make):
        pass
    assert not entries()


@pytest.mark.parametrize("limit", ["1 GB", "-1", "nan"])
def test_a_bad_limit_is_refused(monkeypatch, limit):
    monkeypatch.setenv("VPU_SIM_CACHE_MB", limit)
    with pytest.raises(ToolError, match="number of megabytes"):
        use("a")
