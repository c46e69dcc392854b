// The operator of soft_clip.py as a plug-in: `vpu-sim run model.blob --operators soft_clip.so`.
#include <vpu_sim_operator.h>

#include <cmath>
#include <span>
#include <string_view>

namespace {

constexpr double lanes = 32;  // of fp16 in a SHAVE's vector
constexpr double cycles_per_vector = 12;

float limit_of(const VpuSimCall& call) {
    for (const VpuSimAttribute& attribute : std::span(call.attributes, call.attribute_count)) {
        if (std::string_view(attribute.name) == "limit" && attribute.reals != nullptr)
            return attribute.reals[0];
    }
    return 1;
}

const char* compute(const VpuSimCall* call) {
    if (call->inputs[0].type != VPU_SIM_FLOAT) return "its input must hold floats";
    const auto* x = static_cast<const float*>(call->inputs[0].data);
    auto* y = static_cast<float*>(call->outputs[0].data);
    const float limit = limit_of(*call);
    for (int64_t i = 0; i < call->elements; ++i) y[i] = x[i] / (1 + std::abs(x[i]) / limit);
    return nullptr;
}

double cycles(const VpuSimCall* call) {
    return cycles_per_vector * std::ceil(static_cast<double>(call->elements) / lanes);
}

constexpr VpuSimOperator soft_clip{.name = "com.example.SoftClip",
                                   .cut = VPU_SIM_CUT_ELEMENTS,
                                   .whole_inputs = 0,
                                   .compute = compute,
                                   .cycles = cycles,
                                   .infer_outputs = nullptr};
constexpr VpuSimPlugin plugin{
    .version = VPU_SIM_PLUGIN_VERSION, .operator_count = 1, .operators = &soft_clip};

}  // namespace

const VpuSimPlugin* vpu_sim_plugin() { return &plugin; }
