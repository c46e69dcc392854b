#include <bit>

#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Makes a DPU's weight table from a scale for each channel.
void run_populate_weight_table(Call& call) {
    const auto attributes = call.attributes<WeightTableAttributes>();
    if (call.output().type() != DataType::i32) refuse("its table is of {}", name(call.output().type()));
    ArrayOf<Whole> table(call.output().shape());
    table.values.clear();
    Whole offset = attributes.first_offset;
    for (const double scale : call.input().load().values) {
        const WeightTableAttributes::Row row{.weights_offset = static_cast<std::int32_t>(offset),
                                             .scale = static_cast<float>(scale)};
        for (const std::int32_t word : std::bit_cast<std::array<std::int32_t, 4>>(row))
            table.values.push_back(word);
        offset = wrapped_sum(offset, attributes.channel_bytes);
    }
    call.write(table);
}

}  // namespace

const Family families::weight_tables{{"populate_weight_table", run_populate_weight_table}};

}  // namespace vpu::kernels
