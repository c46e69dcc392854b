#include <cmath>

#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/planar.h"

namespace vpu::kernels {
namespace {

/// The input says which diagonal has the ones.
void run_eye(Call& call) {
    const double diagonal = call.input().at({});
    generate_planar(call, [&](const Index& index) { return index[0] - index[1] == diagonal ? 1 : 0; });
}

/// Philox 4x32-10, seeded as TensorFlow does.
std::uint32_t philox_word(const RandomUniformAttributes& seeds, std::uint64_t number) {
    const auto low = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair); };
    const auto high = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair >> 32); };
    std::array words{low(number / 4), high(number / 4), low(seeds.operator_seed), high(seeds.operator_seed)};
    std::array key{low(seeds.global_seed), high(seeds.global_seed)};
    for (int round = 0; round < 10; ++round) {
        const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
        const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
        words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1], low(first)};
        key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return words[number % 4];
}

void run_random_uniform(Call& call) {
    const auto seeds = call.attributes<RandomUniformAttributes>();
    if (seeds.global_seed == 0 && seeds.operator_seed == 0)
        refuse("values without a seed cannot be predicted");
    const DataType type = call.output().type();
    if (type != DataType::f16 && type != DataType::f32 && type != DataType::i32)
        refuse("values of type {} are not modelled", name(type));
    const double least = call.input().at({});
    const double range = call.inputs[1].at({}) - least;
    // A word's low bits become a float's mantissa.
    const double fractions = type == DataType::f16 ? 0x1p10 : 0x1p23;
    std::uint64_t drawn = 0;
    generate_planar(call, [&](const Index&) {
        const double word = philox_word(seeds, drawn++);
        return least +
               (is_float(type) ? std::fmod(word, fractions) / fractions * range : std::fmod(word, range));
    });
}

}  // namespace

const Family families::generators{
    {"eye", run_eye},
    {"random_uniform", run_random_uniform, 2},
};

}  // namespace vpu::kernels
