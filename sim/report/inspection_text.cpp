#include <fmt/format.h>

#include <map>

#include "models/custom_operators/invocation.h"
#include "models/support/words.h"
#include "sim/input/schedule.h"
#include "sim/report/contents.h"
#include "sim/report/task_fields.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

constexpr std::size_t tasks_shown_per_queue = 3;

std::string summary_text(const Blob& blob, const Schedule& schedule) {
    std::vector<std::string> versions;
    for (const auto& [what, version] : blob.versions) versions.push_back(fmt::format("{} {}", what, version));

    std::string text =
        fact("Blob", fmt::format("{} ({})", blob.path, blob.container)) + fact("Network", blob.network) +
        fact("Platform", fmt::format("NPU {}, {}, {}", number(blob.platform), counted(blob.tiles, "tile"),
                                     name(schedule.inference.management))) +
        fact("Versions", fmt::format("{}", fmt::join(versions, ", "))) +
        fact("Barriers", fmt::format("{} virtual", schedule.inference.barriers.size())) +
        fact("Names", blob.names.empty() ? "none; give the model itself and --profile to get them"
                                         : "of tasks and layers");
    if (blob.compiler_estimate_us)
        text += fact("Compiler", fmt::format("estimates {:.1f} us", *blob.compiler_estimate_us));
    std::set<std::string_view> names;
    for (const ScheduledTask& task : schedule.tasks) names.insert(custom::operator_of(task.event));
    names.erase("");
    if (!names.empty())
        text += fact("Operators", fmt::format("{} (custom; load with --operators)", fmt::join(names, ", ")));
    for (const std::string& notice : blob.notices) text += fact("Note", notice);
    for (const std::string& link : schedule.broken_links) text += fact("Fault", link);
    return text;
}

std::string tensors_text(const Blob& blob) {
    std::vector<TextRow> rows;
    const auto add = [&](const char* direction, const BlobTensor& tensor) {
        rows.push_back({tensor.name, tensor.sizes_of ? "sizes" : direction, std::string(name(tensor.type)),
                        bounds_text(tensor.shape, tensor.dynamic_axes), tensor.layout,
                        std::to_string(tensor.bytes)});
    };
    for (const BlobTensor& tensor : blob.inputs) add("input", tensor);
    for (const BlobTensor& tensor : blob.outputs) add("output", tensor);
    if (blob.profiling_output) add("profiling", *blob.profiling_output);
    return lay_out({{"Tensor"}, {"Use"}, {"Type"}, {"Shape"}, {"Layout"}, {"Bytes", Column::Kind::number}},
                   rows);
}

std::string sections_text(const Blob& blob, bool all) {
    std::vector<TextRow> rows;
    for (const BlobSection& section : blob.sections) {
        if (!all && section.address == 0) continue;
        rows.push_back({section.name, section.type, std::to_string(section.bytes),
                        section.address == 0 ? "-" : fmt::format("{:#x}", section.address)});
    }
    return lay_out(
        {{"Section"}, {"Type"}, {"Bytes", Column::Kind::number}, {"Address", Column::Kind::number}}, rows);
}

std::string task_text(const TaskEvent& task) {
    auto fields = task_fields(task);
    const std::string lead = fmt::format("  {}  ", fields["descriptor"].get<std::string>());
    fields.erase("queue");
    fields.erase("descriptor");
    std::string text;
    for (const auto& [key, value] : fields.items()) {
        if (!value.empty()) text += fmt::format("{}={} ", key, value.dump());
    }
    std::erase(text, '"');
    // Breaks may come between the fields of an operand, but not inside a list of numbers.
    for (std::size_t i = 0; i + 1 < text.size(); ++i) {
        if (text[i] == ',' && std::isalpha(static_cast<unsigned char>(text[i + 1])) != 0) text[i] = ' ';
    }
    return wrapped(lead, text);
}

std::string tasks_text(const Schedule& schedule, bool all) {
    std::map<Engine, std::vector<const TaskEvent*>> queues;
    for (const ScheduledTask& task : schedule.tasks) queues[task.event.engine].push_back(&task.event);

    std::string text;
    for (const auto& [queue, tasks] : queues) {
        const std::size_t shown = all ? tasks.size() : std::min(tasks.size(), tasks_shown_per_queue);
        text += fmt::format("\n{}: {}{}\n", name(queue), counted(std::ssize(tasks), "task"),
                            shown < tasks.size() ? fmt::format(", the first {} shown", shown) : "");
        for (std::size_t i = 0; i < shown; ++i) text += task_text(*tasks[i]);
    }
    return text;
}

std::string scenario_text(const Scenario& scenario) {
    std::string text = fact("Scenario", scenario.path);
    for (const Scenario::Pe& pe : scenario.pes) {
        const Scenario::Device& device = scenario.devices[pe.device];
        text += fact("PE", fmt::format("{}: {} of {} ({})", pe.name, counted(pe.tiles, "tile"), device.name,
                                       device.chip.name));
    }
    std::vector<TextRow> rows;
    for (const Scenario::Model& model : scenario.models) {
        for (const Scenario::Stage& stage : model.stages) {
            rows.push_back({model.name + ": " + stage.name, std::string(name(model.arrivals.kind)),
                            std::string(name(stage.kind)), std::to_string(stage.threads), stage.model.path});
        }
    }
    return text + '\n' +
           lay_out({{"Stage"},
                    {"Arrivals"},
                    {"Kind"},
                    number_column("Threads"),
                    {.heading = "File", .max_width = 60}},
                   rows);
}

}  // namespace

std::string inspection_text(const Workload& workload, bool all) {
    if (workload.scenario) return scenario_text(*workload.scenario);
    if (workload.model.plan) return plan_contents_text(workload.model);
    if (workload.model.is_package) return package_contents_text(workload.model, all);
    const Blob& blob = *workload.model.blobs().front();
    const Schedule schedule = read_schedule(blob);
    return summary_text(blob, schedule) + "\n" + tensors_text(blob) + "\n" + sections_text(blob, all) +
           tasks_text(schedule, all) + (all ? "" : "\n--all shows every section and task.\n");
}

}  // namespace vpu
