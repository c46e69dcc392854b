#include "models/host/job_scheduler.h"

#include <algorithm>

namespace vpu {

JobScheduler::JobScheduler(const sc_core::sc_module_name& name, const SoftwareLayer& parameters)
    : Block(name), parameters_(parameters) {}

void JobScheduler::run(Address entry, InferenceEvent& inference) {
    for (const std::uint64_t ticket = next_ticket_++; ticket != serving_ || free_devices_.empty();)
        wait(changed_);
    Device* device = free_devices_.front();
    free_devices_.pop_front();
    ++serving_;
    changed_.notify();
    add_span(inference, "waiting for free tiles", Level::firmware);

    processor_.work_in_background_for(from_us(parameters_.submit_us));
    add_span(inference, "job scheduler", Level::firmware);
    device->infer(entry, inference);
    add_span(inference, "runtime, after the last task", Level::firmware);
    processor_.work_in_background_for(from_us(parameters_.complete_us));
    add_span(inference, "job scheduler", Level::firmware);

    free_devices_.push_back(device);
    changed_.notify();
}

void add_span(InferenceEvent& inference, std::string_view item, Level level) {
    const Picoseconds last_end = inference.host.empty() ? inference.submitted : inference.host.back().end;
    const Picoseconds start = std::max(last_end, inference.device_end);
    if (now() > start) inference.host.push_back({item, level, start, now()});
}

}  // namespace vpu
