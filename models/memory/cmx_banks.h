#pragma once

#include <algorithm>

#include "models/block/clock.h"

namespace vpu {

/// What a DPU variant or a SHAVE invocation asks of its tile's CMX.
struct CmxUse {
    double bytes = 0;
    double time_share = 0;  ///< the part of the task's time that goes to accesses, which conflicts lengthen
};

/// The banks of one tile, which its DPU, its SHAVEs and the DMAs share. An access meets a busy bank as often
/// as the others keep the banks busy. Times are those for which all banks would be taken.
class CmxBanks {
public:
    /// A task begins, or with a negative `load` ends, to keep this share of the banks busy.
    void add_load(double load) {
        taken_ps_ = taken_ps();
        counted_until_ = now();
        load_ = std::max(load_ + load, 0.0);
    }

    void take_for(double time_ps) { taken_ps_ += time_ps; }

    [[nodiscard]] double load() const { return load_; }
    [[nodiscard]] double taken_ps() const {
        return taken_ps_ + load_ * static_cast<double>(now() - counted_until_);
    }

private:
    double load_ = 0;
    double taken_ps_ = 0;
    Picoseconds counted_until_ = 0;
};

}  // namespace vpu
