#pragma once

#include <algorithm>

#include "models/support/units.h"

namespace vpu {

/// A link that carries one request after another. Transfers come in slices, so those that run at the same
/// time take turns and share its rate.
class Bandwidth {
public:
    explicit Bandwidth(double bytes_per_ns) : ps_per_byte_(1e3 / bytes_per_ns) {}

    /// When the link will have carried bytes that arrive at `time`.
    Picoseconds reserve(Picoseconds time, std::uint64_t bytes, double slowdown = 1) {
        const Picoseconds duration = rounded(static_cast<double>(bytes) * ps_per_byte_ * slowdown);
        free_at_ = std::min(std::max(free_at_, time) + duration, max_simulated_time);
        reserved_ = std::min(reserved_ + duration, max_simulated_time);
        return free_at_;
    }

    /// For how long it has carried bytes up to the present `time`.
    [[nodiscard]] Picoseconds busy_until(Picoseconds time) const {
        return reserved_ - std::max<Picoseconds>(free_at_ - time, 0);
    }

private:
    double ps_per_byte_;
    Picoseconds free_at_ = 0, reserved_ = 0;
};

enum class Access : std::uint8_t { read, write };

}  // namespace vpu
