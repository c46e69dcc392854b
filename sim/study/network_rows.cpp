#include "sim/study/network_rows.h"

#include <fnmatch.h>
#include <algorithm>
#include <boost/algorithm/string/erase.hpp>

#include <filesystem>

#include "models/host/host_parameters.h"
#include "models/support/limits.h"
#include "sim/study/spelling.h"

namespace vpu {
namespace {

constexpr auto metric_spellings = std::to_array<Spelling<RowMetric>>(
    {{"latency", RowMetric::latency}, {"throughput", RowMetric::throughput}, {"device", RowMetric::device}});
constexpr auto time_spellings =
    std::to_array<Spelling<double>>({{"ms", 1e3}, {"us", 1}, {"µs", 1}, {"μs", 1}, {"s", 1e6}});
constexpr auto rate_spellings = std::to_array<Spelling<double>>({{"fps", 1e6}});

std::string harness_of(const CsvRow& row) {
    if (!row.has("harness")) return {};
    std::array<Spelling<std::string_view>, harness_names.size()> spellings;
    std::ranges::transform(harness_names, spellings.begin(),
                           [](std::string_view name) { return std::pair(name, name); });
    return std::string(spelled(row, "harness", spellings));
}

std::optional<Sampling> sampling_of(const CsvRow& row) {
    if (!row.has("statistic")) return std::nullopt;
    const std::string statistic = fold_name(row.text("statistic"));
    const auto is_like = [&](const char* form) {
        return fnmatch(form, statistic.c_str(), FNM_EXTMATCH) == 0;
    };
    constexpr std::size_t longest = 64, most_digits = 9;
    const std::size_t count_at = statistic.find_first_of("0123456789");
    const auto digits = static_cast<std::size_t>(
        std::ranges::count_if(statistic, [](char c) { return c >= '0' && c <= '9'; }));
    if (statistic.size() > longest || digits > most_digits ||
        !is_like(
            "@(mean|median)?(+(_)@(of|over)+(_)@(+([0-9])|*([0-9])*(_)@(images|inferences|runs|samples)))"))
        row.reject("statistic", fmt::format("must be like 'median', 'mean' or 'median of 30', not {}",
                                            in_quotes(row.text("statistic"))));
    if (digits == 0) return std::nullopt;

    const int samples = std::stoi(statistic.substr(count_at));
    if (samples < 1 || samples > limits::samples)
        row.reject("statistic", fmt::format("must be of 1 to {} samples", limits::samples));
    // The published Python benchmarks warm up so often.
    const int usual_warm_ups = row.has("os") && fold_name(row.text("os")).starts_with("windows") ? 6 : 10;
    return Sampling{.is_median = statistic.starts_with("median"),
                    .warm_ups = row.has("warm_ups")
                                    ? static_cast<int>(row.integer("warm_ups", 0, limits::samples))
                                    : usual_warm_ups,
                    .samples = samples};
}

}  // namespace

NetworkRow network_of_row(const CsvRow& row, const std::string& blob_folder) {
    NetworkRow network{.blob = std::filesystem::path(blob_folder) / row.text("blob"),
                       .metric = spelled(row, "metric", metric_spellings),
                       .harness = harness_of(row),
                       .sampling = sampling_of(row)};
    const bool is_rate = network.metric == RowMetric::throughput;
    network.unit_us = is_rate ? spelled(row, "unit", rate_spellings) : spelled(row, "unit", time_spellings);
    if (row.has("requests")) {
        network.requests = static_cast<int>(row.integer("requests", 1, limits::requests));
    } else if (!is_rate) {
        network.requests = 1;
    }
    return network;
}

Workload open_network(const std::string& path) {
    Workload workload = open_workload({path});
    if (workload.scenario) refuse("{}: a row is one network's measurement, and this is a scenario", path);
    if (workload.model.plan)
        refuse("{}: a row is one network's measurement, and this is a model of NPUW", path);
    return workload;
}

std::string preset_of_cpu(std::string_view cpu) {
    // `Intel(R) Core(TM) Ultra 7 155H` is `core-ultra-7-155h`.
    const auto essence = [](std::string_view name) {
        std::string letters = fold_name(name);
        for (const char* filler : {"intel", "core", "\u00a0", "(r)", "(tm)", "®", "™", "processor", "_"})
            boost::erase_all(letters, filler);
        return letters;
    };
    for (const std::string& preset : built_in_configs()) {
        if (essence(preset) == essence(cpu)) return preset;
    }
    return {};
}

}  // namespace vpu
