"""The names that the package exports."""

from ._background import Request, exec_async, get_result
from ._commands import check, deploy, run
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
    RunResult,
    SweepResult,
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
    "Request",
    "RunResult",
    "ServerError",
    "Stall",
    "SweepResult",
    "TensorType",
    "check",
    "compile",
    "deploy",
    "exec_async",
    "get_result",
    "load",
    "load_operators",
    "operator",
    "remove_operator",
    "run",
    "sweep",
]
