"""The files that a model consists of."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path

from .tools import ToolError

# For each message of ONNX that can lead to a tensor, the messages in it by their field numbers.
ONNX_FIELDS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {13: "external"},
}
VARINT, DELIMITED = 0, 2
FIXED_BYTES = {1: 8, 5: 4}  # of protobuf's other wire types


def varint_at(content: mmap.mmap, start: int) -> tuple[int, int]:
    """Its value and its end."""
    value = 0
    for count, byte in enumerate(content[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError


def delimited_fields(content: mmap.mmap, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The number, start and end of each."""
    while at < end:
        tag, at = varint_at(content, at)
        if tag & 7 in (VARINT, DELIMITED):
            value, at = varint_at(content, at)
            if tag & 7 == DELIMITED:
                yield tag >> 3, at, (at := at + value)
        else:
            at += FIXED_BYTES[tag & 7]


def external_data(content: mmap.mmap, message: str, start: int, end: int) -> Iterator[str]:
    """This reads the protobuf itself, since importing ONNX takes longer than a whole run from the cache."""
    fields = delimited_fields(content, start, end)
    if message == "external":
        entry = {number: content[first:last] for number, first, last in fields}
        if entry.get(1) == b"location":
            yield os.fsdecode(entry[2])
    elif content.find(b"location", start, end) >= 0:
        for number, first, last in fields:
            if number in ONNX_FIELDS[message]:
                yield from external_data(content, ONNX_FIELDS[message][number], first, last)


def suffix_for(model: Path) -> str:
    """That of its format, whatever its name."""
    with model.open("rb") as file:
        head = file.read(512)
    if head[4:8] == b"TFL3":
        return ".tflite"
    return ".onnx" if head.startswith(b"\x08") else ".xml" if b"<net " in head else model.suffix


def weight_files(model: Path) -> list[Path]:
    """Those that it names, whether they exist or not."""
    if not model.is_file():
        raise ToolError(f"cannot read {model}: {'not a file' if model.exists() else 'no such file'}")
    suffix = suffix_for(model)
    if suffix not in (".xml", ".onnx") or model.stat().st_size == 0:
        return []
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if suffix == ".xml":
            found = [path for path in map(model.with_suffix, (".bin", ".BIN")) if path.exists()]
            return found[:1] or [model.with_suffix(".bin")] * (content.find(b'type="Const"') >= 0)
        try:
            names = set(external_data(content, "model", 0, len(content)))
        except (ValueError, KeyError, RecursionError):
            raise ToolError(f"cannot read {model}: this ONNX model is corrupt") from None
    for name in names:
        if os.path.isabs(name) or os.path.normpath(name).startswith("../"):
            raise ToolError(f"cannot read {model}: its weights must be in its folder, not at {name}")
    return [model.parent / name for name in sorted(names)]


def files_of(model: Path) -> list[Path]:
    """The model and then its weights, all of which are there."""
    weights = weight_files(model)
    for path in weights:
        if not os.path.isfile(path):
            raise ToolError(f"cannot read {model}: the file of its weights, {path}, is missing")
    return [model, *weights]
