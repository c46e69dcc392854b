#include "sim/compiler/graph/site.h"

#include <algorithm>

#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

constexpr std::size_t max_rank = 16;

template <typename Numbers>
const Numbers& content_of(const Site& site, std::size_t index) {
    static const Numbers none;
    if (!site.has(index)) return none;
    const Value& value = site.input(index);
    if (!value.constant) throw Unsupported(fmt::format("its input {} must be a constant", index));
    const auto* numbers = std::get_if<Numbers>(value.constant.get());
    if (numbers == nullptr) refuse("its input {} cannot be of type {}", index, name(value.type));
    return *numbers;
}

}  // namespace

void refuse_node(const Node& node, const std::string& reason) {
    throw Refusal(fmt::format("node {} ({}): {}", in_quotes(node.name), node.op, reason),
                  {{node.name, node.op, reason}});
}

std::int64_t elements(std::span<const std::int64_t> shape) {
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

std::size_t axis_in(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) refuse("there is no axis {} among {}", axis, rank);
    return axis < 0 ? axis + count : axis;
}

ValueId add_constant(Graph& graph, DataType type, Shape shape, Constant content) {
    const auto id = static_cast<ValueId>(graph.values.size());
    graph.values.push_back({fmt::format("constant#{}", id), type, std::move(shape),
                            std::make_shared<const Constant>(std::move(content))});
    return id;
}

ValueId add_integers(Graph& graph, Integers numbers) {
    const Shape shape{std::ssize(numbers)};
    return add_constant(graph, DataType::i64, shape, std::move(numbers));
}

const Value& Site::input(std::size_t index) const {
    if (!has(index)) refuse("its input {} is missing", index);
    return graph.values[node.inputs[index]];
}

const Integers& Site::integers(std::size_t index) const { return content_of<Integers>(*this, index); }
const Reals& Site::reals(std::size_t index) const { return content_of<Reals>(*this, index); }

void Site::set_input(std::size_t index, ValueId value) const {
    if (node.inputs.size() <= index) node.inputs.resize(index + 1, no_value);
    node.inputs[index] = value;
}

std::vector<Span> slice_spans(const Site& site) {
    const Shape& shape = site.shape();
    const Integers &starts = site.integers(1), &ends = site.integers(2), &axes = site.integers(3),
                   &steps = site.integers(4);
    if (ends.size() != starts.size() || (site.has(3) && axes.size() != starts.size()) ||
        (site.has(4) && steps.size() != starts.size()))
        refuse("its starts, ends, axes and steps differ in length");

    std::vector<Span> spans;
    for (const std::int64_t size : shape) spans.push_back({0, 1, size});
    for (std::size_t index = 0; index < starts.size(); ++index) {
        const std::size_t axis =
            axis_in(axes.empty() ? static_cast<std::int64_t>(index) : axes[index], shape.size());
        const std::int64_t size = shape[axis],
                           step = steps.empty() ? 1 : std::clamp(steps[index], -max_elements, max_elements);
        if (step == 0) refuse("it has a step of 0");
        if (size == 0) continue;
        const std::int64_t backwards = step < 0 ? 1 : 0;
        const auto place = [&](std::int64_t at, std::int64_t least) {
            return std::clamp(at < 0 ? at + size : at, least, size - backwards);
        };
        const std::int64_t first = place(starts[index], 0), end = place(ends[index], -backwards);
        spans[axis] = {first, step,
                       std::max<std::int64_t>(0, (end - first + step + (step < 0 ? 1 : -1)) / step)};
    }
    return spans;
}

}  // namespace vpu::compiler
