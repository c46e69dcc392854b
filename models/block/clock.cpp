#include "models/block/clock.h"

#include "models/support/error.h"

namespace vpu {

void sleep_for(Picoseconds duration) {
    if (duration <= 0) return;
    if (duration >= max_simulated_time - now()) {
        refuse("the run passes the limit of {:.0f} s of simulated time", to_us(max_simulated_time) / 1e6);
    }
    sc_core::wait(to_sc_time(duration));
}

}  // namespace vpu
