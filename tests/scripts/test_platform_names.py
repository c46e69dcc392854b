"""Outside models/isa, code asks for a trait and never names a platform. Comments may."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ISA = ROOT / "models/isa"
PLATFORMS = (ISA / "platform.h").read_text()
NUMBERS = re.findall(r"npu\d+ = (\d+)", PLATFORMS)
SPELLINGS = "|".join(NUMBERS + [number[:2] + "XX" for number in NUMBERS])
# Not as a part of a longer number, be it hexadecimal.
NAME = re.compile(rf"(?<![\dA-F.])(?<![\dA-F]')(?<!0x)(?:{SPELLINGS})(?!\d)")
COMMENT = {".h": "//", ".cpp": "//", ".inc": "//", ".js": "//", ".py": "#"}

# Python cannot include the header, so it may repeat this one constant.
ENCODED = re.search(r"encoded_platform = Platform::npu(\d+)", PLATFORMS)[1]
PYTHON_COPY = f'ENCODED_PLATFORM = "{ENCODED}"'
# A board's server stands alone. device/test_board.py tries its table on a blob of each platform.
BOARD_TABLE = "PLATFORMS_BY_CODE = "


def names_a_platform(line, suffix):
    code = re.match(rf'(?:"(?:\\.|[^"\\])*"|(?!{COMMENT[suffix]}).)*', line)[0]
    return code.strip() != PYTHON_COPY and not code.startswith(BOARD_TABLE) and bool(NAME.search(code))


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("if (platform == Platform::npu3720) return;", True),
        ("dma_4000::link", True),
        ("chip.platform >= 5010", True),
        ('refuse("see http://host for 5020");', True),
        ('put_text("NPU40XX");', True),
        ("int tiles = 2;  // as on the 3720", False),
        ("mask = 0xFFFE'4000 + 0x4000 + 14000 + 40000;", False),
    ],
)
def test_what_counts_as_a_name(line, names):
    assert names_a_platform(line, ".cpp") == names


def test_only_isa_names_a_platform():
    sources = [path for folder in ("models", "sim") for path in (ROOT / folder).rglob("*")]
    assert [
        f"{path.relative_to(ROOT)}:{number}: {line.strip()}"
        for path in sources
        if path.suffix in COMMENT and ISA not in path.parents
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if names_a_platform(line, path.suffix)
    ] == []
