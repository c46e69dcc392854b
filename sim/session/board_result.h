#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/value_summary.h"
#include "sim/input/tensor.h"

// What a run on a board gives in place of a `Result`. Every time in it is measured.
namespace vpu {

/// A machine with an NPU, as its server describes it.
struct Board {
    std::string name, platform, cpu, os, openvino, driver;
    int tiles = 0;
    bool is_virtual = false;  ///< its NPU is that of `exec`
};

/// A layer as OpenVINO profiles it, in whole microseconds.
struct BoardLayer {
    std::string name, type, engine;
    double latency_us = 0;
    double busy_us = 0;  ///< of all engines together
};

/// Latencies are from end to end.
struct BoardTimes {
    double median_us = 0, least_us = 0, mean_us = 0, most_us = 0;
    std::array<double, 2> range_us{};  ///< of four inferences in five
    double throughput_fps = 0;
    int requests = 1;
    std::int64_t iterations = 0;
};

struct BoardResult {
    Board board;
    BoardTimes times;                ///< of a package's NPU parts together
    std::vector<BoardLayer> layers;  ///< of a profiled blob
    std::vector<Tensor> outputs;
    std::vector<OutputSummary> output_summaries;
    std::vector<std::string> notices;

    // Of a package, whose CPU parts and copies are measured on the client.
    std::vector<std::optional<double>> part_us;
    std::optional<double> cpu_us, copies_us;

    [[nodiscard]] std::optional<double> total_us() const {
        return cpu_us && copies_us ? std::optional(times.median_us + *cpu_us + *copies_us) : std::nullopt;
    }
};

Board read_board(const nlohmann::json& board);

/// All but the tensors, from a board's answer or from a saved report.
BoardResult read_board_report(const nlohmann::json& report);

}  // namespace vpu
