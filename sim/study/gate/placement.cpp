#include "sim/study/gate/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "models/support/words.h"

namespace vpu {
namespace {

std::size_t cpu_node_count(const Measurement& measured) {
    return static_cast<std::size_t>(find_metric(measured.metrics, cpu_nodes_metric).value_or(0));
}

/// From a baseline with a count in place of the list. Its layers name some of the nodes that the NPU had.
MovedToCpu moved_by_count(const Measurement& before, const Measurement& now) {
    std::set<std::string_view> layers;
    for (const MeasuredLayer& layer : before.layers) layers.insert(layer.name);
    MovedToCpu moved;
    for (const MeasuredNode& node : now.cpu_nodes) {
        if (layers.contains(node.name)) moved.names.push_back(node.name);
    }
    const std::size_t more = std::max(cpu_node_count(now), cpu_node_count(before)) - cpu_node_count(before);
    moved.count = std::max(moved.names.size(), more);
    return moved;
}

}  // namespace

std::string MovedToCpu::text() const {
    constexpr std::size_t most_named = 8;
    const auto named = std::span(names).first(std::min(names.size(), most_named));
    const std::string list =
        fmt::format(" ({}{})", fmt::join(named, ", "), named.size() < count ? ", ..." : "");
    return fmt::format("{} moved to the CPU{}", counted(static_cast<std::int64_t>(count), "node"),
                       named.empty() ? "" : list);
}

MovedToCpu moved_to_cpu(const Measurement& before, const Measurement& now) {
    if (before.board || now.board) return {};  // its report lists no nodes
    if (before.cpu_nodes.size() < cpu_node_count(before)) return moved_by_count(before, now);
    const std::set<MeasuredNode> was(before.cpu_nodes.begin(), before.cpu_nodes.end());
    const std::set<MeasuredNode> is(now.cpu_nodes.begin(), now.cpu_nodes.end());

    // An exporter numbers its nodes anew after any change to the model.
    std::multiset<std::string_view> renamed_types;
    for (const MeasuredNode& node : was) {
        if (!is.contains(node) && std::ranges::count(now.npu_nodes, node) == 0)
            renamed_types.insert(node.type);
    }
    MovedToCpu moved;
    for (const MeasuredNode& node : now.cpu_nodes) {
        if (!was.contains(node) && renamed_types.extract(node.type).empty()) moved.names.push_back(node.name);
    }
    moved.count = moved.names.size();
    return moved;
}

}  // namespace vpu
