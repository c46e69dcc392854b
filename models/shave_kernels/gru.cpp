#include <algorithm>

#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/planar.h"

// The gates are update, reset and candidate. A fourth row of biases is for the state's part in the candidate.
namespace vpu::kernels {
namespace {

double gru_step(double update_gate, double candidate, double state) {
    return std::lerp(std::tanh(candidate), state, logistic(update_gate));
}

/// The inputs are x times its weights, the state, the state times its weights, and the biases.
void run_gru_gates(Call& call) {
    const Array fresh = call.inputs[0].load(), state = call.inputs[1].load();
    const Array fed_back = call.inputs[2].load(), biases = call.inputs[3].load();
    const std::int64_t width = state.shape[0];
    call.write(generate(state.shape, [&](const Index& index) {
        const auto bias = [&](int gate) { return gate_at(biases, {index[0]}, gate, width); };
        const auto x = [&](int gate) { return gate_at(fresh, index, gate, width) + bias(gate); };
        const auto h = [&](int gate) { return gate_at(fed_back, index, gate, width); };
        return gru_step(x(0) + h(0), x(2) + logistic(x(1) + h(1)) * (h(2) + bias(3)), state.at(index));
    }));
}

/// The first input, times the transpose of `weights`.
Array weighted_inputs(const Call& call, const TensorView& weights) {
    const Array x = planar_copy(call.input()), matrix = planar_copy(weights);
    Shape shape = x.shape;
    shape[0] = matrix.shape[1];
    if (element_count(shape) > 3 * element_count(call.output().shape()))
        refuse("its weights do not fit its output");
    return generate(shape, [&](const Index& index) {
        return row_product(x, {0, index[1], index[2], index[3]}, matrix, {0, index[0]});
    });
}

/// `fresh` is x times its weights. The last two inputs are the state's weights and the biases.
void run_gru_steps(Call& call, Array fresh) {
    const auto attributes = call.attributes<GruAttributes>();
    const Array weights = planar_copy(call.inputs.end()[-2]), biases = planar_copy(call.inputs.back());
    const std::int64_t width = weights.shape[0], steps = fresh.shape[1];
    const std::int64_t batch = element_count(fresh.shape) / fresh.shape[0] / steps;
    fresh = reshaped(std::move(fresh), {3 * width, steps, batch, 1, 1, 1, 1, 1});
    Array state = reshaped(planar_copy(call.inputs[1]), {width, batch, 1, 1, 1, 1, 1, 1});
    const double limit = attributes.clip > 0 ? attributes.clip : HUGE_VAL;
    const auto clipped = [&](double sum) { return std::clamp(sum, -limit, limit); };

    Array history({width, steps, batch, 1, 1, 1, 1, 1});
    for (std::int64_t step = 0; step < steps; ++step) {
        const std::int64_t time = attributes.is_reverse != 0 ? steps - 1 - step : step;
        const auto x = [&](const Index& unit, int gate) {
            return gate_at(fresh, {unit[0], time, unit[1]}, gate, width) +
                   gate_at(biases, {unit[0]}, gate, width);
        };
        const auto h = [&](const Array& from, const Index& unit, int gate) {
            return row_product(from, {0, unit[1]}, weights, {0, gate * width + unit[0]});
        };
        const auto gate_sum = [&](const Index& unit, int gate) {
            return clipped(x(unit, gate) + h(state, unit, gate));
        };
        const bool resets_first = attributes.resets_after_weights == 0;
        const Array reset = generate(state.shape, [&](const Index& unit) {
            return logistic(gate_sum(unit, 1)) *
                   (resets_first ? state.at(unit) : h(state, unit, 2) + gate_at(biases, {unit[0]}, 3, width));
        });
        state = generate(state.shape, [&](const Index& unit) {
            const double candidate =
                clipped(x(unit, 2) + (resets_first ? h(reset, unit, 2) : reset.at(unit)));
            return history.at({unit[0], time, unit[1]}) =
                       gru_step(gate_sum(unit, 0), candidate, state.at(unit));
        });
    }
    write_planar(call, history);
    write_planar(call, state, 1);
}

void run_gru_sequence(Call& call) { run_gru_steps(call, weighted_inputs(call, call.inputs[2])); }
void run_gru_last_part(Call& call) { run_gru_steps(call, planar_copy(call.input())); }

void run_gru_first_part(Call& call) {
    call.attributes<GruInputAttributes>();
    write_planar(call, weighted_inputs(call, call.inputs[1]));
}

}  // namespace

const Family families::gru{
    {"gru_gates", run_gru_gates, 4},
    {"gru_sequence", run_gru_sequence, 5},
    {"gru_sequence_first_part", run_gru_first_part, 2},
    {"gru_sequence_last_part", run_gru_last_part, 4},
};

}  // namespace vpu::kernels
