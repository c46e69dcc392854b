#include <fmt/core.h>

#include "sim/report/contents.h"
#include "sim/report/json.h"

namespace vpu {
namespace {

Document hazard_json(const Hazard& hazard, const SafetyReport& result) {
    Document json{{"kind", name(hazard.kind)},
                  {"what", hazard.what},
                  {"missing", hazard.missing.empty() ? Document() : Document(hazard.missing)},
                  {"waits", hazard.waits},
                  {"tasks", Document::array()},
                  {"barriers", Document::array()},
                  {"memory", nullptr}};
    for (const TaskIndex index : hazard.tasks) {
        const CheckedTask& task = result.named_tasks.at(index);
        json["tasks"].push_back({{"index", index},
                                 {"engine", name(task.engine)},
                                 {"descriptor", fmt::format("{:#x}", task.descriptor)},
                                 {"description", task.description},
                                 {"layer", task.layer}});
    }
    for (const BarrierName& barrier : hazard.barriers)
        json["barriers"].push_back(
            {{"virtual", or_null(barrier.virtual_barrier)}, {"physical", barrier.physical}});
    if (const auto& range = hazard.memory)
        json["memory"] = {{"tile", or_null(range->tile)}, {"begin", range->begin}, {"end", range->end}};
    return json;
}

Document blob_safety_json(const Blob& blob, const SafetyReport& result) {
    return {{"blob",
             {{"path", blob.path},
              {"platform", std::to_string(number(blob.platform))},
              {"tiles", blob.tiles},
              {"management", name(result.management)}}},
            {"checked", {{"tasks", result.tasks}, {"accesses", result.accesses}}},
            {"barriers",
             {{"virtual", result.virtual_barriers},
              {"physical_available", result.barriers_available},
              {"physical_used", result.barriers_used},
              {"physical_at_peak", result.barriers_at_peak}}}};
}

void add_new_lines(Document& lines, const std::vector<std::string>& more) {
    for (const std::string& line : more) {
        if (std::count(lines.begin(), lines.end(), line) == 0) lines.push_back(line);
    }
}

}  // namespace

std::string safety_json(const Workload& workload, std::span<const SafetyReport> results) {
    const std::vector<PlacedBlob> blobs = workload.blobs();
    Document json{{"schema", check_schema}};
    if (workload.scenario) {
        json["scenario"] = {{"path", workload.path()}};
    } else if (workload.model.plan) {
        json["model"] = plan_heading(workload.model);
    } else if (workload.model.is_package) {
        json["package"] = package_heading(workload.model);
    } else {
        json.update(blob_safety_json(blobs.front().blob, results.front()));
    }
    Document findings = Document::array(), counts = Document::object(), notices = Document::array(),
             not_checked = Document::array();
    for (std::size_t index = 0; index < blobs.size(); ++index) {
        const SafetyReport& result = results[index];
        for (const Hazard& hazard : result.hazards.kept()) {
            findings.push_back(hazard_json(hazard, result));
            if (workload.scenario)
                findings.back().update({{"blob", blobs[index].blob.path}, {"device", blobs[index].device}});
            if (workload.model.is_package || workload.model.plan) findings.back()["part"] = blobs[index].part;
        }
        for (const auto& [kind, count] : result.hazards.counts()) {
            const std::string key(name(kind));
            counts[key] = counts.value(key, std::size_t{0}) + count;
        }
        add_new_lines(notices, result.notices);
        add_new_lines(not_checked, result.unchecked);
    }
    json.update({{"findings", findings},
                 {"finding_counts", counts},
                 {"notices", notices},
                 {"not_checked", not_checked}});
    return json_document(std::move(json));
}

}  // namespace vpu
