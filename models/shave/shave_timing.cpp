#include "models/shave/shave_timing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "models/shave/kernel_costs.h"

namespace vpu {
namespace {

struct ShaveDatapath {
    int vector_bits;
    int cmx_word_bits;
};

constexpr ShaveDatapath shave_datapath(Platform platform) {
    return platform == Platform::npu3720 ? ShaveDatapath{128, 128} : ShaveDatapath{512, 256};
}

/// What a kernel loops over. Counts are real numbers, so that no tensor's size can overflow them.
struct KernelRows {
    double count = 0;
    double length = 0;
    int element_bits = 16;
};

double element_count(const ShaveTensor& tensor) {
    double product = 1;
    for (const std::int32_t size : std::span(tensor.sizes).first(tensor.rank)) product *= size;
    return product;
}

/// Dimensions of size 1 do not count: they leave the layout as it is.
double innermost_size(const ShaveTensor& tensor) {
    for (const std::int32_t size : std::span(tensor.sizes).first(tensor.rank)) {
        if (size > 1) return size;
    }
    return 1;
}

/// The product of the dimensions that follow batch and channels, wherever the layout puts them.
double plane_size(const ShaveTensor& tensor) {
    constexpr std::uint64_t channel_digit = 2;
    double product = 1;
    for (int axis = 0; axis < tensor.rank; ++axis) {
        const int shift = 4 * (tensor.rank - 1 - axis);  // the leading digit is the innermost: NHWC is 0x2431
        if ((tensor.order >> shift & 0xF) > channel_digit) product *= tensor.sizes.at(axis);
    }
    return std::max(product, 1.0);
}

KernelRows rows_walked(KernelWalk walk, std::span<const ShaveTensor> tensors) {
    const ShaveTensor& input = tensors.front();
    const ShaveTensor& output = tensors.back();
    const int element_bits = std::max({16, bits(input.type), bits(output.type)});
    if (walk == KernelWalk::flat) return {1, element_count(output), element_bits};
    const double length = walk == KernelWalk::rows ? innermost_size(input) : plane_size(input);
    return {element_count(input) / length, length, element_bits};
}

/// Large tensors in DDR are left out, as they are tables of which a kernel reads a few rows.
double elements_of_unknown_kernel(std::span<const ShaveTensor> tensors) {
    double most = element_count(tensors.back());
    for (const ShaveTensor& tensor : tensors) {
        if (tensor.at.memory != Memory::ddr) most = std::max(most, element_count(tensor));
    }
    return most;
}

/// One for each run of the output and tensor in DDR.
double ddr_accesses(std::span<const ShaveTensor> tensors) {
    const double output_runs = element_count(tensors.back()) / innermost_size(tensors.back());
    double accesses = 0;
    for (const ShaveTensor& tensor : tensors) {
        if (tensor.at.memory == Memory::ddr)
            accesses += std::min(output_runs, element_count(tensor) / innermost_size(tensor));
    }
    return accesses;
}

/// The parts of a warm invocation, in cycles.
struct KernelTime {
    double call = 0;
    double elements = 0;
    double rows = 0;
    double unaligned = 0;
    double ddr = 0;

    [[nodiscard]] double total() const { return call + elements + rows + unaligned + ddr; }

    [[nodiscard]] std::string_view largest() const {
        using Part = std::pair<double, std::string_view>;
        const std::array<Part, 5> parts{{{call, "kernel call"},
                                         {elements, "kernel arithmetic"},
                                         {rows, "short rows"},
                                         {unaligned, "unaligned rows"},
                                         {ddr, "DDR latency"}}};
        return std::ranges::max(parts, {}, &Part::first).second;
    }
};

void add_kernel_loops(KernelTime& time, const KernelCost& cost, const KernelRows& rows,
                      ShaveDatapath datapath, double speedup) {
    const double row_bits = rows.length * rows.element_bits;
    const double vectors = std::ceil(row_bits / datapath.vector_bits);
    const bool has_tail = std::fmod(row_bits, datapath.vector_bits) != 0;
    const bool is_unaligned = rows.count > 1 && std::fmod(row_bits, datapath.cmx_word_bits) != 0;

    time.call += cost.entry;
    time.elements = rows.count * vectors * datapath.vector_bits / 16 * cost.element / speedup;
    time.rows = rows.count * (cost.row + (has_tail ? cost.tail : 0)) / speedup;
    time.unaligned = is_unaligned ? time.elements * (cost.unaligned - 1) : 0;
}

}  // namespace

ShaveCost shave_cost(Platform platform, const ShaveCall& call, const ShaveParameters& parameters) {
    const double cold_cycles = parameters.cold_start_us * parameters.clock_mhz;
    if (call.range.prefetches_code)
        return {.cycles = parameters.call_cycles, .cold_cycles = cold_cycles, .bound = "code prefetch"};
    if (call.range.is_cache_operation)
        return {.cycles = parameters.cache_operation_cycles, .bound = "cache operation"};

    const ShaveDatapath datapath = shave_datapath(platform);
    const std::span<const ShaveTensor> tensors = call.arguments.tensors;
    const KernelCost* cost = tensors.empty() ? nullptr : find_kernel_cost(datapath.vector_bits, call.kernel);

    KernelTime time{.call = parameters.call_cycles};
    if (cost != nullptr) {
        add_kernel_loops(time, *cost, rows_walked(cost->walk, tensors), datapath, parameters.kernel_speedup);
    } else if (!tensors.empty()) {
        time.elements = elements_of_unknown_kernel(tensors) * parameters.default_cycles_per_element /
                        parameters.kernel_speedup;
    }
    if (!tensors.empty())
        time.ddr = ddr_accesses(tensors) * parameters.ddr_access_ns * parameters.clock_mhz / 1e3;

    return {.cycles = time.total(),
            .cold_cycles = cold_cycles,
            .is_default = cost == nullptr || cost->assumed,
            .bound = cost == nullptr ? "default kernel cost" : time.largest()};
}

ShaveCost custom_kernel_cost(double formula_cycles, const ShaveParameters& parameters) {
    return {.cycles = parameters.call_cycles + formula_cycles / parameters.kernel_speedup,
            .cold_cycles = parameters.cold_start_us * parameters.clock_mhz,
            .bound = "user's cost formula"};
}

}  // namespace vpu
