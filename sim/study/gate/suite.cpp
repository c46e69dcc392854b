#include "sim/study/gate/suite.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/settings.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu {
namespace {

constexpr int suite_format = 1;

std::optional<double> optional_limit(const YamlNode& check, std::string_view key) {
    const YamlNode* const limit = check.find(key);
    return limit != nullptr ? std::optional(limit->number(0, 1e15)) : std::nullopt;
}

Check read_check(const YamlNode& node) {
    node.allow_keys({"metric", "layer", "tolerance_percent", "tolerance_absolute", "min", "max"});
    Check check{.place = node.place(),
                .tolerance_percent = optional_limit(node, "tolerance_percent"),
                .tolerance_absolute = optional_limit(node, "tolerance_absolute"),
                .min = optional_limit(node, "min"),
                .max = optional_limit(node, "max")};
    if (const YamlNode* layer = node.find("layer")) check.layer = layer->text();
    check.metric = check.layer && node.find("metric") == nullptr ? std::string(default_layer_metric)
                                                                 : fold_name(node.at("metric").text());
    if (!check.needs_baseline() && !check.min && !check.max)
        node.reject("checks nothing: give it tolerance_percent, tolerance_absolute, min or max");
    if (check.min && check.max && *check.min > *check.max) node.reject("has a min above its max");
    return check;
}

std::vector<Check> read_checks(const YamlNode& owner) {
    std::vector<Check> checks;
    if (const YamlNode* list = owner.find("checks")) {
        std::map<std::string, std::string> first_places;
        for (const YamlNode& node : list->items()) {
            const Check& check = checks.emplace_back(read_check(node));
            if (const auto [first, is_new] = first_places.emplace(check.title(), check.place); !is_new)
                node.reject("has the same metric as the check at " + first->second +
                            ": put all its limits in one");
        }
    }
    return checks;
}

/// Where both check one metric, the entry's check keeps the suite's limits that it does not give itself.
std::vector<Check> combined_checks(const std::vector<Check>& shared, std::vector<Check> own) {
    std::vector<Check> checks;
    for (const Check& general : shared) {
        const auto check = std::ranges::find(own, general.title(), &Check::title);
        if (check == own.end()) {
            checks.push_back(general);
            continue;
        }
        if (!check->needs_baseline()) {
            check->tolerance_percent = general.tolerance_percent;
            check->tolerance_absolute = general.tolerance_absolute;
        }
        if (!check->min) check->min = general.min;
        if (!check->max) check->max = general.max;
    }
    checks.insert(checks.end(), own.begin(), own.end());
    return checks;
}

PlannedRun read_planned_run(const YamlNode& entry) {
    const bool is_scenario = entry.find("scenario") != nullptr;
    for (const char* key : {"blob", "blob_index", "compile", "generation", "requests"}) {
        if (is_scenario && entry.find(key) != nullptr) entry.at(key).reject("does not go with 'scenario'");
    }
    PlannedRun run{
        {.path = entry.at(is_scenario ? "scenario" : "blob").file_path(), .is_scenario = is_scenario}};
    if (const YamlNode* index = entry.find("blob_index"))
        run.workload.blob_index = static_cast<int>(index->integer(0, std::numeric_limits<int>::max()));
    if (const YamlNode* compile = entry.find("compile")) run.workload.compile = read_compile_choice(*compile);
    if (const YamlNode* generation = entry.find("generation"))
        run.workload.generation = read_generation_choice(*generation);
    if (const YamlNode* platform = entry.find("platform")) run.workload.platform = platform->text();
    if (const YamlNode* config = entry.find("config"))
        run.workload.config.name_or_file = config_named_by(*config);
    if (const YamlNode* set = entry.find("set")) {
        for (const Assignment& assignment : assignments_of(*set))
            run.workload.config.overrides.push_back(assignment.text);
    }
    if (const YamlNode* requests = entry.find("requests"))
        run.requests = static_cast<int>(requests->integer(1, limits::requests));
    return run;
}

/// A folder has no extension, whatever dots are in its name.
std::string default_name(const WorkloadChoice& workload) {
    const std::filesystem::path path = workload.path;
    return workload.names_folder() ? (path / "").parent_path().filename() : path.stem();
}

SuiteEntry read_suite_entry(const YamlNode& node, const std::vector<Check>& shared_checks) {
    node.allow_keys({"name", "blob", "scenario", "blob_index", "compile", "generation", "platform", "config",
                     "set", "requests", "checks"});
    SuiteEntry entry{.place = node.place(),
                     .run = read_planned_run(node),
                     .checks = combined_checks(shared_checks, read_checks(node))};
    entry.run.measures_cpu = std::ranges::any_of(
        entry.checks, [](const Check& check) { return check.metric.starts_with("measured_"); });
    const YamlNode* const name = node.find("name");
    entry.name = name != nullptr ? name->text() : default_name(entry.run.workload);
    if (entry.name.empty()) node.reject("needs a name");
    if (entry.checks.empty()) node.reject("has nothing to check: give it, or the suite, a list of 'checks'");
    return entry;
}

}  // namespace

Suite read_suite(const std::string& path) {
    if (is_source_model(path))
        refuse("{}: it is a model; name it as the 'blob' of an entry in a suite", path);
    const YamlNode root = YamlNode::read_file(path);
    root.check_format(suite_format);
    root.allow_keys({"format", "baseline", "checks", "entries"});

    Suite suite{.path = path};
    const YamlNode* const baseline = root.find("baseline");
    suite.baseline_path = baseline != nullptr
                              ? baseline->file_path()
                              : std::filesystem::path(path).replace_extension(".baseline.json").string();
    if (suite.baseline_path == "-") refuse("{}: the baseline must be a file", path);

    const std::vector<Check> shared_checks = read_checks(root);
    std::map<std::string, std::string> first_places;
    for (const YamlNode& node : root.at("entries").items()) {
        const SuiteEntry& entry = suite.entries.emplace_back(read_suite_entry(node, shared_checks));
        if (const auto [first, is_new] = first_places.emplace(entry.name, entry.place); !is_new) {
            node.reject(fmt::format("is called {}, like the entry at {}: give each its own 'name'",
                                    in_quotes(entry.name), first->second));
        }
    }
    if (suite.entries.empty()) root.at("entries").reject("is empty, so there is nothing to check");
    return suite;
}

}  // namespace vpu
