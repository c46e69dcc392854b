#include "models/shave/kernel_outputs.h"

#include <algorithm>
#include <array>

namespace vpu {
namespace {

/// Most kernels write one tensor; these follow their operators.
int result_count(std::string_view kernel) {
    static constexpr auto several = std::to_array<std::pair<std::string_view, int>>({
        {"adaptive_max_pool", 2},
        {"ctc_greedy_decoder_seq_len", 2},
        {"detection_output_nms_caffe", 3},
        {"detection_output_sort", 3},
        {"dynamic_quantize", 3},
        {"experimental_detectron_roi_feature_extractor", 2},
        {"flash_sdpa", 3},
        {"gated_delta_net", 2},
        {"gru_sequence", 2},
        {"gru_sequence_last_part", 2},
        {"log_softmax_peak", 2},
        {"log_softmax_topk", 2},
        {"lstm_cell", 2},
        {"lstm_dpu", 3},
        {"lstm_gates", 2},
        {"lstm_sequence", 3},
        {"max_pool8", 2},
        {"nms", 3},
        {"proposal", 2},
        {"topk", 2},
        {"topk_dma", 2},
    });
    const auto* found = std::ranges::find(several, kernel, &std::pair<std::string_view, int>::first);
    return found == several.end() ? 1 : found->second;
}

/// Scratch space is an input that newer releases list again, after the results. A result that overwrites its
/// input looks the same, so the kernels are named, by how their names start.
int scratch_count(const ShaveCall& call) {
    static constexpr std::array users{"attention",
                                      "detection_output_sort",
                                      "experimental_detectron",
                                      "flash_sdpa",
                                      "gated_delta_net",
                                      "nms",
                                      "proposal",
                                      "sdpa",
                                      "topk"};
    if (!call.kernel.ends_with("_dma") &&
        std::ranges::none_of(users, [&](const char* name) { return call.kernel.starts_with(name); }))
        return 0;
    const auto& tensors = call.arguments.tensors;
    auto end = tensors.end();
    const auto is_last = [&](const ShaveTensor& tensor) {
        return tensor.at.offset == end[-1].at.offset && tensor.sizes == end[-1].sizes;
    };
    while (end != tensors.begin() && std::any_of(tensors.begin(), end - 1, is_last)) --end;
    return static_cast<int>(tensors.end() - end);
}

/// Attention may also write its caches of keys and values, which follow the queries, keys and values.
int cache_count(const ShaveCall& call) {
    const auto& tensors = call.arguments.tensors;
    const bool has_caches = call.kernel.starts_with("attention_dma") && tensors.size() > 10 &&
                            tensors[3].sizes == tensors.end()[-3].sizes &&
                            tensors[4].sizes == tensors.end()[-2].sizes;
    return has_caches ? 2 : 0;
}

}  // namespace

int output_count(const ShaveCall& call) {
    return std::min(result_count(call.kernel) + cache_count(call) + scratch_count(call),
                    static_cast<int>(call.arguments.tensors.size()));
}

}  // namespace vpu
