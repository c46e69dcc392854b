#include "models/isa/dma_layout.h"
#include "models/isa/encoders.h"
#include "models/isa/record_writer.h"

namespace vpu {
namespace {

int loops_in_use(const DmaStream& stream) {
    auto loops = static_cast<int>(stream.loops.size());
    while (loops > 0 && stream.loops.at(loops - 1).count == 1) --loops;
    return loops;
}

void encode_stream(RecordWriter& record, const dma_4000::Side& side, const DmaStream& stream, int loops) {
    record.set(side.address, encode_address(stream.at, stream.bounds().second));
    record.set(side.width, stream.run_bytes);
    for (int i = 0; i < loops; ++i) {
        record.set(side.repeats.at(i), std::int64_t{stream.loops.at(i).count} - 1);
        record.set_signed(side.strides.at(i), stream.loops.at(i).stride_bytes);
    }
}

}  // namespace

Address encode_address(const Location& at, Address end) {
    if (at.memory != Memory::cmx) return at.offset;
    if (at.tiles == 0 || at.offset >= cmx_window_bytes)
        refuse("no address has the offset {:#x} in the tiles {:#b}", at.offset, at.tiles);
    if (at.tiles >> real_max_tiles != 0 || std::max(at.offset + 1, end) > real_cmx_window_bytes)
        return wide_cmx_address(at.tiles, at.offset);
    Address address = 0;
    for_each_tile_in(at.tiles, [&](int tile) { address |= cmx_address(Platform::npu4000, tile, at.offset); });
    return address;
}

Record encode_dma(const DmaDescriptor& dma, std::uint32_t pattern) {
    using namespace dma_4000;
    static constexpr std::array conversion_codes{0, 1, 3, 4};
    RecordWriter record(dma_descriptor_bytes(Platform::npu4000), "a DMA descriptor");
    const int loops = dma.gathers ? 0 : std::max(loops_in_use(dma.source), loops_in_use(dma.destination));
    record.set(link, dma.link);
    record.set(loop_count, loops);
    encode_stream(record, source, dma.source, loops);
    encode_stream(record, destination, dma.destination, loops);
    record.set(ordered, dma.ordered);
    record.set(fill, dma.fills);
    record.set(fill_pattern, pattern);
    record.set(conversion, conversion_codes.at(static_cast<std::size_t>(dma.conversion)));
    record.set(acceleration, dma.codec);
    record.set(profiling_id, dma.profiling_id);
    record.set(barriers_on, true);
    record.set_barriers(barriers, dma.barriers);
    if (dma.gathers) {
        record.set(source_list_mode, indexed_list);
        record.set(list_address, dma.index_list);
        record.set(list_size, dma.source.loops[0].count);
    }
    return record.take();
}

}  // namespace vpu
