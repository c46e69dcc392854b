#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/analysis/hazards/check.h"

namespace vpu {
namespace {

using CheckJson = nlohmann::ordered_json;

template <typename Value>
CheckJson value_or_null(const std::optional<Value>& value) {
    return value ? CheckJson(*value) : CheckJson();
}

CheckJson hazard_json(const Hazard& hazard, const SafetyReport& result) {
    CheckJson json{{"kind", name(hazard.kind)},
                   {"what", hazard.what},
                   {"missing", hazard.missing.empty() ? CheckJson() : CheckJson(hazard.missing)},
                   {"waits", hazard.waits},
                   {"tasks", CheckJson::array()},
                   {"barriers", CheckJson::array()},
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
            {{"virtual", value_or_null(barrier.virtual_barrier)}, {"physical", barrier.physical}});
    if (const auto& range = hazard.memory)
        json["memory"] = {{"tile", value_or_null(range->tile)}, {"begin", range->begin}, {"end", range->end}};
    return json;
}

}  // namespace

std::string safety_json(const Blob& blob, const SafetyReport& result) {
    CheckJson json{{"schema", check_schema},
                   {"blob",
                    {{"path", blob.path},
                     {"platform", std::to_string(number(blob.platform))},
                     {"tiles", blob.tiles},
                     {"management", name(result.management)}}},
                   {"findings", CheckJson::array()},
                   {"finding_counts", CheckJson::object()},
                   {"checked", {{"tasks", result.tasks}, {"accesses", result.accesses}}},
                   {"barriers",
                    {{"virtual", result.virtual_barriers},
                     {"physical_available", result.barriers_available},
                     {"physical_used", result.barriers_used},
                     {"physical_at_peak", result.barriers_at_peak}}},
                   {"notices", result.notices},
                   {"not_checked", result.unchecked}};
    for (const Hazard& hazard : result.hazards.kept())
        json["findings"].push_back(hazard_json(hazard, result));
    for (const auto& [kind, count] : result.hazards.counts())
        json["finding_counts"][std::string(name(kind))] = count;
    return json.dump(1, ' ', true, CheckJson::error_handler_t::replace) + "\n";
}

}  // namespace vpu
