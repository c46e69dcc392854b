#include "sim/input/operators/plugin.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <future>
#include <span>

#include "embedded/plugin_header.h"
#include "models/support/error.h"
#include "sim/input/operators/vpu_sim_operator.h"

namespace vpu::custom {
namespace {

static_assert(VPU_SIM_MAX_RANK == max_rank);

using TypeCode = std::pair<DataType, std::int32_t>;
constexpr std::array<TypeCode, 9> type_codes{{{DataType::f32, VPU_SIM_FLOAT},
                                              {DataType::f16, VPU_SIM_FLOAT16},
                                              {DataType::bf16, VPU_SIM_BFLOAT16},
                                              {DataType::u8, VPU_SIM_UINT8},
                                              {DataType::i8, VPU_SIM_INT8},
                                              {DataType::i16, VPU_SIM_INT16},
                                              {DataType::i32, VPU_SIM_INT32},
                                              {DataType::u32, VPU_SIM_UINT32},
                                              {DataType::i64, VPU_SIM_INT64}}};

VpuSimTensor plugin_tensor(const Tensor& tensor) {
    const auto* code = std::ranges::find(type_codes, tensor.type, &TypeCode::first);
    if (code == type_codes.end() || tensor.shape.size() > max_rank)
        refuse("a plug-in takes no {} tensor with {} axes", name(tensor.type), tensor.shape.size());
    VpuSimTensor result{code->second, static_cast<std::int32_t>(tensor.shape.size())};
    std::ranges::copy(tensor.shape, result.shape);
    // Only `compute` is given bytes, and its call is not constant.
    if (!tensor.bytes.empty()) result.data = const_cast<std::uint8_t*>(tensor.bytes.data());
    return result;
}

Tensor inferred_tensor(const VpuSimTensor& tensor) {
    const auto* code = std::ranges::find(type_codes, tensor.type, &TypeCode::second);
    if (code == type_codes.end()) refuse("it gives an output the unknown type {}", tensor.type);
    if (tensor.rank < 0 || tensor.rank > VPU_SIM_MAX_RANK) refuse("it gives an output {} axes", tensor.rank);
    return {code->first, {tensor.shape, tensor.shape + tensor.rank}};
}

VpuSimAttribute plugin_attribute(const std::string& key, const Attribute& value) {
    VpuSimAttribute result{key.c_str(), 1, std::get_if<std::int64_t>(&value), std::get_if<float>(&value)};
    const auto point_to = [&](const auto* list, auto& pointer) {
        if (list == nullptr) return;
        result.count = list->size();
        pointer = list->data();
    };
    point_to(std::get_if<std::vector<std::int64_t>>(&value), result.integers);
    point_to(std::get_if<std::vector<float>>(&value), result.reals);
    point_to(std::get_if<std::string>(&value), result.text);
    return result;
}

/// Points into the call that it is made from.
struct PluginCall {
    std::vector<VpuSimTensor> inputs, outputs;
    std::vector<VpuSimAttribute> attributes;
    std::int64_t elements;

    explicit PluginCall(const Call& call) : elements(call.outputs.front().elements()) {
        for (const Tensor& input : call.inputs) inputs.push_back(plugin_tensor(input));
        for (const Tensor& output : call.outputs) outputs.push_back(plugin_tensor(output));
        for (const auto& [key, value] : call.attributes) attributes.push_back(plugin_attribute(key, value));
    }

    template <typename Result>
    Result pass_to(Result (*function)(const VpuSimCall*)) {
        const VpuSimCall call{inputs.data(),     inputs.size(),     outputs.data(), outputs.size(),
                              attributes.data(), attributes.size(), elements};
        try {
            // A SystemC process has a small stack, and a thread has the one that programmers expect.
            return std::async(std::launch::async, function, &call).get();
        } catch (const std::exception& error) {
            refuse("the plug-in threw an exception: {}", error.what());
        } catch (...) {
            refuse("the plug-in threw an exception");
        }
    }
};

void require_success(const char* problem) {
    if (problem != nullptr) refuse("the plug-in says: {}", problem);
}

Operator adopt(const VpuSimOperator& own, const std::string& path) {
    if (own.name == nullptr) refuse("one of its operators has no name");
    if (own.compute == nullptr || own.cycles == nullptr)
        refuse("its operator {} needs both compute and cycles", own.name);
    if (own.cut < VPU_SIM_CUT_NONE || own.cut > VPU_SIM_CUT_ELEMENTS)
        refuse("its operator {} has the unknown cut {}", own.name, own.cut);

    Operator result{own.name, path, static_cast<Cut>(own.cut)};
    for (std::size_t input = 0; input < max_tensors; ++input) {
        if ((own.whole_inputs >> input & 1) != 0) result.whole_inputs.push_back(input);
    }
    result.cycles = [own](const Call& call) { return PluginCall(call).pass_to(own.cycles); };
    result.compute = [own](Call& call) { require_success(PluginCall(call).pass_to(own.compute)); };
    result.infer_outputs = [own](Call& call) {
        if (own.infer_outputs == nullptr) return;
        PluginCall asked(call);
        require_success(asked.pass_to(own.infer_outputs));
        std::ranges::transform(asked.outputs, call.outputs.begin(), inferred_tensor);
    };
    return result;
}

}  // namespace

std::vector<Operator> plugin_operators(const std::string& path) {
    // A bare name would be looked for among the system's libraries.
    void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) refuse("it is neither a .py file nor a library that loads: {}", dlerror());
    const auto entry = reinterpret_cast<decltype(&vpu_sim_plugin)>(dlsym(library, "vpu_sim_plugin"));
    const VpuSimPlugin* plugin = entry == nullptr ? nullptr : entry();
    if (plugin == nullptr)
        refuse("it is no plug-in, since it has no vpu_sim_plugin(); see vpu_sim_operator.h");
    if (plugin->version != VPU_SIM_PLUGIN_VERSION) {
        refuse("it was built for version {} of vpu_sim_operator.h, and this vpu-sim has version {}",
               plugin->version, int{VPU_SIM_PLUGIN_VERSION});
    }
    if (plugin->operators == nullptr || plugin->operator_count == 0) refuse("it defines no operator");

    std::vector<Operator> all;
    for (const VpuSimOperator& own : std::span(plugin->operators, plugin->operator_count))
        all.push_back(adopt(own, path));
    return all;
}

std::string_view plugin_interface() { return plugin_header("vpu_sim_operator.h").value_or(""); }

}  // namespace vpu::custom
