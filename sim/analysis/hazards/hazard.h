#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/input/schedule.h"

namespace vpu {

/// Causes come before what they can cause.
enum class HazardKind : std::uint8_t {
    broken_link,
    barrier_table,
    counter_overflow,
    barrier_count,
    barrier_reuse,
    barrier_unprogrammed,
    deadlock,
    fifo_overflow,
    enqueue_order,
    descriptor_unfetched,
    descriptor_overwritten,
    out_of_bounds,
    memory_race,
    late_output,
};

/// As in `barrier-count`.
std::string_view name(HazardKind kind);

struct BarrierName {
    int physical = 0;
    std::optional<std::uint32_t> virtual_barrier;
};

struct MemoryRange {
    std::optional<int> tile;  ///< empty for DDR
    Address begin = 0, end = 0;
};

/// A finding of the check. Its sentences call tasks by their place in the schedule, as in `task 12`.
struct Hazard {
    HazardKind kind = HazardKind::deadlock;
    std::string what;
    std::string missing;  ///< the ordering that would prevent it, if one would
    std::vector<TaskIndex> tasks;
    std::vector<BarrierName> barriers;
    std::optional<MemoryRange> memory;
    std::vector<std::string> waits;  ///< of a deadlock, each held up by the next
};

/// Keeps the first few of each kind, since one fault tends to show many times.
class Hazards {
public:
    static constexpr std::size_t kept_per_kind = 5;

    /// Calls `make` only for a hazard that is kept.
    template <typename Make>
    void add(HazardKind kind, Make make) {
        if (++counts_[kind] > kept_per_kind) return;
        Hazard hazard = make();
        hazard.kind = kind;
        keep(std::move(hazard));
    }

    [[nodiscard]] const std::vector<Hazard>& kept() const { return kept_; }
    [[nodiscard]] const std::map<HazardKind, std::size_t>& counts() const { return counts_; }
    [[nodiscard]] std::size_t total() const;

private:
    void keep(Hazard hazard);

    std::vector<Hazard> kept_;  ///< by kind, then as found
    std::map<HazardKind, std::size_t> counts_;
};

}  // namespace vpu
