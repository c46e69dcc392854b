"""The blobs that have measurements, and the compiler options that their file names stand for."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from platform_tiles import TILES
from vpu_sim._intel.options import Options
from vpu_sim._intel.releases import DEFAULT_VERSION
from vpu_sim._intel.tools import ToolError

TABLE = Path(__file__).resolve().parents[2] / "measurements" / "validation.csv"
TIMELINE_BLOBS = ("ops/age-gender-head/3720.profiled.blob", "ops/age-gender-head/4000.profiled.blob")
BLOB_PATH = re.compile(
    rf"\w+/[\w-]+/(?P<platform>{'|'.join(TILES)})(\.u8)?(?P<throughput>\.throughput)?"
    r"(\.tiles(?P<tiles>\d+))?(?P<profiled>\.profiled)?\.blob"
)


@dataclass(frozen=True)
class Blob:
    path: str
    openvino: str = DEFAULT_VERSION

    @property
    def network(self) -> str:
        return PurePosixPath(self.path).parent.name

    def model(self) -> tuple[str, bool]:
        """The network, and whether its input is u8. Blobs that agree in both come from one model file."""
        return self.network, ".u8" in PurePosixPath(self.path).suffixes

    def options(self) -> Options:
        parts = BLOB_PATH.fullmatch(self.path)
        if not parts:
            raise ToolError("the path is not SET/NETWORK/PLATFORM[.u8][.throughput][.tilesN][.profiled].blob")
        return Options(
            platform=parts["platform"],
            profile=bool(parts["profiled"]),
            tiles=int(parts["tiles"]) if parts["tiles"] else None,
            overrides={"PERFORMANCE_HINT": "THROUGHPUT"} if parts["throughput"] else {},
        )


def measured_blobs() -> list[Blob]:
    with TABLE.open(newline="") as file:
        releases = {row["blob"]: row["compiled_openvino"] for row in csv.DictReader(file)}
    return [Blob(*pair) for pair in releases.items()] + [Blob(path) for path in TIMELINE_BLOBS]
