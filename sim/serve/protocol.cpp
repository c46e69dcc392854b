#include "sim/serve/protocol.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/io/json.h"
#include "sim/io/text.h"
#include "sim/serve/sha256.h"

namespace vpu {

void to_json(Json& object, const JobFile& file) {
    object = {{"sha256", file.sha256}, {"name", file.name}};
    if (!file.tensor.empty()) object["tensor"] = file.tensor;
}

void from_json(const Json& object, JobFile& file) {
    const std::string sha256 = object.value("sha256", "");
    if (!is_sha256(sha256)) refuse("a file's sha256 must be 64 hex digits in lower case");
    file = {sha256, object.value("name", sha256), object.value("tensor", "")};
}

namespace {

// They keep a job's command line within what the kernel takes.
constexpr std::size_t longest_text_bytes = 4096;
constexpr std::size_t longest_list = 1024;

/// A job with every field that one may have. A list has one item, and null stands for any single value.
Json fullest_job() {
    const Json file = JobFile{"-", "-", "-"}, files = Json::array({file}), texts = Json::array({"-"});
    Json job{{"model", file}, {"inputs", files}, {"expect", files}, {"config", "-"},
             {"set", texts},  {"shapes", texts}, {"results", texts}};
    for (const char* option : job_number_options) job["options"][option] = 0;
    for (const char* option : job_flag_options) job["options"][option] = false;
    // Only parameters pass, so `extends` and the path that it takes do not.
    NpuParameters parameters;
    const ParameterTable table = table_of(parameters);
    for (const Parameter& row : table.rows()) job["config_values"][row.key] = nullptr;
    return job;
}

void require_like(const Json& pattern, const Json& value, const std::string& place) {
    if (pattern.is_object()) {
        if (!value.is_object()) refuse("{} must be an object", place);
        for (const auto& [key, member] : value.items()) {
            if (!pattern.contains(key)) refuse("{} cannot have {}", place, in_quotes(key));
            require_like(pattern[key], member, fmt::format("{}.{}", place, key));
        }
    } else if (pattern.is_array()) {
        if (!value.is_array() || value.size() > longest_list)
            refuse("{} must be a list of at most {} items", place, longest_list);
        for (std::size_t i = 0; i < value.size(); ++i)
            require_like(pattern[0], value[i], fmt::format("{}[{}]", place, i));
    } else if (pattern.is_string()) {
        // A zero would cut an argument short, and an empty value would make its option take the next
        // argument.
        const std::string text = value.is_string() ? value.get<std::string>() : "";
        if (text.empty() || text.size() > longest_text_bytes || text.find('\0') != text.npos)
            refuse("{} must be a string of 1 to {} bytes, none of them zero", place, longest_text_bytes);
    }
    if (pattern.is_number() && !value.is_number()) refuse("{} must be a number", place);
    if (pattern.is_boolean() && !value.is_boolean()) refuse("{} must be true or false", place);
    if (pattern.is_null() && !value.is_primitive())
        refuse("{} must be a string, a number or a boolean", place);
}

}  // namespace

std::string JobRequest::to_json() const {
    Json job{{"model", model},   {"inputs", inputs},   {"expect", expected}, {"config_values", config_values},
             {"set", overrides}, {"results", results}, {"options", numbers}};
    for (const std::string& flag : flags) job["options"][flag] = true;
    if (!shapes.empty()) job["shapes"] = shapes;
    if (!config.empty()) job["config"] = config;
    return json_line(job) + '\n';
}

JobRequest JobRequest::parse(std::string_view json) {
    Json object = Json::parse(json, nullptr, false);
    require_like(fullest_job(), object, "job");
    if (!object.contains("model")) refuse("a job must have a model");
    JobRequest job{.model = object["model"]};
    job.inputs = object.value("inputs", job.inputs);
    job.expected = object.value("expect", job.expected);
    job.config = object.value("config", job.config);
    job.overrides = object.value("set", job.overrides);
    job.shapes = object.value("shapes", job.shapes);
    job.results = object.value("results", job.results);
    for (const auto& [key, value] : object["config_values"].items())
        job.config_values[key] = value.is_string() ? value.get<std::string>() : value.dump();
    for (const auto& [key, value] : object["options"].items()) {
        if (value.is_number()) job.numbers[key] = value;
        if (value.is_boolean() && value.get<bool>()) job.flags.insert(key);
    }

    for (const std::string& name : job.results) {
        if (std::ranges::count(result_kinds, name, &ResultKind::name) == 0)
            refuse("job.results cannot have {}", in_quotes(name));
    }
    const std::vector<std::string> built_in = built_in_configs();
    if (job.config_values.empty() && !job.config.empty() && std::ranges::count(built_in, job.config) == 0) {
        refuse("the config {} is not built in ({}), and there are no config_values", in_quotes(job.config),
               fmt::join(built_in, ", "));
    }
    return job;
}

}  // namespace vpu
