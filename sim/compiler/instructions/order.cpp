#include <algorithm>
#include <set>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

void close_up_attention(Network& network) {
    const auto multiplies_tensors = [](const Instruction& instruction) {
        const auto* dpu = std::get_if<DpuOperator>(&instruction.work);
        return dpu != nullptr && dpu->operation == DpuOperation::convolution && dpu->weights.empty();
    };
    const auto end = network.instructions.end();
    for (auto first = std::find_if(network.instructions.begin(), end, multiplies_tensors); first != end;) {
        const auto second = std::find_if(first + 1, end, multiplies_tensors);
        if (second == end) return;
        std::set<TensorId> derived;
        std::vector<Instruction> before, after;
        const auto is_derived = [&](TensorId id) { return derived.contains(id); };
        for (auto at = first; at != second; ++at) {
            const bool follows = at == first || std::ranges::any_of(at->inputs, is_derived);
            if (follows) derived.insert(at->outputs.begin(), at->outputs.end());
            (follows ? after : before).push_back(*at);
        }
        if (is_derived(second->inputs[0]) && !is_derived(second->inputs[1]))
            std::ranges::move(after, std::ranges::move(before, first).out);
        first = second;
    }
}

}  // namespace vpu::compiler::lowering
