#!/usr/bin/env python3
"""Writes a blob for 4000 of any length, to show how the simulator scales. It is not for a real chip.

The network is a chain of 1x1 convolutions under partial workload management. Each layer's weights arrive
while the layer before it runs, descriptors are fetched into two alternating buffers, and barriers are reused.
"""

import argparse
import functools
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path

TILES = 2
PHYSICAL_BARRIERS = 16 * TILES
LAYERS_PER_FETCH = 16
VARIANTS_PER_TILE = 4
TASKS_PER_GROUP = LAYERS_PER_FETCH * (1 + TILES * VARIANTS_PER_TILE) + 2 * TILES

WIDTH, TILE_ROWS, CHANNELS = 32, 32, 64
TILE_TENSOR_BYTES = WIDTH * TILE_ROWS * CHANNELS * 2
WEIGHT_TABLE_BYTES = CHANNELS * 16
WEIGHT_BYTES = WEIGHT_TABLE_BYTES + CHANNELS * CHANNELS * 2

# Offsets in each tile's CMX. All come in pairs, which are used in turn.
INVARIANT_BUFFERS = (0x4000, 0xC000)
VARIANT_BUFFERS = (0x6000, 0xE000)
WEIGHT_BUFFERS = (0x18000, 0x1C000)
TENSOR_BUFFERS = (0x20000, 0x40000)

# The records are those of models/isa; the ELF sections are those of sim/blob.
DMA_BYTES, INVARIANT_BYTES, VARIANT_BYTES, BARRIER_BYTES, WORK_ITEM_BYTES = 224, 352, 224, 24, 64
PROGRAM, SYMBOLS, STRINGS, RELOCATIONS, METADATA, PLATFORM = 1, 2, 3, 4, 0x8AAAAAAA, 0x8AAAAAAF
INPUT_FLAG, OUTPUT_FLAG = 0x20_0000, 0x40_0000
ELF_SYMBOL = struct.Struct("<IBxHQQ")
ENTRY_SYMBOL = 10
NO_BARRIER = 0xFFFF_FFFF


@dataclass
class Section:
    name: str
    kind: int = PROGRAM
    content: bytearray = field(default_factory=bytearray)
    flags: int = 0
    link: int = 0
    info: int = 0
    hole_bytes: int = 0  # zeros after the content, which take no room on disk


@dataclass(frozen=True)
class Pointer:
    """An address in DDR that the loader fills in."""

    table: int
    symbol: int
    addend: int = 0

    def __add__(self, offset: int) -> "Pointer":
        return Pointer(self.table, self.symbol, self.addend + offset)


class Image:
    """An ELF image in which symbol N is the start of section N."""

    def __init__(self) -> None:
        self.sections = [Section("", 0), Section(".strtab", STRINGS), Section("symtab", SYMBOLS, link=1)]
        self.relocations: dict[tuple[int, int], Section] = {}

    def add(self, section: Section) -> Pointer:
        self.sections.append(section)
        return Pointer(2, len(self.sections) - 1)

    def add_callers_buffer(self, name: str, flag: int, size: int) -> Pointer:
        symbols = bytearray(ELF_SYMBOL.size) + ELF_SYMBOL.pack(0, 0, 0, 0, size)
        return Pointer(self.add(Section(name, SYMBOLS, symbols, flag, link=1)).symbol, 1)

    def append(self, start: Pointer, record: bytes | bytearray) -> Pointer:
        content = self.sections[start.symbol].content
        content += record
        return start + (len(content) - len(record))

    def set_address(self, at: Pointer, target: Pointer | int) -> None:
        if isinstance(target, int):
            struct.pack_into("<Q", self.sections[at.symbol].content, at.addend, target)
            return
        key = (target.table, at.symbol)
        if key not in self.relocations:
            name = f"rela.{self.sections[at.symbol].name}.{self.sections[target.table].name}"
            self.relocations[key] = Section(name, RELOCATIONS, link=target.table, info=at.symbol)
        self.relocations[key].content += struct.pack("<3Q", at.addend, target.symbol << 32, target.addend)

    def write(self, path: Path, entry: Pointer) -> None:
        sections = [*self.sections, *self.relocations.values()]
        names, symbols = sections[1], sections[2]
        names.content = bytearray("".join(f"{section.name}\0" for section in sections).encode())
        symbols.content = bytearray().join(
            ELF_SYMBOL.pack(0, ENTRY_SYMBOL if index == entry.symbol else 0, index, 0, 0)
            for index in range(len(self.sections))
        )
        headers = struct.pack(
            "<16sHHI16xQ4x6H", b"\x7fELF\2\1\1", 1, 0, 1, 64, 64, 0, 0, 64, len(sections), 1
        )
        name, offset = 0, 64 * (1 + len(sections))
        with path.open("wb") as file:
            for section in sections:
                size = len(section.content) + section.hole_bytes
                place = (offset, size, section.link, section.info)
                headers += struct.pack("<IIQ8xQQII16x", name, section.kind, section.flags, *place)
                file.seek(offset)
                file.write(section.content)
                name += len(section.name) + 1
                offset += -(-size // 64) * 64
            file.truncate(offset)
            file.seek(0)
            file.write(headers)


def record_of(size: int, words: dict[int, int]) -> bytearray:
    """`words` gives 32-bit values by byte offset."""
    record = bytearray(size)
    for offset, word in words.items():
        struct.pack_into("<I", record, offset, word)
    return record


def array_chain(*arrays: bytes) -> bytearray:
    """Each array has one element, or none if it is empty."""
    chain = bytearray()
    for index, element in enumerate(arrays, 1):
        data = len(chain) + 32
        following = data + len(element) if index < len(arrays) else 0
        chain += struct.pack("<4Q", data, following, bool(element), len(element)) + element
    return chain


def metadata() -> bytearray:
    def tensor(name: bytes) -> bytes:
        shape = (1, CHANNELS, TILES * TILE_ROWS, WIDTH)
        strides_bits = (8 * TILES * TILE_TENSOR_BYTES, 16, 16 * CHANNELS * WIDTH, 16 * CHANNELS)
        nhwc, fp16 = 0x1342, 3
        return struct.pack("<5Q32x4I16x256sQ4I", 16, *strides_bits, *shape, name, nhwc, fp16, 4, 5, 0)

    identification = struct.pack("256s256s", b"NPU40XX", b"synthetic chain")
    resources = struct.pack("<I6xBB", TENSOR_BUFFERS[1] + TILE_TENSOR_BYTES, TILES, PHYSICAL_BARRIERS)
    return array_chain(identification, resources, b"", b"", tensor(b"input"), tensor(b"output"))


def cmx(offset: int, *tiles: int) -> int:
    return 0x4000_0000 | sum(1 << 21 + tile for tile in tiles) | offset


def mask(barrier: int | None) -> int:
    return 0 if barrier is None else 1 << barrier % PHYSICAL_BARRIERS


def barrier_before(layer: int) -> int:
    """Opens when the layer's input and weights are in CMX. Barrier 0 stands for the first fetch."""
    return 1 + layer


def invariant(layer: int) -> bytearray:
    one_by_one, dense, fp16 = 1 << 5 | 1 << 9, 3 << 15, 4
    words = {
        36: one_by_one | dense,
        40: WIDTH | TILE_ROWS << 14,
        44: CHANNELS,
        68: TENSOR_BUFFERS[layer % 2],
        92: WEIGHT_BUFFERS[layer % 2] + WEIGHT_TABLE_BYTES,
        96: fp16,
        112: TILE_ROWS - 1 | CHANNELS - 1 << 13,
        116: WIDTH - 1,
        188: TENSOR_BUFFERS[1 - layer % 2],
    }
    return record_of(INVARIANT_BYTES, words)


def variant(layer: int, part: int) -> bytearray:
    group, place = divmod(layer, LAYERS_PER_FETCH)
    following = place * VARIANTS_PER_TILE + part + 1
    has_next = following < LAYERS_PER_FETCH * VARIANTS_PER_TILE
    rows = TILE_ROWS // VARIANTS_PER_TILE
    cuboid_16x16, dense = 3, 1 << 4
    words = {
        0: INVARIANT_BUFFERS[group % 2] + place * INVARIANT_BYTES >> 5,
        4: WIDTH | rows << 14,
        8: CHANNELS,
        12: part * rows << 14,
        20: cuboid_16x16 | dense,
        28: has_next << 15 | VARIANT_BUFFERS[group % 2] + following * VARIANT_BYTES >> 5 << 16,
        32: mask(barrier_before(layer) if part == 0 else None),
        48: mask(barrier_before(layer + 1) if part == VARIANTS_PER_TILE - 1 else None),
        164: part * rows,
        172: (part + 1) * rows - 1 | CHANNELS - 1 << 13,
        176: WIDTH - 1,
        188: WEIGHT_BUFFERS[layer % 2],
    }
    return record_of(VARIANT_BYTES, words)


@functools.cache
def dpu_descriptors(parity: int) -> tuple[bytes, bytes]:
    """One tile's invariants and variants for a group. Buffers and barriers repeat after two groups."""
    layers = range(parity * LAYERS_PER_FETCH, (parity + 1) * LAYERS_PER_FETCH)
    variants = (variant(layer, part) for layer in layers for part in range(VARIANTS_PER_TILE))
    return b"".join(map(invariant, layers)), b"".join(variants)


class Chain:
    def __init__(self, groups: int, constant_bytes: int) -> None:
        self.groups = groups
        self.layers = groups * LAYERS_PER_FETCH
        self.constant_bytes = constant_bytes
        self.image = image = Image()
        image.add(Section("MetadataSection", METADATA, metadata()))
        image.add(Section("meta.PlatformInfo", PLATFORM, array_chain(struct.pack("<Q", 4))))
        self.input = image.add_callers_buffer("symtab.input", INPUT_FLAG, TILES * TILE_TENSOR_BYTES)
        self.output = image.add_callers_buffer("symtab.output", OUTPUT_FLAG, TILES * TILE_TENSOR_BYTES)
        self.constant = image.add(Section("buffer.Constant.0.constant", hole_bytes=constant_bytes))
        self.dmas = image.add(Section("task.dma.0.0"))
        self.invariants = [image.add(Section(f"task.dpu.invariant.{tile}.0")) for tile in range(TILES)]
        self.variants = [image.add(Section(f"task.dpu.variant.{tile}.0")) for tile in range(TILES)]
        self.last_dma: Pointer | None = None

    def dma(
        self, source: Pointer | int, to: Pointer | int, size: int, wait: int | None, post: int | None
    ) -> None:
        barriers_on = 1 << 29
        record = record_of(DMA_BYTES, {16: barriers_on, 24: size, 28: size, 64: mask(post), 72: mask(wait)})
        at = self.image.append(self.dmas, record)
        self.image.set_address(at + 40, source)
        self.image.set_address(at + 48, to)
        if self.last_dma:
            self.image.set_address(self.last_dma, at)
        self.last_dma = at

    def fetch(self, group: int, post: int | None = None) -> None:
        invariants, variants = dpu_descriptors(group % 2)
        for tile in range(TILES):
            source = self.image.append(self.invariants[tile], invariants)
            self.dma(source, cmx(INVARIANT_BUFFERS[group % 2], tile), len(invariants), None, None)
            source = self.image.append(self.variants[tile], variants)
            self.dma(source, cmx(VARIANT_BUFFERS[group % 2], tile), len(variants), None, post)

    def add_tasks(self) -> None:
        self.fetch(0, post=0)
        for tile in range(TILES):
            rows = self.input + tile * TILE_TENSOR_BYTES
            self.dma(rows, cmx(TENSOR_BUFFERS[0], tile), TILE_TENSOR_BYTES, 0, barrier_before(0))
        for layer in range(self.layers):
            weights = self.constant + (self.constant_bytes - WEIGHT_BYTES) // 64 * layer // self.layers * 64
            buffer = cmx(WEIGHT_BUFFERS[layer % 2], *range(TILES))
            self.dma(weights, buffer, WEIGHT_BYTES, barrier_before(layer - 1), barrier_before(layer))
            # That transfer waited for the end of the group before, whose descriptor buffer is now free.
            group, place = divmod(layer, LAYERS_PER_FETCH)
            if place == 1 and group + 1 < self.groups:
                self.fetch(group + 1)
        done = barrier_before(self.layers)
        for tile in range(TILES):
            rows = self.output + tile * TILE_TENSOR_BYTES
            self.dma(cmx(TENSOR_BUFFERS[0], tile), rows, TILE_TENSOR_BYTES, done, done + 1)

    def barrier_table(self) -> bytearray:
        """Producers and consumers, in the order: first fetch, layers, last layer done, final."""
        counts = [(TILES, TILES + 1), *[(TILES + 1, TILES + 1)] * self.layers, (TILES, TILES), (TILES, 0)]
        counts[barrier_before(self.layers - 1)] = (TILES + 1, TILES)
        # A group is enqueued by the first barrier that a transfer after its fetch signals.
        enqueues = {
            barrier_before(group * LAYERS_PER_FETCH + 2): group + 1 for group in range(self.groups - 1)
        }
        enqueues[0] = 0
        table = bytearray()
        for index, pair in enumerate(counts):
            reuse = index + PHYSICAL_BARRIERS if index + PHYSICAL_BARRIERS < len(counts) else NO_BARRIER
            items = (1 + enqueues[index] * TILES, TILES) if index in enqueues else (0, 0)
            table += struct.pack("<IHHB3xII4x", reuse, *pair, index % PHYSICAL_BARRIERS, *items)
        return table

    def work_items(self) -> bytearray:
        """The list of DMAs, then each group on each tile."""
        items = record_of(WORK_ITEM_BYTES, {8: 1})
        for group in range(self.groups):
            for tile in range(TILES):
                items += record_of(WORK_ITEM_BYTES, {0: VARIANT_BUFFERS[group % 2], 8: tile << 8})
        return items

    def write(self, path: Path) -> None:
        image = self.image
        self.add_tasks()
        table, items = self.barrier_table(), self.work_items()
        barriers = len(table) // BARRIER_BYTES
        initial = min(barriers, PHYSICAL_BARRIERS)
        words = {4: barriers - 1, 40: len(items) // WORK_ITEM_BYTES, 80: barriers, 360: initial, 696: 1}
        managed = image.add(Section("program.managed_inference", content=record_of(704, words)))
        entry = image.add(Section("program.mapped_inference", content=bytearray(1728)))
        first_item = image.add(Section("program.workItem", content=items))
        first_uses = bytearray(struct.pack(f"<{initial}I", *range(initial)))
        image.set_address(entry + 1712, managed)
        image.set_address(managed + 32, first_item)
        image.set_address(managed + 72, image.add(Section("program.managedBarrier", content=table)))
        image.set_address(managed + 352, image.add(Section("program.bootstrap", content=first_uses)))
        image.set_address(first_item, self.dmas)
        image.write(path, entry)


def write_blob(path: Path, tasks: int, constant_mib: int = 1) -> None:
    partial = path.with_name(f"{path.name}.partial")
    try:
        Chain(-(-tasks // TASKS_PER_GROUP), constant_mib << 20).write(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="BLOB", help="the blob to write")
    add("--tasks", type=int, required=True, metavar="N", help="at least N DMA transfers and DPU variants")
    add("--constant-mib", type=int, default=1, metavar="N", help="the weights' size; they take no disk space")
    arguments = parser.parse_args()
    if arguments.tasks < 1 or arguments.constant_mib < 1:
        parser.error("--tasks and --constant-mib must be at least 1")
    if arguments.output.exists() and not arguments.output.is_file():
        parser.error(f"{arguments.output} is not an ordinary file")
    try:
        write_blob(arguments.output, arguments.tasks, arguments.constant_mib)
    except OSError as error:
        print(f"synthetic_blob.py: cannot write {arguments.output}: {error.strerror}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
