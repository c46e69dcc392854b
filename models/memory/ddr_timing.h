#pragma once

#include <memory>

#include "models/memory/bandwidth.h"
#include "models/memory/memory_parameters.h"

namespace vpu {

/// The memory carries reads and writes in turn. The fabric between it and the NPU is narrower, but has a lane
/// for each direction.
class DdrTiming {
public:
    /// Several NPUs, each with lanes of its own, can share one `memory`.
    explicit DdrTiming(const DdrParameters& parameters, std::shared_ptr<Bandwidth> memory = nullptr)
        : memory_(memory ? std::move(memory) : std::make_shared<Bandwidth>(parameters.bandwidth_gb_s)),
          read_lane_(parameters.bandwidth_gb_s * parameters.npu_share),
          write_lane_(read_lane_),
          read_latency_(from_ns(parameters.read_latency_ns)),
          coherent_slowdown_(1 + parameters.snoop_us_per_mb * parameters.bandwidth_gb_s *
                                     parameters.npu_share / 1e3) {}

    /// When an access that arrives at `time` is complete. Writes are posted, so they have no latency.
    /// A coherent read holds the lane while it asks the CPU's caches.
    Picoseconds access(Access access, Picoseconds time, std::uint64_t bytes, bool is_coherent = false) {
        const bool reads = access == Access::read;
        const double slowdown = reads && is_coherent ? coherent_slowdown_ : 1;
        const Picoseconds carried = std::max(
            memory_->reserve(time, bytes), (reads ? read_lane_ : write_lane_).reserve(time, bytes, slowdown));
        return carried + (reads ? read_latency_ : 0);
    }

    [[nodiscard]] const Bandwidth& lane(Access access) const {
        return access == Access::read ? read_lane_ : write_lane_;
    }

private:
    std::shared_ptr<Bandwidth> memory_;
    Bandwidth read_lane_, write_lane_;
    Picoseconds read_latency_;
    double coherent_slowdown_;
};

}  // namespace vpu
