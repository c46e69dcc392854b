#include <cstdint>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Rotary position embedding: the inputs are x, the cosines and the sines. A pair is either two neighbours or
/// two elements half a row apart, and there is an angle for each element or for each pair.
template <bool interleaved, bool has_angle_per_pair>
void run_rope(Call& call) {
    const std::int64_t mode = call.attributes<OneInteger>().value;
    if (mode != (interleaved ? 1 : 0) + (has_angle_per_pair ? 2 : 0)) refuse("mode {} is not modelled", mode);
    Array x = call.input().load();
    const std::int64_t length = x.shape[0];
    if (length % 2 != 0) refuse("a row of {} elements has no pairs", length);
    Shape angles = x.shape;
    angles[0] /= has_angle_per_pair ? 2 : 1;
    const Array cosines = broadcast(call.inputs[1].load(), angles),
                sines = broadcast(call.inputs[2].load(), angles);
    const std::int64_t apart = interleaved ? 1 : length / 2;
    for (std::int64_t start = 0; start < std::ssize(x.values); start += 2 * apart) {
        for (std::int64_t i = start; i < start + apart; ++i) {
            const std::int64_t angle = has_angle_per_pair ? i - start / 2 : i;
            const std::int64_t second_angle = has_angle_per_pair ? angle : angle + apart;
            const double first = x.values[i], second = x.values[i + apart];
            x.values[i] = first * cosines.values[angle] - second * sines.values[angle];
            x.values[i + apart] = second * cosines.values[second_angle] + first * sines.values[second_angle];
        }
    }
    call.write(x);
}

}  // namespace

const Family families::rope{
    {"rope", run_rope<false, false>, 3},
    {"rope_ilv", run_rope<true, false>, 3},
    {"rope_pairwise", run_rope<false, true>, 3},
    {"rope_pairwise_ilv", run_rope<true, true>, 3},
};

}  // namespace vpu::kernels
