#include <algorithm>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

bool keeps_content(std::string_view op) {
    return op == "Identity" || op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze";
}

std::optional<Constant> folded(const Site& site) {
    if (site.node.op == "Size") return Integers{elements(site.shape())};
    if (site.node.op == "Shape") {
        const auto first = site.shape().begin() + site.node.number("start", 0);
        return Integers(first, first + site.output().shape[0]);
    }
    if (std::optional<Constant> moved = moved_constant(site)) return moved;
    return computed_constant(site);
}

}  // namespace

bool fold_constants(const Site& site, std::int64_t& budget) {
    const std::string& op = site.node.op;
    const auto is_fixed = [&](ValueId input) {
        return input == no_value || site.graph.values[input].constant;
    };
    // Exporters leave empty slices, such as the rest of a head that is rotated whole, for a `Concat` to drop.
    if (op == "Slice" && elements(site.output().shape) == 0 &&
        std::ranges::count(site.graph.outputs, site.node.outputs[0]) == 0) {
        site.output().constant = std::make_shared<const Constant>(
            is_float(site.output().type) ? Constant(Reals()) : Constant(Integers()));
        return true;
    }
    if (op == "DequantizeLinear") return false;
    if (op != "Shape" && op != "Size" && !std::ranges::all_of(site.node.inputs, is_fixed)) return false;

    if (keeps_content(op)) {
        site.output().constant = site.input(0).constant;
        return true;
    }
    const auto views = moved_views(site.graph, site.node, lowering::dense_view(site.shape()));
    for (std::size_t output = 0; output < site.node.outputs.size(); ++output) {
        budget -= elements(site.output(output).shape);
        if (budget < 0) refuse("the constants that the model computes are far larger than its weights");
        std::optional<Constant> content =
            views.empty() ? folded(site) : constant_in(*site.input(0).constant, views[output]);
        if (!content) throw Unsupported("all its inputs are constants, and it cannot be folded");
        site.output(output).constant = std::make_shared<const Constant>(std::move(*content));
    }
    return true;
}

}  // namespace vpu::compiler
