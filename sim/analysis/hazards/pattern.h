#pragma once

#include <optional>
#include <vector>

#include "models/isa/swizzle.h"
#include "models/support/units.h"

namespace vpu::checking {

struct Run {
    std::int64_t begin = 0, end = 0;

    [[nodiscard]] bool overlaps(const Run& other) const { return begin < other.end && other.begin < end; }
    auto operator<=>(const Run&) const = default;
};

/// Rising, and no two touch.
using Runs = std::vector<Run>;

void sort_and_merge(Runs& runs);

/// The lowest stretch that is in both.
std::optional<Run> first_overlap(const Runs& some, const Runs& others);

/// A set of bytes: a run repeated by nested loops, and then perhaps swizzled.
class Pattern {
public:
    struct Loop {
        std::int64_t count = 1, stride = 0;
    };

    /// The loops may come in any order, and run backwards.
    Pattern(std::int64_t base, std::int64_t run_bytes, std::span<const Loop> loops = {});

    /// The same with the run and the strides in bits. Empty if runs begin inside bytes.
    static std::optional<Pattern> of_bits(std::int64_t base_bits, std::int64_t run_bits,
                                          std::span<const Loop> loops);

    [[nodiscard]] Pattern swizzled(Platform platform, int key) const;

    /// From the first byte to the last, before swizzling.
    [[nodiscard]] Run span() const;

    /// Holds every byte, after swizzling.
    [[nodiscard]] Run hull() const;

    /// About how many runs `runs` goes through.
    [[nodiscard]] double cost() const;
    [[nodiscard]] Runs runs() const;

private:
    std::int64_t base_, run_;
    std::vector<Loop> loops_;  ///< by rising stride; none merely continues the run
    std::optional<Swizzle> swizzle_;
};

}  // namespace vpu::checking
