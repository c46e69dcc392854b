#include "sim/session/values/suspicion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/values/float16.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

bool is_subnormal_in_f16(double magnitude) { return magnitude > 0 && magnitude < 0x1p-14; }

/// Whether the whole tensor is tiny, or all of it at one place along some axis.
bool has_tiny_slice(const std::vector<float>& values, Shape shape) {
    constexpr std::int64_t least_slice = 4;  // fewer elements are tiny by chance
    shape.insert(shape.begin(), 1);
    std::int64_t run = std::ssize(values);
    for (const std::int64_t size : shape) {
        run /= size;
        if (size > 1 && std::ssize(values) / size < least_slice) continue;
        std::vector<float> largest(size);
        for (auto next = values.begin(); next != values.end();) {
            for (float& most : largest) {
                for (const auto end = next + run; next != end; ++next) most = std::max(most, std::abs(*next));
            }
        }
        if (std::ranges::any_of(largest, is_subnormal_in_f16)) return true;
    }
    return false;
}

/// Whether rounding to fp16 is much beside the differences between the values, as for 1000.1 and 1000.2.
bool rounding_hides_spread(const std::vector<float>& values) {
    constexpr double tolerated_share = 1e-3;
    double sum = 0, squares = 0, errors = 0;
    for (const float value : values) {
        if (value < -max_f16) return false;
        const double offset = double{value} - values[0], error = from_f16(to_f16(value)) - value;
        sum += offset;
        squares += offset * offset;
        errors += error * error;
    }
    const double spread = squares - sum * sum / static_cast<double>(values.size());
    return spread > 0 && errors > tolerated_share * tolerated_share * spread;
}

std::vector<float> reals_of(const Tensor& tensor) {
    std::vector<float> values(tensor.type.is_real() ? element_count(tensor.shape) : 0);
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
        values[at] = static_cast<float>(tensor.real_at(at));
    return values;
}

/// Minus infinity is a mask.
bool is_lost_input(const Tensor& input) {
    const std::vector<float> values = reals_of(input);
    if (std::ranges::any_of(values, [](float value) { return !(value <= max_f16); })) return true;
    return input.type.bytes > 2 && !values.empty() &&
           (has_tiny_slice(values, input.shape) || rounding_hides_spread(values));
}

}  // namespace

Suspicion suspicion_of(const Part& part, const std::vector<Tensor>& inputs, const BlobResult& run) {
    if (!run.analysis.values || (!part.onnx && part.no_stand_in.empty())) return {};
    const ValueSummary& values = *run.analysis.values;
    const auto in_layer = [&](std::string_view what, LayerIndex layer) {
        return fmt::format("{} in {}", what, in_quotes(run.analysis.layers[layer].name));
    };
    if (values.first_overflow) return {in_layer("values overflow fp16", *values.first_overflow), true};
    if (values.first_underflow) return {in_layer("values underflow fp16", *values.first_underflow), true};
    for (const LayerRange& range : values.ranges) {
        if (range.overflowed > 0 || is_subnormal_in_f16(range.largest_f16))
            return {in_layer("values are at an end of fp16's range", range.layer)};
        if (range.coarse_softmax)
            return {in_layer("scores are too large for fp16 to tell apart", range.layer)};
        if (range.saturated > 0 && !range.quantised) return {in_layer("integers saturate", range.layer)};
    }
    for (const Tensor& input : inputs) {
        if (is_lost_input(input))
            return {fmt::format("fp16 does not hold the input {}", in_quotes(input.name))};
    }
    for (const Tensor& output : run.outputs) {
        if (std::ranges::any_of(reals_of(output), [](float value) {
                return !std::isfinite(value) || std::abs(value) == max_f16;
            }))
            return {fmt::format("the output {} reaches the end of fp16's range", in_quotes(output.name))};
    }
    if (part.delicate_node.empty()) return {};
    return {fmt::format("{} needs more precision than fp16 has", in_quotes(part.delicate_node))};
}

}  // namespace vpu
