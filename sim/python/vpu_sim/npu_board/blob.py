"""What must be known of a blob before a driver sees it. OpenVINO would import one for any platform."""

import re
import struct

from .protocol import Json, Refusal

# Whatever else OpenVINO imports may name files, or hold code for the host.
ELF_START = re.compile(rb"\x7fELF\x02\x01[\0\x01]\0{9}\x01\0{3}")
PROFILING, PLATFORM, COMPATIBILITY = 0x8AAAAAAB, 0x8AAAAAAF, 0x8AAAAAB2  # types of sections
PLATFORMS_BY_CODE = {3: "3720", 4: "4000", 5: "5010"}  # a later one is its own code


class Blob:
    def __init__(self, content: bytes) -> None:
        if not ELF_START.match(content):
            raise Refusal("a board takes a raw or an exported blob; run --target unwraps and compiles others")
        try:
            table, count = struct.unpack_from("<Q12xH", content, 40)
            rows = (struct.unpack_from("<4xI16xQQ", content, table + 64 * row) for row in range(count))
            sections = {kind: memoryview(content)[start : start + size] for kind, start, size in rows}
            (place,) = struct.unpack_from("<Q", sections[PLATFORM])
            (code,) = struct.unpack_from("<Q", sections[PLATFORM], place)
        except (struct.error, KeyError, OverflowError) as error:
            raise Refusal("it is no NPU blob, or is corrupt: it names no platform") from error
        self.content, self.platform = content, PLATFORMS_BY_CODE.get(code, str(code))
        self.is_profiled = PROFILING in sections
        self._has_machine_code = not bytes(sections.get(COMPATIBILITY, b"")).startswith(b"compiler=vpu-sim")

    def require_fit(self, board: Json) -> None:
        if self.platform != board["platform"]:
            raise Refusal(f"it is for NPU {self.platform}, and the board has NPU {board['platform']}")
        if not self._has_machine_code and not board["virtual"]:
            raise Refusal(
                "it is from the reference compiler and holds no machine code, so a real NPU cannot run it; "
                "give the model itself"
            )
