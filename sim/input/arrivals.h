#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "models/support/units.h"

namespace vpu {

/// When a model's requests come.
struct ArrivalPlan {
    enum class Kind : std::uint8_t { closed, periodic, poisson, file };

    Kind kind = Kind::closed;
    int in_flight = 1;  ///< closed
    /// Closed, in a run that has no end: how many there are.
    std::int64_t count = INT64_MAX;
    /// Closed. Above 1, one request runs alone, and then the others begin at so many even steps through an
    /// inference. Groups of tiles that begin together can stay in step for ever, which no real chip is exact
    /// enough for.
    int phases = 1;
    double rate_hz = 0;
    Picoseconds offset = 0;
    std::string path;
    std::vector<Picoseconds> times;  ///< from that file, rising
};

std::string_view name(ArrivalPlan::Kind kind);

/// The column `time_us`, `time_ms` or `time_s` of a CSV file, sorted.
std::vector<Picoseconds> read_arrival_times(const std::string& path);

/// The times of a plan that does not wait for answers.
class ArrivalClock {
public:
    /// Each `stream` has random numbers of its own, so adding a model changes no other's arrivals.
    ArrivalClock(const ArrivalPlan& plan, std::uint64_t seed, std::string_view stream);

    /// Empty once a file has run out.
    std::optional<Picoseconds> next();

private:
    const ArrivalPlan& plan_;
    std::mt19937_64 random_;
    std::size_t count_ = 0;
    double poisson_us_ = 0;
};

}  // namespace vpu
