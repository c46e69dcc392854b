#include <fmt/core.h>

#include <algorithm>

#include "sim/report/table.h"

namespace vpu {
namespace {

constexpr std::size_t findings_shown = 4;
constexpr std::size_t layers_shown = 3;

std::string places_text(const Analysis& analysis, const Finding& finding) {
    std::string text;
    for (std::size_t i = 0; i < std::min(layers_shown, finding.layers.size()); ++i) {
        const std::string& layer = analysis.layers[finding.layers[i]].name;
        text += fmt::format("{}{} ({:.1f} us)", i == 0 ? "" : ", ", layer, to_us(finding.layer_times[i]));
    }
    return text;
}

}  // namespace

std::string findings_text(const Analysis& analysis, bool all) {
    std::span<const Finding> shown = analysis.findings;
    if (shown.empty()) return {};
    const bool explained = std::ranges::any_of(shown, [](const Finding& f) { return f.saving.has_value(); });
    if (!all && !explained) shown = shown.first(std::min(findings_shown, shown.size()));

    std::string text = explained ? "\nFindings, as read off the critical path and as saved by simulating "
                                   "again without each cost\n"
                                 : "\nFindings, as read off the critical path (--explain simulates each true "
                                   "saving)\n";
    for (const Finding& finding : shown) {
        const double share = to_us(finding.time) / to_us(analysis.latencies.end_to_end);
        text += fmt::format("{:>10.1f} us  {} ({:.1f}% of end to end)", to_us(finding.time), finding.title,
                            100 * share);
        if (finding.saving) text += fmt::format("; true saving {:.1f} us", to_us(*finding.saving));
        text += '\n';
        if (!finding.layers.empty())
            text += wrapped(fmt::format("{:15}In:  ", ""), places_text(analysis, finding));
        for (const Remedy& remedy : finding.remedies)
            text += wrapped(fmt::format("{:15}Try: ", ""), remedy.change);
        if (finding.remedies.empty())
            text += wrapped(fmt::format("{:15}No remedy: ", ""), finding.why_no_remedy);
    }
    return text;
}

}  // namespace vpu
