#include "sim/report/trace/gtkwave.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "sim/io/user_text.h"
#include "sim/report/trace/signals.h"

namespace vpu {
namespace {

/// In a save file, a line `@flags` in hexadecimal sets how the lines after it are shown.
std::string_view gtkwave_flags(Signal::Type type) {
    switch (type) {
        case Signal::Type::bit: return "28";      // binary
        case Signal::Type::integer: return "24";  // decimal
        case Signal::Type::real: return "88024";  // a step curve, scaled to all of its values
        default: return "20";
    }
}

std::string gtkwave_group(std::string_view title, bool is_open, const Signals& signals,
                          const std::vector<Signals::Index>& members) {
    std::string lines = fmt::format("@{}\n-{}\n", is_open ? "800200" : "c00200", title);
    for (const Signals::Index member : members) {
        const Signal& signal = signals.all[member];
        // GTKWave shows only what follows the last dot, which would be `level` for every FIFO.
        const std::string alias = signal.scope.substr(signal.scope.rfind('.') + 1) + ':' + signal.name;
        lines += fmt::format("@{}\n+{{{}}} {}.{}{}\n", gtkwave_flags(signal.type), alias, signal.scope,
                             signal.name, signal.type == Signal::Type::integer ? "[31:0]" : "");
        if (signal.type == Signal::Type::real) lines += "@20000\n-\n-\n";  // two more rows of height
    }
    return lines + fmt::format("@{}\n-{}\n", is_open ? "1000200" : "1401200", title);
}

std::string absolute_on_one_line(const std::string& path) {
    std::error_code ignored;
    return terminal_safe(std::filesystem::absolute(path, ignored).string());
}

/// With both paths, GTKWave finds the dump even after the two files have moved.
std::string gtkwave_paths(const std::string& vcd_path) {
    return fmt::format("[dumpfile] \"{}\"\n[savefile] \"{}\"\n", absolute_on_one_line(vcd_path),
                       absolute_on_one_line(gtkwave_layout_path(vcd_path)));
}

}  // namespace

std::string gtkwave_layout_path(const std::string& vcd_path) {
    std::filesystem::path path = vcd_path;
    return path.extension() == ".gtkw" ? vcd_path + ".gtkw" : path.replace_extension(".gtkw").string();
}

std::string to_gtkwave_layout(const Report& report, const std::string& vcd_path) {
    // At zoom -z, 200 pixels show 2^z time units. This fits the inference into 1000 pixels.
    const double zoom = std::log2(std::max(static_cast<double>(report.analysis.latencies.device) / 5, 2.0));
    std::string layout = fmt::format(
        "{}[timestart] 0\n[size] 1700 950\n*-{:.6f} -1\n"
        "[treeopen] npu.\n[treeopen] npu.pe_0.\n[sst_width] 200\n[signals_width] 400\n",
        gtkwave_paths(vcd_path), zoom);

    const Signals signals(report);
    layout += gtkwave_group("Inference", true, signals,
                            {signals.running, signals.critical_layer, signals.ddr_gb_s});
    layout += gtkwave_group("Interrupts", true, signals,
                            {signals.interrupt, signals.interrupt_count, signals.host_interrupt});
    for (const EngineUse& use : report.analysis.totals.engines) {
        const Signals::OfEngine& engine = signals.engines.at(use.engine);
        const bool is_open = use.tasks > 0 && (use.engine.unit == 0 || use.engine.kind == EngineKind::dma);
        layout += gtkwave_group(name(use.engine), is_open, signals,
                                {engine.busy, engine.state, engine.task, engine.layer});
    }

    std::vector<Signals::Index> levels;
    for (const auto& [reader, level] : signals.fifo_levels) levels.push_back(level);
    std::vector<Signals::Index> counts;
    for (const auto& [number, barrier] : signals.barriers)
        counts.insert(counts.end(), {barrier.producers, barrier.consumers, barrier.open});
    return layout + gtkwave_group("FIFO levels", false, signals, levels) +
           gtkwave_group("Barriers", false, signals, counts);
}

std::string moved_gtkwave_layout(std::string_view layout, const std::string& vcd_path) {
    return gtkwave_paths(vcd_path).append(layout.substr(std::min(layout.find("[timestart]"), layout.size())));
}

}  // namespace vpu
