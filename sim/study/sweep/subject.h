#pragma once

#include "sim/compiler/driver/driver.h"
#include "sim/session/session.h"
#include "sim/study/sweep/axis.h"

namespace vpu {

/// What all the points of a sweep share.
struct SubjectOptions {
    WorkloadChoice workload;  ///< without its path
    std::optional<int> requests;
};

/// What simulating one point gave. It names no input, so it is the same wherever the files lie.
struct PointResult {
    Metrics figures;
    std::vector<std::string> notices;  ///< sentences on what was assumed
    std::string error;                 ///< why there are no figures; otherwise empty
};

/// One input of a sweep: a workload, or an ONNX model that is lowered once and scheduled for each point's
/// chip, unless an option asks for Intel's compiler. It is read and checked before any worker starts.
class Subject {
public:
    Subject(const std::string& path, const SubjectOptions& options);

    /// Refuses a scenario's key for another input, and keys that the scenario takes at neither end of the
    /// axes.
    void check_axes(std::span<const Axis> axes) const;
    /// The input itself, and the files that it names.
    [[nodiscard]] std::vector<std::string> files() const;
    /// Changes with anything, the settings and the program aside, that could change a result.
    [[nodiscard]] std::string fingerprint() const;
    /// Runs in a process of its own, so it may simulate once and change the object. It may refuse.
    PointResult measure(std::span<const Setting> settings);

private:
    void apply(std::span<const Setting> settings);

    WorkloadChoice choice_;
    Request request_;
    std::optional<compiler::LoweredModel> source_;
    int source_tiles_ = 0;
};

}  // namespace vpu
