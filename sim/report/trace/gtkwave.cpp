#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "sim/io/user_text.h"
#include "sim/report/trace/formats.h"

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

std::string gtkwave_group(const Waveform::Group& group, std::span<const Signal> members) {
    const std::string title = terminal_safe(group.title);
    std::string lines = fmt::format("@{}\n-{}\n", group.is_open ? "800200" : "c00200", title);
    for (const Signal& signal : members) {
        // GTKWave shows only what follows the last dot, which would be `level` for every FIFO.
        const std::string alias = signal.scope.substr(signal.scope.rfind('.') + 1) + ':' + signal.name;
        lines += fmt::format("@{}\n+{{{}}} {}.{}{}\n", gtkwave_flags(signal.type), alias, signal.scope,
                             signal.name, signal.type == Signal::Type::integer ? "[31:0]" : "");
        if (signal.type == Signal::Type::real) lines += "@20000\n-\n-\n";  // two more rows of height
    }
    return lines + fmt::format("@{}\n-{}\n", group.is_open ? "1000200" : "1401200", title);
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

std::string to_gtkwave_layout(const Waveform& waveform, const std::string& vcd_path) {
    Picoseconds length = 0;
    for (const Signal& signal : waveform.signals()) length = std::max(length, signal.history.back().time);
    // At zoom -z, 200 pixels show 2^z time units. This fits the dump into 1000 pixels.
    const double zoom = std::log2(std::max(static_cast<double>(length) / 5, 2.0));
    std::string layout = fmt::format(
        "{}[timestart] 0\n[size] 1700 950\n*-{:.6f} -1\n"
        "[treeopen] npu.\n[treeopen] npu.pe_0.\n[sst_width] 200\n[signals_width] 400\n",
        gtkwave_paths(vcd_path), zoom);

    const std::vector<Waveform::Group>& groups = waveform.groups();
    for (std::size_t i = 0; i < groups.size(); ++i) {
        const std::size_t end = i + 1 < groups.size() ? groups[i + 1].first : waveform.signals().size();
        layout += gtkwave_group(
            groups[i], std::span(waveform.signals()).subspan(groups[i].first, end - groups[i].first));
    }
    return layout;
}

std::string moved_gtkwave_layout(std::string_view layout, const std::string& vcd_path) {
    return gtkwave_paths(vcd_path).append(layout.substr(std::min(layout.find("[timestart]"), layout.size())));
}

}  // namespace vpu
