#include <fmt/format.h>

#include "sim/compiler/graph/graph_level.h"
#include "sim/compiler/graph/site.h"

namespace vpu::compiler {
namespace {

constexpr std::int64_t longest_shown_constant = 8;

template <typename T>
std::string spelled(const T& value) {
    return fmt::format("{}", value);
}

template <typename T>
std::string spelled(const std::vector<T>& list) {
    return fmt::format("[{}]", fmt::join(list, ", "));
}

std::string values_text(const Graph& graph, const std::vector<ValueId>& ids, bool with_types) {
    std::vector<std::string> texts;
    for (const ValueId id : ids) {
        std::string& text = texts.emplace_back("-");
        if (id == no_value) continue;
        const Value& value = graph.values[id];
        if (value.constant && elements(value.shape) <= longest_shown_constant) {
            text = std::visit([](const auto& numbers) { return spelled(numbers); }, *value.constant);
        } else if (value.constant || with_types) {
            text = fmt::format("{}: {} {}", value.name, name(value.type), shape_text(value.shape));
        } else {
            text = value.name;
        }
    }
    return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

std::string dump(const Graph& graph) {
    std::string text =
        fmt::format("graph {}\ninputs {}\noutputs {}\n\n", graph.name, values_text(graph, graph.inputs, true),
                    values_text(graph, graph.outputs, true));
    for (const Node& node : graph.nodes) {
        text += fmt::format("{} = {}({})", node.name, node.op, values_text(graph, node.inputs, false));
        for (const auto& [key, value] : node.attributes)
            text +=
                fmt::format(" {}={}", key, std::visit([](const auto& held) { return spelled(held); }, value));
        text += fmt::format(" -> {}\n", values_text(graph, node.outputs, true));
    }
    return text;
}

}  // namespace vpu::compiler
