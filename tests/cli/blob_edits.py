"""Finds and changes records in a blob file, to make the faulty blobs that a compiler does not write."""

import itertools
import re
import struct
from dataclasses import dataclass
from pathlib import Path

TRACES = Path(__file__).resolve().parents[2] / "traces"
SECTION_HEADER = struct.Struct("<II16xQQII16x")
RELOCATION = struct.Struct("<3Q")
SYMBOL = struct.Struct("<6xHQ8x")
RELOCATIONS_TYPE = 4
BARRIER_FIFO = 0x2F01_0000


@dataclass
class Section:
    name: str
    header: int
    kind: int
    start: int
    size: int
    symbols: int
    target: int


@dataclass(frozen=True)
class Field:
    section: Section
    offset: int
    size: int


class BlobFile:
    """One of the examples in traces/, such as BlobFile("tiny-cnn.4000")."""

    def __init__(self, example):
        self.data = bytearray((TRACES / f"{example}.blob").read_bytes())
        self.is_3720 = "3720" in example
        table, count, names = struct.unpack_from("<Q12xHH", self.data, 40)
        places = [table + index * SECTION_HEADER.size for index in range(count)]
        headers = [SECTION_HEADER.unpack_from(self.data, place) for place in places]
        self.sections = []
        for place, (name, kind, start, size, symbols, target) in zip(places, headers, strict=True):
            first = headers[names][2] + name
            title = self.data[first : self.data.index(0, first)].decode()
            self.sections.append(Section(title, place, kind, start, size, symbols, target))

    def save(self, folder):
        path = folder / "edited.blob"
        path.write_bytes(self.data)
        return path

    def section(self, pattern):
        return next(section for section in self.sections if re.fullmatch(pattern, section.name))

    def field(self, pattern, offset, size):
        section = self.section(pattern)
        assert offset + size <= section.size
        return Field(section, offset, size)

    def get(self, field):
        """The value in the file, before any relocation."""
        start = field.section.start + field.offset
        return int.from_bytes(self.data[start : start + field.size], "little")

    def set(self, field, value):
        """Also removes the field's relocations, which would overwrite the value."""
        start = field.section.start + field.offset
        self.data[start : start + field.size] = value.to_bytes(field.size, "little")
        for table in self._tables_for(field):
            self._store(table, [entry for entry in self._entries(table) if entry[0] != field.offset])

    def copy(self, source, target):
        """Gives `target` the value that `source` has after relocation. Both are in one section."""
        tables = {table.header: self._entries(table) for table in self._tables_for(source)}
        self.set(target, self.get(source))
        for table in self._tables_for(source):
            copies = [(target.offset, *rest) for at, *rest in tables[table.header] if at == source.offset]
            entries = self._entries(table) + copies
            assert len(entries) <= len(tables[table.header]), "the relocation table has no room"
            self._store(table, entries)

    def follow(self, pointer):
        """The section and the offset that a relocated pointer names."""
        for table in self._tables_for(pointer):
            for at, info, addend in self._entries(table):
                if at == pointer.offset:
                    place = self.sections[table.symbols].start + (info >> 32) * SYMBOL.size
                    section, value = SYMBOL.unpack_from(self.data, place)
                    return self.sections[section], value + addend
        raise LookupError(f"{pointer} has no relocation")

    def _tables_for(self, field):
        index = self.sections.index(field.section)
        return [table for table in self.sections if table.kind == RELOCATIONS_TYPE and table.target == index]

    def _entries(self, table):
        return list(RELOCATION.iter_unpack(self.data[table.start : table.start + table.size]))

    def _store(self, table, entries):
        table.size = len(entries) * RELOCATION.size
        self.data[table.start : table.start + table.size] = b"".join(RELOCATION.pack(*row) for row in entries)
        struct.pack_into("<Q", self.data, table.header + 32, table.size)

    # The offsets below are those of models/isa.

    def dma(self, index, name):
        """The link, source or destination of a descriptor in the first DMA list."""
        if self.is_3720:
            offset, size = {"link": (0, 5), "source": (16, 8), "destination": (24, 8)}[name]
            return self.field(r"\.text\.dmaTasks0", 128 * index + offset, size)
        offset = {"link": 0, "source": 40, "destination": 48}[name]
        return self.field(r"task\.dma\.0\.0", 224 * index + offset, 6)

    def variant_link(self, index):
        """Of a variant on the first tile, with its valid bit. The 3720 does not link variants."""
        return self.field(r"task\.dpu\.variant\.0\.0", 224 * index + 28, 4)

    def barrier(self, index, name):
        """Of a virtual barrier, in the table that the firmware programs barriers from."""
        offset, size = {"producers": (4, 2), "consumers": (6, 2), "physical": (8, 1)}[name]
        offset += (12 if self.is_3720 else 24) * index
        return self.field(r"\.text\.BarrierConfigs|program\.managedBarrier", offset, size)

    def barrier_word(self, name):
        """A count of barrier 0's first use, as a DMA programs it under full workload management."""
        index = next(at for at in itertools.count() if self.get(self.dma(at, "destination")) == BARRIER_FIFO)
        section, offset = self.follow(self.dma(index, "source"))
        return Field(section, offset + {"producers": 0, "consumers": 2}[name], 1)

    def platform(self):
        return self.field(r"\.?meta\.PlatformInfo", 32, 8)

    def major_version(self, note):
        return self.field(rf"\.?note\.{note}Version", 20, 4)
