#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/planar.h"
#include "models/support/error.h"
#include "models/values/float8.h"

namespace vpu::kernels {
namespace {

/// By way of fp16, as OpenVINO does it.
double nearest_f8(bool is_e4m3, double x) {
    const DataType type = is_e4m3 ? DataType::f8e4m3 : DataType::f8e5m2;
    const auto limited = static_cast<float>(std::clamp<double>(x, -max_f8(type), max_f8(type)));
    return from_f8(type, to_f8(type, from_f16(to_f16(limited))));
}

/// Both are fractions of the range.
double nearest_level(const FakeQuantizeAttributes& attributes, double fraction) {
    using enum FakeQuantizeAttributes::Format;
    if (attributes.format == integers) {
        const auto steps = static_cast<double>(attributes.levels) - 1;
        return std::nearbyint(fraction * steps) / steps;
    }
    if (attributes.format != e4m3 && attributes.format != e5m2) refuse("its kind of fp8 is not modelled");
    const double span = 2 * max_f8(attributes.format == e4m3 ? DataType::f8e4m3 : DataType::f8e5m2);
    return nearest_f8(attributes.format == e4m3, (fraction - 0.5) * span) / span + 0.5;
}

/// The inputs are x, the input's low and high, and the output's low and high.
void run_fake_quantize(Call& call) {
    const auto attributes = call.attributes<FakeQuantizeAttributes>();
    Array array = call.input().load();
    const auto limit = [&](int input) { return broadcast_like(call.inputs[input], call.input()).values; };
    const std::vector<double> low = limit(1), high = limit(2), output_low = limit(3), output_high = limit(4);
    for (std::size_t i = 0; i < array.values.size(); ++i) {
        double& x = array.values[i];
        if (x <= std::min(low[i], high[i])) {
            x = output_low[i];
        } else if (x > std::max(low[i], high[i])) {
            x = output_high[i];
        } else {
            x = nearest_level(attributes, (x - low[i]) / (high[i] - low[i])) *
                    (output_high[i] - output_low[i]) +
                output_low[i];
        }
    }
    call.write(array);
}

double real_in(std::uint16_t half) { return from_f16(half); }
double real_in(float single) { return single; }

template <bool to_codes, typename Word>
void rescale_by(Call& call) {
    const auto attributes = call.attributes<QuantizeAttributes<Word>>();
    const Array array = call.input().load();
    const int axis = attributes.axis < 0 ? -1 : call.input().axis(attributes.axis);
    if (std::ssize(attributes.scales) != (axis < 0 ? 1 : array.shape[axis]))
        refuse("its {} scales do not fit its tensors", attributes.scales.size());
    call.write(generate(array.shape, [&](const Index& index) {
        const std::int64_t channel = axis < 0 ? 0 : index[axis];
        const double scale = real_in(attributes.scales[channel]),
                     zero = real_in(attributes.zero_points[channel]);
        if (!to_codes) return (array.at(index) - zero) * scale;
        const double steps = array.at(index) / scale;
        return (is_float(call.output().type()) ? steps : std::nearbyint(steps)) + zero;
    }));
}

template <bool to_codes>
void rescale(Call& call) {
    const DataType real = (to_codes ? call.input() : call.output()).type();
    const DataType code = (to_codes ? call.output() : call.input()).type();
    (real == DataType::f16 && bits(code) <= 8 ? rescale_by<to_codes, std::uint16_t>
                                              : rescale_by<to_codes, float>)(call);
}

/// The inputs are x, its least and its greatest value. The outputs are bytes, their scale and their zero
/// point.
void run_dynamic_quantize(Call& call) {
    const auto attributes = call.attributes<DynamicQuantizeAttributes>();
    if (attributes.tensors != DynamicQuantizeAttributes().tensors || call.output().type() != DataType::u8 ||
        element_count(call.inputs[1].shape()) != 1)
        refuse("only unsigned bytes with one range for all are modelled");
    const double low = std::min(call.inputs[1].at({}), 0.0),
                 span = std::max(call.inputs[2].at({}), 0.0) - low;
    const auto steps = [&](double x) { return span == 0 ? 0 : std::nearbyint(x * 255 / span); };
    Array codes = call.input().load();
    for (double& x : codes.values) x = std::clamp(steps(x) + steps(-low), 0.0, 255.0);
    call.write(codes);
    call.write(generate(scalar_shape, [&](const Index&) { return span / 255; }), 1);
    call.write(generate(scalar_shape, [&](const Index&) { return steps(-low); }), 2);
}

/// An optional input, laid out as the first one; zeros if it is absent.
std::vector<double> like_input(const Call& call, int input) {
    if (input >= std::ssize(call.inputs)) return Array(call.input().shape()).values;
    return broadcast_like(call.inputs[input], call.input()).values;
}

/// The inputs are the codes, their scales and any zero points.
void run_dynamic_dequantize(Call& call) {
    call.attributes<DynamicDequantizeAttributes>();
    Array array = call.input().load();
    const std::vector<double> scales = like_input(call, 1), zeros = like_input(call, 2);
    for (std::size_t i = 0; i < scales.size(); ++i)
        array.values[i] = (array.values[i] - zeros[i]) * scales[i];
    call.write(array);
}

/// Rounds to fp8 and back. The inputs are x, its scales and any shifts.
void run_fake_convert(Call& call) {
    using enum FakeConvertAttributes::Format;
    const auto format = call.attributes<FakeConvertAttributes>().format;
    if (format != e4m3 && format != e5m2) refuse("the type {} is not modelled", static_cast<int>(format));
    Array array = call.input().load();
    const std::vector<double> scales = like_input(call, 1), shifts = like_input(call, 2);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        double& x = array.values[i];
        x = (nearest_f8(format == e4m3, x * scales[i] - shifts[i]) + shifts[i]) / scales[i];
    }
    call.write(array);
}

void run_quantized_product(Call& call) {
    const auto attributes = call.attributes<QuantizedProductAttributes>();
    Array codes = broadcast(call.inputs[0].load(), call.output().shape());
    const Array factors = broadcast(call.inputs[1].load(), codes.shape);
    std::ranges::transform(codes.values, factors.values, codes.values.begin(), [&](double a, double b) {
        return std::nearbyint(a * b / attributes.scale) + static_cast<double>(attributes.zero_point);
    });
    call.write(codes);
}

/// The DPU has multiplied each group of activations by its weights' codes. The inputs are those sums, the
/// activations, and the scales and zero points, each with the groups outermost. The groups are then added up.
void run_group_correction(Call& call) {
    call.attributes<GroupCorrectionAttributes>();
    const auto sum_of = [](Values group) { return std::reduce(group.begin(), group.end()); };
    Array sums = call.input().load();
    const Array activations = reduce_groups(call.inputs[1].load(), 1U, sum_of);
    const Array scales = reshaped(call.inputs[2].load(), sums.shape),
                zeros = reshaped(call.inputs[3].load(), sums.shape);
    for (std::size_t i = 0; i < sums.values.size(); ++i) {
        const double whole = activations.values[i * activations.values.size() / sums.values.size()];
        sums.values[i] = (sums.values[i] - zeros.values[i] * whole) * scales.values[i];
    }
    call.write(reduce_groups(sums, 1U << call.input().logical_axis(0), sum_of));
}

}  // namespace

const Family families::quantise{
    {"dequantize", rescale<false>},
    {"dynamic_dequantize", run_dynamic_dequantize, 2, 1},
    {"dynamic_quantize", run_dynamic_quantize, 3},
    {"eltwise_mul_quantized_output", run_quantized_product, 2},
    {"fake_convert", run_fake_convert, 2, 1},
    {"fake_quantize", run_fake_quantize, 5},
    {"group_quant_correction", run_group_correction, 4},
    {"quantize", rescale<true>},
};

}  // namespace vpu::kernels
