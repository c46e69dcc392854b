#include "models/shave/shave_timing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>

#include "models/isa/traits.h"
#include "models/shave/kernel_costs.h"

namespace vpu {
namespace {

/// Large tensors in DDR are left out, as they are tables of which a kernel reads a few rows.
double elements_of_unknown_kernel(std::span<const ShaveTensor> tensors) {
    double most = element_count(tensors.back());
    for (const ShaveTensor& tensor : tensors) {
        if (tensor.at.memory != Memory::ddr) most = std::max(most, element_count(tensor));
    }
    return most;
}

double byte_count(const ShaveTensor& tensor) { return element_count(tensor) * bits(tensor.type) / 8; }

struct DdrUse {
    double accesses = 0, bytes = 0;
};

/// A kernel stalls for each run that it reaches in DDR, and again for each further piece of a long one. Of a
/// table, a gather reaches only a row for each run of its output.
DdrUse ddr_use(const ShaveCall& call, double access_bytes, int cores) {
    const auto runs_of = [](const ShaveTensor& tensor) {
        return element_count(tensor) / tensor.innermost_size();
    };
    const bool looks_up =
        call.kernel.empty() || call.kernel.starts_with("gather") || call.kernel.starts_with("embedding");
    DdrUse use;
    for (const ShaveTensor& tensor : call.arguments.tensors) {
        if (tensor.at.memory != Memory::ddr) continue;
        const double runs =
            looks_up ? std::min(runs_of(first_output(call)), runs_of(tensor)) : runs_of(tensor);
        const double run_bytes = bits(tensor.type) / 8.0 * tensor.innermost_size();
        use.accesses += call.moves_own_data() ? 1 : runs * std::ceil(run_bytes / access_bytes);
        use.bytes += runs * run_bytes / (call.moves_own_data() ? cores : 1);
    }
    return use;
}

double bytes_in_cmx(std::span<const ShaveTensor> tensors) {
    double bytes = 0;
    for (const ShaveTensor& tensor : tensors)
        bytes += tensor.at.memory == Memory::cmx ? byte_count(tensor) : 0;
    return bytes;
}

CmxUse cmx_use(double bytes, const Traits& core, double cycles) {
    const double access_cycles = std::clamp(bytes * 8 / core.shave_cmx_word_bits, 0.0, cycles);
    return {.bytes = access_cycles * core.shave_cmx_word_bits / 8,
            .time_share = access_cycles / std::max(cycles, 1.0)};
}

/// The parts of a warm invocation, in cycles.
struct KernelTime {
    double call = 0;
    double elements = 0;
    double scalar = 0;
    double rows = 0;
    double unaligned = 0;
    double ddr = 0;

    [[nodiscard]] double total() const { return call + elements + scalar + rows + unaligned + ddr; }

    [[nodiscard]] std::string_view largest() const {
        using Part = std::pair<double, std::string_view>;
        const std::array<Part, 6> parts{{{call, "kernel call"},
                                         {elements, "kernel arithmetic"},
                                         {scalar, "scalar code"},
                                         {rows, "short rows"},
                                         {unaligned, "unaligned rows"},
                                         {ddr, "DDR latency"}}};
        return std::ranges::max(parts, {}, &Part::first).second;
    }
};

/// Also says whether the cost was measured on such tensors.
bool add_kernel_loops(KernelTime& time, const KernelCost& cost, const ShaveCall& call, const KernelWork& work,
                      const Traits& core, double speedup, double scalar_step_cycles) {
    const int element_bits =
        std::max({16, bits(call.arguments.tensors.front().type), bits(first_output(call).type)});
    const double row_bits = work.row_elements * element_bits;
    const double vectors = std::ceil(row_bits / core.shave_vector_bits);
    const bool has_tail = std::fmod(row_bits, core.shave_vector_bits) != 0;
    const bool is_unaligned = work.rows > 1 && std::fmod(row_bits, core.shave_cmx_word_bits) != 0;

    time.call += cost.entry;
    time.elements = work.rows * vectors * core.shave_vector_bits / 16 * cost.element / speedup;
    time.scalar = (work.items * cost.scalar_steps + work.restarts) * scalar_step_cycles / speedup;
    if (work.reduces_rows) {
        time.rows = work.rows * (cost.row + (has_tail ? cost.tail : 0)) / speedup;
        time.unaligned = is_unaligned ? time.elements * (cost.unaligned - 1) : 0;
    }
    const bool fills_vectors = work.rows <= 1 || row_bits >= core.shave_vector_bits;
    const bool has_measured_type = element_bits == 16 || call.kernel.starts_with("convert");
    return !cost.is_estimate && work.is_usual_form && fills_vectors && has_measured_type;
}

}  // namespace

ShaveCost shave_cost(Platform platform, const ShaveCall& call, const DdrReader& read,
                     const ShaveParameters& parameters, int cores) {
    const double cold_cycles = parameters.cold_start_us * parameters.clock_mhz;
    if (call.range.prefetches_code)
        return {.cycles = parameters.call_cycles, .cold_cycles = cold_cycles, .bound = "code prefetch"};
    if (call.range.is_cache_operation)
        return {.cycles = parameters.cache_operation_cycles, .bound = "cache operation"};

    const std::span<const ShaveTensor> tensors = call.arguments.tensors;
    if (tensors.empty())
        return {.cycles = parameters.call_cycles,
                .cold_cycles = cold_cycles,
                .is_default = true,
                .bound = "kernel call"};

    const Traits& core = traits(platform);
    const KernelCost* cost = find_kernel_cost(core.shave_vector_bits, call.kernel);
    KernelTime time{.call = parameters.call_cycles};
    const double speedup = parameters.kernel_speedup * (call.moves_own_data() ? cores : 1);
    bool is_measured = false;
    if (cost != nullptr) {
        const double family_speedup = cost->family == nullptr ? 1 : parameters.speedup.*cost->family;
        is_measured =
            add_kernel_loops(time, *cost, call, cost->walk(call, read), core, speedup * family_speedup,
                             parameters.scalar_step_cycles * family_speedup);
    } else {
        time.elements = elements_of_unknown_kernel(tensors) * parameters.default_cycles_per_element / speedup;
    }
    const DdrUse ddr = ddr_use(call, parameters.ddr_access_bytes, cores);
    time.ddr = ddr.accesses * parameters.ddr_access_ns * parameters.clock_mhz / 1e3;

    return {.cycles = time.total(),
            .cold_cycles = cold_cycles,
            .is_default = !is_measured || time.ddr > 0,
            .bound = cost == nullptr ? "default kernel cost" : time.largest(),
            .cmx = cmx_use(bytes_in_cmx(tensors), core, time.total()),
            .ddr_bytes = ddr.bytes};
}

ShaveCost custom_kernel_cost(double formula_cycles, const ShaveParameters& parameters) {
    return {.cycles = parameters.call_cycles + formula_cycles / parameters.kernel_speedup,
            .cold_cycles = parameters.cold_start_us * parameters.clock_mhz,
            .bound = "user's cost formula"};
}

ShaveCost dsl_kernel_cost(Platform platform, const custom::DslCost& cost, const ShaveParameters& parameters) {
    static std::set<std::string> bounds;
    const double cycles = parameters.call_cycles + cost.cycles;
    return {.cycles = cycles,
            .cold_cycles = parameters.cold_start_us * parameters.clock_mhz,
            .is_default = true,
            .bound = *bounds.insert(cost.bound).first,
            .cmx = cmx_use(cost.cmx_bytes, traits(platform), cycles),
            .ddr_bytes = cost.ddr_bytes};
}

}  // namespace vpu
