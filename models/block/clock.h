#pragma once

#include <systemc>

#include "models/support/units.h"

// SystemC's default resolution is one picosecond, so its ticks are our unit of time.

namespace vpu {

inline sc_core::sc_time to_sc_time(Picoseconds time) {
    return sc_core::sc_time::from_value(static_cast<sc_core::sc_time::value_type>(time));
}

inline Picoseconds from_sc_time(const sc_core::sc_time& time) {
    return static_cast<Picoseconds>(time.value());
}

inline Picoseconds now() { return from_sc_time(sc_core::sc_get_curr_simcontext()->time_stamp()); }

/// Suspends the calling thread. Refuses to run past the limit on simulated time.
void sleep_for(Picoseconds duration);

inline void sleep_until(Picoseconds time) { sleep_for(time - now()); }

/// Notifies at once if that time has come. Refuses as `sleep_for` does.
void notify_at(sc_core::sc_event& event, Picoseconds time);

}  // namespace vpu
