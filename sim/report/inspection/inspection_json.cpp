#include <fmt/format.h>

#include "sim/report/inspection/inspect.h"
#include "sim/report/inspection/task_fields.h"

namespace vpu {
namespace {

using Document = nlohmann::ordered_json;

Document tensors_json(const std::vector<BlobTensor>& tensors) {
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

std::string on_one_line(const Document& value) {
    return value.dump(-1, ' ', true, Document::error_handler_t::replace);
}

}  // namespace

std::string inspection_json(const Blob& blob, const Schedule& schedule) {
    Document head{{"schema", inspection_schema},
                  {"path", blob.path},
                  {"container", blob.container},
                  {"network", blob.network},
                  {"platform", std::to_string(number(blob.platform))},
                  {"tiles", blob.tiles},
                  {"management", name(schedule.inference.management)},
                  {"compiler_estimate_us",
                   blob.compiler_estimate_us ? Document(*blob.compiler_estimate_us) : Document()},
                  {"has_layer_names", !blob.names.empty()},
                  {"versions", Document::object()},
                  {"inputs", tensors_json(blob.inputs)},
                  {"outputs", tensors_json(blob.outputs)},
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

    // A line per key and per task: it suits grep and diff, and a million tasks need no tree in memory.
    std::string text = "{\n";
    for (const auto& [key, value] : head.items())
        text += fmt::format(" \"{}\": {},\n", key, on_one_line(value));
    text += " \"tasks\": [";
    for (const ScheduledTask& task : schedule.tasks) {
        text += (&task == schedule.tasks.data() ? "\n  " : ",\n  ") + on_one_line(task_fields(task.event));
    }
    return text + "\n ]\n}\n";
}

}  // namespace vpu
