#include "models/dpu_values/dpu_values.h"

#include "models/dpu_values/dpu_job.h"
#include "models/dpu_values/mac_array.h"

namespace vpu {
namespace {

const VectorKernels* fastest_kernels() {
    const std::vector<const VectorKernels*> sets = host_vector_kernels();
    return sets.empty() ? nullptr : sets.front();
}

void require_box_inside_input(const DpuInvariant& task, const DpuVariant& variant) {
    const auto& [start, size] = variant.input;
    if (task.input_size.z == 0 || task.weighted_channels == 0) refuse("its input has no channels");
    if (start.x + size.x > task.input_size.x || start.y + size.y > task.input_size.y)
        refuse("its input box leaves its input of {} by {} pixels", task.input_size.x, task.input_size.y);
    if (variant.uses_input_map && (start.z | task.input_size.z) % 8 != 0)
        refuse("its sparse input is not modelled unless channels come in eights");
}

void require_modelled_operands(const DpuJob& job) {
    const DpuInvariant& task = job.task;
    const bool indirect = job.variant.uses_input_map || job.variant.uses_element_table;
    if (is_elementwise(task.operation)) {
        if (indirect) refuse("its elementwise operation on sparse inputs is not modelled");
        if (job.arithmetic.ppe.scales_from_table && job.variant.scale_table_offset == 0)
            refuse("its elementwise operation takes its scales from a weight table, and has none");
        if (bits(task.weight_type) < 8) refuse("its {} operand is not modelled", name(task.weight_type));
    }
    if (job.variant.uses_input_map &&
        (task.stored_channels != task.input_size.z || task.weighted_channels != task.input_size.z))
        refuse("its sparse input with fewer stored channels is not modelled");
    if (task.weighted_channels > task.input_size.z || task.stored_channels > 16 + task.input_size.z)
        refuse("it uses more channels than its input's {}", task.input_size.z);
}

/// No task whose buffers fit into CMX comes near these limits; a corrupt one could take gigabytes and hours.
void require_plausible_size(const DpuJob& job) {
    const std::int64_t values = job.variant.output.size.volume(), window = job.task.window_bytes;
    if (values * job.output_bytes() > window) refuse("its output of {} values exceeds CMX", values);
    if (std::cmp_greater(InputBox(job).size(), 8 * window))
        refuse("its input of {} values exceeds CMX", InputBox(job).size());
    if (job.weights_per_channel() > window / 8 || values * job.weights_per_channel() > window << 15)
        refuse("its {} weights for each of {} outputs exceed CMX", job.weights_per_channel(), values);
}

}  // namespace

struct DpuValues::State {
    ThreadPool& pool;
    const VectorKernels* kernels = nullptr;
    MacScratch<std::int16_t> integers;
    MacScratch<float> floats;
    std::vector<std::uint8_t> weight_table, output;
};

DpuValues::DpuValues(ThreadPool& pool) : DpuValues(pool, fastest_kernels()) {}
DpuValues::DpuValues(ThreadPool& pool, const VectorKernels* kernels) : state_(new State{pool, kernels}) {}
DpuValues::~DpuValues() = default;

ValueCounts DpuValues::compute(const Memories& memories, int tile, const DpuInvariant& invariant,
                               const DpuVariant& variant, const DpuArithmetic& arithmetic) {
    State& state = *state_;
    const DpuJob job{memories, tile, invariant, variant, arithmetic, state.kernels};
    require_box_inside_input(invariant, variant);
    require_modelled_operands(job);
    require_plausible_size(job);

    const bool has_table = has_weights(invariant.operation) || job.arithmetic.ppe.scales_from_table;
    const Bytes table = has_table ? read_weight_table(job, state.weight_table) : Bytes();
    // The output may replace the input, so nothing is written until all is read.
    std::uint8_t* output =
        aligned_room_for(state.output, job.pixels() * job.padded_channels() * job.output_bytes());
    const ValueCounts counts = is_float(invariant.input_type)
                                   ? MacArray(job, table, state.pool, state.floats, output).run()
                                   : MacArray(job, table, state.pool, state.integers, output).run();
    write_output(job, output, state.pool);
    return counts;
}

double input_density(const Memories& memories, int tile, const DpuInvariant& invariant,
                     const DpuVariant& variant) {
    const auto& [start, size] = variant.input;
    if (!variant.uses_input_map || size.volume() == 0) return 1;
    require_box_inside_input(invariant, variant);

    const int map_bytes = divide_up(size.z, 8);
    std::vector<std::uint8_t> spare;
    std::size_t set_bits = 0;
    for (int y = start.y; y < start.y + size.y; ++y) {
        for (int x = start.x; x < start.x + size.x; ++x) {
            const PixelPlace place = place_of_pixel(invariant, tile, x, y);
            const std::int64_t first_bit = place.index * invariant.input_size.z + start.z;
            set_bits +=
                count_set_bits(TileView(memories, place.tile, variant.input_swizzle, "input map")
                                   .read(invariant.input_map_offset + first_bit / 8, map_bytes, spare));
        }
    }
    return static_cast<double>(set_bits) / (8.0 * map_bytes * size.x * size.y);
}

}  // namespace vpu
