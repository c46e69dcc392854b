#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

Shape of_reshape(const Site& site) {
    const Shape& input = site.shape();
    Shape shape = site.integers(1);
    for (std::size_t axis = 0; axis < std::min(shape.size(), input.size()); ++axis) {
        if (shape[axis] == 0 && site.node.number("allowzero", 0) == 0) shape[axis] = input[axis];
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = elements(input) / std::max<std::int64_t>(1, elements(shape));
    }
    if (elements(shape) != elements(input))
        refuse("{} cannot be reshaped to {}", shape_text(input), shape_text(site.integers(1)));
    return shape;
}

Shape of_flatten(const Site& site) {
    const std::span<const std::int64_t> input = site.shape();
    const std::size_t axis = site.node.number("axis", 1) == std::ssize(input) ? input.size() : site.axis(1);
    return {elements(input.first(axis)), elements(input.subspan(axis))};
}

Shape of_squeeze(const Site& site) {
    Shape shape = site.shape();
    if (site.integers(1).empty()) std::erase(shape, 1);
    for (const std::int64_t axis : site.integers(1)) {
        std::int64_t& size = shape[axis_in(axis, shape.size())];
        if (size != 1) refuse("axis {} of {} cannot be squeezed", axis, shape_text(site.shape()));
        size = -1;
    }
    std::erase(shape, -1);
    return shape;
}

Shape of_unsqueeze(const Site& site) {
    Shape shape(site.shape().size() + site.integers(1).size(), -1);
    for (const std::int64_t axis : site.integers(1)) shape[axis_in(axis, shape.size())] = 1;
    for (const std::int64_t size : site.shape()) *std::ranges::find(shape, -1) = size;
    return shape;
}

Shape of_transpose(const Site& site) {
    Integers reversed(site.shape().size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    Integers order = site.node.attribute("perm", reversed);
    if (order.size() != reversed.size() || !std::ranges::is_permutation(order, reversed))
        refuse("its perm is no order of {} axes", reversed.size());
    site.node.attributes["perm"] = order;
    for (std::int64_t& axis : order) axis = site.shape()[axis];
    return order;
}

Shape of_concat(const Site& site) {
    const std::size_t axis = site.axis(0);
    site.node.attributes["axis"] = static_cast<std::int64_t>(axis);
    Shape shape = site.shape();
    for (std::size_t input = 1; input < site.node.inputs.size(); ++input) {
        Shape part = site.shape(input);
        if (part.size() == shape.size()) shape[axis] = part[axis] += shape[axis];
        if (part != shape || site.input(input).type != site.input(0).type)
            refuse("its input {} does not fit beside its first", input);
    }
    return shape;
}

Shape of_split(const Site& site) {
    const std::size_t axis = site.axis(0);
    const std::int64_t whole = site.shape()[axis], parts = std::ssize(site.node.outputs);
    Integers sizes = site.integers(1);
    if (sizes.empty()) {
        sizes.assign(parts, (whole + parts - 1) / parts);
        sizes.back() = whole - (parts - 1) * sizes.front();
    }
    const auto fits = [&](std::int64_t size) { return size >= 0 && size <= whole; };
    if (std::ssize(sizes) != parts || !std::ranges::all_of(sizes, fits) ||
        std::reduce(sizes.begin(), sizes.end()) != whole)
        refuse("its parts do not add up to {}", whole);
    for (std::int64_t part = 0; part < parts; ++part)
        (site.output(part).shape = site.shape())[axis] = sizes[part];
    site.node.attributes["axis"] = static_cast<std::int64_t>(axis);
    site.set_input(1, add_integers(site.graph, sizes));
    return site.output().shape;
}

Shape of_slice(const Site& site) {
    Shape shape = site.shape();
    const Integers &starts = site.integers(1), &ends = site.integers(2), &axes = site.integers(3),
                   &steps = site.integers(4);
    if (ends.size() != starts.size() || (site.node.has(3) && axes.size() != starts.size()) ||
        (site.node.has(4) && steps.size() != starts.size()))
        refuse("its starts, ends, axes and steps differ in length");

    for (std::size_t index = 0; index < starts.size(); ++index) {
        const int axis = axis_in(axes.empty() ? static_cast<std::int64_t>(index) : axes[index], shape.size());
        const std::int64_t size = site.shape()[axis],
                           step = steps.empty() ? 1 : std::clamp(steps[index], -max_elements, max_elements);
        if (step == 0) refuse("it has a step of 0");
        if (size == 0) continue;
        const std::int64_t backwards = step < 0 ? 1 : 0;
        const auto place = [&](std::int64_t at, std::int64_t least) {
            return std::clamp(at < 0 ? at + size : at, least, size - backwards);
        };
        const std::int64_t length = place(ends[index], -backwards) - place(starts[index], 0);
        shape[axis] = std::max<std::int64_t>(0, (length + step + (step < 0 ? 1 : -1)) / step);
    }
    return shape;
}

/// Also checks the indices along it, if they are constant.
std::size_t gathered_axis(const Site& site) {
    const std::size_t axis = site.axis(0);
    site.node.attributes["axis"] = static_cast<std::int64_t>(axis);
    const std::int64_t size = site.shape()[axis];
    if (site.input(1).constant) {
        for (const std::int64_t index : site.integers(1)) {
            if (index < -size || index >= size) refuse("there is no index {} among {}", index, size);
        }
    }
    return axis;
}

Shape of_gather_elements(const Site& site) {
    const std::size_t axis = gathered_axis(site);
    Shape most = site.shape();
    if (most.size() == site.shape(1).size()) most[axis] = site.shape(1)[axis];
    if (!std::ranges::equal(site.shape(1), most, std::less_equal()) || is_float(site.input(1).type))
        refuse("its indices do not fit its data");
    return site.shape(1);
}

Shape of_gather(const Site& site) {
    const std::size_t axis = gathered_axis(site);
    Shape shape = site.shape();
    shape.insert(shape.erase(shape.begin() + axis), site.shape(1).begin(), site.shape(1).end());
    return shape;
}

Shape of_tile(const Site& site) {
    Shape shape = site.integers(1);
    if (shape.size() != site.shape().size()) refuse("it needs a count per axis");
    elements(shape);
    std::ranges::transform(shape, site.shape(), shape.begin(), std::multiplies());
    return shape;
}

Shape of_blocks(const Site& site) {
    const Shape& input = site.shape();
    const std::int64_t block = site.node.number("blocksize", 0);
    if (input.size() == 4 && block > 0 && block < 1 << 15) {
        Shape shape = site.node.op == "DepthToSpace"
                          ? Shape{input[0], input[1] / block / block, input[2] * block, input[3] * block}
                          : Shape{input[0], input[1] * block * block, input[2] / block, input[3] / block};
        if (elements(shape) == elements(input)) return shape;
    }
    refuse("blocks of {} do not fit an input of {}", block, shape_text(input));
}

Shape of_shape(const Site& site) {
    const std::int64_t rank = std::ssize(site.shape());
    const auto place = [&](std::int64_t at) {
        return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank);
    };
    const std::int64_t start = place(site.node.number("start", 0));
    site.node.attributes["start"] = start;
    return {std::max<std::int64_t>(0, place(site.node.number("end", rank)) - start)};
}

Shape of_range(const Site& site) {
    const auto scalar = [&](std::size_t input) -> long double {
        if (elements(site.shape(input)) != 1) refuse("its input {} must be one number", input);
        if (is_float(site.input(0).type)) return site.reals(input)[0];
        return site.integers(input)[0];
    };
    const double count = std::ceil(static_cast<double>((scalar(1) - scalar(0)) / scalar(2)));
    if (!(count < max_elements)) refuse("it has 2^31 elements or more");
    return {static_cast<std::int64_t>(std::max(count, 0.0))};
}

}  // namespace

Shape infer_movement(const Site& site) {
    static const std::map<std::string_view, Shape (*)(const Site&)> rules = {
        {"Reshape", of_reshape},     {"Flatten", of_flatten},     {"Squeeze", of_squeeze},
        {"Unsqueeze", of_unsqueeze}, {"Transpose", of_transpose}, {"Concat", of_concat},
        {"Split", of_split},         {"Slice", of_slice},         {"Gather", of_gather},
        {"Tile", of_tile},           {"DepthToSpace", of_blocks}, {"SpaceToDepth", of_blocks},
        {"Shape", of_shape},         {"Range", of_range},         {"GatherElements", of_gather_elements}};
    return rules.at(site.node.op)(site);
}

}  // namespace vpu::compiler
