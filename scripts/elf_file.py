"""Reads the sections of a blob."""

import struct


def section_sizes(image: bytes) -> dict[str, int]:
    """The bytes of each section of a 64-bit, little-endian ELF image."""
    table, stride, count, names = struct.unpack_from("<Q10x3H", image, 40)
    headers = [struct.unpack_from("<I20x2Q", image, table + index * stride) for index in range(count)]
    titles = image[headers[names][1] :]
    return {titles[name : titles.index(0, name)].decode(): size for name, _, size in headers}
