#include <algorithm>
#include <cctype>

#include "sim/compiler/graph/steps.h"
#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

constexpr std::string_view ellipsis = "...";

/// A letter's label is its code. The axes of an ellipsis count back from -1, so that they line up.
Integers labels_of(std::string_view term, std::int64_t unnamed_axes) {
    Integers labels;
    for (std::size_t place = 0; place < term.size(); ++place) {
        if (place == term.find(ellipsis)) {
            for (std::int64_t label = -unnamed_axes; label < 0; ++label) labels.push_back(label);
            place += ellipsis.size() - 1;
        } else if (std::isalpha(static_cast<unsigned char>(term[place])) != 0) {
            labels.push_back(term[place]);
        } else {
            refuse("its equation has the term {}", in_quotes(term));
        }
    }
    return labels;
}

}  // namespace

Shape infer_einsum(const Site& site) {
    auto equation = site.node.attribute<std::string>("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    std::string_view terms = std::string_view(equation).substr(0, arrow);
    if (std::ranges::count(terms, ',') + 1 != std::ssize(site.node.inputs))
        refuse("its equation needs a term for each input");

    Integers all;
    std::map<std::int64_t, std::int64_t> sizes;
    for (std::size_t input = 0; input < site.node.inputs.size(); ++input) {
        const std::string_view term = terms.substr(0, terms.find(','));
        terms.remove_prefix(std::min(term.size() + 1, terms.size()));
        const Shape& shape = site.shape(input);
        const Integers labels = labels_of(term, std::ssize(shape) - std::ssize(labels_of(term, 0)));
        if (labels.size() != shape.size()) refuse("{} does not fit {}", in_quotes(term), shape_text(shape));
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            std::int64_t& size = sizes.try_emplace(labels[axis], 1).first->second;
            if (size == 1) size = shape[axis];
            if (shape[axis] != 1 && shape[axis] != size) refuse("its inputs disagree on the size of an axis");
        }
        all.insert(all.end(), labels.begin(), labels.end());
    }

    Integers result;
    if (arrow == std::string::npos) {
        for (const auto& [label, size] : sizes) {
            if (label < 0 || std::ranges::count(all, label) == 1) result.push_back(label);
        }
    } else {
        result = labels_of(equation.substr(arrow + 2), sizes.empty() ? 0 : -sizes.begin()->first);
    }
    Shape shape;
    for (const std::int64_t label : result) {
        if (!sizes.contains(label) || std::ranges::count(result, label) > 1)
            refuse("its result has an axis twice, or one that no input has");
        shape.push_back(sizes[label]);
    }
    site.node.attributes["input_labels"] = all;
    site.node.attributes["output_labels"] = result;
    return shape;
}

}  // namespace vpu::compiler
