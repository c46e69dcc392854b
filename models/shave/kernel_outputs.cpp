#include "models/shave/kernel_outputs.h"

#include <algorithm>
#include <array>

namespace vpu {
namespace {

/// Most kernels write one tensor; these follow their operators.
int result_count(std::string_view kernel) {
    static constexpr std::array<std::pair<std::string_view, int>, 12> several{{
        {"adaptive_max_pool", 2},
        {"ctc_greedy_decoder_seq_len", 2},
        {"dynamic_quantize", 3},
        {"gru_sequence", 2},
        {"lstm_cell", 2},
        {"lstm_dpu", 3},
        {"lstm_gates", 2},
        {"lstm_sequence", 3},
        {"max_pool8", 2},
        {"nms", 3},
        {"topk", 2},
        {"topk_dma", 2},
    }};
    for (const auto& [name, count] : several) {
        if (name == kernel) return count;
    }
    return 1;
}

}  // namespace

int output_count(const ShaveCall& call) {
    const auto& tensors = call.arguments.tensors;
    // Newer releases list topk's scratch bytes again, after its values and indices.
    const bool ends_in_scratch =
        call.kernel.starts_with("topk") && !tensors.empty() && tensors.back().type == DataType::u8;
    return std::min(result_count(call.kernel) + (ends_in_scratch ? 1 : 0), static_cast<int>(tensors.size()));
}

}  // namespace vpu
