#include "sim/report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "models/support/words.h"

namespace vpu {
namespace {

/// A table with more rows than `long_table` shows only `top_rows` of them.
constexpr std::size_t long_table = 30;
constexpr std::size_t top_rows = 20;

constexpr double least_percent_shown = 0.1;

std::string us_cell(Picoseconds time) { return one_decimal(to_us(time)); }
std::string busy_cell(Picoseconds time) { return time == 0 ? "-" : us_cell(time); }

std::string mac_cell(const Usage& usage) {
    return usage.macs == 0 ? "-" : fmt::format("{:.0f}", mac_use_percent(usage));
}

/// The indices of the `count` layers with the largest measure, largest first.
template <typename Measure>
std::vector<std::size_t> largest_layers(const std::vector<Layer>& layers, std::size_t count,
                                        Measure measure) {
    std::vector<std::size_t> order(layers.size());
    std::iota(order.begin(), order.end(), 0);
    count = std::min(count, order.size());
    std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(count), {},
                              [&](std::size_t i) { return std::pair(-measure(layers[i]), i); });
    order.resize(count);
    return order;
}

std::string header_section(const BlobReport& report, const std::string& path) {
    const Blob& blob = report.blob;
    const ChipSummary& chip = report.run.chip;
    return fact("Blob", fmt::format("{} (for NPU {}, {}, {})", path, number(blob.platform),
                                    counted(blob.tiles, "tile"), chip.management)) +
           chip_fact(chip) + fact("Timing", fmt::format("{} harness, {} pace", chip.harness, chip.pace)) +
           fact("Validation", chip.validation);
}

std::string latency_section(const BlobReport& report, const Result& result) {
    struct Row {
        Level level;
        std::string_view label;
        Picoseconds Latencies::*time;
    };
    static constexpr std::array levels{Row{Level::device, "device", &Latencies::device},
                                       Row{Level::firmware, "firmware", &Latencies::firmware},
                                       Row{Level::end_to_end, "end to end", &Latencies::end_to_end}};

    const std::vector<LatencyItem> items = latency_items(report.run, report.analysis);
    std::string text = fmt::format("{:<12}{:>10}  {:>10}  Made of, in us\n", "Latency",
                                   report.run.chip.pace == "cold" ? "Last us" : "Steady us", "First us");
    std::string_view inner;
    for (const Row& row : levels) {
        std::string parts(inner);
        for (const LatencyItem& item : items) {
            if (item.level == row.level)
                parts += fmt::format("{}{} {}", parts.empty() ? "" : " + ", item.item, us_cell(item.time));
        }
        text += wrapped(
            fmt::format("{:<12}{:>10}  {:>10}  ", row.label, us_cell(report.analysis.latencies.*row.time),
                        us_cell(report.run.first.*row.time)),
            parts);
        inner = row.label;
    }
    if (report.run.requests > 1) {
        text += wrapped(
            "", fmt::format("These are the times of one request among {} in flight. Device is its own run, "
                            "which shares DDR with any that run beside it; the outer levels include its wait "
                            "for the device. "
                            "For the latency of a lone request, leave out --requests.",
                            report.run.requests));
    }
    text += '\n' + range_fact(result);
    if (const LatencySpread& spread = report.run.spread; spread.least.device != spread.most.device) {
        text += fact("Spread", fmt::format("device {} to {} us over {}, with a mean of {}",
                                           us_cell(spread.least.device), us_cell(spread.most.device),
                                           counted(spread.inferences, "steady inference"),
                                           us_cell(spread.mean().device)));
    }
    return text +
           fact("Throughput", fmt::format("{:.1f} inferences/s with {} in flight", report.run.throughput_fps,
                                          counted(report.run.requests, "request")));
}

/// One figure for each engine of a kind, in the order of their numbers.
std::string utilisation_text(const BlobReport& report, EngineKind kind) {
    std::string text;
    for (const EngineUse& use : report.analysis.totals.engines) {
        if (use.engine.kind != kind) continue;
        const std::string label = name(use.engine);
        text += fmt::format("{}{}: {:.0f}%", text.empty() ? "" : ", ", label.substr(label.find(' ') + 1),
                            percent_of_device(report.analysis, use.busy));
    }
    return text;
}

std::string stride_text(const std::vector<Layer>& layers, Picoseconds total) {
    std::string text =
        fmt::format("{} us of DMA time is lost to short strided runs, most in", us_cell(total));
    const char* separator = " ";
    for (const std::size_t i :
         largest_layers(layers, 3, [](const Layer& l) { return l.usage.stride_penalty; })) {
        const Picoseconds penalty = layers[i].usage.stride_penalty;
        if (penalty == 0) break;
        text += fmt::format("{}{} ({} us)", std::exchange(separator, ", "), layers[i].name, us_cell(penalty));
    }
    return text;
}

std::string totals_section(const BlobReport& report) {
    const Totals& totals = report.analysis.totals;
    const TaskCounts& counts = totals.usage.counts;
    std::string text;
    if (const std::optional<double> estimate = report.blob.compiler_estimate_us)
        text += fact(
            "Compiler",
            fmt::format("estimates {:.1f} us on the device; the simulation does not use that", *estimate));
    text += fact("Tasks", fmt::format("{} DMA, {} DPU in {}, {} SHAVE", counts.dma, counts.dpu_invariants,
                                      counted(counts.dpu_variants, "variant"), counts.shave));
    text += fact("DPU busy", utilisation_text(report, EngineKind::dpu));
    if (totals.usage.macs > 0) {
        text +=
            fact("MAC use",
                 fmt::format("{:.1f}% of the DPUs' peak while they are busy, {:.1f}% over the device latency",
                             mac_use_percent(totals.usage), overall_mac_use_percent(report)));
    }
    text += fact("SHAVE busy", utilisation_text(report, EngineKind::shave));
    text += fact("DMA busy", utilisation_text(report, EngineKind::dma));
    text +=
        fact("Moved", fmt::format("DDR to CMX {}, CMX to DDR {}, within CMX {}, within DDR {}",
                                  size_text(totals.bytes.ddr_to_cmx), size_text(totals.bytes.cmx_to_ddr),
                                  size_text(totals.bytes.cmx_to_cmx), size_text(totals.bytes.ddr_to_ddr)));
    text +=
        fact("Barriers",
             fmt::format(
                 "{} in use at the peak; programming them takes {:.1f} us, {:.1f} of it on the critical path",
                 totals.barriers.peak, to_us(totals.barriers.programming),
                 to_us(totals.barriers.programming_on_path)));
    if (percent_of_device(report.analysis, totals.usage.stride_penalty) >= least_percent_shown)
        text += fact("Strides", stride_text(report.analysis.layers, totals.usage.stride_penalty));
    if (const Picoseconds busy = totals.usage.dpu + totals.usage.shave; totals.cmx_conflicts > 0) {
        text += fact(
            "CMX",
            fmt::format("bank conflicts with other engines take {:.1f}% of the DPUs' and SHAVEs' busy time",
                        100 * to_us(totals.cmx_conflicts) / to_us(busy)));
    }
    text += fact("Assumed", fmt::format("{:.1f}% of the device latency rests on unmeasured SHAVE costs, "
                                        "{:.1f}% on assumed densities, and {:.1f}% on the cost of strides",
                                        percent_of_device(report.analysis, totals.on_default_shave_costs),
                                        percent_of_device(report.analysis, totals.on_assumed_densities),
                                        percent_of_device(report.analysis, totals.on_strided_runs)));
    return text;
}

}  // namespace

std::string layer_section(const Report& report, bool all) {
    const Analysis& analysis = report.result.analysis();
    const bool abridged = !all && analysis.layers.size() > long_table;
    std::vector<std::size_t> shown(analysis.layers.size());
    std::iota(shown.begin(), shown.end(), 0);
    if (abridged) shown = largest_layers(analysis.layers, top_rows, [](const Layer& l) { return l.latency; });

    constexpr std::size_t room_beside_types = 20;
    constexpr std::size_t type_width = 11;
    const bool with_types = analysis.named && std::ranges::all_of(shown, [&](std::size_t index) {
                                return analysis.layers[index].name.size() <= room_beside_types;
                            });

    std::vector<TextRow> rows;
    const auto add = [&](const Layer& layer) {
        TextRow& row = rows.emplace_back(TextRow{
            layer.name, us_cell(layer.latency), one_decimal(percent_of_device(analysis, layer.latency)),
            busy_cell(layer.usage.dpu), mac_cell(layer.usage), busy_cell(layer.usage.shave),
            busy_cell(layer.usage.dma), layer.bound});
        // A custom operator's domain would leave no room for its name.
        if (with_types) row.insert(row.begin() + 1, layer.type.substr(all ? 0 : layer.type.rfind('.') + 1));
    };
    const Layer total{.name = "total", .latency = analysis.latencies.device, .usage = analysis.totals.usage};
    Layer other = total;
    for (const std::size_t index : shown) {
        const Layer& layer = analysis.layers[index];
        add(layer);
        other.latency -= layer.latency;
        other.usage.macs -= layer.usage.macs;
        other.usage.done_macs -= layer.usage.done_macs;
        other.usage.peak_macs -= layer.usage.peak_macs;
        for (const auto busy : {&Usage::dpu, &Usage::shave, &Usage::dma})
            other.usage.*busy -= layer.usage.*busy;
    }
    other.name = fmt::format("{} other rows", analysis.layers.size() - shown.size());
    if (abridged) add(other);
    add(total);

    std::vector<Column> columns{{"Layer"},
                                number_column("Latency us"),
                                number_column("%"),
                                number_column("DPU us"),
                                number_column("MAC %"),
                                number_column("SHAVE us"),
                                number_column("DMA us"),
                                {"Bound by"}};
    if (with_types)
        columns.insert(columns.begin() + 1,
                       {.heading = "Type", .max_width = all ? terminal_columns : type_width});

    std::string legend =
        "Latency is a row's share of the critical path. DPU (MAC array), SHAVE (vector cores) and DMA "
        "(copies) are busy times, summed over engines that work in parallel. MAC % is the use of the DPUs' "
        "peak while they are busy.";
    if (abridged)
        legend += " These are the largest rows; --all lists every row in the order in which they run.";
    if (report.result.generation)
        legend += " A row sums all the calls of its blob.";
    else if (!analysis.named)
        legend +=
            " The layers were recovered from the blob's descriptors; for the model's own names, run the "
            "model "
            "with --profile.";
    return lay_out(columns, rows) + '\n' + wrapped("", legend) + roll_up_section(analysis, all);
}

std::string chip_fact(const ChipSummary& chip) {
    return fact("Chip", fmt::format("{} ({} at {:.0f} MHz and {:.2f} V, DDR at {:g} GB/s)", chip.name,
                                    counted(chip.tiles, "tile"), chip.dpu_clock_mhz, chip.volts,
                                    chip.ddr_bandwidth_gb_s));
}

std::string range_fact(const Result& result) {
    const auto [low_us, high_us] = result.range_us(Level::end_to_end);
    return fact("Range", fmt::format("{:.1f} to {:.1f} us end to end on a real chip, four times in five",
                                     low_us, high_us));
}

std::string to_table(const Report& report, bool all) {
    const auto& [request, result] = report;
    if (request.workload.scenario)
        return deployment_table(*request.workload.scenario, result.deployment.value());
    std::string text;
    if (result.generation) {
        text = generation_table(report, all);
    } else if (report.model().is_package) {
        text = package_table(report, all);
    } else {
        const BlobReport own = report.blobs().front();
        const std::string outcome =
            result.stall.empty()
                ? latency_section(own, result)
                : fact("Stalled", "The run did not finish. These figures cover only the tasks that ended.");
        text = header_section(own, report.model().path) + '\n' + layer_section(report, all) + '\n' + outcome +
               energy_facts(report) + totals_section(own);
    }
    for (const std::string& notice : result.notices) text += fact("Note", notice);
    return text + findings_text(result.analysis(), all) + values_text(result.analysis(), all);
}

}  // namespace vpu
