#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

// What a client and a server say to each other. docs/reference/protocol.md describes it.
namespace vpu {

inline constexpr int protocol_version = 1;
inline constexpr const char* status_path = "/v1/status";
inline constexpr const char* jobs_path = "/v1/jobs";
inline constexpr const char* files_path = "/v1/files/";
inline constexpr const char* token_variable = "VPU_SIM_TOKEN";

/// The options of `run` that a job may have besides its files. None of them names a path.
inline constexpr std::array job_number_options{
    "blob", "requests", "iterations", "jitter", "jitter-spread", "tolerance", "threads", "prompt", "tokens"};
inline constexpr std::array job_flag_options{"all", "explain", "stacked"};

/// Something that a job can be asked to write.
struct ResultKind {
    std::string_view name;    ///< of the file or folder, in the request and in the answer
    std::string_view option;  ///< of `run`
    bool is_folder = false;
};

inline constexpr std::array<ResultKind, 8> result_kinds{{{"report.json", "--json"},
                                                         {"report.csv", "--csv"},
                                                         {"report.html", "--html"},
                                                         {"trace.pftrace", "--perfetto"},
                                                         {"trace.json", "--perfetto"},
                                                         {"trace.vcd", "--vcd"},
                                                         {"outputs", "--output-dir", true},
                                                         {"layers", "--dump-layers", true}}};
/// It comes with `trace.vcd`.
inline constexpr const char* layout_result = "trace.gtkw";

struct JobFile {
    std::string sha256;
    std::string name;    ///< what messages and reports call it; never a path to the server
    std::string tensor;  ///< the input or output that it is for; empty if there is only one
};

struct JobRequest {
    JobFile model;
    std::vector<JobFile> inputs, expected;
    std::string config;  ///< a built-in name, or what messages call `config_values`
    std::map<std::string, std::string> config_values;
    std::vector<std::string> overrides;  ///< each `KEY=VALUE`
    std::vector<std::string> shapes;     ///< each as `--shape` takes it
    std::map<std::string, double> numbers;
    std::set<std::string> flags;
    std::set<std::string> results;

    [[nodiscard]] std::string to_json() const;
    /// Refuses any field, type, option or config key that is not provided for.
    static JobRequest parse(std::string_view json);
};

}  // namespace vpu
