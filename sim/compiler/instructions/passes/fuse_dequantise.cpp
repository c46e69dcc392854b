#include <algorithm>
#include <cmath>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass fuse_dequantise_pass{"fuse-dequantise",
                                "Lets convolutions and adds read quantised tensors and weights as bytes"};

bool load_quantised_filter(const Builder& builder, const View& input, const Filter& filter,
                           DpuOperator& work) {
    if (!builder.runs(fuse_dequantise_pass) || !stays_quantised(builder, input) || filter.scales.empty() ||
        std::ranges::min(filter.scales) <= 0)
        return false;
    float least = 0, most = 0;
    for (const float value : filter.values) {
        least = std::min(least, value);
        most = std::max(most, value);
    }
    if (most - least > 255) return false;

    const float zero_point = least >= -128 && most <= 127 ? 128 : -least;
    work.weight_zero_point = static_cast<int>(zero_point);
    std::vector<std::uint8_t> bytes(filter.values.size());
    std::ranges::transform(filter.values, bytes.begin(),
                           [&](float value) { return static_cast<std::uint8_t>(value + zero_point); });
    work.weights = WeightBytes(std::move(bytes));
    work.post.scale = filter.scales;
    for (float& scale : work.post.scale) scale *= static_cast<float>(builder.format(input).scale);
    return true;
}

bool scale_quantised_sum(const Builder& builder, const View& first, const View& second, DpuOperator& work) {
    if (!builder.runs(fuse_dequantise_pass) || !stays_quantised(builder, first) ||
        !stays_quantised(builder, second))
        return false;
    constexpr double largest_multiplier = 1 << 14;
    const double first_scale = builder.format(first).scale, second_scale = builder.format(second).scale;
    const double unit = std::max(first_scale, second_scale) / largest_multiplier;
    work.first_scale = static_cast<int>(std::lround(first_scale / unit));
    work.second_scale = static_cast<int>(std::lround(second_scale / unit));
    work.post.scale = {static_cast<float>(unit)};
    return true;
}

}  // namespace vpu::compiler::lowering
