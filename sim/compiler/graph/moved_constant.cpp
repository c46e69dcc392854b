#include <numeric>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

/// Fills a tensor of `shape` in order. `source` maps an element's coordinates to its index in `content`, or
/// to -1 for a zero.
template <typename Source>
Constant pick(const Constant& content, const Shape& shape, Source source) {
    const auto fill = [&]<typename Numbers>(const Numbers& numbers) -> Constant {
        Numbers result(elements(shape));
        Integers at(shape.size());
        for (auto& element : result) {
            if (const std::int64_t index = source(at); index >= 0) element = numbers[index];
            for (std::size_t axis = at.size(); axis-- > 0 && ++at[axis] == shape[axis];) at[axis] = 0;
        }
        return result;
    };
    return std::visit(fill, content);
}

Constant concatenated(const Site& site) {
    const std::int64_t runs = elements(std::span(site.shape()).first(site.axis(0)));
    const auto join = [&]<typename Numbers>(const Numbers& /*first*/) -> Constant {
        Numbers result;
        for (std::int64_t run = 0; run < runs && elements(site.output().shape) > 0; ++run) {
            for (const ValueId input : site.node.inputs) {
                const auto& part = std::get<Numbers>(*site.graph.values[input].constant);
                const std::int64_t length = std::ssize(part) / runs;
                result.insert(result.end(), part.begin() + run * length, part.begin() + (run + 1) * length);
            }
        }
        return result;
    };
    return std::visit(join, *site.input(0).constant);
}

Constant gathered(const Site& site) {
    const std::span<const std::int64_t> input = site.shape();
    const std::size_t axis = site.axis(0);
    const Integers& indices = site.integers(1);
    const Shape shape{elements(input.first(axis)), std::ssize(indices), elements(input.subspan(axis + 1))};
    return pick(*site.input(0).constant, shape, [&](const Integers& at) {
        return (at[0] * input[axis] + (indices[at[1]] + input[axis]) % input[axis]) * shape[2] + at[2];
    });
}

Constant gathered_elements(const Site& site) {
    const std::size_t axis = site.axis(0);
    const std::int64_t size = site.shape()[axis];
    const Integers strides = lowering::dense_strides(site.shape());
    auto index = site.integers(1).begin();
    return pick(*site.input(0).constant, site.shape(1), [&](Integers at) {
        at[axis] = (*index++ + size) % size;
        return std::inner_product(at.begin(), at.end(), strides.begin(), std::int64_t{0});
    });
}

Constant triangle(const Site& site) {
    const Shape& shape = site.shape();
    const std::size_t row = axis_in(-2, shape.size());
    const std::int64_t diagonal = site.integers(1).empty() ? 0 : site.integers(1)[0];
    const bool upper = site.node.number("upper", 1) != 0;
    std::int64_t index = -1;
    return pick(*site.input(0).constant, shape, [&](const Integers& at) {
        const std::int64_t above = at[row + 1] - at[row];
        ++index;
        return (upper ? above >= diagonal : above <= diagonal) ? index : -1;
    });
}

}  // namespace

Constant constant_in(const Constant& content, const lowering::View& view) {
    return std::visit([&](const auto& numbers) -> Constant { return elements_in(numbers, view); }, content);
}

Constant broadcast_input(const Site& site, std::size_t input) {
    return constant_in(*site.input(input).constant,
                       lowering::dense_view(site.shape(input)).broadcast(site.output().shape));
}

std::optional<Constant> moved_constant(const Site& site) {
    const std::string& op = site.node.op;
    if (op == "Concat") return concatenated(site);
    if (op == "Gather") return gathered(site);
    if (op == "GatherElements") return gathered_elements(site);
    if (op == "Trilu") return triangle(site);
    if (op != "ConstantOfShape") return std::nullopt;
    if (site.node.has(1) && elements(site.shape(1)) != 1) refuse("its value must be one number");
    return constant_in(site.node.has(1) ? *site.input(1).constant : Reals{0},
                       lowering::View().broadcast(site.output().shape));
}

}  // namespace vpu::compiler
