// libFuzzer's entry. VPU_SIM_FUZZ names the harness; scripts/fuzz sets it.

#include <cstdlib>
#include <map>

#include "fuzz/harnesses.h"
#include "models/support/error.h"

namespace {

auto chosen_harness() {
    using namespace vpu::fuzz;
    const std::map<std::string_view, void (*)(vpu::Bytes)> harnesses{
        {"container", container}, {"elf", elf}, {"descriptor", descriptor},
        {"config", config},       {"csv", csv}, {"onnx", onnx}};
    const char* name = std::getenv("VPU_SIM_FUZZ");
    if (name == nullptr || !harnesses.contains(name)) vpu::refuse("VPU_SIM_FUZZ must name a harness");
    return harnesses.at(name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto harness = chosen_harness();
    try {
        harness({data, size});
    } catch (const vpu::BadInput&) {
        return 0;
    }
    return 0;
}
