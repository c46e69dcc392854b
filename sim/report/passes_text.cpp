#include "sim/compiler/driver/options.h"
#include "sim/report/studies.h"
#include "sim/report/text_layout.h"

namespace vpu {

std::string passes_text() {
    const std::vector<compiler::LevelPass> passes = compiler::all_passes();
    std::size_t width = 0;
    for (const compiler::LevelPass& entry : passes) width = std::max(width, entry.pass.name.size());
    std::string text;
    for (const auto& [level, pass] : passes) {
        text += wrapped(fmt::format("{:{}}  {}  {:3}  ", pass.name, width, level_label(level),
                                    pass.on_by_default ? "on" : "off"),
                        pass.summary);
    }
    return text;
}

std::string ablation_text(const compiler::Ablation& ablation, const compiler::PassChoice& passes) {
    const double chosen_us = to_us(ablation.as_chosen);
    std::vector<TextRow> rows;
    std::string failures;
    for (const auto& [level, pass] : compiler::all_passes()) {
        const auto& [latency, failure] = ablation.switched[rows.size()];
        const bool runs = passes.runs(pass);
        TextRow& row = rows.emplace_back(
            TextRow{std::string(pass.name), level_label(level), runs ? "on" : "off", "-", "-"});
        if (failure) {
            failures += wrapped(
                "", fmt::format("{} {}: {}.", runs ? "Without" : "With", pass.name, failure->message));
            continue;
        }
        row[3] = one_decimal(to_us(latency));
        row[4] = one_decimal(runs ? to_us(latency) - chosen_us : chosen_us - to_us(latency));
        if (row[4] == "-0.0") row[4] = "0.0";
    }
    return fmt::format(
        "Device latency: {:.1f} us. Each pass is switched alone, so their worths do not add up.\n\n{}{}",
        chosen_us,
        lay_out({{"Pass"}, {"Level"}, {"State"}, number_column("Switched us"), number_column("Worth us")},
                rows),
        failures);
}

}  // namespace vpu
