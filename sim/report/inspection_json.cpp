#include <fmt/format.h>

#include "sim/input/schedule.h"
#include "sim/report/contents.h"
#include "sim/report/task_fields.h"

namespace vpu {
namespace {

constexpr int inspection_schema = 1;

Document blob_tensors_json(const std::vector<BlobTensor>& tensors) {
    Document list = Document::array();
    for (const BlobTensor& tensor : tensors) {
        Document dynamic_axes = Document::array();
        for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
            if (tensor.is_dynamic_along(axis)) dynamic_axes.push_back(axis);
        }
        list.push_back({{"name", tensor.name},
                        {"type", name(tensor.type)},
                        {"shape", tensor.shape},
                        {"dynamic_axes", dynamic_axes},
                        {"sizes_of", tensor.sizes_of ? Document(tensors[*tensor.sizes_of].name) : Document()},
                        {"layout", tensor.layout},
                        {"bytes", tensor.bytes},
                        {"address", fmt::format("{:#x}", tensor.address)}});
    }
    return list;
}

std::string scenario_contents_json(const Workload& workload) {
    Document stages = Document::array();
    for (const Scenario::Model& model : workload.scenario.value().models) {
        for (const Scenario::Stage& stage : model.stages) {
            stages.push_back({{"model", model.name},
                              {"name", stage.name},
                              {"kind", name(stage.kind)},
                              {"threads", stage.threads},
                              {"blob", stage.model.path.empty() ? Document() : Document(stage.model.path)}});
        }
    }
    return json_document({{"schema", inspection_schema},
                          {"scenario", {{"path", workload.path()}}},
                          {"files", workload.files()},
                          {"stages", stages}});
}

}  // namespace

std::string inspection_json(const Workload& workload) {
    if (workload.scenario) return scenario_contents_json(workload);
    if (workload.model.plan) return plan_contents_json(workload.model);
    if (workload.model.is_package) return package_contents_json(workload.model);
    const Blob& blob = *workload.model.blobs().front();
    const Schedule schedule = read_schedule(blob);
    Document head{{"schema", inspection_schema},
                  {"path", blob.path},
                  {"container", blob.container},
                  {"network", blob.network},
                  {"platform", std::to_string(number(blob.platform))},
                  {"tiles", blob.tiles},
                  {"management", name(schedule.inference.management)},
                  {"compiler_estimate_us", or_null(blob.compiler_estimate_us)},
                  {"has_layer_names", !blob.names.empty()},
                  {"versions", Document::object()},
                  {"inputs", blob_tensors_json(blob.inputs)},
                  {"outputs", blob_tensors_json(blob.outputs)},
                  {"sections", Document::array()},
                  {"barriers", Document::array()},
                  {"notices", blob.notices},
                  {"broken_links", schedule.broken_links}};
    for (const auto& [what, version] : blob.versions) head["versions"][what] = version;
    for (const BlobSection& section : blob.sections) {
        head["sections"].push_back({{"name", section.name},
                                    {"type", section.type},
                                    {"bytes", section.bytes},
                                    {"address", fmt::format("{:#x}", section.address)}});
    }
    for (const VirtualBarrier& barrier : schedule.inference.barriers) {
        head["barriers"].push_back({{"physical", barrier.physical},
                                    {"producers", barrier.producers},
                                    {"consumers", barrier.consumers}});
    }

    return json_document(std::move(head), "tasks", schedule.tasks.size(),
                         [&](std::size_t task) { return task_fields(schedule.tasks[task].event); });
}

}  // namespace vpu
