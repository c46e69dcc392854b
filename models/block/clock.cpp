#include "models/block/clock.h"

#include "models/support/error.h"

namespace vpu {
namespace {

sc_core::sc_time within_limit(Picoseconds duration) {
    if (duration >= max_simulated_time - now())
        refuse("the run passes the limit of {:.0f} s of simulated time", to_us(max_simulated_time) / 1e6);
    return to_sc_time(duration);
}

}  // namespace

void sleep_for(Picoseconds duration) {
    if (duration > 0) sc_core::wait(within_limit(duration));
}

void notify_at(sc_core::sc_event& event, Picoseconds time) {
    time > now() ? event.notify(within_limit(time - now())) : event.notify();
}

}  // namespace vpu
