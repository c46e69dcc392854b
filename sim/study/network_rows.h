#pragma once

#include <optional>

#include "sim/input/workload.h"
#include "sim/io/csv_reader.h"

// Rows that describe how a whole network was timed, or would be. docs/how-to/calibrate.md lists the columns.
namespace vpu {

enum class RowMetric : std::uint8_t { latency, throughput, device };

/// Which inferences of a run a figure sums up.
struct Sampling {
    bool is_median = false;
    int warm_ups = 0;
    int samples = 0;
};

struct NetworkRow {
    std::string blob;
    RowMetric metric = RowMetric::latency;
    double unit_us = 1;                ///< for a throughput, the time in which it counts
    std::optional<int> requests;       ///< else as the platform's throughput mode has them
    std::string harness;               ///< empty leaves it to the config
    std::optional<Sampling> sampling;  ///< none for a long run, which is a sustained one
};

NetworkRow network_of_row(const CsvRow& row, const std::string& blob_folder);

/// A blob or a package, on its stock chip.
Workload open_network(const std::string& path);

/// The built-in config of a processor, however its name is spelt; empty if there is none.
std::string preset_of_cpu(std::string_view cpu);

}  // namespace vpu
