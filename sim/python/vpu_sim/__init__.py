"""Simulates Intel's NPU on the blobs that its compiler writes.

Every call runs the `vpu-sim` program in a process of its own, so calls can be repeated and made from threads.
"""

import importlib
from typing import TYPE_CHECKING

# Loaded on first use, since the modules that the program starts should not wait for NumPy.
if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:

    def __getattr__(name):
        if name == "__all__" or (not name.startswith("_") and name in __getattr__("__all__")):
            return getattr(importlib.import_module("._public", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
