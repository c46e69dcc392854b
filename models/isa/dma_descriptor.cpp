#include "models/isa/dma_descriptor.h"

#include "models/isa/dma_layout.h"
#include "models/support/error.h"
#include "models/support/limits.h"

namespace vpu {
namespace {

/// This also keeps every product below from overflowing.
void check_size(const DmaStream& stream) {
    auto bytes = static_cast<double>(stream.run_bytes);
    for (const auto& loop : stream.loops) bytes *= loop.count;
    if (bytes > static_cast<double>(limits::transfer_bytes)) {
        refuse("it moves {:.3g} bytes, past the limit of {} GiB for one transfer", bytes,
               limits::transfer_bytes / limits::gib);
    }
}

DmaStream decode_stream_3720(Bytes record, const dma_3720::Side& side, bool strided) {
    DmaStream stream{.at = locate(Platform::npu3720, side.address.wide(record))};
    const std::uint32_t plane_bytes = dma_3720::plane_bytes.word(record);
    stream.run_bytes = plane_bytes;
    if (!strided) return stream;

    const std::uint32_t width = side.width.word(record);
    if (width != 0 && width < plane_bytes) {
        if (plane_bytes % width != 0)
            refuse("its length {} is no multiple of its width {}", plane_bytes, width);
        stream.run_bytes = width;
        stream.loops[0] = {plane_bytes / width, side.stride.signed_value(record)};
    }
    stream.loops[1] = {dma_3720::planes.word(record) + 1, side.plane_stride.signed_value(record)};
    return stream;
}

DmaDescriptor decode_dma_3720(Bytes record) {
    using namespace dma_3720;
    const bool strided = type.flag(record);
    DmaDescriptor dma{.link = link.wide(record),
                      .source = decode_stream_3720(record, source, strided),
                      .destination = decode_stream_3720(record, destination, strided),
                      .ordered = ordered.flag(record),
                      .codec = decompress.flag(record) ? DmaCodec::decompress : DmaCodec::none};
    if (barriers_on.flag(record)) dma.barriers = (strided ? barriers_2d : barriers_1d).read(record);
    return dma;
}

DmaStream decode_stream_4000(Platform platform, Bytes record, const dma_4000::Side& side, int loops) {
    const Address address = side.address.wide(record);
    DmaStream stream{
        .at = locate(platform, address), .run_bytes = side.width.word(record), .is_wide = address >= ddr_end};
    for (int i = 0; i < loops; ++i) {
        const std::uint32_t repeats = side.repeats.at(i).word(record);
        if (repeats == UINT32_MAX) refuse("its dimension {} has 2^32 steps", i + 1);
        stream.loops.at(i) = {repeats + 1, side.strides.at(i).signed_value(record)};
    }
    return stream;
}

DmaConversion decode_conversion(int code) {
    switch (code) {
        case 0: return DmaConversion::none;
        case 1: return DmaConversion::i8_to_i4;
        case 3: return DmaConversion::f32_to_f16;
        case 4: return DmaConversion::f32_to_bf16;
        default: refuse("its conversion {} is not modelled", code);
    }
}

DmaDescriptor decode_dma_4000(Platform platform, Bytes record) {
    using namespace dma_4000;
    const int source_list = source_list_mode(record);
    if (loop_count(record) > 5)
        refuse("it has {} dimensions, and the hardware has 6", loop_count(record) + 1);
    if (source_list != 0 && source_list != indexed_list)
        refuse("lists of absolute addresses are not modelled");
    if (destination_list_mode.flag(record)) refuse("scattering through a list is not modelled");
    if (dynamic_task.flag(record)) refuse("dynamic shapes are not modelled");
    if (acceleration(record) > 2) refuse("weight preparation in the DMA is not modelled");

    const int loops = source_list != 0 ? 0 : loop_count(record);
    DmaDescriptor dma{.link = link.wide(record),
                      .source = decode_stream_4000(platform, record, source, loops),
                      .destination = decode_stream_4000(platform, record, destination, loops),
                      .gathers = source_list != 0,
                      .fills = fill.flag(record),
                      .ordered = ordered.flag(record),
                      .conversion = decode_conversion(conversion(record)),
                      .codec = static_cast<DmaCodec>(acceleration(record)),
                      .profiling_id = static_cast<std::uint16_t>(profiling_id(record))};
    if (barriers_on.flag(record)) dma.barriers = barriers.read(record);
    if (dma.gathers) {
        dma.index_list = list_address.wide(record);
        dma.source.loops[0] = {list_size.word(record), 0};
        dma.destination.run_bytes = dma.source.run_bytes;
        dma.destination.loops[0] = {list_size.word(record), static_cast<std::int32_t>(dma.source.run_bytes)};
    }
    return dma;
}

}  // namespace

std::uint64_t DmaStream::contiguous_bytes() const {
    if (bytes() == run_bytes) return run_bytes;
    std::uint64_t run = run_bytes;
    for (const Loop& loop : loops) {
        if (loop.count != 1 && loop.stride_bytes != static_cast<std::int64_t>(run)) break;
        run *= loop.count;
    }
    return run;
}

std::pair<Address, Address> DmaStream::bounds() const {
    if (bytes() <= run_bytes) return {at.offset, at.offset + bytes()};
    Address first = at.offset;
    Address end = at.offset + run_bytes;
    for (const Loop& loop : loops) {
        (loop.stride_bytes < 0 ? first : end) += Address{loop.count - 1} * loop.stride_bytes;
    }
    return {first, end};
}

Address DmaStream::run_offset(std::uint64_t run) const {
    Address offset = at.offset;
    for (const Loop& loop : loops) {
        offset += run % loop.count * loop.stride_bytes;
        run /= loop.count;
    }
    return offset;
}

DmaDescriptor decode_dma(Platform platform, Bytes record) {
    const DmaDescriptor dma =
        platform == Platform::npu3720 ? decode_dma_3720(record) : decode_dma_4000(platform, record);
    check_size(dma.source);
    check_size(dma.destination);
    return dma;
}

Location locate_indices(Platform platform, const DmaDescriptor& dma) {
    const Location list = locate(platform, dma.index_list);
    return list.memory == Memory::cmx ? list : Location{Memory::cmx, 1, dma.index_list};
}

std::uint32_t decode_fill_pattern(Bytes record) { return dma_4000::fill_pattern.word(record); }

bool decode_fp16_mode(Platform platform, Bytes record) {
    if (platform == Platform::npu3720) return false;
    if (dma_4000::codec_sparse.flag(record)) refuse("the decompressor's sparse mode is not modelled");
    const int type = dma_4000::codec_type(record);
    if (type > 1) refuse("the decompressor has no element type {}", type);
    return type == 1;
}

// The list links to a ring of empty descriptors in CMX, in which the queue circles while the kernels fill
// them in. The ring's originals come next in DDR. After them lies the descriptor at which the kernels hand
// the queue back, and it waits for their end.
Address next_in_list(Platform platform, Address origin, const DmaDescriptor& dma, const DdrReader& read) {
    const auto enters_ring = [&](const DmaDescriptor& step) {
        return locate(platform, step.link).memory == Memory::cmx && role_of(platform, step) == DmaRole::sync;
    };
    if (platform == Platform::npu3720 || !enters_ring(dma)) return dma.link;

    constexpr std::size_t longest_ring = 2 * real_max_tiles;  // a descriptor for each SHAVE
    const std::size_t size = dma_descriptor_bytes(platform);
    for (std::size_t ring = 0; ring <= longest_ring; ++ring) {
        const Address address = origin + (ring + 1) * size;
        const Bytes record = read(address, size);
        if (record.empty()) break;
        const DmaDescriptor step = decode_dma(platform, record);
        if (enters_ring(step)) continue;
        if (ring == 0 || step.barriers.wait.empty()) break;
        return address;
    }
    refuse("it links to {:#x} in CMX, and no descriptor takes the queue back", dma.link);
}

DmaRole role_of(Platform platform, const DmaDescriptor& dma) {
    const Location& to = dma.destination.at;
    if (dma.destination.bytes() == 0 || (dma.source.bytes() == 0 && !dma.fills)) return DmaRole::sync;
    if (dma.source.at.memory == Memory::registers) return DmaRole::timer;
    if (to.memory == Memory::registers)
        return to.offset >= registers::barrier_fifo ? DmaRole::barriers : DmaRole::enqueue;
    return to.memory == Memory::cmx && to.offset < cmx_workspace_offset(platform) ? DmaRole::fetch
                                                                                  : DmaRole::data;
}

std::string_view name(DmaRole role) {
    static constexpr std::array names{
        "data", "descriptor fetch", "enqueue", "barrier programming", "synchronisation", "timer read"};
    return names.at(static_cast<std::size_t>(role));
}

}  // namespace vpu
