"""The commands that take one process. Keywords are the options of `vpu-sim COMMAND --help`."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from typing import Unpack

from ._errors import BadInput
from ._model_options import ModelOptions, model_arguments
from ._results import CheckResult, DeployResult, RunResult, TuneResult
from ._tensors import Inputs, read_outputs, shape_arguments, write_inputs
from ._workspace import Blob, File, Json, Value, open_workspace, options


def warn_of_range(tensors: Json) -> None:
    """The warning names the caller's line, so that Python does not take it for one that it has shown."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for fault in ("overflow", "underflow"):
        if layer := tensors.get(f"first_{fault}"):
            advice = "if that matters, keep that node and its readers on the CPU"
            warnings.warn(f"values {fault} the NPU's fp16 in {layer!r}; {advice}", RuntimeWarning, level)


def run(
    blob: Blob,
    *,
    inputs: Inputs | None = None,
    stacked: bool = False,
    shapes: Mapping[str, Sequence[int]] | None = None,
    weights: File | None = None,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    requests: int | None = None,
    iterations: int | None = None,
    harness: str | None = None,
    pace: str | None = None,
    jitter: int | None = None,
    jitter_spread: float | None = None,
    explain: bool = False,
    blob_index: int | None = None,
    threads: int | None = None,
    dump_layers: File | None = None,
    json: File | None = None,
    csv: File | None = None,
    html: File | None = None,
    perfetto: File | None = None,
    vcd: File | None = None,
    target: str | None = None,
    token: str | None = None,
    **model: Unpack[ModelOptions],
) -> RunResult:
    """Simulates a blob, a package or a model for Intel's compiler, given as a path or as bytes.

    With `inputs`, arrays by name or one bare array, it also computes the result's `outputs`, and gives
    a `RuntimeWarning` if values overflow or underflow fp16.
    With `stacked`, every input and output has one more leading axis, of samples.
    A blob with dynamic inputs runs at their shapes, or else at `shapes`, or else at its bounds.
    The outputs of a weightless export need `weights`, the file of the model that it was compiled from.
    With `target`, as in "http://host:8750", that server does the work; `token` defaults to $VPU_SIM_TOKEN.
    If it serves a real NPU, the result is `measured`.
    Raises `Stall` if the schedule cannot finish, and `ServerError` if the server fails.
    """
    with open_workspace() as workspace:
        if token is not None:
            if not token.strip().isprintable():
                raise BadInput("a token has only printable characters")
            workspace.launcher.environment["VPU_SIM_TOKEN"] = token  # an argument would show in ps
        output_folder = workspace.scratch / "outputs"
        arguments = [
            "run",
            workspace.blob(blob),
            *options(blob=blob_index, config=config, set=set, requests=requests, iterations=iterations),
            *options(jitter=jitter, jitter_spread=jitter_spread, explain=explain, threads=threads),
            *options(dump_layers=dump_layers, csv=csv, html=html, perfetto=perfetto, vcd=vcd),
            *options(harness=harness, pace=pace, target=target, weights=weights, stacked=stacked),
            *shape_arguments(shapes),
            *model_arguments(model),
        ]
        if inputs is None:
            return RunResult.of(workspace.report(arguments, json), {})
        arguments += [*write_inputs(inputs, workspace.scratch), *options(output_dir=output_folder)]
        report = workspace.report(arguments, json)
        warn_of_range(report["tensors"])
        names = [output["name"] for output in report["tensors"]["outputs"]]
        return RunResult.of(report, read_outputs(names, output_folder))


def tune(
    model: Blob,
    *,
    goal: str | None = None,
    requests: int | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    harness: str | None = None,
    pace: str | None = None,
    json: File | None = None,
    **given: Unpack[ModelOptions],
) -> TuneResult:
    """Tries the options of Intel's compiler, for the `goal` "latency", "throughput" or "energy".

    `run(model, set=trial["set"], **trial["compile"])` repeats a trial.
    """
    with open_workspace() as workspace:
        chosen = options(goal=goal, requests=requests, config=config, set=set, harness=harness, pace=pace)
        chosen += [*shape_arguments(shapes), *model_arguments(given)]
        return TuneResult.of(workspace.report(["tune", workspace.blob(model), *chosen], json))


def check(
    blob: Blob,
    *,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    blob_index: int | None = None,
    json: File | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    **model: Unpack[ModelOptions],
) -> CheckResult:
    """Looks for deadlocks and races under every timing. They are the result, and raise nothing."""
    with open_workspace() as workspace:
        arguments = ["check", workspace.blob(blob), *options(blob=blob_index, config=config, set=set)]
        arguments += [*shape_arguments(shapes), *model_arguments(model)]
        return CheckResult.of(workspace.report(arguments, json))


def deploy(
    scenario: Blob,
    *,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    requests: int | None = None,
    json: File | None = None,
    csv: File | None = None,
    html: File | None = None,
    perfetto: File | None = None,
    vcd: File | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    **model: Unpack[ModelOptions],
) -> DeployResult:
    """Simulates the application that a scenario file describes. Raises `Stall` if it cannot finish.

    The file may also be a model, a blob or a package, which then has `requests` always in flight.
    """
    with open_workspace() as workspace:
        chosen = options(config=config, set=set, requests=requests)
        chosen += options(csv=csv, html=html, perfetto=perfetto, vcd=vcd)
        chosen += [*shape_arguments(shapes), *model_arguments(model)]
        return DeployResult.of(workspace.report(["deploy", workspace.blob(scenario), *chosen], json))
