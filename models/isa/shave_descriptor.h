#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/isa/address_map.h"
#include "models/isa/barrier_mask.h"
#include "models/isa/data_type.h"

namespace vpu {

/// The kernel that a group of invocations runs.
struct ShaveRange {
    bool is_cache_operation = false;  ///< a flush, invalidation or prefetch, which runs no kernel
    bool prefetches_code = false;
    Address code = 0;
    std::uint32_t code_bytes = 0;
};

struct ShaveInvocation {
    Address range = 0;  ///< in CMX
    Address arguments = 0;
    bool profiled = false;  ///< has a profiling record, and so a name
    TaskBarriers barriers;
    std::uint32_t next_offset = 0;  ///< the next invocation in this tile's CMX; 0 ends the list

    // What the 3720's runtime reads to feed it.
    FeedGate gate;
    int tile = 0;
    std::uint32_t range_index = 0;
};

/// A tensor among a kernel's arguments. Sizes and strides are listed innermost first.
struct ShaveTensor {
    static constexpr int max_rank = 8;

    Location at;
    DataType type = DataType::unknown;
    int rank = 0;
    std::array<std::int32_t, max_rank> sizes{};
    std::array<std::int64_t, max_rank> strides_bits{};
    std::uint64_t order = 0;  ///< a hex digit per axis, innermost first: 0x4321 is NCHW, 0x2431 NHWC

    /// Where a dynamic tensor's real sizes lie, as int32. `sizes` and the strides are then those of its
    /// bounds, but its elements are packed without gaps.
    Location sizes_at;

    [[nodiscard]] bool is_dynamic() const { return sizes_at.memory != Memory::none; }

    /// The tensor at `sizes_at`.
    [[nodiscard]] ShaveTensor size_list() const;

    /// A dynamic tensor as it is with these sizes. Refuses them if they exceed its buffer.
    [[nodiscard]] ShaveTensor with_sizes(std::span<const std::int64_t> real_sizes) const;

    [[nodiscard]] std::int64_t elements() const;
    [[nodiscard]] std::int64_t bytes() const { return elements() * bits(type) / 8; }

    /// At least 1. Dimensions of size 1 do not count: they leave the layout as it is.
    [[nodiscard]] int innermost_size() const;
};

struct ShaveArguments {
    std::vector<ShaveTensor> tensors;  ///< inputs, then outputs
    Address attributes = 0;            ///< the kernel's other arguments
    std::size_t attribute_bytes = 0;   ///< 0 if the blob does not show where they end

    [[nodiscard]] bool is_dynamic() const;
};

constexpr std::size_t shave_range_bytes(Platform platform) { return platform == Platform::npu3720 ? 24 : 40; }
constexpr std::size_t shave_invocation_bytes(Platform platform) {
    return platform == Platform::npu3720 ? 64 : 96;
}

/// A type's code in a tensor reference or among the attributes.
DataType decode_tensor_type(std::uint32_t code);

ShaveRange decode_range(Platform platform, Bytes record);
ShaveInvocation decode_invocation(Platform platform, Bytes record);

/// Gives the DDR bytes at an address, or an empty span if there are none.
using DdrReader = std::function<Bytes(Address address, std::size_t size)>;

/// The number of tensors is not stored, so this reads for as long as the records are well-formed tensors.
ShaveArguments decode_arguments(Platform platform, Address arguments, const DdrReader& read);

}  // namespace vpu
