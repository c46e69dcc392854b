#include "sim/session/values/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "models/support/words.h"
#include "models/values/float8.h"
#include "sim/session/values/buffers.h"

namespace vpu {
namespace {

/// The blob's inputs or its outputs.
struct Ports {
    std::string_view noun;
    const std::vector<BlobTensor>& buffers;
    const int& batch;
    bool stacked = false;

    [[nodiscard]] Shape sample_shape(const Tensor& tensor) const {
        return {tensor.shape.begin() + (stacked ? 1 : 0), tensor.shape.end()};
    }

    [[nodiscard]] Shape shape_of(const BlobTensor& buffer) const {
        return batched_shape(packed_as(buffer, buffer.given_shape), batch);
    }

    [[nodiscard]] std::string form_of(const BlobTensor& buffer) const {
        return fmt::format(
            "{} {}", name(buffer.type),
            bounds_text(shape_of(buffer), buffer.given_shape.empty() ? buffer.dynamic_axes : 0));
    }

    [[nodiscard]] std::string described(const BlobTensor& buffer) const {
        return fmt::format("'{}' ({})", buffer.name, form_of(buffer));
    }

    [[noreturn]] void refuse_form(const Tensor& tensor, const BlobTensor& buffer,
                                  std::string_view hint) const {
        refuse("the {} '{}' is {}, and {} given for it is {} {}{}", noun, buffer.name, form_of(buffer),
               stacked ? "each sample" : "the tensor", name(tensor.type), shape_text(sample_shape(tensor)),
               hint);
    }

    /// `what` is the thing that has the name.
    [[nodiscard]] std::size_t index_of(const std::string& name, std::string_view what) const {
        std::vector<std::string> all;
        std::size_t last = 0;
        for (std::size_t index = 0; index < buffers.size(); ++index) {
            if (buffers[index].sizes_of || buffers[index].holds_weights) continue;
            if (buffers[index].name == name) return index;
            last = index;
            all.push_back(described(buffers[index]));
        }
        const std::string listed = all.empty() ? "none" : fmt::format("{}", fmt::join(all, ", "));
        if (!name.empty()) refuse("there is no {} '{}'; the blob has {}", noun, name, listed);
        if (all.size() != 1)
            refuse("a {} is given without a name, and the blob has {}: {}", what,
                   counted(std::ssize(all), noun), listed);
        return last;
    }

    /// For each buffer, the tensor that is meant for it, or null.
    [[nodiscard]] std::vector<const Tensor*> match(const std::vector<Tensor>& tensors) const {
        std::vector<const Tensor*> matched(buffers.size());
        for (const Tensor& tensor : tensors) {
            const std::size_t index = index_of(tensor.name, "tensor");
            if (std::exchange(matched[index], &tensor) != nullptr)
                refuse("the {} '{}' is given twice", noun, buffers[index].name);
        }
        return matched;
    }

    /// What is wrong with a shape, as the end of a sentence that shows it.
    [[nodiscard]] std::optional<std::string> misfit(const Shape& given, const BlobTensor& buffer) const {
        BlobTensor whole = buffer;
        whole.shape = shape_of(buffer);
        if (!buffer.given_shape.empty()) whole.dynamic_axes = 0;
        if (batch > 1) whole.dynamic_axes &= ~1U;
        // The compiler gives a scalar one axis.
        if (is_within_bounds(given, whole) || (given.empty() && whole.shape == Shape{1})) return std::nullopt;
        if (given.size() != whole.shape.size()) return "";
        for (std::size_t axis = 0; axis < given.size() && whole.dynamic_axes != 0; ++axis) {
            if (given[axis] != whole.shape[axis] && !whole.is_dynamic_along(axis))
                return fmt::format("; axis {} is fixed at {}", axis, whole.shape[axis]);
            if (given[axis] > whole.shape[axis])
                return fmt::format("; axis {} has a bound of {}", axis, whole.shape[axis]);
        }
        return std::ranges::is_permutation(given, whole.shape) ? "; transpose its axes" : "";
    }

    void check_shape(const Tensor& tensor, const BlobTensor& buffer) const {
        if (const auto hint = misfit(sample_shape(tensor), buffer)) refuse_form(tensor, buffer, *hint);
        if (std::ssize(tensor.bytes) != element_count(tensor.shape) * tensor.type.bytes)
            refuse_form(tensor, buffer, fmt::format(" in {} bytes", tensor.bytes.size()));
    }
};

/// Fixes what is still open of the batch and of the input's sizes, if the shape fits them.
void adopt_shape(Shape shape, BlobTensor& input, Blob& blob) {
    if (shape.empty()) return;
    if (std::exchange(blob.batch_is_dynamic, false)) {
        if (shape[0] < 1 || shape[0] > limits::batch)
            refuse("the input '{}' has a batch of {}, and 1 to {} are supported", input.name, shape[0],
                   limits::batch);
        blob.batch = static_cast<int>(shape[0]);
        blob.notices.push_back(fmt::format("The batch has {}.", counted(blob.batch, "item")));
    }
    if (input.dynamic_axes == 0 || !input.given_shape.empty() || shape[0] % blob.batch != 0) return;
    shape[0] /= blob.batch;
    if (!is_within_bounds(shape, input)) return;
    input.given_shape = shape;
    blob.notices.push_back(
        fmt::format("The input '{}' is {}, of {}. DPU and DMA tasks work at the bounds whatever the shape.",
                    input.name, shape_text(shape), bounds_text(input.shape, input.dynamic_axes)));
}

void require_lossless(const Tensor& tensor, const BlobTensor& buffer, const Ports& inputs) {
    const int value_bits = bits(buffer.type) - (is_signed(buffer.type) ? 1 : 0);
    const std::uint64_t most = ~std::uint64_t{0} >> (64 - value_bits);
    const std::int64_t least = is_signed(buffer.type) ? static_cast<std::int64_t>(~most) : 0;
    const bool has_sign = tensor.type.kind == ElementType::Kind::integer;
    for (std::int64_t index = 0, count = element_count(tensor.shape); index < count; ++index) {
        const std::int64_t value = tensor.integer_at(index);
        if (has_sign && value < 0 ? value < least : static_cast<std::uint64_t>(value) > most) {
            const std::string text =
                has_sign ? std::to_string(value) : std::to_string(static_cast<std::uint64_t>(value));
            inputs.refuse_form(tensor, buffer, fmt::format(" with the value {}, which does not fit", text));
        }
    }
}

std::int64_t count_too_large(const Tensor& tensor, const BlobTensor& buffer, bool is_mask = false) {
    // From half a step above the largest value on, rounding gives infinity.
    double limit = buffer.type == DataType::f16 ? max_f16 + 16 : 0x1p128;
    if (is_f8(buffer.type)) limit = std::nextafter(max_f8(buffer.type), HUGE_VALF);
    std::int64_t too_large = 0;
    for (std::int64_t index = 0, count = element_count(tensor.shape); index < count; ++index) {
        const double value = tensor.real_at(index);
        if (std::isfinite(value) && (is_mask ? value : std::abs(value)) >= limit) ++too_large;
    }
    return too_large;
}

std::string rounding_notice(const Tensor& tensor, const BlobTensor& buffer) {
    const std::int64_t too_large = count_too_large(tensor, buffer);
    return fmt::format("The input '{}' was converted from {} to {}{}.", buffer.name, name(tensor.type),
                       name(buffer.type),
                       too_large == 0 ? ""
                                      : fmt::format(", which made {} {}", counted(too_large, "value"),
                                                    is_f8(buffer.type) ? "saturate" : "infinite"));
}

}  // namespace

void set_shapes(Blob& blob, const std::map<std::string, Shape>& shapes) {
    const Ports inputs{"input", blob.inputs, blob.batch};
    for (const auto& [name, shape] : shapes) {
        BlobTensor& input = blob.inputs[inputs.index_of(name, "shape")];
        adopt_shape(shape, input, blob);
        if (const auto hint = inputs.misfit(shape, input)) {
            refuse("the input '{}' is {}, and the shape given for it is {}{}", input.name,
                   inputs.form_of(input), shape_text(shape), *hint);
        }
    }
}

std::int64_t count_samples(const TensorRequest& request) {
    if (!request.stacked) return 1;
    if (request.inputs.empty()) refuse("stacked samples need an input");
    const auto samples_in = [&](const Tensor& tensor, std::string_view noun) {
        const std::string label =
            fmt::format(fmt::runtime(tensor.name.empty() ? "the {}" : "the {} '{}'"), noun, tensor.name);
        if (tensor.shape.empty()) refuse("{} is a scalar, so it has no axis of samples", label);
        if (tensor.shape[0] < 1 || tensor.shape[0] > limits::stacked_samples)
            refuse("{} has {} samples, and 1 to {} are supported", label, tensor.shape[0],
                   limits::stacked_samples);
        return std::pair(label, tensor.shape[0]);
    };
    const auto first = samples_in(request.inputs.front(), "input");
    for (const auto* tensors : {&request.inputs, &request.expected}) {
        for (const Tensor& tensor : *tensors) {
            const auto [label, samples] =
                samples_in(tensor, tensors == &request.inputs ? "input" : "expected output");
            if (samples != first.second)
                refuse("{} has {}, and {} has {}", first.first, counted(first.second, "sample"), label,
                       samples);
        }
    }
    return first.second;
}

std::vector<const Tensor*> match_inputs(Blob& blob, const TensorRequest& request,
                                        std::vector<std::string>& notices) {
    const Ports inputs{"input", blob.inputs, blob.batch, request.stacked};
    std::vector<const Tensor*> matched = inputs.match(request.inputs);
    std::vector<std::string> missing;
    for (std::size_t index = 0; index < matched.size(); ++index) {
        BlobTensor& buffer = blob.inputs[index];
        if (matched[index] == nullptr) {
            if (!buffer.sizes_of) missing.push_back(inputs.described(buffer));
            continue;
        }
        const Tensor& tensor = *matched[index];
        adopt_shape(inputs.sample_shape(tensor), buffer, blob);
        inputs.check_shape(tensor, buffer);
        if (tensor.type.is_real() != element_type_of(buffer).is_real())
            inputs.refuse_form(tensor, buffer, "; integers and floats are not converted into one another");
        if (!tensor.type.is_real()) {
            require_lossless(tensor, buffer, inputs);
        } else if (name(tensor.type) != name(buffer.type)) {
            notices.push_back(rounding_notice(tensor, buffer));
        }
    }
    if (!missing.empty())
        refuse("no tensor is given for the input{} {}", missing.size() == 1 ? "" : "s",
               fmt::join(missing, ", "));
    return matched;
}

void add_input_overflows(const Blob& blob, const std::vector<const Tensor*>& inputs,
                         const std::vector<bool>& masks, Analysis& analysis) {
    const std::vector<Layer>& rows = analysis.layers;
    ValueSummary& values = analysis.values.value();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const BlobTensor& buffer = blob.inputs[index];
        const std::int64_t count = buffer.type == DataType::f16 && inputs[index] != nullptr
                                       ? count_too_large(*inputs[index], buffer, masks[index])
                                       : 0;
        // The row that copies it in. Where engines read it in place, it counts towards the first to compute.
        const auto row = std::ranges::min_element(rows, {}, [&](const Layer& layer) {
            const bool is_own = layer.kind == Purpose::input &&
                                (layer.name == buffer.name || layer.name == "input " + buffer.name);
            return std::pair(!is_own, layer.kind != Purpose::compute);
        });
        if (count == 0 || row == rows.end()) continue;
        const auto layer = static_cast<LayerIndex>(row - rows.begin());
        values.ranges.push_back({layer, element_count(inputs[index]->shape), count});
        values.first_overflow = values.first_overflow.value_or(layer);
    }
}

std::vector<const Tensor*> match_expected(const Blob& blob, const TensorRequest& request) {
    const Ports outputs{"output", blob.outputs, blob.batch, request.stacked};
    std::vector<const Tensor*> matched = outputs.match(request.expected);
    for (std::size_t index = 0; index < matched.size(); ++index) {
        if (matched[index] != nullptr) outputs.check_shape(*matched[index], blob.outputs[index]);
    }
    return matched;
}

std::vector<OutputSummary> summarise_outputs(const Blob& blob, const std::vector<Tensor>& outputs,
                                             const std::vector<const Tensor*>& expected, double tolerance) {
    std::vector<OutputSummary> summaries;
    for (std::size_t index = 0; index < blob.outputs.size(); ++index) {
        if (blob.outputs[index].sizes_of) continue;
        const Tensor& output = outputs[summaries.size()];
        OutputSummary& summary =
            summaries.emplace_back(OutputSummary{output.name, name(output.type), output.shape});
        if (expected[index] != nullptr) summary.error = output_error(output, *expected[index], tolerance);
    }
    return summaries;
}

}  // namespace vpu
