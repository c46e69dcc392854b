"""Reads a little-endian ELF image: a blob (64-bit) or a SHAVE kernel (32-bit)."""

import struct
from dataclasses import dataclass

MAGIC_32 = b"\x7fELF\x01\x01"
GLOBAL_FUNCTION = 0x12


@dataclass(frozen=True)
class ElfFile:
    entry: int
    sections: dict[str, memoryview]

    @staticmethod
    def parse(image: memoryview) -> "ElfFile":
        """`image` starts at the ELF header and may run past the file's end."""
        word = "I" if image[: len(MAGIC_32)] == MAGIC_32 else "Q"
        entry, _, table, stride, count, names = struct.unpack_from(f"<3{word}10x3H", image, 24)
        headers = [struct.unpack_from(f"<2I4{word}", image, table + index * stride) for index in range(count)]
        contents = [image[offset : offset + size] for *_, offset, size in headers]
        titles = [string_at(contents[names], header[0]) for header in headers]
        return ElfFile(entry, dict(zip(titles, contents, strict=True)))

    def entry_name(self) -> str | None:
        """The function at the entry point of a 32-bit image."""
        for name, address, kind in struct.iter_unpack("<II4xB3x", self.sections.get(".symtab", b"")):
            if address == self.entry and kind == GLOBAL_FUNCTION:
                return string_at(self.sections[".strtab"], name)
        return None


def string_at(table: memoryview, offset: int) -> str:
    return bytes(table[offset:]).partition(b"\0")[0].decode()
