#include <utility>

#include "sim/compiler/tiles/plan.h"

namespace vpu::compiler {

// Only the DPU undoes swizzling, so a tensor that any other engine touches stays plain.
void swizzle_activations(const Target& target, Plan& plan) {
    std::vector<bool> plain;
    plain.reserve(plan.tensors.size());
    for (std::size_t id = 0; id < plan.tensors.size(); ++id)
        plain.push_back(!plan.tensors[id].resident || target.network.tensors[id].starts_filled);

    std::vector<std::pair<TensorId, TensorId>> added;
    for (const Instruction& instruction : target.network.instructions) {
        const DpuOperator* dpu = dpu_of(instruction);
        if (dpu == nullptr) {
            for (const TensorId id : instruction.inputs) plain[id] = true;
        } else if (has_computed_weights(*dpu)) {
            plain[instruction.inputs.at(1)] = true;
        } else if (is_elementwise(dpu->operation)) {
            const auto [a, b] = added.emplace_back(instruction.inputs.at(0), instruction.inputs.at(1));
            if (target.tensor(a).pitch != target.tensor(b).pitch) plain[a] = true;
        }
        if (dpu == nullptr || is_scattered(target, instruction)) {
            for (const TensorId id : instruction.outputs) plain[id] = true;
        }
    }
    // The operands of an add share one key.
    for (bool changed = true; std::exchange(changed, false);) {
        for (const auto& [a, b] : added) {
            if (plain[a] != plain[b]) plain[a] = plain[b] = changed = true;
        }
    }
    for (std::size_t id = 0; id < plan.tensors.size(); ++id) {
        if (auto& view = plan.tensors[id].resident) view->swizzled = !plain[id];
    }
}

}  // namespace vpu::compiler
