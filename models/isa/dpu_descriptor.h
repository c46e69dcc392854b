#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "models/isa/address_map.h"
#include "models/isa/barrier_mask.h"
#include "models/isa/data_type.h"

namespace vpu {

/// x is width, y height, z channels.
struct Xyz {
    int x = 0, y = 0, z = 0;

    [[nodiscard]] std::int64_t volume() const { return std::int64_t{x} * y * z; }
    bool operator==(const Xyz&) const = default;
};

struct Box {
    Xyz start, size;
    bool operator==(const Box&) const = default;
};

struct Window {
    int kernel_x = 1, kernel_y = 1, stride_x = 1, stride_y = 1;
    bool operator==(const Window&) const = default;
};

struct Padding {
    int top = 0, bottom = 0, left = 0, right = 0;
    bool operator==(const Padding&) const = default;
};

enum class DpuOperation : std::uint8_t {
    convolution,
    depthwise,
    max_pool,
    average_pool,
    channel_sum,
    add,
    subtract,
    multiply,
};

constexpr bool is_elementwise(DpuOperation operation) { return operation >= DpuOperation::add; }
constexpr bool has_weights(DpuOperation operation) { return operation <= DpuOperation::depthwise; }

enum class MpeMode : std::uint8_t { cuboid_8x16, cuboid_4x16, cuboid_16x16 };

/// The order of the output's axes in memory, innermost first. `zxy` is NHWC and `xyz` is NCHW.
enum class Permutation : std::uint8_t { zxy, zyx, yzx, yxz, xzy, xyz };

std::string_view name(DpuOperation operation);
std::string_view name(MpeMode mode);
std::string_view name(Permutation permutation);

/// What the variants of one DPU task share. Offsets are in bytes, inside the DPU's own tile.
struct DpuInvariant {
    DpuOperation operation = DpuOperation::convolution;
    Window window;
    bool window_reuse_disabled = false;  ///< a 3x3 depthwise then reads every tap anew

    Xyz input_size;  ///< of the whole input tensor; a virtual, enlarged one if a storage-element table is
                     ///< used
    DataType input_type = DataType::unknown;
    std::uint32_t input_offset = 0;  ///< the first operand of an elementwise operation
    int stored_channels = 0;         ///< per pixel in memory; fewer than `input_size.z` in a first layer
    int weighted_channels = 0;       ///< input channels that have weights; fewer, too, in a first layer
    bool input_sparse = false;
    std::uint32_t input_map_offset = 0;
    std::uint32_t element_table_offset = 0;
    int first_tile_pixels =
        0;  ///< 3720: nonzero if the input is split over height; later pixels are in tile 1

    DataType weight_type = DataType::unknown;  ///< as the MACs see it; also the type of a second operand
    int weight_bits = 0;                       ///< as stored, which is less for palettised weights
    bool weights_sparse = false;
    std::uint32_t weight_base = 0;  ///< added to the offsets in the weight table

    Xyz output_size;  ///< of the destination buffer, which can exceed what this task writes
    DataType output_type = DataType::unknown;
    Permutation permutation = Permutation::zxy;
    std::uint32_t output_offset = 0;
    int output_swizzle = 0;
    bool output_sparse = false;
    std::uint32_t output_map_offset = 0;
    bool superdense = false;
    int casts = 0;  ///< 3720: further copies of every write, in other tiles
    std::array<std::int32_t, 3> cast_offsets{};

    bool uses_lookup_table = false;

    // Fields that later generations keep in the variant; `decode_variant` reads them from here.
    std::uint32_t operand_base = 0;
    std::uint32_t second_operand_offset = 0;
    TaskBarriers barriers;

    std::uint32_t window_bytes = real_cmx_window_bytes;  ///< where its offsets wrap

    /// The 3720's registers and tables hold whole addresses, whose tile bits do not count.
    [[nodiscard]] std::uint32_t in_tile(std::uint32_t offset) const { return offset & (window_bytes - 1); }
};

/// A part of a variant's output that is also written to other tiles.
struct Halo {
    TileMask tiles = 0;
    /// Inclusive. x is the middle axis after permutation, y the outer one.
    std::uint16_t begin_x = 0, begin_y = 0, end_x = 0, end_y = 0;
    std::uint16_t target_width = 0;
    std::int32_t data_shift = 0;  ///< bytes, relative to the output's own offset
    std::int32_t map_shift = 0;
};

/// One box of a DPU task's output: the unit of work.
struct DpuVariant {
    Box input;  ///< without padding
    Box output;
    Padding padding;
    MpeMode mode = MpeMode::cuboid_16x16;
    int input_swizzle = 0;
    int weight_swizzle = 0;
    bool uses_element_table = false;
    bool uses_input_map = false;
    /// The weight table's row for the first output channel, or the second operand of an elementwise
    /// operation.
    std::uint32_t weight_offset = 0;
    /// 5010: the weight table's row of an elementwise operation that scales each channel; 0 if it has none.
    std::uint32_t scale_table_offset = 0;
    std::vector<Halo> halos{};
    TaskBarriers barriers;
    std::uint32_t next_offset = 0;  ///< the next variant in this tile's CMX; 0 ends the list
};

constexpr std::size_t dpu_invariant_bytes(Platform platform) {
    return platform == Platform::npu3720 ? 304 : 352;
}
constexpr std::size_t dpu_variant_bytes(Platform platform) {
    return platform == Platform::npu3720 ? 64 : 224;
}

/// The size of the variant that begins with these bytes: a wide one may take a second slot.
std::size_t dpu_variant_bytes(Platform platform, Bytes first_slot);

/// The CMX address of a variant's invariant, for a variant that runs on `tile`.
Address invariant_address(Platform platform, Bytes variant, int tile);

DpuInvariant decode_invariant(Platform platform, Bytes record);
DpuVariant decode_variant(Platform platform, Bytes record, const DpuInvariant& invariant);

/// A row of the weight table, one per output channel. Offsets are relative to `DpuInvariant::weight_base`.
struct WeightRow {
    static constexpr std::uint32_t bytes = 16;

    std::uint32_t weights_offset = 0;
    std::uint32_t map_offset = 0;
    std::uint32_t scale = 0;  ///< raw: the PPE's path decides the format
    std::uint32_t bias = 0;
};
WeightRow decode_weight_row(Bytes row);

}  // namespace vpu
