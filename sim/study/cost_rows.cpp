#include "sim/study/cost_rows.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <span>

#include "models/isa/traits.h"
#include "sim/study/spelling.h"

namespace vpu {
namespace {

constexpr auto operation_spellings =
    std::to_array<Spelling<DpuOperation>>({{"CONV", DpuOperation::convolution},
                                           {"DWCONV", DpuOperation::depthwise},
                                           {"MAXPOOL", DpuOperation::max_pool},
                                           {"AVEPOOL", DpuOperation::average_pool},
                                           {"AVGPOOL", DpuOperation::average_pool},
                                           {"ELTWISE", DpuOperation::add}});

constexpr auto type_spellings = std::to_array<Spelling<DataType>>({{"ui8", DataType::u8},
                                                                   {"u8", DataType::u8},
                                                                   {"si8", DataType::i8},
                                                                   {"i8", DataType::i8},
                                                                   {"f8", DataType::f8},
                                                                   {"f16", DataType::f16},
                                                                   {"bf16", DataType::bf16},
                                                                   {"f32", DataType::f32},
                                                                   {"i4", DataType::i4},
                                                                   {"u4", DataType::u4}});

constexpr auto mode_spellings = std::to_array<Spelling<MpeMode>>({{"CUBOID_16x16", MpeMode::cuboid_16x16},
                                                                  {"CUBOID_8x16", MpeMode::cuboid_8x16},
                                                                  {"CUBOID_4x16", MpeMode::cuboid_4x16}});

constexpr auto layout_spellings = std::to_array<Spelling<Permutation>>({{"NHWC", Permutation::zxy},
                                                                        {"NWHC", Permutation::zyx},
                                                                        {"NWCH", Permutation::yzx},
                                                                        {"NCWH", Permutation::yxz},
                                                                        {"NHCW", Permutation::xzy},
                                                                        {"NCHW", Permutation::xyz}});

/// The value is whether the input is split between tiles.
constexpr auto strategy_spellings =
    std::to_array<Spelling<bool>>({{"Clustering", false}, {"SplitOverK", false}, {"SplitOverH", true}});

constexpr auto memory_spellings =
    std::to_array<Spelling<Memory>>({{"DDR", Memory::ddr}, {"CMX", Memory::cmx}});

/// No register of the DPU holds a larger size, kernel or stride, and products of these fit 64 bits.
constexpr int largest_extent = 1 << 14;
constexpr int largest_window = 32;

/// Whole numbers between `x`, `×`, `*`, commas or blanks.
bool parse_integers(std::string_view text, std::span<int> values, int min, int max) {
    for (int& value : values) {
        text.remove_prefix(std::min(text.find_first_not_of("xX×*, [("), text.size()));
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc{} || value < min || value > max) return false;
        text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    }
    return text.find_first_not_of(" ])") == std::string_view::npos;
}

template <std::size_t Count>
std::array<int, Count> integers(const CsvRow& row, std::string_view column, std::string_view form, int min,
                                int max) {
    std::array<int, Count> values{};
    if (!parse_integers(row.text(column), values, min, max)) {
        row.reject(column, fmt::format("must be {}, each from {} to {}, not {}", form, min, max,
                                       in_quotes(row.text(column))));
    }
    return values;
}

Xyz tensor_shape(const CsvRow& row, std::string_view column) {
    const auto [batch, channels, height, width] = integers<4>(row, column, "NxCxHxW", 1, largest_extent);
    if (batch != 1) row.reject(column, "must have a batch of 1, as every DPU variant has");
    return {width, height, channels};
}

/// The variant's part of a tensor, where the file tells it apart from the whole.
Xyz variant_box(const CsvRow& row, std::string_view column, Xyz tensor) {
    if (!row.has(column)) return tensor;
    const auto [width, height, channels] = integers<3>(row, column, "WxHxC", 1, largest_extent);
    return {width, height, channels};
}

void read_window(const CsvRow& row, DpuWorkload& workload) {
    const auto height_and_width = [&row](std::string_view column) {
        return row.has(column) ? integers<2>(row, column, "HxW", 1, largest_window) : std::array{1, 1};
    };
    const auto [kernel_y, kernel_x] = height_and_width("kernel");
    const auto [stride_y, stride_x] = height_and_width("stride");
    workload.window = {kernel_x, kernel_y, stride_x, stride_y};
    if (row.has("pad_tblr")) {
        const auto [top, bottom, left, right] =
            integers<4>(row, "pad_tblr", "'TOP BOTTOM LEFT RIGHT'", 0, largest_window);
        workload.padding = {top, bottom, left, right};
    }
}

double density_of(const CsvRow& row, std::string_view sparsity_column) {
    return row.has(sparsity_column) ? 1 - row.number(sparsity_column, 0, 1) : 1;
}

void read_placement(const CsvRow& row, DpuWorkload& workload) {
    if (row.has("out_layout")) workload.permutation = spelled(row, "out_layout", layout_spellings);
    if (row.has("isi")) workload.input_split = spelled(row, "isi", strategy_spellings);
    if (row.has("output_write_tiles") && row.integer("output_write_tiles", 1, max_tiles) > 1) {
        workload.remote_output_share = 1;
    }
    if (row.has("swizzle_in_w_out")) {
        const auto keys = integers<3>(row, "swizzle_in_w_out", "'INPUT WEIGHTS OUTPUT'", 0, 5);
        workload.input_swizzled = keys[0] != 0;
        workload.weights_swizzled = keys[1] != 0;
    }
}

}  // namespace

Platform platform_of_row(const CsvRow& row, std::string_view column) {
    // pandas writes 4000.0 for a column of numbers that has a gap.
    for (const Traits& generation : generations) {
        if (parse_number(row.text(column)) == number(generation.platform)) return generation.platform;
    }
    row.reject(column,
               fmt::format("must be one of {}, not {}", list_platforms(", "), in_quotes(row.text(column))));
}

DpuWorkload workload_of_row(const CsvRow& row) {
    const Xyz input_tensor = tensor_shape(row, "in_shape");
    DpuWorkload workload{.operation = spelled(row, "op", operation_spellings),
                         .input = variant_box(row, "wl_in_whc", input_tensor),
                         .output = variant_box(row, "wl_out_whc", tensor_shape(row, "out_shape")),
                         .mode = spelled(row, "mpe_mode", mode_spellings),
                         .input_type = spelled(row, "in_dtype", type_spellings),
                         .weight_density = density_of(row, "weight_sparsity"),
                         .input_density = density_of(row, "act_sparsity"),
                         .stored_channels = input_tensor.z};
    const auto type_or_input = [&](std::string_view column) {
        return row.has(column) ? spelled(row, column, type_spellings) : workload.input_type;
    };
    workload.output_type = type_or_input("out_dtype");
    workload.weight_bits = bits(type_or_input("weight_dtype"));
    read_window(row, workload);
    read_placement(row, workload);
    return workload;
}

TransferRow transfer_of_row(const CsvRow& row) {
    return {.from = spelled(row, "src_mem", memory_spellings),
            .to = spelled(row, "dst_mem", memory_spellings),
            .bytes = static_cast<std::uint64_t>(row.integer("bytes", 0, UINT32_MAX))};
}

}  // namespace vpu
