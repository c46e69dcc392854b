#include "sim/serve/protocol.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/io/text.h"
#include "sim/serve/json_text.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

using Json = nlohmann::json;

// They keep a job's command line within what the kernel takes.
constexpr std::size_t longest_text_bytes = 4096;
constexpr std::size_t longest_list = 1024;

const Json& checked_object(const Json& value, const std::string& place) {
    if (!value.is_object()) refuse("{} must be an object", place);
    return value;
}

const Json& checked_list(const Json& value, const std::string& place) {
    if (!value.is_array() || value.size() > longest_list)
        refuse("{} must be a list of at most {} items", place, longest_list);
    return value;
}

/// A zero would cut an argument short, and an empty value would make its option take the next argument.
std::string checked_text(const Json& value, const std::string& place) {
    std::string text = value.is_string() ? value.get<std::string>() : "";
    if (text.empty() || text.size() > longest_text_bytes || text.find('\0') != text.npos)
        refuse("{} must be a string of 1 to {} bytes, none of them zero", place, longest_text_bytes);
    return text;
}

[[noreturn]] void refuse_field(const std::string& place, const std::string& key) {
    refuse("{} cannot have {}", place, in_quotes(key));
}

JobFile parse_job_file(const Json& object, const std::string& place) {
    JobFile file;
    for (const auto& [key, value] : checked_object(object, place).items()) {
        std::string* text = key == "sha256"   ? &file.sha256
                            : key == "name"   ? &file.name
                            : key == "tensor" ? &file.tensor
                                              : nullptr;
        if (text == nullptr) refuse_field(place, key);
        *text = checked_text(value, fmt::format("{}.{}", place, key));
    }
    if (!is_sha256(file.sha256)) refuse("{}.sha256 must be 64 hex digits in lower case", place);
    if (file.name.empty()) file.name = file.sha256;
    return file;
}

std::vector<JobFile> parse_job_files(const Json& list, const std::string& place) {
    std::vector<JobFile> files;
    for (const Json& item : checked_list(list, place))
        files.push_back(parse_job_file(item, fmt::format("{}[{}]", place, files.size())));
    return files;
}

/// Only parameters pass, so `extends` and the path that it takes do not.
void parse_config_values(const Json& values, JobRequest& job) {
    NpuParameters parameters;
    const ParameterTable table = table_of(parameters);
    for (const auto& [key, value] : checked_object(values, "config_values").items()) {
        if (std::ranges::count(table.rows(), key, &Parameter::key) == 0) refuse_field("config_values", key);
        if (!value.is_primitive()) refuse("config_values.{} must be a string, a number or a boolean", key);
        job.config_values[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
}

void parse_job_options(const Json& options, JobRequest& job) {
    for (const auto& [key, value] : checked_object(options, "options").items()) {
        if (std::ranges::count(job_number_options, key) > 0) {
            if (!value.is_number()) refuse("options.{} must be a number", key);
            job.numbers[key] = value.get<double>();
        } else if (std::ranges::count(job_flag_options, key) > 0) {
            if (!value.is_boolean()) refuse("options.{} must be true or false", key);
            if (value.get<bool>()) job.flags.insert(key);
        } else {
            refuse_field("options", key);
        }
    }
}

void parse_job_field(const std::string& key, const Json& value, JobRequest& job) {
    if (key == "model") {
        job.model = parse_job_file(value, key);
    } else if (key == "inputs") {
        job.inputs = parse_job_files(value, key);
    } else if (key == "expect") {
        job.expected = parse_job_files(value, key);
    } else if (key == "config") {
        job.config = checked_text(value, key);
    } else if (key == "config_values") {
        parse_config_values(value, job);
    } else if (key == "set") {
        for (const Json& item : checked_list(value, key))
            job.overrides.push_back(checked_text(item, "each of set"));
    } else if (key == "shapes") {
        for (const Json& item : checked_list(value, key))
            job.shapes.push_back(checked_text(item, "each of shapes"));
    } else if (key == "options") {
        parse_job_options(value, job);
    } else if (key == "results") {
        for (const Json& item : checked_list(value, key)) {
            const std::string name = checked_text(item, "each of results");
            if (std::ranges::count(result_kinds, name, &ResultKind::name) == 0) refuse_field(key, name);
            job.results.insert(name);
        }
    } else {
        refuse_field("a job", key);
    }
}

Json json_of_file(const JobFile& file) {
    Json object{{"sha256", file.sha256}, {"name", file.name}};
    if (!file.tensor.empty()) object["tensor"] = file.tensor;
    return object;
}

}  // namespace

std::string JobRequest::to_json() const {
    Json job{{"model", json_of_file(model)}, {"set", overrides}, {"results", results}, {"options", numbers}};
    for (const JobFile& file : inputs) job["inputs"].push_back(json_of_file(file));
    for (const JobFile& file : expected) job["expect"].push_back(json_of_file(file));
    for (const std::string& flag : flags) job["options"][flag] = true;
    if (!shapes.empty()) job["shapes"] = shapes;
    if (!config.empty()) job["config"] = config;
    if (!config_values.empty()) job["config_values"] = config_values;
    return json_line(job);
}

JobRequest JobRequest::parse(std::string_view json) {
    const Json object = Json::parse(json, nullptr, false);
    if (!object.is_object()) refuse("a job must be a JSON object");
    JobRequest job;
    for (const auto& [key, value] : object.items()) parse_job_field(key, value, job);
    if (job.model.sha256.empty()) refuse("a job must have a model");
    const std::vector<std::string> built_in = built_in_configs();
    if (job.config_values.empty() && !job.config.empty() && std::ranges::count(built_in, job.config) == 0) {
        refuse("the config {} is not built in ({}), and there are no config_values", in_quotes(job.config),
               fmt::join(built_in, ", "));
    }
    return job;
}

std::string JobSummary::to_line() const {
    Json listed = Json::array();
    for (const File& file : files) listed.push_back({{"name", file.name}, {"bytes", file.bytes}});
    return json_line({{"exit_status", exit_status},
                      {"stdout", standard_output},
                      {"stderr", standard_error},
                      {"files", listed}});
}

JobSummary JobSummary::parse(std::string_view line) {
    try {
        const Json object = Json::parse(line);
        JobSummary summary{object.at("exit_status"), object.at("stdout"), object.at("stderr")};
        for (const Json& file : object.at("files"))
            summary.files.push_back({file.at("name"), file.at("bytes")});
        return summary;
    } catch (const Json::exception&) {
        refuse("it does not start with a job's summary");
    }
}

}  // namespace vpu
