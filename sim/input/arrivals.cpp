#include "sim/input/arrivals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/support/error.h"
#include "sim/io/csv_reader.h"

namespace vpu {

std::string_view name(ArrivalPlan::Kind kind) {
    constexpr std::array names{"closed", "periodic", "poisson", "file"};
    return names.at(static_cast<std::size_t>(kind));
}

std::vector<Picoseconds> read_arrival_times(const std::string& path) {
    const CsvTable table = CsvTable::read_file(path);
    for (const auto& [column, us] : {std::pair{"time_us", 1.0}, {"time_ms", 1e3}, {"time_s", 1e6}}) {
        if (!table.has_column(column)) continue;
        std::vector<Picoseconds> times;
        for (const CsvRow& row : table.rows())
            times.push_back(from_us(us * row.number(column, 0, to_us(max_simulated_time) / 2 / us)));
        if (times.empty()) refuse("{}: there are no arrivals below the headings", path);
        std::ranges::sort(times);
        return times;
    }
    refuse("{}: arrivals need a column with the heading time_us, time_ms or time_s", path);
}

ArrivalClock::ArrivalClock(const ArrivalPlan& plan, std::uint64_t seed, std::string_view stream)
    : plan_(plan) {
    std::vector<std::uint64_t> words{seed, seed >> 32};
    for (const char letter : stream) words.push_back(static_cast<unsigned char>(letter));
    std::seed_seq sequence(words.begin(), words.end());
    random_.seed(sequence);
}

std::optional<Picoseconds> ArrivalClock::next() {
    const std::size_t index = count_++;
    if (plan_.kind == ArrivalPlan::Kind::file)
        return index < plan_.times.size() ? std::optional(plan_.offset + plan_.times[index]) : std::nullopt;
    const double period_us = 1e6 / plan_.rate_hz;
    if (plan_.kind == ArrivalPlan::Kind::periodic)
        return plan_.offset + from_us(period_us * static_cast<double>(index));
    // The standard fixes the engine's output but not a distribution's.
    const double uniform = std::ldexp(static_cast<double>(random_() >> 11), -53);
    poisson_us_ -= period_us * std::log1p(-uniform);
    return plan_.offset + from_us(poisson_us_);
}

}  // namespace vpu
