#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <vector>

namespace vpu::checking {

using Moment = std::uint32_t;
using Chain = std::uint32_t;
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// The order that holds under every timing, as vector clocks. A chain is a sequence of moments that each
/// follow the one before, such as the starts of one queue; a clock counts what is past of each chain.
class HappensBefore {
public:
    Chain add_chain();

    /// The next moment of a chain, which also follows its causes. Causes that are `none` are skipped.
    Moment add(Chain chain, std::span<const Moment> causes);

    /// The moment at which all the causes are past. It is on no chain.
    Moment join(std::span<const Moment> causes) { return add(none, causes); }

    /// Whether `first` is never later than `second`. `none` stands for the start of the inference.
    [[nodiscard]] bool precedes(Moment first, Moment second) const;

    /// The last moment of the chain that precedes `moment`, or `none`.
    [[nodiscard]] Moment latest(Chain chain, Moment moment) const;

    [[nodiscard]] Moment last(Chain chain) const {
        return chains_[chain].empty() ? none : chains_[chain].back();
    }
    [[nodiscard]] Chain chain_of(Moment moment) const { return moments_[moment].chain; }

private:
    /// Its own chain is counted by `position`, so that neighbours on a chain can share a clock.
    struct Entry {
        Chain chain = none;
        std::uint32_t position = 0;
        std::span<const std::uint32_t> clock;
    };

    [[nodiscard]] std::uint32_t past(Chain chain, Moment moment) const;
    std::span<const std::uint32_t> merged_clock(Moment previous, std::span<const Moment> causes);

    std::vector<Entry> moments_;
    std::vector<std::vector<Moment>> chains_;
    std::deque<std::vector<std::uint32_t>> clock_pages_;
};

}  // namespace vpu::checking
