#include "models/shave_kernels/kernels.h"

#include "models/custom_operators/custom_operator.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"
#include "models/timeline/unknown_kernel.h"

namespace vpu {
namespace kernels {
namespace {

const Kernel& find_kernel(const ShaveCall& call) {
    if (call.kernel.empty()) {
        refuse("the SHAVE kernel with fingerprint {:016x} is unknown, so its values cannot be computed; {}",
               call.fingerprint, unknown_kernel_advice);
    }
    for (const Family* family : families::all) {
        for (const Kernel& kernel : *family) {
            if (kernel.name == call.kernel) return kernel;
        }
    }
    refuse("the SHAVE kernel {} is not implemented, so its values cannot be computed", call.kernel);
}

void require_tensors(const Kernel& kernel, const ShaveCall& call) {
    const auto inputs = std::ssize(call.arguments.tensors) - call.outputs;
    if (inputs < kernel.inputs || inputs > kernel.inputs + kernel.optional_inputs)
        refuse("the form with {} inputs is not modelled", inputs);
    for (const ShaveTensor& tensor : call.arguments.tensors) TensorView::require_usable(tensor);
}

bool is_custom(const ShaveCall& call) {
    return !call.range.is_cache_operation && custom::is_operator_name(call.kernel);
}

/// Finds the kernel, checks its tensors and does `work`, naming the kernel in any refusal.
void with_kernel(const ShaveCall& call, const std::function<void(const Kernel&)>& work) {
    if (call.range.is_cache_operation) return;
    const Kernel& kernel = find_kernel(call);
    try {
        require_tensors(kernel, call);
        work(kernel);
    } catch (const BadInput& error) {
        refuse("in the SHAVE kernel {}, {}", call.kernel, error.what());
    }
}

}  // namespace
}  // namespace kernels

void require_kernel(const ShaveCall& call) {
    if (kernels::is_custom(call)) {
        custom::require_operator(call.kernel);
    } else {
        kernels::with_kernel(call, [](const kernels::Kernel&) {});
    }
}

ValueCounts run_kernel(const ShaveCall& call, const Memories& memories, ThreadPool& pool) {
    if (kernels::is_custom(call)) return kernels::run_custom_kernel(call, memories);
    kernels::Call bound{.stream{0, memories.read_ddr, call.arguments}, .pool = pool};
    kernels::with_kernel(call, [&](const kernels::Kernel& kernel) {
        const std::span tensors(call.arguments.tensors);
        for (const auto& tensor : tensors.first(tensors.size() - call.outputs))
            bound.inputs.emplace_back(tensor, memories);
        for (const auto& tensor : tensors.last(call.outputs)) bound.outputs.emplace_back(tensor, memories);
        if (call.arguments.is_dynamic() && !kernels::size_tensors(kernel.name, bound)) return;
        kernel.run(bound);
        bound.stream.require_end(call.moves_own_data());
    });
    return bound.counts;
}

}  // namespace vpu
