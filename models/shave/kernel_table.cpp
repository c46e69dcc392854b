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

std::string (*read_learned_table)() = [] { return std::string(); };
std::optional<std::string> learned_table;

/// The lines are sorted, and '#' sorts before the digits. Bisecting the text costs nothing at start-up.
std::string_view name_in(std::string_view lines, std::uint64_t fingerprint) {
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

}  // namespace

std::uint64_t kernel_fingerprint(Bytes code) { return XXH3_64bits(code.data(), code.size()); }

std::string_view kernel_name(std::uint64_t fingerprint) {
    return name_in(shave_table("kernels.txt").value_or(""), fingerprint);
}

void use_learned_kernels(std::string (*read_table)()) { read_learned_table = read_table; }

std::string_view learned_kernels() {
    if (!learned_table) learned_table = read_learned_table();
    return *learned_table;
}

bool is_learned_kernel(std::uint64_t fingerprint) {
    return learned_table && kernel_name(fingerprint).empty() && !name_in(*learned_table, fingerprint).empty();
}

void identify(ShaveCall& call, Bytes code) {
    call.fingerprint = kernel_fingerprint(code);
    call.kernel = named_kernel(code);
    if (call.kernel.empty()) call.kernel = kernel_name(call.fingerprint);
    if (call.kernel.empty()) call.kernel = name_in(learned_kernels(), call.fingerprint);
    call.outputs = output_count(call);
}

}  // namespace vpu
