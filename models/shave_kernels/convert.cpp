#include "models/shave_kernels/registry.h"

namespace vpu::kernels {
namespace {

void run_convert(Call& call) { call.write(call.input().load()); }

}  // namespace

Family convert() {
    static constexpr auto all = std::to_array<Kernel>({
        {"convert", run_convert},
        {"convert_p00", run_convert},
        {"convert_p01", run_convert},
        {"convert_p02", run_convert},
        {"convert_p03", run_convert},
    });
    return all;
}

}  // namespace vpu::kernels
