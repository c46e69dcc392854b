#include <algorithm>
#include <numeric>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

Integers row_major_strides(const Shape& shape) {
    Integers strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
    return strides;
}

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

Constant strided(const Constant& content, const Shape& shape, const Integers& strides,
                 std::int64_t offset = 0) {
    return pick(content, shape, [&](const Integers& at) {
        std::int64_t index = offset;
        for (std::size_t axis = 0; axis < at.size(); ++axis) index += at[axis] * strides[axis];
        return index;
    });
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
    const Integers strides = row_major_strides(site.shape());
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
    const bool upper = site.number("upper", 1) != 0;
    std::int64_t index = -1;
    return pick(*site.input(0).constant, shape, [&](const Integers& at) {
        const std::int64_t above = at[row + 1] - at[row];
        ++index;
        return (upper ? above >= diagonal : above <= diagonal) ? index : -1;
    });
}

}  // namespace

Constant broadcast_input(const Site& site, std::size_t input) {
    const Shape &own = site.shape(input), &shape = site.output().shape;
    if (own == shape) return *site.input(input).constant;
    Integers strides = row_major_strides(own);
    for (std::size_t axis = 0; axis < own.size(); ++axis) strides[axis] *= own[axis] == 1 ? 0 : 1;
    strides.insert(strides.begin(), shape.size() - own.size(), 0);
    return strided(*site.input(input).constant, shape, strides);
}

std::optional<Constant> moved_constant(const Site& site, std::size_t output) {
    const std::string& op = site.node.op;
    const Shape& shape = site.output(output).shape;
    const Constant& content = *site.input(0).constant;
    Integers strides = row_major_strides(site.shape());
    std::int64_t offset = 0;

    if (op == "Expand") return broadcast_input(site, 0);
    if (op == "Concat") return concatenated(site);
    if (op == "Gather") return gathered(site);
    if (op == "GatherElements") return gathered_elements(site);
    if (op == "Trilu") return triangle(site);
    if (op == "ConstantOfShape") {
        if (site.has(1) && elements(site.shape(1)) != 1) refuse("its value must be one number");
        return strided(site.has(1) ? *site.input(1).constant : Reals{0}, shape, Integers(shape.size()));
    }
    if (op == "Tile") {
        return pick(content, shape, [&](const Integers& at) {
            std::int64_t index = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                index += at[axis] % site.shape()[axis] * strides[axis];
            return index;
        });
    }
    if (op == "Transpose") {
        Integers permuted = site.node.attribute("perm", Integers());
        for (std::int64_t& axis : permuted) axis = strides[axis];
        strides = permuted;
    } else if (op == "Split") {
        for (std::size_t part = 0; part < output; ++part)
            offset += site.integers(1)[part] * strides[site.axis(0)];
    } else if (op == "Slice") {
        const std::vector<Span> spans = slice_spans(site);
        for (std::size_t axis = 0; axis < spans.size(); ++axis) {
            offset += spans[axis].first * strides[axis];
            strides[axis] *= spans[axis].step;
        }
    } else {
        return std::nullopt;
    }
    return strided(content, shape, strides, offset);
}

}  // namespace vpu::compiler
