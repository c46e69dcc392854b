#include "sim/compiler/instructions/optimisations.h"

#include <algorithm>

namespace vpu::compiler::lowering {

std::vector<Uses> uses_of(const Network& network) {
    std::vector<Uses> uses(network.tensors.size());
    for (int i = 0; i < std::ssize(network.instructions); ++i) {
        for (const TensorId output : network.instructions[i].outputs) uses[output].writers.push_back(i);
        for (const TensorId input : network.instructions[i].inputs) {
            std::vector<int>& readers = uses[input].readers;
            if (readers.empty() || readers.back() != i) readers.push_back(i);
        }
    }
    return uses;
}

void remove_unused(Network& network) {
    std::vector<bool> needed(network.tensors.size());
    for (const auto* ports : {&network.inputs, &network.outputs}) {
        for (const Port& port : *ports) needed[port.tensor] = true;
    }
    for (auto at = network.instructions.rbegin(); at != network.instructions.rend(); ++at) {
        if (std::ranges::none_of(at->outputs, [&](TensorId output) -> bool { return needed[output]; })) {
            at->outputs.clear();
            continue;
        }
        for (const TensorId input : at->inputs) needed[input] = true;
        for (const TensorId output : at->outputs) needed[output] = true;
    }
    std::erase_if(network.instructions,
                  [](const Instruction& instruction) { return instruction.outputs.empty(); });

    std::vector<TensorId> numbers(network.tensors.size());
    std::vector<Tensor> kept;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        numbers[i] = static_cast<TensorId>(kept.size());
        if (needed[i]) kept.push_back(std::move(network.tensors[i]));
    }
    network.tensors = std::move(kept);
    for (Instruction& instruction : network.instructions) {
        for (auto* list : {&instruction.inputs, &instruction.outputs}) {
            for (TensorId& tensor : *list) tensor = numbers[tensor];
        }
    }
    for (auto* ports : {&network.inputs, &network.outputs}) {
        for (Port& port : *ports) port.tensor = numbers[port.tensor];
    }
}

}  // namespace vpu::compiler::lowering
