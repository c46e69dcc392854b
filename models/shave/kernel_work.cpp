#include "models/shave/kernel_work.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "models/isa/operator_attributes.h"
#include "models/support/error.h"

namespace vpu {
namespace {

const ShaveTensor& operand(const ShaveCall& call, std::size_t index) {
    return call.arguments.tensors.at(std::min(index, call.arguments.tensors.size() - 1));
}

double size_along(const ShaveTensor& tensor, std::int64_t axis) {
    return axis >= 0 && axis < tensor.rank ? std::max(tensor.sizes.at(axis), 1) : 1;
}

/// 1 is the batch and 2 the channels.
int logical_axis(const ShaveTensor& tensor, int axis) {
    return static_cast<int>(tensor.order >> 4 * (tensor.rank - 1 - axis) & 0xF);  // NHWC is 0x2431
}

/// The product of the logical axes from `first` to `last`, wherever the layout puts them.
double size_of_axes(const ShaveTensor& tensor, int first, int last = ShaveTensor::max_rank) {
    double product = 1;
    for (int axis = 0; axis < tensor.rank; ++axis) {
        if (const int logical = logical_axis(tensor, axis); first <= logical && logical <= last)
            product *= size_along(tensor, axis);
    }
    return product;
}

double innermost_channels(const ShaveTensor& tensor) {
    return tensor.rank > 0 && logical_axis(tensor, 0) == 2 ? size_along(tensor, 0) : 1;
}

/// Empty for a relative of the kernel whose attributes have another form.
template <typename Attributes>
std::optional<Attributes> attributes_of(const ShaveCall& call, const DdrReader& read) {
    kernels::AttributeStream stream(operand(call, 0).rank, read, call.arguments);
    try {
        Attributes attributes;
        attributes.transfer(stream);
        return attributes;
    } catch (const BadInput&) {
        return std::nullopt;
    }
}

KernelWork in_rows(double elements, double row_elements) {
    const double rows = elements / std::max(row_elements, 1.0);
    return {.rows = rows, .row_elements = row_elements, .items = rows};
}

KernelWork in_one_row(double elements) { return {.rows = 1, .row_elements = elements, .items = elements}; }

/// The output's elements over which an operand either runs along or stands still.
double unbroken_elements(const ShaveTensor& input, const ShaveTensor& output) {
    double elements = 1;
    std::optional<bool> stands_still;
    for (int axis = 0; axis < output.rank; ++axis) {
        if (size_along(output, axis) == 1) continue;
        const bool is_broadcast = size_along(input, axis) == 1;
        if (stands_still.value_or(is_broadcast) != is_broadcast) break;
        stands_still = is_broadcast;
        elements *= size_along(output, axis);
    }
    return elements;
}

KernelWork walk_flat(const ShaveCall& call, const DdrReader& /*read*/) {
    const ShaveTensor& output = first_output(call);
    KernelWork work = in_one_row(element_count(output));
    if (!call.kernel.starts_with("eltwise_")) return work;
    for (const ShaveTensor& input : call.arguments.tensors)
        work.restarts = std::max(work.restarts, work.row_elements / unbroken_elements(input, output) - 1);
    work.is_usual_form = work.restarts == 0;
    return work;
}

KernelWork walk_input(const ShaveCall& call, const DdrReader& /*read*/) {
    return in_one_row(element_count(operand(call, 0)));
}

KernelWork walk_rows(const ShaveCall& call, const DdrReader& /*read*/) {
    return in_rows(element_count(operand(call, 0)), operand(call, 0).innermost_size());
}

KernelWork walk_runs(const ShaveCall& call, const DdrReader& /*read*/) {
    return in_rows(element_count(first_output(call)), first_output(call).innermost_size());
}

KernelWork walk_axis(const ShaveCall& call, const DdrReader& read) {
    const double elements = element_count(operand(call, 0));
    const auto merged =
        attributes_of<kernels::SoftmaxAttributes>(call, read).value_or(kernels::SoftmaxAttributes{});
    double inner = 1, length = 1, all = 1;
    for (int axis = 0; axis < std::min(merged.rank, ShaveTensor::max_rank); ++axis) {
        const double size = merged.axes.at(axis).input_size;
        if (axis <= merged.axis) (axis < merged.axis ? inner : length) *= size;
        all *= size;
    }
    const bool is_read = all == elements && inner >= 1 && length >= 1;
    KernelWork work = is_read ? in_rows(elements, inner > 1 ? inner : length) : walk_rows(call, read);
    work.reduces_rows = !is_read || inner == 1;
    work.is_usual_form = is_read && inner == 1;
    return work;
}

KernelWork walk_planes(const ShaveCall& call, const DdrReader& read) {
    const ShaveTensor& input = operand(call, 0);
    const auto attributes = attributes_of<kernels::Mvn1Attributes>(call, read);
    const bool across_channels = attributes && attributes->across_channels != 0;
    KernelWork work = in_rows(element_count(input), size_of_axes(input, across_channels ? 2 : 3));
    work.is_usual_form = attributes && (across_channels || innermost_channels(input) == 1);
    return work;
}

KernelWork walk_pixels(const ShaveCall& call, const DdrReader& /*read*/) {
    return in_rows(element_count(first_output(call)), innermost_channels(first_output(call)));
}

KernelWork walk_windows(const ShaveCall& call, const DdrReader& read) {
    double elements = element_count(first_output(call));
    if (const auto pool = attributes_of<kernels::PoolAttributes>(call, read)) {
        for (const std::int64_t side : pool->window) elements *= std::max(static_cast<double>(side), 1.0);
    }
    return in_rows(elements, innermost_channels(first_output(call)));
}

/// Each element may sink through every level of a heap of the k best.
KernelWork walk_selection(const ShaveCall& call, const DdrReader& read) {
    const auto top = attributes_of<kernels::TopKAttributes>(call, read).value_or(kernels::TopKAttributes{});
    const double elements = element_count(operand(call, 0));
    const double lines = elements / size_along(operand(call, 0), top.axis);
    KernelWork work = walk_rows(call, read);
    work.items = lines + elements * std::log2(size_along(first_output(call), top.axis));
    return work;
}

/// Each box that is kept meets all the others. A box has four numbers, and a kept one three.
KernelWork walk_pairs(const ShaveCall& call, const DdrReader& /*read*/) {
    const double boxes = element_count(operand(call, 0)) / 4;
    const double kept = element_count(first_output(call)) / 3;
    return {.rows = kept, .row_elements = boxes, .items = kept + element_count(operand(call, 1))};
}

KernelWork sums_of(const ShaveCall& call, double terms) {
    return in_rows(element_count(first_output(call)) * terms, terms);
}

/// For M x K times K x N, whichever way each is transposed.
KernelWork walk_products(const ShaveCall& call, const DdrReader& /*read*/) {
    const double operands = element_count(operand(call, 0)) * element_count(operand(call, 1));
    return sums_of(call, std::round(std::sqrt(operands / std::max(element_count(first_output(call)), 1.0))));
}

template <int filters>
KernelWork walk_filters(const ShaveCall& call, const DdrReader& /*read*/) {
    return sums_of(call, size_of_axes(operand(call, filters), 2));
}

/// A Fourier transform goes along one axis after another.
KernelWork walk_transforms(const ShaveCall& call, const DdrReader& read) {
    const auto fourier =
        attributes_of<kernels::FourierAttributes>(call, read).value_or(kernels::FourierAttributes{});
    double terms = 0;
    for (const std::int64_t axis : fourier.axes) terms += size_along(operand(call, 0), axis);
    return sums_of(call, std::max(terms, 1.0));
}

KernelWork walk_bags(const ShaveCall& call, const DdrReader& /*read*/) {
    const double row_elements = size_of_axes(operand(call, 0), 2);
    return in_rows(element_count(operand(call, 1)) * row_elements, row_elements);
}

/// Each output depends on a whole row of its own kind: the state before, or the boxes of its class.
KernelWork walk_recurrent(const ShaveCall& call, const DdrReader& /*read*/) {
    return sums_of(call, first_output(call).innermost_size());
}

/// A row for each query, as long as there are keys. A kernel that writes its caches attends to those.
KernelWork walk_scores(const ShaveCall& call, const DdrReader& /*read*/) {
    const double queries = element_count(operand(call, 0)) / size_along(operand(call, 0), 0);
    const double keys =
        size_along(operand(call, call.kernel.starts_with("attention_dma") && call.outputs > 2 ? 3 : 1), 1);
    return in_rows(queries * keys, keys);
}

}  // namespace

KernelWalk walk_named(std::string_view name) {
    static const std::map<std::string_view, KernelWalk> walks{
        {"flat", walk_flat},           {"input", walk_input},
        {"rows", walk_rows},           {"runs", walk_runs},
        {"axis", walk_axis},           {"planes", walk_planes},
        {"pixels", walk_pixels},       {"windows", walk_windows},
        {"selection", walk_selection}, {"pairs", walk_pairs},
        {"products", walk_products},   {"filters", walk_filters<1>},
        {"deformed", walk_filters<2>}, {"transforms", walk_transforms},
        {"bags", walk_bags},           {"recurrent", walk_recurrent},
        {"scores", walk_scores}};
    const auto found = walks.find(name);
    return found == walks.end() ? nullptr : found->second;
}

double element_count(const ShaveTensor& tensor) {
    double product = 1;
    for (const std::int32_t size : std::span(tensor.sizes).first(tensor.rank)) product *= size;
    return product;
}

const ShaveTensor& first_output(const ShaveCall& call) {
    return operand(call, call.arguments.tensors.size() - std::max(call.outputs, 1));
}

}  // namespace vpu
