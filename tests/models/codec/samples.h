#pragma once

#include <random>
#include <vector>

#include "models/codec/codec.h"

namespace vpu::test {

using Buffer = std::vector<std::uint8_t>;

/// Bytes like weights: around some zero point, of any spread and sparsity, with stretches that repeat.
inline Buffer sample_weights(std::mt19937& random) {
    Buffer bytes(random() % 3 == 0 ? random() % 70 : random() % 3000);
    const std::uint8_t zero = random() % 2 == 0 ? 0 : random();
    const unsigned spread = 1U << random() % 9;
    const unsigned zero_permille = random() % 2 == 0 ? 0 : 1000 - (1000 >> random() % 10);
    const bool repeats = random() % 4 == 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const unsigned deviation = random() % 30 == 0 ? random() : random() % spread - spread / 2;
        bytes[i] = random() % 1000 < zero_permille ? zero : zero + deviation;
        if (repeats && i >= 64) bytes[i] = bytes[i - 64] + random() % 2;
    }
    return bytes;
}

}  // namespace vpu::test
