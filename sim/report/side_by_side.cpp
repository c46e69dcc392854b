#include "sim/report/side_by_side.h"

#include "sim/report/document.h"
#include "sim/report/text_layout.h"

namespace vpu {

PlatformRun platform_run(const std::string& platform, const Report& report) {
    const Result& result = report.result;
    const NpuParameters& chip = report.request.workload.chip;
    PlatformRun run{.platform = platform, .json = to_json(report)};
    run.cells = {chip.name, fmt::format("{} of {}", report.blobs().front().blob.tiles, chip.tiles)};
    if (!result.stall.empty()) {
        run.cells.emplace_back("stalls");
        return run;
    }
    const Latencies& latencies = result.analysis().latencies;
    const auto [low_us, high_us] = result.range_us(Level::end_to_end);
    run.cells.insert(run.cells.end(),
                     {one_decimal(to_us(latencies.device)), one_decimal(to_us(latencies.end_to_end)),
                      fmt::format("{:.0f} to {:.0f}", low_us, high_us), one_decimal(result.throughput_fps)});
    return run;
}

std::string side_by_side_text(const std::string& model, const std::vector<PlatformRun>& runs) {
    const std::vector<Column> columns{{"Platform"},
                                      {"Chip"},
                                      number_column("Tiles"),
                                      number_column("Device us"),
                                      number_column("End to end us"),
                                      number_column("Range us"),
                                      number_column("Inferences/s")};
    std::vector<TextRow> rows;
    for (const PlatformRun& run : runs) {
        TextRow& row = rows.emplace_back(run.error.empty() ? run.cells : TextRow{"failed"});
        row.insert(row.begin(), run.platform);
        row.resize(columns.size());
    }
    return fact("Model", model) + '\n' + lay_out(columns, rows) + '\n' +
           wrapped("",
                   "The range is where a real chip's end-to-end latency lies four times in five. Run one "
                   "platform for its layers and findings.");
}

std::string side_by_side_json(const std::string& model, const std::vector<PlatformRun>& runs) {
    return json_document(
        {{"schema", report_schema}, {"model", model}}, "platforms", runs.size(), [&](std::size_t index) {
            const PlatformRun& run = runs[index];
            return Document{{"platform", run.platform},
                            {"error", run.error.empty() ? Document() : Document(run.error)},
                            {"report", run.error.empty() ? Document::parse(run.json) : Document()}};
        });
}

}  // namespace vpu
