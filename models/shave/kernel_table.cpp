#include "models/shave/kernel_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "embedded/shave_table.h"
#include "models/custom_operators/custom_operator.h"
#include "models/isa/encoders.h"
#include "models/shave/kernel_outputs.h"

namespace vpu {
namespace {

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
    call.outputs = output_count(call);
}

}  // namespace vpu
