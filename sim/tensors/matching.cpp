#include "sim/tensors/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/support/error.h"
#include "models/support/words.h"
#include "models/values/float16.h"
#include "sim/tensors/buffers.h"

namespace vpu {
namespace {

/// The blob's inputs or its outputs.
struct Ports {
    std::string_view noun;
    const std::vector<BlobTensor>& buffers;
    int batch = 1;

    [[nodiscard]] std::string form_of(const BlobTensor& buffer) const {
        return fmt::format("{} {}", name(buffer.type), shape_text(batched_shape(buffer, batch)));
    }

    [[nodiscard]] std::string described(const BlobTensor& buffer) const {
        return fmt::format("'{}' ({})", buffer.name, form_of(buffer));
    }

    [[nodiscard]] std::string listed() const {
        std::vector<std::string> all;
        for (const BlobTensor& buffer : buffers) all.push_back(described(buffer));
        return all.empty() ? "none" : fmt::format("{}", fmt::join(all, ", "));
    }

    [[noreturn]] void refuse_form(const Tensor& tensor, const BlobTensor& buffer,
                                  std::string_view hint) const {
        refuse("the {} '{}' is {}, and the tensor given for it is {} {}{}", noun, buffer.name,
               form_of(buffer), name(tensor.type), shape_text(tensor.shape), hint);
    }

    /// For each buffer, the tensor that is meant for it, or null.
    [[nodiscard]] std::vector<Tensor*> match(std::vector<Tensor>& tensors) const {
        std::vector<Tensor*> matched(buffers.size());
        for (Tensor& tensor : tensors) {
            if (tensor.name.empty() && buffers.size() != 1) {
                refuse("a tensor is given without a name, and the blob has {}: {}",
                       counted(std::ssize(buffers), noun), listed());
            }
            if (tensor.name.empty()) tensor.name = buffers.front().name;
            const auto buffer = std::ranges::find(buffers, tensor.name, &BlobTensor::name);
            if (buffer == buffers.end())
                refuse("there is no {} '{}'; the blob has {}", noun, tensor.name, listed());
            if (std::exchange(matched[buffer - buffers.begin()], &tensor) != nullptr)
                refuse("the {} '{}' is given twice", noun, tensor.name);
            check_shape(tensor, *buffer);
        }
        return matched;
    }

    void check_shape(const Tensor& tensor, const BlobTensor& buffer) const {
        const Shape shape = batched_shape(buffer, batch);
        // The compiler gives a scalar one axis.
        if (tensor.shape != shape && !(tensor.shape.empty() && shape == Shape{1})) {
            refuse_form(tensor, buffer,
                        std::ranges::is_permutation(tensor.shape, shape) ? "; transpose its axes" : "");
        }
        if (std::ssize(tensor.bytes) != element_count(shape) * tensor.type.bytes)
            refuse_form(tensor, buffer, fmt::format(" in {} bytes", tensor.bytes.size()));
    }
};

void require_lossless(const Tensor& tensor, const BlobTensor& buffer, const Ports& inputs) {
    const int value_bits = bits(buffer.type) - (is_signed(buffer.type) ? 1 : 0);
    const auto most = static_cast<std::int64_t>((std::uint64_t{1} << value_bits) - 1);
    const bool has_negatives = is_signed(buffer.type) && tensor.type.kind == ElementType::Kind::integer;
    const std::int64_t least = has_negatives ? -most - 1 : 0;
    for (std::int64_t index = 0, count = element_count(tensor.shape); index < count; ++index) {
        if (const std::int64_t value = tensor.integer_at(index); value < least || value > most) {
            const std::string text = tensor.type.kind == ElementType::Kind::integer
                                         ? std::to_string(value)
                                         : std::to_string(static_cast<std::uint64_t>(value));
            inputs.refuse_form(tensor, buffer, fmt::format(" with the value {}, which does not fit", text));
        }
    }
}

std::int64_t count_too_large(const Tensor& tensor, const BlobTensor& buffer, bool is_mask = false) {
    // From half a step above the largest value on, rounding gives infinity.
    const double limit = buffer.type == DataType::f16 ? max_f16 + 16 : 0x1p128;
    std::int64_t too_large = 0;
    for (std::int64_t index = 0, count = element_count(tensor.shape); index < count; ++index) {
        const double value = tensor.real_at(index);
        if (std::isfinite(value) && (is_mask ? value : std::abs(value)) >= limit) ++too_large;
    }
    return too_large;
}

std::string rounding_notice(const Tensor& tensor, const BlobTensor& buffer) {
    const std::int64_t too_large = count_too_large(tensor, buffer);
    return fmt::format(
        "The input '{}' was converted from {} to {}{}.", buffer.name, name(tensor.type), name(buffer.type),
        too_large == 0 ? "" : fmt::format(", which made {} infinite", counted(too_large, "value")));
}

}  // namespace

std::vector<Tensor> match_inputs(const Blob& blob, std::vector<Tensor> given,
                                 std::vector<std::string>& notices) {
    const Ports inputs{"input", blob.inputs, blob.batch};
    const std::vector<Tensor*> matched = inputs.match(given);
    std::vector<std::string> missing;
    std::vector<Tensor> ordered;
    for (std::size_t index = 0; index < matched.size(); ++index) {
        const BlobTensor& buffer = blob.inputs[index];
        if (matched[index] == nullptr) {
            missing.push_back(inputs.described(buffer));
            continue;
        }
        const Tensor& tensor = ordered.emplace_back(std::move(*matched[index]));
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
    return ordered;
}

void add_input_overflows(const Blob& blob, const std::vector<Tensor>& inputs, const std::vector<bool>& masks,
                         Analysis& analysis) {
    const std::vector<Layer>& rows = analysis.layers;
    ValueSummary& values = analysis.values.value();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const BlobTensor& buffer = blob.inputs[index];
        const std::int64_t count =
            buffer.type == DataType::f16 ? count_too_large(inputs[index], buffer, masks[index]) : 0;
        // The row that copies it in. Where engines read it in place, it counts towards the first to compute.
        const auto row = std::ranges::min_element(rows, {}, [&](const Layer& layer) {
            const bool is_own = layer.kind == Purpose::input &&
                                (layer.name == buffer.name || layer.name == "input " + buffer.name);
            return std::pair(!is_own, layer.kind != Purpose::compute);
        });
        if (count == 0 || row == rows.end()) continue;
        const auto layer = static_cast<LayerIndex>(row - rows.begin());
        values.ranges.push_back({layer, element_count(inputs[index].shape), count});
        values.first_overflow = values.first_overflow.value_or(layer);
    }
}

void match_expected(const Blob& blob, std::vector<Tensor>& expected) {
    [[maybe_unused]] const auto matched = Ports{"output", blob.outputs, blob.batch}.match(expected);
}

}  // namespace vpu
