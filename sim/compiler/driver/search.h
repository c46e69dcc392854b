#pragma once

#include "sim/compiler/driver/driver.h"
#include "sim/compiler/management/managed_program.h"

// A chip can run whatever was scheduled for half its tiles or half its CMX. So those schedules are simulated
// beside its own, and doubling either cannot lose what the smaller chip had.
namespace vpu::compiler {

constexpr Pass try_smaller_chips{
    "try-smaller-chips",
    "simulate the schedules for half the tiles or CMX too, and so on, and keep the fastest"};

struct Schedule {
    ManagedProgram managed;
    std::string image;
};

Schedule fastest_schedule(const Network& network, const Target& target, const PassChoice& passes);

/// Simulates the blob in a worker, and refuses one that stalls.
Picoseconds device_latency(const std::string& image, const std::string& name, const NpuParameters& chip);

}  // namespace vpu::compiler
