#include <fmt/format.h>

#include <algorithm>

#include "models/support/words.h"
#include "sim/report/board_report.h"
#include "sim/report/contents.h"
#include "sim/report/table.h"

namespace vpu {
namespace {

std::string board_facts(const Board& board) {
    return fact("Board", fmt::format("{} (NPU {}, {}), on {}, with {}, OpenVINO {} and driver {}", board.name,
                                     board.platform, counted(board.tiles, "tile"), board.cpu, board.os,
                                     board.openvino, board.driver)) +
           fact("Timing", board.is_virtual ? "measured, but on a virtual NPU and not on a chip"
                                           : "measured on the board's NPU");
}

std::string board_layers(std::vector<BoardLayer> layers, bool all) {
    constexpr std::size_t most_rows = 30;
    if (layers.empty())
        return fact("Layers", "are measured only in a profiled blob; give the model itself and --profile");
    std::string footer;
    if (!all && layers.size() > most_rows) {
        footer = fmt::format("These are the {} slowest of {} layers; --all shows each.\n", most_rows,
                             layers.size());
        std::ranges::stable_sort(layers, std::greater(), &BoardLayer::latency_us);
        layers.resize(most_rows);
    }
    std::vector<TextRow> rows;
    rows.reserve(layers.size());
    for (const auto& [name, type, engine, latency_us, busy_us] : layers)
        rows.push_back(
            {name, type, engine, fmt::format("{:.0f}", latency_us), fmt::format("{:.0f}", busy_us)});
    return lay_out({{"Layer"}, {"Type"}, {"Engine"}, number_column("Measured us"), number_column("Busy us")},
                   rows) +
           footer;
}

std::string board_parts(const BoardReport& report) {
    std::vector<TextRow> rows;
    for (const std::optional<double> time_us : report.result.part_us) {
        const std::size_t number = rows.size();
        rows.push_back({std::to_string(number),
                        report.model.parts[number].on_npu() ? "the board's NPU" : "this machine's CPU",
                        std::to_string(report.model.node_count(number)),
                        time_us ? one_decimal(*time_us) : "-"});
    }
    return lay_out({{"Part"}, {"On"}, number_column("Nodes"), number_column("Measured us")}, rows);
}

std::string board_time_facts(const BoardReport& report) {
    const BoardResult& result = report.result;
    const BoardTimes& times = result.times;
    const std::string_view subject = report.model.is_package ? " for the NPU's parts" : "";
    std::string text =
        fact("Measured", fmt::format("{:.1f} us end to end{}, the median of {} after a warm-up",
                                     times.median_us, subject, counted(times.iterations, "inference"))) +
        fact("Spread", fmt::format("four in five took {:.1f} to {:.1f} us, and all {:.1f} to {:.1f}",
                                   times.range_us[0], times.range_us[1], times.least_us, times.most_us)) +
        fact("Throughput", fmt::format("{:.1f} inferences/s{}, measured with {} in flight",
                                       times.throughput_fps, subject, counted(times.requests, "request")));
    if (const auto total_us = result.total_us()) {
        text += fact("Together",
                     fmt::format("{:.1f} us, with {:.1f} for the CPU's parts and {:.1f} for the copies, both "
                                 "measured on this machine",
                                 *total_us, result.cpu_us.value_or(0), result.copies_us.value_or(0)));
    }
    return text;
}

std::string blob_fact(const CompiledModel& model) {
    const Blob& blob = *model.blobs().front();
    return fact("Blob", fmt::format("{} (for NPU {}, {})", model.path, number(blob.platform),
                                    counted(blob.tiles, "tile")));
}

}  // namespace

std::string to_table(const BoardReport& report, bool all) {
    const auto& [model, result] = report;
    std::string text =
        (model.is_package ? package_fact(model) : blob_fact(model)) + board_facts(result.board);
    text += model.is_package ? placement_table(model, all) + '\n' + board_parts(report)
                             : '\n' + board_layers(result.layers, all);
    text += '\n' + board_time_facts(report);
    for (const std::string& notice : result.notices) text += fact("Note", notice);
    return result.output_summaries.empty() ? text : text + '\n' + output_facts(result.output_summaries);
}

}  // namespace vpu
