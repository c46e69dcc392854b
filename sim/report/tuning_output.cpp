#include "sim/report/tuning_output.h"

#include <algorithm>

#include "models/support/words.h"
#include "sim/io/user_text.h"
#include "sim/report/json.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

std::string_view name(TuningGoal goal) { return goal_names.at(static_cast<std::size_t>(goal)); }

std::string tuning_verdict(const Tuning& tuning) {
    const auto& [best, recommended] = std::pair(tuning.best, tuning.recommended);
    if (best == 0) return "Keep the options as given: no trial is better.";
    if (recommended == 0) {
        return fmt::format(
            "Keep the options as given. The best trial is {:.3f} times as good, and the simulation may be "
            "off by "
            "a factor of {:.3f}, so only a chip can tell.",
            tuning.gain(best), tuning.error(best));
    }
    std::string text = fmt::format(
        "Use {}. That is {:.3f} times as good, where the simulation may be off by a factor of "
        "{:.3f}.",
        tuning.trials[recommended].label(), tuning.gain(recommended), tuning.error(recommended));
    if (best != recommended)
        text += fmt::format(" The best trial adds a factor of {:.3f}, which is within the error.",
                            tuning.gain(best, recommended));
    return text;
}

/// What the figures leave out, of the trials that are singled out.
std::vector<std::string> tuning_notices(const Tuning& tuning) {
    std::vector<std::string> notices;
    for (const std::size_t trial : {tuning.recommended, tuning.best}) {
        if (tuning.trials[trial].changes_inputs())
            note_once(notices,
                      "Another type or layout of an input moves work to the caller, whose time is not "
                      "counted here.");
        if (!tuning.trials[trial].power_mode.empty())
            note_once(notices, "What NPU_TURBO and WORKLOAD_TYPE do to the clocks is assumed.");
        for (const CompileSetting& setting : tuning.trials[trial].settings) {
            if (setting.value != "u8") continue;
            note_once(notices,
                      fmt::format("As u8, '{}' holds only whole numbers from 0 to 255. That changes the "
                                  "results, unless the "
                                  "model takes raw pixels or you move its scaling into PrePostProcessor.",
                                  setting.name));
        }
    }
    if (tuning.requests > 1)
        notices.push_back(fmt::format("Keep {} in flight, as with ov.AsyncInferQueue.",
                                      counted(tuning.requests, "request")));
    return notices;
}

TextRow trial_row(const Tuning& tuning, std::size_t index) {
    const TuningTrial& trial = tuning.trials[index];
    const std::string label = fmt::format("{:>2}  {}{}", index + 1,
                                          trial.base == 0 ? "" : fmt::format("as {}, with ", trial.base + 1),
                                          trial.label(tuning.trials[trial.base].settings.size()));
    if (!trial.error.empty()) return {label, "-", "-", "-", "-", "-", "refused"};
    const TrialFigures& figures = trial.figures;
    return {label,
            std::to_string(figures.tiles),
            one_decimal(figures.end_to_end_us),
            one_decimal(figures.throughput_fps),
            one_decimal(figures.energy_uj),
            fmt::format("{:.3f}", tuning.gain(index)),
            index == tuning.recommended ? "recommended"
            : index == tuning.best      ? "best"
                                        : ""};
}

Document trial_json(const Tuning& tuning, std::size_t index) {
    const TuningTrial& trial = tuning.trials[index];
    const bool ran = trial.error.empty();
    const auto figure = [&](auto value) { return ran ? Document(value) : Document(); };
    return {
        {"compile", compile_json(trial.settings)},
        {"set", trial.power_mode.empty() ? Document::object() : Document{{"power.mode", trial.power_mode}}},
        {"changes_inputs", trial.changes_inputs()},
        {"error", ran ? Document() : Document(trial.error)},
        {"tiles", figure(trial.figures.tiles)},
        {"end_to_end_us", figure(trial.figures.end_to_end_us)},
        {"throughput_fps", figure(trial.figures.throughput_fps)},
        {"energy_uj", figure(trial.figures.energy_uj)},
        {"gain_factor", figure(tuning.gain(index))},
        {"error_factor", figure(tuning.error(index))}};
}

}  // namespace

std::string tuning_text(const Tuning& tuning) {
    const std::vector<Column> columns{{"Trial"},
                                      number_column("Tiles"),
                                      number_column("End to end us"),
                                      number_column("Inferences/s"),
                                      number_column("Energy uJ"),
                                      number_column("Gain"),
                                      {""}};
    std::vector<TextRow> rows;
    std::string refusals;
    for (const TuningTrial& trial : tuning.trials) {
        rows.push_back(trial_row(tuning, rows.size()));
        std::string error = trial.error;
        std::ranges::replace(error, '\n', ' ');
        if (!error.empty()) refusals += fact("Refused", fmt::format("{}: {}", trial.label(), error));
    }
    std::string text =
        fact("Model", tuning.path) + fact("Chip", tuning.chip) +
        fact("Goal",
             fmt::format("{}, with {} in flight", name(tuning.goal), counted(tuning.requests, "request"))) +
        '\n' + lay_out(columns, rows) + '\n' + refusals + fact("Verdict", tuning_verdict(tuning));
    for (const std::string& notice : tuning_notices(tuning)) text += fact("Note", notice);
    text += '\n';
    for (const std::string& line : tuning.openvino_lines) text += terminal_safe(line) + '\n';
    return text;
}

std::string tuning_json(const Tuning& tuning) {
    return json_document({{"schema", report_schema},
                          {"model", tuning.path},
                          {"chip", tuning.chip},
                          {"goal", name(tuning.goal)},
                          {"requests", tuning.requests},
                          {"best", tuning.best},
                          {"recommended", tuning.recommended},
                          {"verdict", tuning_verdict(tuning)},
                          {"notices", tuning_notices(tuning)},
                          {"openvino", tuning.openvino_lines}},
                         "trials", tuning.trials.size(),
                         [&](std::size_t index) { return trial_json(tuning, index); });
}

}  // namespace vpu
