#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/planar.h"

namespace vpu::kernels {
namespace {

Array delta_operand(Call& call, int input, bool normalises, double epsilon) {
    Array array = planar_copy(call.inputs[input]);
    if (!normalises) return array;
    transform_groups(array, 1U, call.pool, [&](Values row) {
        const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), epsilon));
        for (double& value : row) value /= length;
    });
    return array;
}

/// Linear attention: each head's state fades, and then learns the token's value under its key. The inputs are
/// queries, keys and values as {element, head, token, batch}, the states, and each token's decay and rate.
void run_gated_delta_net(Call& call) {
    const auto attributes = call.attributes<DeltaRuleAttributes>();
    const Array queries = delta_operand(call, 0, attributes.normalises != 0, attributes.query_epsilon);
    const Array keys = delta_operand(call, 1, attributes.normalises != 0, attributes.key_epsilon);
    Array values = planar_copy(call.inputs[2]), states = transposed_rows(planar_copy(call.inputs[3]));
    const Array decays = planar_copy(call.inputs[4]), rates = planar_copy(call.inputs[5]);
    const std::int64_t width = keys.shape[0];

    Index index{};
    for (double& value : values.values) {
        const Index key{0, index[1] * keys.shape[1] / values.shape[1], index[2], index[3]};
        const Index memory{0, index[0], index[1], index[3]}, token{index[1], index[2], index[3]};
        const double kept = std::exp(decays.at(token));
        const double step = rates.at(token) * (value - kept * row_product(states, memory, keys, key));
        const Values state(&states.at(memory), width);
        std::transform(state.begin(), state.end(), &keys.values[keys.position(key)], state.begin(),
                       [&](double old, double direction) { return kept * old + step * direction; });
        value = row_product(states, memory, queries, key) / std::sqrt(width);
        advance(index, values.shape);
    }
    write_planar(call, values);
    write_planar(call, transposed_rows(states), 1);
}

}  // namespace

const Family families::delta_rule{{"gated_delta_net", run_gated_delta_net, 7}};

}  // namespace vpu::kernels
