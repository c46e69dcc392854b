"""The names that the package exports."""

from . import dsl
from ._background import Request, exec_async, get_result
from ._commands import check, deploy, run, tune
from ._errors import BadInput, Crash, Error, ServerError, Stall
from ._operator_registry import OperatorCall, TensorType
from ._operators import load_operators, operator, remove_operator
from ._package import Package, compile, load
from ._results import (
    CheckResult,
    DeployResult,
    Engine,
    Finding,
    Hazard,
    Latencies,
    Layer,
    Remedy,
    RunResult,
    SweepResult,
    TuneResult,
)
from ._sweep import sweep

__all__ = [
    "BadInput",
    "CheckResult",
    "Crash",
    "DeployResult",
    "Engine",
    "Error",
    "Finding",
    "Hazard",
    "Latencies",
    "Layer",
    "OperatorCall",
    "Package",
    "Remedy",
    "Request",
    "RunResult",
    "ServerError",
    "Stall",
    "SweepResult",
    "TensorType",
    "TuneResult",
    "check",
    "compile",
    "deploy",
    "dsl",
    "exec_async",
    "get_result",
    "load",
    "load_operators",
    "operator",
    "remove_operator",
    "run",
    "sweep",
    "tune",
]
