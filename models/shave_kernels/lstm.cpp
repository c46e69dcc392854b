#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/planar.h"

namespace vpu::kernels {
namespace {

/// Updates the cell and gives the hidden state. The gates are forget, input, candidate and output.
double lstm_step(Callback<double(int)> gate, double& cell) {
    cell = logistic(gate(0)) * cell + logistic(gate(1)) * std::tanh(gate(2));
    return logistic(gate(3)) * std::tanh(cell);
}

void run_lstm_gates(Call& call) {
    const Array sums = call.inputs[0].load();
    Array cells = call.inputs[1].load();
    call.write(generate(cells.shape, [&](const Index& index) {
        return lstm_step([&](int gate) { return gate_at(sums, index, gate, cells.shape[0]); },
                         cells.at(index));
    }));
    write_planar(call, cells, 1);
}

/// The inputs are x, the hidden state, the cell, the weights of the first two, and the biases.
void run_lstm_cell(Call& call) {
    const Array x = call.inputs[0].load(), hidden = call.inputs[1].load();
    Array cells = call.inputs[2].load();
    const Array x_weights = planar_copy(call.inputs[3]), weights = planar_copy(call.inputs[4]);
    const Array biases = planar_copy(call.inputs[5]);
    call.write(generate(cells.shape, [&](const Index& index) {
        const auto sum = [&](int gate) {
            const Index item{0, index[1], index[2], index[3]}, unit{0, index[0], gate};
            return row_product(x, item, x_weights, unit) + row_product(hidden, item, weights, unit) +
                   biases.at({index[0], gate});
        };
        return lstm_step(sum, cells.at(index));
    }));
    write_planar(call, cells, 1);
}

/// The inputs are x times its weights, the hidden state, the cell, any lengths, the recurrent weights, the
/// biases and scratch space. The states have the axes unit, time, direction and batch.
void run_lstm_sequence(Call& call) {
    using enum LstmAttributes::Direction;
    const auto attributes = call.attributes<LstmAttributes>();
    const Array fresh = call.inputs[0].load();
    Array hidden = call.inputs[1].load(), cells = call.inputs[2].load();
    const Array weights = planar_copy(call.inputs.end()[-3]), biases = planar_copy(call.inputs.end()[-2]);
    const std::int64_t width = hidden.shape[0], steps = fresh.shape[1];
    if (hidden.shape[2] != (attributes.direction == both ? 2 : 1))
        refuse("its state does not fit its direction");
    const bool has_lengths = call.inputs.size() > 6;
    constexpr std::int64_t lengths_bit = 0b1000;
    if ((attributes.tensors & ~lengths_bit) != LstmAttributes().tensors)
        refuse("the operands {:#b} are not modelled together", attributes.tensors);
    const Array lengths = has_lengths ? call.inputs[3].load_indices() : Array(scalar_shape);

    Array history(call.output().shape());
    for (std::int64_t step = 0; step < steps; ++step) {
        hidden = generate(hidden.shape, [&](const Index& index) {
            const std::int64_t unit = index[0], way = index[2], item = index[3];
            const bool goes_back = attributes.direction == reverse || way == 1;
            const Index now{unit, goes_back ? steps - 1 - step : step, way, item};
            if (has_lengths) {
                const Whole first =
                    std::clamp<Whole>(attributes.first_steps.at(goes_back ? 1 : 0), 0, largest_exact_whole);
                const double length = lengths.values[item * std::ssize(lengths.values) / hidden.shape[3]];
                if (static_cast<double>(first + now[1]) >= length) return hidden.at(index);
            }
            const auto sum = [&](int gate) {
                return gate_at(fresh, now, gate, width) + biases.at({unit, gate, way}) +
                       row_product(hidden, {0, 0, way, item}, weights, {0, unit, gate, way});
            };
            return history.at(now) = lstm_step(sum, cells.at(index));
        });
    }
    call.write(history);
    write_planar(call, hidden, 1);
    write_planar(call, cells, 2);
}

}  // namespace

const Family families::lstm{
    {"lstm_cell", run_lstm_cell, 6},
    {"lstm_dpu", run_lstm_sequence, 6, 1},
    {"lstm_gates", run_lstm_gates, 2},
    {"lstm_sequence", run_lstm_sequence, 6, 1},
};

}  // namespace vpu::kernels
