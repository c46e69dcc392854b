#include "sim/compiler/ir/graph.h"

#include <algorithm>

namespace vpu::compiler {

std::int64_t elements(std::span<const std::int64_t> shape) {
    constexpr std::size_t max_rank = 16;
    if (shape.size() > max_rank) refuse("a tensor has {} axes, and the limit is {}", shape.size(), max_rank);
    std::int64_t count = 1;
    for (const std::int64_t size : shape) {
        if (size < 0) refuse("a tensor would have a size of {}", size);
        if (size >= max_elements || count * size >= max_elements)
            refuse("a tensor has 2^31 elements or more");
        count *= std::max<std::int64_t>(size, 1);
    }
    return std::ranges::count(shape, 0) == 0 ? count : 0;
}

std::string shape_text(const Shape& shape) {
    std::string text;
    for (const std::int64_t size : shape)
        text += (text.empty() ? "" : "x") + (size < 0 ? "?" : std::to_string(size));
    return shape.empty() ? "scalar" : text;
}

int axis_in(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) refuse("there is no axis {} among {}", axis, rank);
    return static_cast<int>(axis < 0 ? axis + count : axis);
}

Shape broadcast_shapes(Shape first, Shape second) {
    if (first.size() < second.size()) std::swap(first, second);
    Shape shape = first;
    for (std::size_t index = 0; index < second.size(); ++index) {
        std::int64_t& size = shape[first.size() - second.size() + index];
        if (size == 1) size = second[index];
        if (second[index] != 1 && second[index] != size)
            refuse("{} and {} do not broadcast", shape_text(first), shape_text(second));
    }
    return shape;
}

void remove_unused(Graph& graph) {
    std::vector<bool> needed(graph.values.size());
    for (const ValueId output : graph.outputs) needed[output] = true;
    std::vector<Node> kept;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (std::ranges::none_of(node->outputs, [&](ValueId output) -> bool { return needed[output]; }))
            continue;
        for (const ValueId input : node->inputs) {
            if (input != no_value) needed[input] = true;
        }
        kept.push_back(std::move(*node));
    }
    std::ranges::reverse(kept);
    graph.nodes = std::move(kept);
    for (std::size_t value = 0; value < needed.size(); ++value) {
        if (!needed[value]) graph.values[value].constant.reset();
    }
}

}  // namespace vpu::compiler
