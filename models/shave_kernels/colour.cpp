#include <algorithm>
#include <cmath>

#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// BT.601 with limited range. Memory has the channels innermost, and U and V in one input or in two.
void run_yuv_to_rgb(Call& call) {
    constexpr std::array<std::array<float, 2>, 3> chroma_weights{
        {{0, 1.596F}, {-0.391F, -0.813F}, {2.018F, 0}}};
    const auto colour = call.attributes<ColourAttributes>();
    const Array luma = call.input().load();
    const Array u = call.inputs[1].load();
    const Array v = call.inputs.back().load();
    const std::int64_t v_channel = call.inputs.size() == 2 ? 1 : 0;
    const Shape& shape = call.output().shape();
    if (shape[0] != 3 || shape[1] != 2 * u.shape[1] || shape[2] != 2 * u.shape[2])
        refuse("its planes do not fit its output");
    const bool rounds = !is_float(call.output().type());

    call.write(generate(shape, [&](const Index& at) {
        const auto [u_weight, v_weight] = chroma_weights[colour.blue_first != 0 ? 2 - at[0] : at[0]];
        // In fp32, whose rounding decides on a CPU which way a byte goes from half way.
        const float brightness = luma.at({0, at[1], at[2], at[3]}) - 16;
        const float blueness = u.at({0, at[1] / 2, at[2] / 2, at[3]}) - 128;
        const float redness = v.at({v_channel, at[1] / 2, at[2] / 2, at[3]}) - 128;
        const float level = 1.164F * brightness + u_weight * blueness + v_weight * redness;
        const float scaled = std::clamp(level, 0.0F, 255.0F) * colour.scale;
        return rounds ? std::nearbyint(scaled) : scaled;
    }));
}

}  // namespace

const Family families::colour{
    {"i420_to_rgb", run_yuv_to_rgb, 3},
    {"nv12_to_rgb", run_yuv_to_rgb, 2},
};

}  // namespace vpu::kernels
