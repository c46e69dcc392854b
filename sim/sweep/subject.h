#pragma once

#include <memory>
#include <optional>

#include "sim/input/config.h"
#include "sim/sweep/axis.h"
#include "sim/sweep/outcome.h"

namespace vpu {

struct Blob;
struct NpuParameters;

/// What all the points of a sweep share.
struct SubjectOptions {
    ConfigChoice config;
    std::optional<int> requests;
    std::optional<int> blob_index;
    std::vector<std::string> shapes;  ///< of ONNX models, each as `--shape` takes it
};

/// One input of a sweep. It is read and checked once, before any worker starts. For a new kind of input,
/// derive from this and tell it apart in `open_subject`.
class Subject {
public:
    virtual ~Subject() = default;

    /// The input itself, and the files that it names.
    [[nodiscard]] virtual std::vector<std::string> files() const = 0;

    /// Changes with anything, the settings and the program aside, that could change an outcome.
    [[nodiscard]] virtual std::string fingerprint() const = 0;

    /// Runs in a process of its own, so it may simulate once and change the object. It may refuse.
    virtual Outcome measure(std::span<const Setting> settings) = 0;
};

/// Tells the kind of input by the file's content.
std::unique_ptr<Subject> open_subject(const std::string& path, const SubjectOptions& options);

std::unique_ptr<Subject> open_blob_subject(const std::string& path, const SubjectOptions& options);
std::unique_ptr<Subject> open_scenario_subject(const std::string& path, const SubjectOptions& options);
std::unique_ptr<Subject> open_model_subject(const std::string& path, const SubjectOptions& options);

Outcome measure_blob(Blob& blob, const NpuParameters& chip, int requests);

/// What latency is weighed against, summed over a machine's chips.
struct HardwareCosts {
    double macs_per_cycle = 0, cmx_bytes = 0, ddr_bandwidth_gb_s = 0;

    void add_tiles(const NpuParameters& chip);
    void add_ddr(const NpuParameters& chip);
    void add_to(Outcome& outcome) const;
};

}  // namespace vpu
