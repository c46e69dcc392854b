#include "models/custom_operators/custom_operator.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "models/support/error.h"

namespace vpu::custom {
namespace {

constexpr std::size_t max_name_bytes = 128;

std::map<std::string, Operator, std::less<>>& registry() {
    static std::map<std::string, Operator, std::less<>> all;
    return all;
}

}  // namespace

std::int64_t Tensor::elements() const {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::string full_name(std::string_view name) {
    return fmt::format("{}{}", name.find('.') == std::string_view::npos ? "ai.onnx." : "", name);
}

bool is_operator_name(std::string_view kernel) {
    const auto is_letter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
    };
    return kernel.find('.') != std::string_view::npos && kernel.size() <= max_name_bytes &&
           !kernel.starts_with('.') && !kernel.ends_with('.') && std::ranges::all_of(kernel, is_letter);
}

void add_operator(Operator added) {
    added.name = full_name(added.name);
    if (!is_operator_name(added.name)) {
        refuse("an operator is named as in com.example.SoftClip, in up to {} letters, digits, '_' and '-'",
               max_name_bytes);
    }
    if (const Operator* known = find_operator(added.name)) {
        refuse("the operator {} is already defined by {}", added.name,
               known->file.empty() ? "the calling process" : known->file);
    }
    if (std::ranges::count(added.whole_inputs, 0) > 0)
        refuse("the operator {} cannot take its first input whole, since that one is cut", added.name);
    const std::string name = added.name;
    registry().emplace(name, std::move(added));
}

const std::map<std::string, Operator, std::less<>>& operators() { return registry(); }

const Operator* find_operator(std::string_view name) {
    const auto found = registry().find(name);
    return found == registry().end() ? nullptr : &found->second;
}

const Operator& require_operator(std::string_view name) {
    if (const Operator* found = find_operator(name)) return *found;
    refuse(
        "the custom operator {} is not loaded, and a blob holds neither its code nor its cost: name its file "
        "with --operators, or in Python define it or call vpu_sim.load_operators",
        name);
}

}  // namespace vpu::custom
