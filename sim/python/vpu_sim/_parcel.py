"""Carries an input of a sweep, with every file that it needs, to a machine that has none of them."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ._errors import BadInput
from ._workspace import Workspace

LARGEST_CONFIG_BYTES = 1 << 20


def in_utf8(content: bytes) -> bytes:
    """The program also reads text that was saved as UTF-16."""
    if not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content
    return content.decode("utf-16", errors="replace").encode()


def flat_config(workspace: Workspace, path: str, content: bytes) -> bytes | None:
    """A config with all that it extends written out. None for any other file."""
    if len(content) > LARGEST_CONFIG_BYTES or b"\0" in content:
        return None
    try:
        return workspace.call(["config", path])[0].encode()
    except BadInput:
        return None


def context_binaries(model: Path, content: bytes) -> list[str]:
    """The names of the files that an ONNX Runtime model keeps its blobs in."""
    if model.suffix.lower() != ".onnx":
        return []
    return [file.name for file in model.parent.glob("*.bin") if os.fsencode(file.name) in content]


@dataclass(frozen=True)
class Parcel:
    """It is unpacked as a copy of the sender's tree, so the paths within its files still hold."""

    folder: str  # the sender's working folder
    files: dict[str, bytes]  # by the path that the program knows

    @classmethod
    def pack(cls, workspace: Workspace, paths: Sequence[str]) -> Self:
        files = {}
        for path in paths:
            file = workspace.folder / path
            content = file.read_bytes()
            text = in_utf8(content)  # weights may begin like UTF-16 too
            names_a_file = any(os.fsencode(other) in text for other in paths if os.path.isabs(other))
            files[path] = flat_config(workspace, path, text) or (text if names_a_file else content)
            for name in context_binaries(file, content):
                files[os.path.join(os.path.dirname(path), name)] = file.with_name(name).read_bytes()
        return cls(str(workspace.folder), files)

    @property
    def size_bytes(self) -> int:
        return sum(map(len, self.files.values()))

    def unpack(self, workspace: Workspace) -> None:
        workspace.folder = Path(self.moved(workspace, self.folder))
        workspace.folder.mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            file = workspace.folder / self.moved(workspace, path)
            if not Path(os.path.normpath(file)).is_relative_to(workspace.scratch):
                raise BadInput(f"{path} cannot be sent to a worker: name it without '..'")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if b"\0" in content else self._with_moved_paths(workspace, content))

    def moved(self, workspace: Workspace, path: str) -> str:
        """With two slashes, so that taking the scratch folder out of a message leaves the sender's path."""
        return f"{workspace.scratch}/{path}" if os.path.isabs(path) else path

    def _with_moved_paths(self, workspace: Workspace, text: bytes) -> bytes:
        absolute = [re.escape(os.fsencode(path)) for path in self.files if os.path.isabs(path)]
        if not absolute:
            return text
        before_a_path = rb"(?<=[\s'\"\[,:])(?=" + b"|".join(absolute) + b")"
        return re.sub(before_a_path, lambda _: os.fsencode(f"{workspace.scratch}/"), text)
