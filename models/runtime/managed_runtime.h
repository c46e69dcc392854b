#pragma once

#include "models/runtime/runtime.h"

namespace vpu {

/// Workload management, on 4000 and later: the schedule fetches its own descriptors.
///
/// Partial: each consumed barrier makes the runtime load a later use into that barrier's FIFO, and enqueue
/// the barrier's work items. Full: the runtime enqueues the DMA lists, and DMAs do all the rest.
class ManagedRuntime : public Runtime {
public:
    ManagedRuntime(const sc_core::sc_module_name& name, const RuntimeParameters& parameters, Context& context)
        : Runtime(name, parameters, context) {}

    void describe_wait(std::vector<std::string>& lines) const override;

private:
    void begin() override;
    void on_consumed(std::uint32_t virtual_barrier) override;
    bool advance() override;
    [[nodiscard]] bool has_enqueued_all() const override {
        return next_item_ == inference_.work_items.size();
    }

    void top_up(std::uint32_t& upcoming);

    std::array<std::uint32_t, 256> upcoming_{};  ///< per physical barrier, the next use to load
    std::vector<bool> released_;                 ///< per work item
    std::size_t next_item_ = 0;
};

}  // namespace vpu
