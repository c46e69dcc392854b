#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {
namespace {

using Labels = std::vector<std::int64_t>;

/// A tensor with a label for each axis. No label stands twice, and no axis has size 1.
struct Term {
    View view;
    Labels labels;

    [[nodiscard]] Axes axes_of(const Labels& wanted) const {
        Axes axes;
        for (const std::int64_t label : wanted) {
            if (const auto found = std::ranges::find(labels, label); found != labels.end())
                axes.push_back(found - labels.begin());
        }
        return axes;
    }
    [[nodiscard]] Shape sizes_of(const Labels& wanted) const {
        return view.transposed(axes_of(wanted)).shape;
    }
};

Labels chained(Labels first, const Labels& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Labels among(Labels labels, const Labels& others) {
    std::erase_if(labels, [&](std::int64_t label) { return std::ranges::count(others, label) == 0; });
    return labels;
}

Labels without(Labels labels, const Labels& others) {
    std::erase_if(labels, [&](std::int64_t label) { return std::ranges::count(others, label) > 0; });
    return labels;
}

/// A label that stands twice takes the diagonal.
Term labelled(const View& view, std::span<const std::int64_t> labels) {
    Term term{{view.tensor, view.offset, {}, {}}, {}};
    for (int axis = 0; axis < view.rank(); ++axis) {
        if (view.shape[axis] == 1) continue;
        if (const Axes earlier = term.axes_of({labels[axis]}); !earlier.empty()) {
            term.view.strides[earlier[0]] += view.strides[axis];
            continue;
        }
        term.labels.push_back(labels[axis]);
        term.view.shape.push_back(view.shape[axis]);
        term.view.strides.push_back(view.strides[axis]);
    }
    return term;
}

Term summed_to(Builder& builder, const Term& term, const Labels& needed) {
    const Labels kept = among(term.labels, needed);
    if (kept == term.labels) return term;
    const View sums = reduce(builder, term.view, term.axes_of(without(term.labels, kept)), "reduce_sum");
    return {builder.reshape(sums, term.sizes_of(kept)), kept};
}

Term contracted(Builder& builder, Term left, Term right, const Labels& needed) {
    left = summed_to(builder, left, chained(needed, right.labels));
    right = summed_to(builder, right, chained(needed, left.labels));
    const Labels shared = among(left.labels, right.labels), batch = among(shared, needed),
                 depth = without(shared, needed), rows = without(left.labels, shared),
                 columns = without(right.labels, shared);
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
        return builder.reshape(
            term.view.transposed(term.axes_of(chained(chained(batch, down), across))),
            {volume(term.sizes_of(batch)), volume(term.sizes_of(down)), volume(term.sizes_of(across))});
    };
    const View first = matrices(left, rows, depth), second = matrices(right, depth, columns);
    const Labels outer = chained(batch, rows);
    return {builder.reshape(multiply_views(builder, first, second),
                            chained(left.sizes_of(outer), right.sizes_of(columns))),
            chained(outer, columns)};
}

}  // namespace

void lower_einsum(Lowering& lowering, const Node& node) {
    if (!is_float(lowering.output(node).type)) refuse("products of integer matrices are not supported");
    const Labels result = node.attribute("output_labels", Labels{});
    Labels remaining = node.attribute("input_labels", Labels{});
    const auto take = [&](std::size_t index) {
        const View view = lowering.operand(node, index);
        Term term = labelled(view, remaining);
        remaining.erase(remaining.begin(), remaining.begin() + view.rank());
        return term;
    };
    Term total = take(0);
    for (std::size_t index = 1; index < node.inputs.size(); ++index) {
        const Term next = take(index);
        total = contracted(lowering, total, next, chained(result, remaining));
    }
    total = summed_to(lowering, total, result);
    lowering.define(node, total.view.transposed(total.axes_of(result)));
}

}  // namespace vpu::compiler::lowering
