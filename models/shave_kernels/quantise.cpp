#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/logical_axes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu::kernels {
namespace {

/// The inputs are x, the input's low and high, and the output's low and high.
void run_fake_quantize(Call& call) {
    const auto steps = static_cast<double>(call.attributes<FakeQuantizeAttributes>().levels) - 1;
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
            const double level = std::nearbyint((x - low[i]) / (high[i] - low[i]) * steps);
            x = level / steps * (output_high[i] - output_low[i]) + output_low[i];
        }
    }
    call.write(array);
}

template <bool to_integers>
void rescale(Call& call) {
    const DataType real = (to_integers ? call.input() : call.output()).type();
    const DataType whole = (to_integers ? call.output() : call.input()).type();
    if (real != DataType::f16 || bits(whole) > 8)
        refuse("{} with {} is not modelled", name(real), name(whole));
    const auto attributes = call.attributes<QuantizeAttributes>();
    const Array array = call.input().load();
    const int axis = attributes.axis < 0 ? -1 : call.input().axis(attributes.axis);
    if (std::ssize(attributes.scales_f16) != (axis < 0 ? 1 : array.shape[axis]))
        refuse("its {} scales do not fit its tensors", attributes.scales_f16.size());
    call.write(generate(array.shape, [&](const Index& index) {
        const std::int64_t channel = axis < 0 ? 0 : index[axis];
        const double scale = from_f16(attributes.scales_f16[channel]);
        const double zero = from_f16(attributes.zero_points_f16[channel]);
        return to_integers ? std::nearbyint(array.at(index) / scale) + zero
                           : (array.at(index) - zero) * scale;
    }));
}

}  // namespace

Family quantise() {
    static constexpr auto all = std::to_array<Kernel>({
        {"dequantize", rescale<false>},
        {"fake_quantize", run_fake_quantize, 5},
        {"quantize", rescale<true>},
    });
    return all;
}

}  // namespace vpu::kernels
