#pragma once

#include <deque>
#include <functional>

#include "models/memory/ddr.h"
#include "models/npu/npu.h"
#include "sim/analysis/assumptions.h"
#include "sim/session/deployment.h"
#include "sim/session/energy_meter.h"

namespace vpu {

/// The host's cores. Threads get one in the order in which they ask, and keep it until they are done.
class HostCores {
public:
    HostCores(std::optional<int> count, const Period& measured) : count_(count), measured_(measured) {}

    /// Runs `work` on a core. Returns the wait for it.
    Picoseconds run(const std::function<void()>& work);

    [[nodiscard]] double utilisation() const;

private:
    std::optional<int> count_;
    const Period& measured_;
    std::uint64_t asked_ = 0, done_ = 0;
    sc_core::sc_event freed_;
    double busy_ps_ = 0;
};

/// The host and its devices: all that the models of a scenario share.
class Machine : public Block {
public:
    /// What one request to a stage cost.
    struct Execution {
        Picoseconds waited = 0;  ///< for cores and tiles
        Picoseconds held = 0;    ///< its PE, within the measured period
        Picoseconds on_device = 0;
        bool is_warm = true;  ///< in its clocks and its caches
    };

    Machine(const sc_core::sc_module_name& name, const Scenario& scenario, const Instruments& instruments,
            Deployment& deployment);

    [[nodiscard]] const Scenario& scenario() const { return scenario_; }
    [[nodiscard]] const Instruments& instruments() const { return instruments_; }
    Deployment& deployment() { return deployment_; }
    HostCores& cores() { return cores_; }

    /// Blocks while a host thread copies within the shared DDR.
    void copy(std::uint64_t bytes, double gb_s);

    /// Blocks until one of the stage's blobs has run, and adds to `cost`. `label` says for whom, in the log.
    void execute(const Blob& blob, const Scenario::Stage& stage, int priority, ActivityLog::Activity label,
                 Execution& cost);

    /// The resources that hold up a thread of this stage.
    [[nodiscard]] std::vector<int> resources_of(const Scenario::Stage& stage) const;

    [[nodiscard]] ChipSummary first_chip() const;

    /// The named PEs that have a job, each with its blob.
    [[nodiscard]] std::vector<std::string> describe_jobs();
    [[nodiscard]] std::vector<std::string> describe_stall() const;

    /// Fills in the figures of devices, PEs and shared resources, after the run.
    void finish();

private:
    /// A device. It takes its own events, unless the run has a sink.
    struct Unit : Sink {
        Unit(Machine& owner, const NpuParameters& chip)
            : machine(owner), meter(chip, owner.scenario_.measured) {}

        void record(const TaskEvent& event) override;
        void record(const BarrierEvent& /*event*/) override {}
        void record(const FifoEvent& /*event*/) override {}
        void record(const InferenceEvent& /*event*/) override {}

        Machine& machine;
        EnergyMeter meter;
        std::unique_ptr<Npu> npu;
        std::unique_ptr<Ddr> ddr;
        std::shared_ptr<Bandwidth> memory;
        std::vector<Bandwidth> link;  ///< to the device and back; empty with shared DDR
        int link_resource = -1;
        int outstanding = 0;
        std::uint64_t last_chosen = 0;
    };

    /// A running total of busy time. A resource is as busy as the busiest of its gauges.
    struct Gauge {
        int resource = 0;
        std::function<Picoseconds()> busy_time;
    };

    struct PeTally {
        int track = 0;
        Picoseconds held = 0, executing = 0;
    };

    void add_device(int number);
    int add_resource(std::string name, std::string_view kind, std::vector<int> waits_for = {});
    int add_memory(std::string name, const std::shared_ptr<Bandwidth>& memory, double gb_s);
    void read_gauges();
    int choose_device(const Scenario::Stage& stage);
    void cross_link(Unit& unit, int direction, std::uint64_t bytes);
    void tally(int pe, const JobScheduler::Grant& grant, const InferenceEvent& inference,
               ActivityLog::Activity label);

    Deployment& deployment_;
    const Scenario& scenario_;
    const Instruments& instruments_;
    std::vector<Blob*> residents_;  ///< by address space
    HostCores cores_;
    std::optional<int> cores_resource_;
    std::shared_ptr<Bandwidth> shared_memory_;
    std::optional<int> shared_memory_resource_;
    std::vector<std::pair<int, double>> memories_;  ///< resource, and its GB/s
    std::deque<Unit> units_;
    std::vector<PeTally> pes_;
    std::vector<Gauge> gauges_;
    std::uint64_t inferences_ = 0;
    Assumptions assumptions_;
};

}  // namespace vpu
