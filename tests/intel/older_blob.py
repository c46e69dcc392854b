"""Rewrites a blob for 4000 as older compilers wrote it, which left addresses in CMX to the loader."""

import struct
from collections import namedtuple

SECTION = struct.Struct("<2I4Q2I2Q")
Section = namedtuple("Section", "name type flags address offset size link info alignment entry_bytes")
SYMBOLS, RELOCATIONS, CMX_DESCRIPTORS, CMX_WORKSPACE = 2, 4, 0x8AAAAAAC, 0x8AAAAAAD
BASES = {CMX_DESCRIPTORS: 0x40203C00, CMX_WORKSPACE: 0x40218000}
TILES = 0x07E00000

# For the sections with this prefix: the size of a descriptor, and of each address in it the byte, the
# relocation type, its bits, and the shift that makes them an address.
FIELDS = {
    "task.dma.": (224, [(0, 17, ~TILES, 0), (40, 18, ~TILES, 0), (48, 18, ~TILES, 0)]),
    "task.dpu.invariant.": (352, [(68, 11, 0x1FFFFF, 0), (92, 11, 0x1FFFFF, 0), (188, 13, 0x1FFFFF, 0)]),
    "task.dpu.variant.": (224, [(0, 14, 0xFFFF, -5), (28, 19, 0xFFFF0000, 11), (188, 12, 0x1FFFFF, 0)]),
    "task.shave.invocation.": (96, [(0, 18, ~TILES, 0)]),
}


def with_driver_relocations(export):
    """A raw ELF image, and the relocation types that were added."""
    image = bytearray(export[: struct.unpack_from("<Q", export, len(export) - 13)[0]])
    start, count, names = struct.unpack_from("<Q12x2H", image, 40)
    sections = [Section(*fields) for fields in SECTION.iter_unpack(image[start : start + 64 * count])]
    table = next(index for index, one in enumerate(sections) if one.type == SYMBOLS and one.flags == 0)
    symbols = {}
    for symbol in range(sections[table].size // 24):
        place = sections[table].offset + 24 * symbol
        home, value = struct.unpack_from("<HQ", image, place + 6)
        if home < count and sections[home].type in BASES:
            assert value == BASES[sections[home].type]
            symbols[sections[home].type] = symbol
            struct.pack_into("<Q", image, place + 8, 0)

    types = set()
    for index, section in enumerate(sections[:count]):
        name = image[sections[names].offset + section.name :].partition(b"\0")[0].decode()
        stride, fields = next((row for prefix, row in FIELDS.items() if name.startswith(prefix)), (1, []))
        entries = b""
        for byte, kind, mask, shift in fields:
            for offset in range(byte, section.size, stride):
                (word,) = struct.unpack_from("<I", image, section.offset + offset)
                address = (word & mask) << 5 >> (5 + shift)
                if address == 0 or (mask == ~TILES and word >> 28 != 4):
                    continue
                home = CMX_DESCRIPTORS if address % 2**21 < 0x18000 else CMX_WORKSPACE
                struct.pack_into("<I", image, section.offset + offset, word & ~mask)
                entries += struct.pack("<Q2Iq", offset, kind, symbols[home], (address - BASES[home]) % 2**21)
                types.add(kind)
        if entries:
            sections.append(Section(0, RELOCATIONS, 0, 0, len(image), len(entries), table, index, 4, 24))
            image += entries
    struct.pack_into("<Q", image, 40, len(image))
    struct.pack_into("<H", image, 60, len(sections))
    return bytes(image) + b"".join(SECTION.pack(*section) for section in sections), types
