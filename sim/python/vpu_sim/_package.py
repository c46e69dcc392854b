"""Whole ONNX models, split between the NPU and the CPU."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ._cleanup import temporary_path
from ._commands import run
from ._errors import BadInput
from ._package_file import pack, read_manifest
from ._results import Row, RunResult
from ._tensors import Inputs
from ._workspace import Blob, File, Value, open_workspace, options, path_argument

if TYPE_CHECKING:
    import onnx

ENCODED_PLATFORM = "4000"  # what the reference compiler targets unless told otherwise


def npu_mac_percent(parts: Sequence[Row], nodes: Sequence[Row]) -> float | None:
    """None if there are no MACs, or if some depend on the data."""
    macs: int = sum(part["macs"] for part in parts)
    on_npu: int = sum(part["macs"] for part in parts if part["device"] == "npu")
    return 100 * on_npu / macs if macs and all(node["macs"] is not None for node in nodes) else None


class Package:
    """A compiled model with all that it needs to run. `compile` and `load` make one."""

    def __init__(self, content: bytes, target: str | None = None, token: str | None = None) -> None:
        manifest = read_manifest(content)
        self._content, self._token = content, token
        self.target = target
        try:
            self.name: str = manifest["model"]
            self.inputs: list[Row] = manifest["inputs"]
            self.outputs: list[Row] = manifest["outputs"]
            self.parts: list[Row] = manifest["parts"]
            self.nodes: list[Row] = manifest["nodes"]
            self.notices: list[str] = manifest["notices"]
            self.placement: dict[str, str] = {node["name"]: node["device"] for node in self.nodes}
            self.reasons: dict[str, str] = {n["name"]: n["reason"] for n in self.nodes if n["reason"]}
            self.npu_mac_percent: float | None = npu_mac_percent(self.parts, self.nodes)
        except (KeyError, TypeError) as error:
            raise BadInput(f"the package is corrupt: its manifest is incomplete ({error})") from error

    def __repr__(self) -> str:
        devices = ", ".join(part["device"] for part in self.parts)
        share = (
            "" if self.npu_mac_percent is None else f"; {self.npu_mac_percent:.1f}% of its MACs on the NPU"
        )
        return f"<Package {self.name!r}: {devices}{share}>"

    def __bytes__(self) -> bytes:
        return self._content

    def save(self, path: File) -> None:
        """Replaces the file whole or not at all."""
        final = Path(os.path.realpath(path))
        try:
            if final.exists() and not final.is_file():
                final.write_bytes(self._content)  # a device or a pipe
                return
            with temporary_path(final.parent, ".vpu-sim-") as partial:
                partial.write_bytes(self._content)
                if final.exists():
                    partial.chmod(final.stat().st_mode)
                partial.replace(final)
        except OSError as error:
            raise BadInput(f"cannot write {os.fspath(path)}: {error.strerror}") from error

    def simulate(self, inputs: Inputs | None = None, **keywords: Any) -> RunResult:
        """The report, with the outputs if there are inputs. It takes the keywords of `vpu_sim.run`."""
        # The package's token is for its own server only.
        is_own_server = self.target is not None and keywords.get("target", self.target) == self.target
        default: dict[str, Any] = {"target": self.target, "token": self._token} if is_own_server else {}
        return run(self._content, inputs=inputs, **(default | keywords))

    def run(self, inputs: Inputs, **keywords: Any) -> dict[str, NDArray[Any]]:
        """The model's outputs by name. It takes the keywords of `vpu_sim.run`."""
        result = self.simulate(inputs, **keywords)
        if not result.json.get("tensors"):
            raise BadInput("outputs need inputs; simulate() gives the times without them")
        return result.outputs


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Starts a refusal with the file's path, if there is one."""
    try:
        yield
    except BadInput as error:
        if isinstance(source, str | os.PathLike):
            raise BadInput(f"{os.fspath(source)}: {error}") from error
        raise


def load(package: Blob, *, target: str | None = None, token: str | None = None) -> Package:
    """Opens a saved package, given as a path or as bytes. `target` and `token` are those of `run`."""
    with naming(package):
        try:
            content = package if isinstance(package, bytes | bytearray) else Path(package).read_bytes()
            return Package(bytes(content), target, token)
        except OSError as error:
            raise BadInput(error.strerror) from error


def compile(
    model: "Blob | onnx.ModelProto",
    *,
    shapes: Mapping[str, Sequence[int]] | None = None,
    pin: Mapping[str, str] | None = None,
    min_ops_per_byte: float = 1,
    config: File | None = None,
    set: Mapping[str, Value] | None = None,
    tiles: int | None = None,
    management: str | None = None,
    disable: Sequence[str] = (),
    enable: Sequence[str] = (),
    target: str | None = None,
    token: str | None = None,
) -> Package:
    """Splits an ONNX model between the NPU and the CPU, and compiles the NPU's parts.

    `shapes` fixes dynamic inputs. `pin` maps the names of nodes, or patterns for them, to "npu" or "cpu".
    An island of nodes beside the CPU's stays there if it has fewer than `min_ops_per_byte` for its copies.
    `target` and `token` are those of `run`. The other keywords are the options of `vpu-sim compile`.
    """
    # They take half a second to import.
    from ._partition.packaging import package_members
    from ._partition.source import open_model

    if not min_ops_per_byte >= 0:
        raise BadInput(f"min_ops_per_byte must be 0 or more, not {min_ops_per_byte}")
    for keyword, given in {"shapes": shapes, "pin": pin}.items():
        if not isinstance(given, Mapping | None):
            raise BadInput(f"{keyword} must be a dict by name, not a {type(given).__name__}")
    chosen = options(config=config, set=set, tiles=tiles, management=management)
    for option, passes in {"--disable": disable, "--enable": enable}.items():
        chosen += [f"{option}={name}" for name in ([passes] if isinstance(passes, str) else passes)]

    with open_workspace() as workspace:
        show_chip = ["config", *options(set=set), path_argument(config or ENCODED_PLATFORM)]
        platform = re.findall(r"^platform: (\d+)", workspace.call(show_chip)[0], re.MULTILINE)[0]
        changes, _ = workspace.call([show_chip[0], "--changes", *show_chip[1:]])
        with naming(model):
            source = open_model(model)
            manifest, parts = package_members(
                source, workspace, chosen, shapes or {}, pin or {}, min_ops_per_byte
            )
    name = Path(model).stem if isinstance(model, str | os.PathLike) else source.graph.name
    chip = {"platform": platform, "set": changes.splitlines()}
    return Package(pack({"model": name, "chip": chip} | manifest, parts), target, token)
