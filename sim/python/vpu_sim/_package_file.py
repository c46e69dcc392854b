"""The bytes of a package (docs/reference/blobs.md). sim/input/blob/containers has the other reader."""

import json
import struct
import zlib
from collections.abc import Sequence

from ._errors import BadInput
from ._workspace import Json

MAGIC = b"VPUSIMPK"
FORMAT = 1
HEADER = struct.Struct("<8sII")  # magic, format, members
MEMBER = struct.Struct("<IIQ")  # kind, CRC-32, bytes
MANIFEST_KIND, PART_KINDS = 0, {"npu": 1, "cpu": 2}


def kinds_of(manifest: Json) -> list[int]:
    devices = [part["device"] for part in manifest["parts"]]
    devices += ["cpu" for part in manifest["parts"] if part.get("stand_in")]
    return [MANIFEST_KIND, *(PART_KINDS[device] for device in devices)]


def pack(manifest: Json, parts: Sequence[bytes]) -> bytes:
    members = [json.dumps(manifest).encode(), *parts]
    table = [
        MEMBER.pack(kind, zlib.crc32(member), len(member))
        for kind, member in zip(kinds_of(manifest), members, strict=True)
    ]
    return b"".join([HEADER.pack(MAGIC, FORMAT, len(members)), *table, *members])


def read_manifest(content: bytes) -> Json:
    """Checks the whole file."""
    if not content.startswith(MAGIC):
        raise BadInput("it is not a package; vpu_sim.compile makes one of an ONNX model")
    if len(content) < HEADER.size:
        raise BadInput("the package is truncated")
    _, version, count = HEADER.unpack_from(content)
    if version != FORMAT:
        raise BadInput(f"the package has format {version}, and this vpu-sim reads format {FORMAT}")
    start = HEADER.size + count * MEMBER.size
    table = list(MEMBER.iter_unpack(content[HEADER.size : start])) if start <= len(content) else []
    if not table or start + sum(size for _, _, size in table) != len(content):
        raise BadInput("the package is truncated or corrupt: its members do not add up to its size")

    members = []
    for number, (_, checksum, size) in enumerate(table):
        members.append(memoryview(content)[start : start + size])
        if zlib.crc32(members[-1]) != checksum:
            raise BadInput(f"the package is corrupt: the checksum of its member {number} is wrong")
        start += size
    try:
        manifest: Json = json.loads(bytes(members[0]))
        kinds = kinds_of(manifest)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput("the package is corrupt: its manifest cannot be read") from error
    if kinds != [kind for kind, _, _ in table]:
        raise BadInput("the package is corrupt: its manifest lists other parts than it holds")
    return manifest
