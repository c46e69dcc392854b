import pytest
from applications import Launcher


@pytest.fixture
def on_npu(vpu_sim_binary, tmp_path):
    """`on_npu(function, *arguments, options=[...])` gives an `Ended`."""
    return Launcher(vpu_sim_binary, tmp_path)
