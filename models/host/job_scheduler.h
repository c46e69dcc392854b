#pragma once

#include <deque>

#include "models/block/block.h"
#include "models/block/processor.h"
#include "models/host/device.h"
#include "models/host/host_parameters.h"

namespace vpu {

/// The firmware above the runtime. It gives jobs to free groups of tiles in order of arrival. A group
/// stays taken while its job is started or ended.
class JobScheduler : public Block {
public:
    JobScheduler(const sc_core::sc_module_name& name, const SoftwareLayer& parameters);

    void add(Device& device) { free_devices_.push_back(&device); }

    /// The core that it runs on, which the runtimes share.
    Processor& processor() { return processor_; }

    /// Blocks until the job is done, and adds its spans to the event.
    void run(Address entry, InferenceEvent& inference);

private:
    const SoftwareLayer& parameters_;
    std::deque<Device*> free_devices_;
    std::uint64_t next_ticket_ = 0, serving_ = 0;
    sc_core::sc_event changed_;
    Processor processor_;
};

/// Accounts the time since the event's last span, or since the device ended, to `item`.
void add_span(InferenceEvent& inference, std::string_view item, Level level);

}  // namespace vpu
