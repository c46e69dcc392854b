#pragma once

#include <optional>
#include <vector>

#include "models/block/block.h"
#include "models/block/governor.h"
#include "models/block/processor.h"
#include "models/host/device.h"
#include "models/host/host_parameters.h"

namespace vpu {

/// A job, as the driver hands it over.
struct Submission {
    Program program;
    int priority = 0;                          ///< higher goes first
    std::uint64_t groups = ~std::uint64_t{0};  ///< a bit for each group of tiles that may run it
    Picoseconds switch_time = 0;               ///< of the firmware, where another program ran last
};

/// The firmware above the runtime. It gives jobs to free groups of tiles by priority, then in order of
/// arrival, and never stops one that runs. A group stays taken while its job is started or ended.
class JobScheduler : public Block {
public:
    /// Which group ran a job, and since when the job held it.
    struct Grant {
        int group = 0;
        Picoseconds since = 0;
        bool switched = false;
        Picoseconds queued = 0;  ///< for how long it waited behind other jobs
    };

    JobScheduler(const sc_core::sc_module_name& name, const SoftwareLayer& parameters,
                 const PowerParameters& power);

    /// Groups are numbered from 0, in the order in which they are added.
    void add(Device& device);

    /// The core that it runs on, which the runtimes share.
    Processor& processor() { return processor_; }

    Governor& governor() { return governor_; }

    /// Blocks until the job is done, and adds its spans to the event.
    Grant run(const Submission& job, InferenceEvent& inference);

    /// The address space of the program that holds the group, if one does.
    [[nodiscard]] std::optional<int> running_space(int group) const;

private:
    struct Waiter {
        const Submission& job;
        std::optional<int> group;
    };

    int await_group(const Submission& job);
    void hand_out_groups();

    const SoftwareLayer& parameters_;
    sc_core::sc_port<Device, 0> groups_{"groups"};
    std::vector<std::optional<int>> last_space_;  ///< by group
    std::vector<int> free_groups_;                ///< the longest free first
    std::vector<Waiter*> waiters_;                ///< in the order of service
    sc_core::sc_event handed_out_;
    Processor processor_;
    Governor governor_;
};

/// Accounts the time since the event's last span, or since the device ended, to `item`.
void add_span(InferenceEvent& inference, std::string_view item, Level level);

}  // namespace vpu
