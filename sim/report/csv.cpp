#include "sim/report/csv.h"

#include "sim/io/csv_writer.h"
#include "sim/io/user_text.h"

namespace vpu {

std::vector<std::string> layer_columns() {
    return {"name",
            "type",
            "start_us",
            "end_us",
            "latency_us",
            "dpu_us",
            "shave_us",
            "dma_us",
            "bound",
            "kind",
            "serves",
            "firmware_us",
            "stride_penalty_us",
            "ddr_bytes",
            "macs",
            "mac_use_percent"};
}

std::string to_csv(const Report& report) {
    constexpr int to_picoseconds = 6;
    CsvWriter csv;
    csv.cells(layer_columns());
    std::vector<std::string_view> range_faults(report.analysis.layers.size());
    const std::optional<ValueSummary>& values = report.analysis.values;
    if (values) {
        csv.text(range_column);
        if (values->first_underflow) range_faults[*values->first_underflow] = "underflow";
        for (const LayerRange& range : values->ranges) {
            if (range.overflowed > 0) range_faults[range.layer] = "overflow";
        }
    }
    csv.end_row();
    for (std::size_t row = 0; row < range_faults.size(); ++row) {
        const Layer& layer = report.analysis.layers[row];
        const Usage& usage = layer.usage;
        csv.text(terminal_safe(layer.name)).text(terminal_safe(layer.type));
        for (const Picoseconds time : {layer.start, layer.end})
            csv.number(report.us_since_start(time), to_picoseconds);
        for (const Picoseconds time : {layer.latency, usage.dpu, usage.shave, usage.dma})
            csv.number(to_us(time), to_picoseconds);
        csv.text(layer.bound).text(name(layer.kind));
        csv.text(layer.serves ? terminal_safe(report.analysis.layers[*layer.serves].name) : "");
        for (const Picoseconds time : {usage.firmware, usage.stride_penalty})
            csv.number(to_us(time), to_picoseconds);
        csv.number(static_cast<double>(usage.ddr_bytes), 0).number(static_cast<double>(usage.macs), 0);
        csv.number(mac_use_percent(usage), 3);
        if (values) csv.text(range_faults[row]);
        csv.end_row();
    }
    return csv.str();
}

}  // namespace vpu
