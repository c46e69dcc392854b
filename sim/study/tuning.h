#pragma once

#include <functional>

#include "sim/input/workload.h"

// The search for the options of Intel's compiler that suit a model best.
namespace vpu {

enum class TuningGoal : std::uint8_t { latency, throughput, energy };

inline constexpr std::array<std::string_view, 3> goal_names{"latency", "throughput", "energy"};

struct TrialFigures {
    int tiles = 0;
    double end_to_end_us = 0, throughput_fps = 0, energy_uj = 0;
    double error_factor = 1;  ///< of the goal's figure, as the report of a run has it
};

/// The model, compiled and run one way.
struct TuningTrial {
    CompileSettings settings;  ///< beyond the user's own options
    std::string power_mode;    ///< likewise; empty for the config's
    std::size_t base = 0;      ///< the trial that it adds to
    TrialFigures figures;
    std::string error;  ///< why it has none

    enum class Trouble : std::uint8_t { none, other_inputs, other_results };

    /// What it asks of the caller.
    [[nodiscard]] Trouble trouble() const;
    [[nodiscard]] bool changes_inputs() const { return trouble() != Trouble::none; }
    /// Its options as a shell takes them, after the first `skipped` settings.
    [[nodiscard]] std::string label(std::size_t skipped = 0) const;
};

struct Tuning {
    std::string path, chip;
    TuningGoal goal = TuningGoal::latency;
    int requests = 1;
    std::vector<TuningTrial> trials;  ///< the first has only the user's options
    std::size_t best = 0;
    std::size_t recommended = 0;              ///< the first, unless another beats it by more than the error
    std::vector<std::string> openvino_lines;  ///< that compile the recommended one

    /// How many times better one trial meets the goal than another.
    [[nodiscard]] double gain(std::size_t trial, std::size_t over = 0) const;
    /// The gain that the errors of the two could explain.
    [[nodiscard]] double error(std::size_t trial, std::size_t over = 0) const;
    /// Sets `recommended`. Each further trouble has to be worth itself.
    void recommend();
};

struct TuningRequest {
    WorkloadChoice workload;  ///< an option that it gives is not varied
    TuningGoal goal = TuningGoal::latency;
    std::optional<int> requests;  ///< by default one, and for throughput as many as OpenVINO suggests
};

/// Tries each group of options on top of the best trial so far. `on_start` gets each trial before it is
/// compiled.
Tuning tune(const TuningRequest& request, const std::function<void(const TuningTrial&)>& on_start);

}  // namespace vpu
