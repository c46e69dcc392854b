#include <cstdint>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Rotary position embedding: the inputs are x, the cosines and the sines. A pair is either two neighbours or
/// two elements half a row apart.
template <bool interleaved>
void run_rope(Call& call) {
    const std::int64_t mode = call.attributes<OneInteger>().value;
    if (mode != (interleaved ? 1 : 0)) refuse("mode {} is not modelled", mode);
    const Array x = call.input().load();
    const Array cosines = broadcast(call.inputs[1].load(), x.shape);
    const Array sines = broadcast(call.inputs[2].load(), x.shape);
    const std::int64_t length = x.shape[0];
    if (length % 2 != 0) refuse("a row of {} elements has no pairs", length);
    const std::int64_t apart = interleaved ? 1 : length / 2;
    Array result(x.shape);
    for (std::int64_t i = 0; i < std::ssize(x.values); ++i) {
        const double partner = i / apart % 2 == 0 ? -x.values[i + apart] : x.values[i - apart];
        result.values[i] = x.values[i] * cosines.values[i] + partner * sines.values[i];
    }
    call.write(result);
}

}  // namespace

Family rope() {
    static constexpr auto all = std::to_array<Kernel>({
        {"rope", run_rope<false>, 3},
        {"rope_ilv", run_rope<true>, 3},
    });
    return all;
}

}  // namespace vpu::kernels
