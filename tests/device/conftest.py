import pytest
from applications import Launcher


@pytest.fixture
def on_npu(vpu_sim_binary, tmp_path):
    """`on_npu(function, *arguments, options=[...])` gives the function's value, what was said, and the reports."""
    return Launcher(vpu_sim_binary, tmp_path)
