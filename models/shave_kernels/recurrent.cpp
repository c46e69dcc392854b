#include <cmath>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/logistic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// The element of gate `gate` that goes with `index`; a row holds the gates one after another.
double gate_at(const Array& gates, Index index, std::int64_t gate, std::int64_t width) {
    index[0] += gate * width;
    return gates.at(index);
}

/// The inputs are x times its weights, the state, the state times its weights, and four rows of biases.
void run_gru_gates(Call& call) {
    const Array fresh = call.inputs[0].load(), state = call.inputs[1].load();
    const Array fed_back = call.inputs[2].load(), biases = call.inputs[3].load();
    const std::int64_t width = state.shape[0];
    call.write(generate(state.shape, [&](const Index& index) {
        const auto x = [&](int gate) {
            return gate_at(fresh, index, gate, width) + gate_at(biases, {index[0]}, gate, width);
        };
        const auto h = [&](int gate) { return gate_at(fed_back, index, gate, width); };
        const double update = logistic(x(0) + h(0));
        const double candidate =
            std::tanh(x(2) + logistic(x(1) + h(1)) * (h(2) + gate_at(biases, {index[0]}, 3, width)));
        return (1 - update) * candidate + update * state.at(index);
    }));
}

/// Updates the cell and gives the hidden state. The gates are forget, input, candidate and output.
double lstm_step(const std::array<double, 4>& gates, double& cell) {
    cell = logistic(gates[0]) * cell + logistic(gates[1]) * std::tanh(gates[2]);
    return logistic(gates[3]) * std::tanh(cell);
}

void run_lstm_gates(Call& call) {
    const Array sums = call.inputs[0].load();
    Array cells = call.inputs[1].load();
    call.write(generate(cells.shape, [&](const Index& index) {
        std::array<double, 4> gates{};
        for (int gate = 0; gate < 4; ++gate) gates[gate] = gate_at(sums, index, gate, cells.shape[0]);
        return lstm_step(gates, cells.at(index));
    }));
    call.write(cells, 1);
}

/// A copy with the axes W, H, C, N, whatever the tensor's layout.
Array load_planar(const TensorView& tensor) {
    Shape shape = scalar_shape;
    std::array<int, 4> axes{};
    for (int i = 0; i < 4; ++i) {
        axes[i] = tensor.logical_axis(3 - i);
        shape[i] = tensor.shape()[axes[i]];
    }
    return generate(shape, [&](const Index& index) {
        Index source{};
        for (int i = 0; i < 4; ++i) source[axes[i]] = index[i];
        return tensor.at(source);
    });
}

/// The inputs are x times its weights, the hidden state, the cell, the recurrent weights, the biases and
/// scratch space. The states have the axes unit, time, direction and batch.
void run_lstm_sequence(Call& call) {
    using enum LstmAttributes::Direction;
    const auto direction = call.attributes<LstmAttributes>().direction;
    const Array fresh = call.inputs[0].load();
    Array hidden = call.inputs[1].load(), cells = call.inputs[2].load();
    const Array weights = load_planar(call.inputs[3]), biases = load_planar(call.inputs[4]);
    const std::int64_t width = hidden.shape[0], steps = fresh.shape[1];
    if (hidden.shape[2] != (direction == both ? 2 : 1) || weights.shape[0] != width)
        refuse("its state does not fit its direction and weights");

    Array history(call.output().shape());
    for (std::int64_t step = 0; step < steps; ++step) {
        hidden = generate(hidden.shape, [&](const Index& index) {
            const std::int64_t unit = index[0], way = index[2];
            const Index now{unit, direction == reverse || way == 1 ? steps - 1 - step : step, way, index[3]};
            const auto previous =
                hidden.values.begin() + static_cast<std::int64_t>(hidden.position(index)) - unit;
            std::array<double, 4> gates{};
            for (int gate = 0; gate < 4; ++gate) {
                const double start = gate_at(fresh, now, gate, width) + biases.at({unit, gate, way});
                gates[gate] =
                    std::inner_product(previous, previous + width,
                                       &weights.values[weights.position({0, unit, gate, way})], start);
            }
            return history.at(now) = lstm_step(gates, cells.at(index));
        });
    }
    call.write(history);
    call.write(hidden, 1);
    call.write(cells, 2);
}

}  // namespace

Family recurrent() {
    static constexpr auto all = std::to_array<Kernel>({
        {"gru_gates", run_gru_gates, 4},
        {"lstm_dpu", run_lstm_sequence, 6},
        {"lstm_gates", run_lstm_gates, 2},
        {"lstm_sequence", run_lstm_sequence, 6},
    });
    return all;
}

}  // namespace vpu::kernels
