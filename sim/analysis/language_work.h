#pragma once

#include <array>

#include "sim/analysis/analysis.h"

namespace vpu {

/// What a language model spends its time on.
enum class Work : std::uint8_t {
    weights,    ///< fetching and unpacking those of the layers, and multiplying by them
    attention,  ///< from the product of queries and keys to that with the values
    kv_cache,   ///< moving keys and values between DDR and CMX
    head,       ///< the last product with weights, which gives the logits
    other,      ///< norms, activations, rotations and the firmware
    ramp,       ///< what all that takes longer while the clocks rise
    host,
};
inline constexpr std::array work_names{"weights", "attention", "kv_cache", "head", "other", "ramp", "host"};

/// What the critical path waits for.
enum class Limit : std::uint8_t { ddr, dma, dpu, shave, firmware, ramp, host };
inline constexpr std::array limit_names{"ddr", "dma", "dpu", "shave", "firmware", "ramp", "host"};

/// Times by the values of an enumeration.
template <typename Kind, std::size_t count>
struct TimesBy : std::array<Picoseconds, count> {
    Picoseconds& of(Kind kind) { return this->at(static_cast<std::size_t>(kind)); }
    [[nodiscard]] Picoseconds of(Kind kind) const { return this->at(static_cast<std::size_t>(kind)); }
};

/// Two ways to split one latency.
struct WorkSplit {
    TimesBy<Work, work_names.size()> by_work{};
    TimesBy<Limit, limit_names.size()> by_limit{};
};

/// Of the device latency of one of NPUW's blobs. They have no names, so this follows the data.
WorkSplit split_work(const Blob& blob, const Timeline& timeline, const Analysis& analysis);

}  // namespace vpu
