#include "models/shave/kernel_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "embedded/shave_table.h"
#include "models/custom_operators/custom_operator.h"
#include "models/isa/encoders.h"

namespace vpu {
namespace {

/// A kernel's arguments do not say which tensors it writes. Most write one; these follow their operators.
int output_count(std::string_view kernel) {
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

/// The reference compiler writes a kernel's name in place of its code. Empty for anything else.
std::string_view named_kernel(Bytes code) {
    constexpr std::size_t max_name_bytes = 64;
    std::string_view text(reinterpret_cast<const char*>(code.data()), code.size());
    if (!text.starts_with(named_kernel_prefix)) return {};
    text.remove_prefix(named_kernel_prefix.size());
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    const bool is_name = text.size() <= max_name_bytes && std::ranges::all_of(text, is_letter);
    return is_name || custom::is_operator_name(text) ? text : std::string_view{};
}

}  // namespace

std::string_view kernel_name(std::uint64_t fingerprint) {
    // The lines are sorted, and '#' sorts before the digits. Bisecting the text costs nothing at start-up.
    std::string_view lines = shave_table("kernels.txt").value_or("");
    const std::string key = fmt::format("{:016x} ", fingerprint);
    while (!lines.empty()) {
        const std::size_t start = lines.substr(0, lines.size() / 2).rfind('\n') + 1;  // npos + 1 is 0
        const std::string_view line = lines.substr(start, lines.find('\n', start) - start);
        if (line.starts_with(key)) return line.substr(key.size());
        if (line < key) {
            lines.remove_prefix(std::min(start + line.size() + 1, lines.size()));
        } else {
            lines = lines.substr(0, start);
        }
    }
    return {};
}

void identify(ShaveCall& call, Bytes code) {
    call.fingerprint = XXH3_64bits(code.data(), code.size());
    const std::string_view named = named_kernel(code);
    call.kernel = named.empty() ? kernel_name(call.fingerprint) : named;
    const auto& tensors = call.arguments.tensors;
    // Newer releases list topk's scratch bytes again, after its values and indices.
    const bool ends_in_scratch =
        call.kernel.starts_with("topk") && !tensors.empty() && tensors.back().type == DataType::u8;
    call.outputs =
        std::min(output_count(call.kernel) + (ends_in_scratch ? 1 : 0), static_cast<int>(tensors.size()));
}

}  // namespace vpu
