#include "models/block/governor.h"

#include <utility>

namespace vpu {

Governor::Governor(const PowerParameters& parameters)
    : parameters_(parameters),
      ramps_(parameters.first_share() < parameters.final_share()),
      final_slowdown_(1 / parameters.final_share()),
      set_up_(parameters.pace == "cold" ? from_us(parameters.first_run_us) : 0) {}

void Governor::begin_job() {
    keep_awake();
    if (std::exchange(is_asleep_, false)) {
        awake_at_ = now() + from_us(parameters_.wake_us) + std::exchange(set_up_, 0);
        if (parameters_.pace == "occasional") busy_before_ = 0;
    }
    sleep_until(awake_at_);
    if (jobs_++ == 0) busy_since_ = now();
}

void Governor::end_job() {
    if (--jobs_ == 0) busy_before_ += now() - busy_since_;
    allow_sleep();
}

double Governor::ramp_slowdown(Picoseconds time) const {
    return parameters_.slowdown_after(to_us(busy_before_ + time - busy_since_) / 1e3);
}

}  // namespace vpu
