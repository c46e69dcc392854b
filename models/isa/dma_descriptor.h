#pragma once

#include <array>

#include "models/isa/address_map.h"
#include "models/isa/barrier_mask.h"
#include "models/isa/shave_descriptor.h"

namespace vpu {

/// One side of a transfer: runs of contiguous bytes inside nested loops, the first loop innermost.
struct DmaStream {
    struct Loop {
        std::uint32_t count = 1;
        std::int32_t stride_bytes = 0;
    };

    Location at;
    std::uint32_t run_bytes = 0;
    std::array<Loop, 5> loops{};
    bool is_wide = false;  ///< its address is, so a stride beyond the real window stays in the tile

    [[nodiscard]] std::uint64_t bytes() const {
        const auto& [first, second, third, fourth, fifth] = loops;
        return std::uint64_t{run_bytes} * first.count * second.count * third.count * fourth.count *
               fifth.count;
    }

    /// The length of the contiguous pieces, once loops that merely continue a run are folded into it.
    [[nodiscard]] std::uint64_t contiguous_bytes() const;
    [[nodiscard]] bool is_contiguous() const { return contiguous_bytes() == bytes(); }

    /// The first offset touched and the one after the last.
    [[nodiscard]] std::pair<Address, Address> bounds() const;

    /// The offset of the stream's nth run.
    [[nodiscard]] Address run_offset(std::uint64_t run) const;
};

enum class DmaConversion : std::uint8_t { none, i8_to_i4, f32_to_f16, f32_to_bf16 };
enum class DmaCodec : std::uint8_t { none, compress, decompress };

struct DmaDescriptor {
    Address link = 0;  ///< the next descriptor of the list; 0 ends it
    DmaStream source;
    DmaStream destination;
    TaskBarriers barriers;

    /// A gather: source run j lies at `source + index[j] * run_bytes`, with int64 indices at this CMX offset.
    bool gathers = false;
    Address index_list = 0;

    bool fills = false;    ///< writes a constant and reads nothing
    bool ordered = false;  ///< starts only after the transfers before it have ended
    DmaConversion conversion = DmaConversion::none;
    DmaCodec codec = DmaCodec::none;
    std::uint16_t profiling_id = 0;  ///< 0 if the transfer has no profiling record

    /// Whether one contiguous range becomes a byte-for-byte copy of another.
    [[nodiscard]] bool is_plain_copy() const {
        return !gathers && !fills && conversion == DmaConversion::none && codec == DmaCodec::none &&
               source.is_contiguous() && destination.is_contiguous() && source.bytes() == destination.bytes();
    }
};

constexpr std::size_t dma_descriptor_bytes(Platform platform) {
    return platform == Platform::npu3720 ? 128 : 224;
}

/// Refuses a descriptor that uses a feature which is not modelled, or whose sizes overflow.
DmaDescriptor decode_dma(Platform platform, Bytes record);

/// Where a gather's indices lie. A bare offset is one into the first tile.
Location locate_indices(Platform platform, const DmaDescriptor& dma);

/// The word that a fill repeats.
std::uint32_t decode_fill_pattern(Bytes record);

/// Whether a transfer that decompresses does so in the fp16 mode. Refuses a mode that is not modelled.
bool decode_fp16_mode(Platform platform, Bytes record);

/// Where a list goes on after the descriptor at `origin`: at its link, unless it lends its queue to SHAVE
/// kernels that make transfers of their own.
Address next_in_list(Platform platform, Address origin, const DmaDescriptor& dma, const DdrReader& read);

enum class DmaRole : std::uint8_t {
    data,      ///< moves a tensor, weights or profiling records
    fetch,     ///< copies DPU or SHAVE descriptors into CMX
    enqueue,   ///< writes a work FIFO
    barriers,  ///< writes barrier FIFOs
    sync,      ///< moves nothing, and only waits or posts
    timer,     ///< reads a timer or clock register for profiling
};

DmaRole role_of(Platform platform, const DmaDescriptor& dma);
std::string_view name(DmaRole role);

}  // namespace vpu
