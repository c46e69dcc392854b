#include "sim/analysis/ownership.h"

#include <fmt/core.h>

#include <unordered_map>

#include "models/isa/traits.h"
#include "sim/analysis/description.h"
#include "sim/analysis/grouping.h"

namespace vpu {
namespace {

struct Operation {
    const Step* first = nullptr;
    Description description;
    GroupIndex source = no_group;  ///< the deepest operation that it reads
    GroupIndex sole_reader = no_group;
    GroupIndex part_of = no_group;  ///< a deeper operation whose layer it belongs to
};

/// The shape of the input that a step reads, if that is a picture.
Xyz input_picture(const Blob& blob, const Step& step) {
    if (step.from_input < 0) return {};
    const BlobTensor& input = blob.inputs[step.from_input];
    if (input.shape.size() != 4 || input.layout != "NCHW") return {};
    return {static_cast<int>(input.shape[3]), static_cast<int>(input.shape[2]),
            static_cast<int>(input.shape[1])};
}

std::vector<Operation> operations_of(const Blob& blob, const DataFlow& flow, const Grouping& grouping) {
    std::vector<Operation> operations;
    operations.reserve(grouping.groups.size());
    Xyz picture;
    for (const std::vector<StepIndex>& steps : grouping.groups) {
        Operation operation{.first = &flow.steps[steps.front()]};
        Xyz source_shape = input_picture(blob, *operation.first);
        if (picture.x == 0) picture = source_shape;
        if (operation.first->source != no_step) {
            operation.source = grouping.of_step[operation.first->source];
            source_shape = operations[operation.source].description.shape;
        }
        operation.description = describe_operation(flow, steps, {source_shape, picture});
        if (operation.first->purpose == Purpose::conversion && source_shape.volume() > 0)
            operation.description.shape = source_shape;
        operation.sole_reader = grouping.sole_reader[operations.size()];
        operations.push_back(std::move(operation));
    }
    return operations;
}

/// The compiler splits a global average that exceeds the DPU's largest kernel into several pools.
void join_pools(std::vector<Operation>& operations, GroupIndex last) {
    Description& whole = operations[last].description;
    if (whole.type != "avgpool" || whole.shape.x != 1 || whole.shape.y != 1) return;
    for (GroupIndex at = operations[last].source;
         at != no_group && operations[at].description.type == "avgpool" &&
         operations[at].sole_reader != no_group && operations[at].part_of == no_group;
         at = operations[at].source) {
        operations[at].part_of = last;
        whole.text = fmt::format("avgpool global {} @1x1", whole.shape.z);
    }
}

bool is_matmul(const Operation& operation) { return operation.description.type == "matmul"; }

/// Attention is a product of activations, a few steps without weights around a softmax, and a second such
/// product. A scaling of the queries may precede it.
void join_attention(std::vector<Operation>& operations, GroupIndex last) {
    constexpr std::size_t max_steps_between = 4;
    std::vector<GroupIndex> parts;
    GroupIndex at = operations[last].source;
    for (; at != no_group && !is_matmul(operations[at]); at = operations[at].source) {
        if (parts.size() == max_steps_between || operations[at].description.type == "conv") return;
        parts.push_back(at);
    }
    // Weights that are inputs make any two layers look like such products.
    const auto is_softmax = [&](GroupIndex part) {
        return operations[part].description.type.starts_with("softmax");
    };
    if (at == no_group || std::ranges::none_of(parts, is_softmax) || operations[at].part_of != no_group)
        return;
    const Operation& scores = operations[at];
    parts.push_back(at);
    if (scores.source != no_group) {
        const Operation& before = operations[scores.source];
        if (before.description.type == "dwconv" && before.first->dpu()->invariant->window == Window{} &&
            before.sole_reader == at)
            parts.push_back(scores.source);
    }
    for (const GroupIndex part : parts) operations[part].part_of = last;
    Description& whole = operations[last].description;
    whole.type = "attention";
    whole.text =
        fmt::format("attention {} keys of {}", operations[last].first->dpu()->invariant->weighted_channels,
                    scores.first->dpu()->invariant->weighted_channels);
}

}  // namespace

Ownership recovered_layers(const Blob& blob, const DataFlow& flow) {
    const Grouping grouping = group_steps(flow);
    std::vector<Operation> operations = operations_of(blob, flow, grouping);
    for (GroupIndex group = 0; group < operations.size(); ++group) {
        Operation& operation = operations[group];
        join_pools(operations, group);
        if (is_matmul(operation) && traits(blob.platform).names_attention_whole)
            join_attention(operations, group);
        // The compiler adds DPU conversions for the layer that needs them.
        if (operation.first->purpose == Purpose::conversion && operation.first->dpu() != nullptr &&
            operation.part_of == no_group)
            operation.part_of = operation.sole_reader;
    }

    Ownership ownership;
    ownership.owners.reserve(operations.size());
    std::vector<Ownership::Index> owner_of(operations.size());
    std::unordered_map<std::string_view, int> repeats;
    for (GroupIndex group = 0; group < operations.size(); ++group) {
        if (operations[group].part_of != no_group) continue;
        const Description& description = operations[group].description;
        const int repeat = ++repeats[description.text];
        owner_of[group] = static_cast<Ownership::Index>(ownership.owners.size());
        ownership.owners.push_back(
            {repeat == 1 ? description.text : fmt::format("{} #{}", description.text, repeat),
             description.type});
    }
    ownership.of_step.assign(flow.steps.size(), Ownership::nobody);
    for (auto group = static_cast<GroupIndex>(operations.size()); group-- > 0;) {
        if (operations[group].part_of != no_group) owner_of[group] = owner_of[operations[group].part_of];
        for (const StepIndex step : grouping.groups[group]) ownership.of_step[step] = owner_of[group];
    }
    return ownership;
}

}  // namespace vpu
