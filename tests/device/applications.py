"""Runs a function of a test module as an application under `vpu-sim exec`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openvino as ov
from openvino import opset13 as ops

TRACES = Path(__file__).resolve().parents[2] / "traces"
MAIN = """
import importlib, json, sys
module, name, arguments = json.loads(sys.argv[1])
print(json.dumps(getattr(importlib.import_module(module), name)(*arguments)))
"""


@dataclass
class Ended:
    value: object
    stderr: str
    reports: dict


class Launcher:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def start(self, function, *arguments, options=(), **variables):
        call = json.dumps([function.__module__, function.__name__, arguments], default=str)
        command = ["exec", "--reports=reports", *options, "--", sys.executable, "-c", MAIN, call]
        return subprocess.Popen(
            [self.program, *command],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, function, *arguments, **keywords):
        with self.start(function, *arguments, **keywords) as process:
            try:
                output, messages = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == 0, messages
        files = (self.folder / "reports").iterdir()
        reports = {file.name.removesuffix(".report.json"): json.loads(file.read_text()) for file in files}
        return Ended(json.loads(output.splitlines()[-1]), messages, reports)


def imported(blob, **properties):
    return ov.Core().import_model((TRACES / blob).read_bytes(), "NPU", properties)


def refusal_of(call):
    try:
        call()
    except RuntimeError as error:
        return str(error)
    return "no error"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def convolution(batch=1):
    x = ops.parameter([batch, 16, 8, 8], np.float32, name="x")
    x.set_layout(ov.Layout("NCHW"))
    y = ops.convolution(
        x, ops.constant(normal(16, 16, 1, 1), name="w"), [1, 1], [0, 0], [0, 0], [1, 1], name="conv"
    )
    return ov.Model([ops.result(y, name="y")], [x], "pointwise")
