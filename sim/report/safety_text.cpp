#include <fmt/core.h>

#include <set>

#include "models/support/error.h"
#include "models/support/words.h"
#include "sim/io/user_text.h"
#include "sim/report/contents.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

std::string hazard_text(const Hazard& hazard, const SafetyReport& result) {
    std::string text = wrapped(fmt::format("{}: ", name(hazard.kind)), terminal_safe(hazard.what));
    for (const std::string& wait : hazard.waits) text += wrapped("  - ", wait);
    if (!hazard.missing.empty()) text += wrapped("  Missing: ", hazard.missing);
    if (const auto& range = hazard.memory) {
        text += fmt::format("  Bytes: {:#x} to {:#x}{}\n", range->begin, range->end,
                            range->tile ? fmt::format(" in the CMX of tile {}", *range->tile) : "");
    }
    std::set<TaskIndex> shown;
    for (const TaskIndex index : hazard.tasks) {
        if (!shown.insert(index).second) continue;
        const CheckedTask& task = result.named_tasks.at(index);
        text += wrapped(
            fmt::format("  Task {}: ", index),
            fmt::format("{}, {}, in {}", name(task.engine), task.description, terminal_safe(task.layer)));
    }
    return text;
}

std::string hazards_text(const SafetyReport& result) {
    std::string text;
    for (const Hazard& hazard : result.hazards.kept()) text += "\n" + hazard_text(hazard, result);
    for (const auto& [kind, count] : result.hazards.counts()) {
        if (count > Hazards::kept_per_kind)
            text += fmt::format("\n{}: {} more, not shown.\n", name(kind), count - Hazards::kept_per_kind);
    }
    return text;
}

std::string blob_safety_text(const PlacedBlob& placed, const SafetyReport& result) {
    const Blob& blob = placed.blob;
    const auto count = [](std::size_t number, std::string_view noun) {
        return counted(static_cast<std::int64_t>(number), noun);
    };
    const std::size_t total = result.hazards.total();
    std::string text = fmt::format(
        "{}: {}\n",
        terminal_safe(placed.device.empty() ? blob.path : fmt::format("{} on {}", blob.path, placed.device)),
        total == 0 ? "no findings" : count(total, "finding"));
    text += hazards_text(result) + "\n";
    text += wrapped("Schedule     ", fmt::format("{} on NPU {}, with {}", count(result.tasks, "task"),
                                                 number(blob.platform), name(result.management)));
    text += wrapped("Barriers     ", fmt::format("{} virtual on {} of {} physical; {} in use at the peak",
                                                 result.virtual_barriers, result.barriers_used,
                                                 result.barriers_available, result.barriers_at_peak));
    for (const std::string& notice : result.notices) text += wrapped("Notice       ", notice);
    for (const std::string& gap : result.unchecked) text += wrapped("Not checked  ", gap);
    return text;
}

}  // namespace

std::string safety_text(const Workload& workload, std::span<const SafetyReport> results) {
    if (results.empty())
        return terminal_safe(workload.path()) + ": no findings, since no part runs on the NPU\n";
    std::string text;
    const SafetyReport* result = results.data();
    for (const PlacedBlob& placed : workload.blobs())
        text += (text.empty() ? "" : "\n") + blob_safety_text(placed, *result++);
    return text;
}

std::string explain_stall(const Blob& blob, const NpuParameters& parameters) {
    try {
        return hazards_text(check_schedule(blob, parameters));
    } catch (const BadInput&) {
        return {};  // the run stalled before it met the descriptor that is refused
    }
}

}  // namespace vpu
