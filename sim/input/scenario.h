#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "models/npu/npu_parameters.h"
#include "sim/input/arrivals.h"
#include "sim/input/compiled_model.h"

namespace vpu {

/// Enough to keep a PE busy while other requests are in the drivers.
constexpr int default_requests_per_pe = 4;

/// The part of a run that is measured. Nothing arrives, and no stage takes a request, after its end. By
/// default a run has no end, and nothing of it is measured.
struct Period {
    Picoseconds from = max_simulated_time - 1, to = max_simulated_time;

    [[nodiscard]] Picoseconds length() const { return to - from; }
    [[nodiscard]] Picoseconds half() const { return from + length() / 2; }
    [[nodiscard]] double share(Picoseconds time) const { return to_us(time) / to_us(length()); }
    [[nodiscard]] bool contains(Picoseconds time) const { return from <= time && time < to; }
    [[nodiscard]] Picoseconds overlap(Picoseconds start, Picoseconds end) const {
        return std::max<Picoseconds>(std::min(end, to) - std::max(start, from), 0);
    }
};

/// An application and the machine that it runs on. Each `place` is a `file:line`.
struct Scenario {
    struct Device {
        std::string name, place;
        std::string config;
        NpuParameters chip;
        bool has_own_ddr = false;
        double link_gb_s = 0;  ///< to the host, with its own DDR
        std::optional<double> switch_us;
        std::optional<double> memory_mib;
    };

    struct Pe {
        std::string name;
        int device = 0;
        int group = 0;  ///< its number on that device
        int tiles = 0;
    };

    struct Stage {
        enum class Kind : std::uint8_t { host, transfer, blob };
        enum class Cargo : std::uint8_t { bytes, inputs, outputs };

        std::string name, place;
        Kind kind = Kind::host;
        int threads = 1;
        std::optional<int> queue;  ///< places to wait in front of it

        Picoseconds time = 0;  ///< host

        Cargo cargo = Cargo::bytes;  ///< transfer
        std::uint64_t bytes = 0;
        double gb_s = 0;

        CompiledModel model;  ///< blob: a blob or a package, whose parts a thread runs in their order
        std::optional<int> blob_index;
        CompileChoice compile;
        std::vector<int> pes;
        std::vector<Picoseconds> cpu_times;  ///< for each part of a package, once they are measured
    };

    struct Model {
        std::string name;
        ArrivalPlan arrivals;
        std::optional<Picoseconds> deadline;
        int priority = 0;
        std::vector<Stage> stages;
    };

    std::string path;
    Period measured;
    Picoseconds trace_from = 0;
    std::uint64_t seed = 1;
    std::optional<int> host_cores;
    std::vector<Device> devices;
    std::vector<Pe> pes;
    std::vector<Model> models;
    std::vector<std::string> notices;

    [[nodiscard]] const Device& device_of(int pe) const { return devices[pes[pe].device]; }
};

/// Opens no blob yet: `load_residents` does.
Scenario read_scenario(const std::string& path, const ConfigChoice& config);

/// The scenario's file and those that it names: blobs, configs and arrival times.
std::vector<std::string> files_of(const Scenario& scenario);

std::string_view name(Scenario::Stage::Kind kind);

}  // namespace vpu
