#include "sim/serve/job.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "models/support/limits.h"
#include "sim/serve/json_text.h"
#include "sim/serve/process_group.h"
#include "sim/serve/rejection.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

constexpr Seconds time_between_checks(0.05);
/// Unlike its files, what a job prints passes through the server's memory.
constexpr std::uint64_t printed_bytes = 16 * limits::mib;

/// Files may come and go meanwhile. Links are not followed.
std::vector<JobSummary::File> files_below(const fs::path& folder) {
    std::vector<JobSummary::File> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code gone;
        if (!fs::is_regular_file(entry->symlink_status(gone))) continue;
        const std::uint64_t bytes = entry->file_size(gone);
        if (!gone) files.push_back({entry->path().lexically_relative(folder), bytes});
    }
    return files;
}

double bytes_below(const fs::path& folder) {
    double bytes = 0;
    for (const JobSummary::File& file : files_below(folder)) bytes += static_cast<double>(file.bytes);
    return bytes;
}

/// Hands over at most `bytes`, and tells how many there were.
std::uint64_t read_pieces(const fs::path& path, std::uint64_t bytes, const HttpConnection::BodySink& take) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    std::string piece(std::min<std::uint64_t>(bytes, 65536), '\0');
    std::uint64_t done = 0;
    while (done < bytes) {
        const ssize_t size = read(file.get(), piece.data(), std::min(piece.size(), bytes - done));
        if (size <= 0) break;
        take({piece.data(), static_cast<std::size_t>(size)});
        done += size;
    }
    return done;
}

std::string read_job_text(const fs::path& path) {
    std::string text;
    read_pieces(path, printed_bytes, [&](std::string_view piece) { text += piece; });
    return text;
}

void write_job_text(const fs::path& path, std::string_view text) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!file || write(file.get(), text.data(), text.size()) != std::ssize(text))
        throw std::system_error(errno, std::generic_category(), "cannot write a file of the job");
}

[[noreturn]] void reject_over_limit(std::string_view excess, double limit, std::string_view unit,
                                    const std::string& name) {
    std::string option = name;
    std::ranges::replace(option, '_', '-');
    throw Rejection(
        422, name,
        fmt::format("the job was stopped: it {} than the limit of {} {} (--{})", excess, limit, unit, option),
        limit);
}

}  // namespace

JobSetting::JobSetting(fs::path parent_folder, const ServerOptions& options)
    : folder(std::move(parent_folder)),
      program(fs::read_symlink("/proc/self/exe")),
      arguments(options.job_arguments),
      limits(options.limits) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        const std::string name = variable.substr(0, variable.find('='));
        if (name == token_variable || name == "TMPDIR") continue;
        // Jobs work in another folder.
        const bool is_path = name == "VPU_SIM_PYTHON" && variable.find('/') != variable.npos;
        environment.push_back(
            is_path ? fmt::format("{}={}", name, fs::absolute(variable.substr(name.size() + 1)).string())
                    : variable);
    }
}

ServedJob::ServedJob(const JobSetting& setting, const JobRequest& request, const Leases& files)
    : setting_(setting),
      folder_(setting.folder / "job-"),
      results_(folder_.path() / "results"),
      temporary_(folder_.path() / "tmp") {
    fs::create_directory(results_);
    fs::create_directory(temporary_);

    // Each value is joined to its option, so none can be taken for an option itself.
    command_ = {setting.program, "run", link("model", request.model, files),
                "--uploaded-as=" + request.model.name};
    command_.insert(command_.end(), setting.arguments.begin(), setting.arguments.end());
    add_tensors("input", request.inputs, files);
    add_tensors("expect", request.expected, files);
    add_config(request);
    for (const std::string& shape : request.shapes) command_.push_back("--shape=" + shape);
    for (const std::string& flag : request.flags) command_.push_back("--" + flag);
    for (const auto& [option, number] : request.numbers) {
        const double cores = std::max(std::thread::hardware_concurrency(), 1U);
        command_.push_back(
            fmt::format("--{}={}", option, option == "threads" ? std::min(number, cores) : number));
    }
    for (const ResultKind& kind : result_kinds) {
        if (request.results.contains(std::string(kind.name)))
            command_.push_back(fmt::format("{}={}", kind.option, (results_ / kind.name).string()));
    }
    for (const fs::path& folder : {results_, temporary_, folder_.path()})
        client_names_.emplace_back(folder.string() + '/', "");
}

std::string ServedJob::link(const std::string& role, const JobFile& file, const Leases& files) {
    const fs::path path = folder_.path() / (role + ".upload");
    fs::create_symlink(*files.at(file.sha256), path);
    return client_names_.emplace_back(path, file.name).first;
}

void ServedJob::add_tensors(const std::string& option, const std::vector<JobFile>& tensors,
                            const Leases& files) {
    for (const JobFile& file : tensors) {
        const std::string path = link(fmt::format("{}-{}", option, command_.size()), file, files);
        command_.push_back(fmt::format("--{}={}={}", option, file.tensor, path));
    }
}

void ServedJob::add_config(const JobRequest& request) {
    if (!request.config_values.empty()) {
        const fs::path path = folder_.path() / "config.yaml";
        write_job_text(path, json_line(request.config_values));
        client_names_.emplace_back(path, request.config.empty() ? "config_values" : request.config);
        command_.push_back("--config=" + path.string());
    } else if (!request.config.empty()) {
        command_.push_back("--config=" + request.config);
    }
    for (const std::string& assignment : request.overrides) command_.push_back("--set=" + assignment);
}

void ServedJob::check_output_size() const {
    std::error_code ignored;
    double bytes = bytes_below(results_);
    for (const char* stream : {"stdout", "stderr"}) {
        const std::uintmax_t size = fs::file_size(folder_.path() / stream, ignored);
        if (ignored) continue;
        if (size > printed_bytes) {
            throw Rejection(422, "printed_mib", "the job was stopped: it printed more than 16 MiB",
                            printed_bytes / limits::mib);
        }
        bytes += static_cast<double>(size);
    }
    const double limit = setting_.limits.output_mib;
    if (bytes > limit * limits::mib) reject_over_limit("wrote more", limit, "MiB", "output_mib");
}

JobSummary ServedJob::run(JobQueue::Ticket& ticket, const Socket& client) {
    const ServerLimits& limit = setting_.limits;
    std::vector<std::string> environment = setting_.environment;
    environment.push_back("TMPDIR=" + temporary_.string());
    ProcessGroup processes(command_, environment, folder_.path());
    ticket.note_start(processes.leader());

    for (const auto start = std::chrono::steady_clock::now();;) {
        client.watch(time_between_checks, processes.end_descriptor());
        if (processes.has_ended()) break;
        if (std::chrono::steady_clock::now() - start > Seconds(limit.job_seconds))
            reject_over_limit("ran longer", limit.job_seconds, "s", "job_seconds");
        if (processes.holds_more_than(limit.job_memory_mib * limits::mib - bytes_below(temporary_)))
            reject_over_limit("took more memory", limit.job_memory_mib, "MiB", "job_memory_mib");
        check_output_size();
    }

    const int status = processes.end();
    if (WIFSIGNALED(status)) {
        throw Rejection(500, "job_killed",
                        fmt::format("the job was killed by signal {} ({})", WTERMSIG(status),
                                    strsignal(WTERMSIG(status))));
    }
    if (WEXITSTATUS(status) == host_fault_status)
        throw Rejection(500, "job_failed", "the server failed the job: " + last_error());
    if (WEXITSTATUS(status) > 2)
        throw Rejection(500, "job_failed", fmt::format("the job ended with status {}", WEXITSTATUS(status)));
    check_output_size();
    return summarise(WEXITSTATUS(status));
}

/// In one pass, since a client's name may hold anything.
std::string ServedJob::in_clients_terms(const std::string& text) const {
    const std::string folder = folder_.path();
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = text.find(folder, done)) != text.npos;) {
        result.append(text, done, at - done);
        const auto known = std::ranges::find_if(client_names_, [&](const auto& names) {
            return text.compare(at, names.first.size(), names.first) == 0;
        });
        result += known == client_names_.end() ? "." : known->second;
        done = at + (known == client_names_.end() ? folder : known->first).size();
    }
    return result.append(text, done);
}

std::string ServedJob::last_error() const {
    constexpr std::string_view lead = "vpu-sim: ";
    const std::string text = in_clients_terms(read_job_text(folder_.path() / "stderr"));
    const std::size_t at = text.rfind(lead);
    if (at == std::string::npos) return "it could not write why";
    return text.substr(at + lead.size(), text.find('\n', at) - at - lead.size());
}

JobSummary ServedJob::summarise(int exit_status) const {
    // GTKWave's layout is the one file that names others.
    if (const fs::path layout = results_ / layout_result; fs::is_regular_file(layout))
        write_job_text(layout, in_clients_terms(read_job_text(layout)));
    JobSummary summary{exit_status, in_clients_terms(read_job_text(folder_.path() / "stdout")),
                       in_clients_terms(read_job_text(folder_.path() / "stderr")), files_below(results_)};
    std::ranges::sort(summary.files, {}, &JobSummary::File::name);
    return summary;
}

void ServedJob::send(const JobSummary::File& file, Socket& client) const {
    const auto take = [&](std::string_view piece) { client.write(piece); };
    if (read_pieces(results_ / file.name, file.bytes, take) != file.bytes)
        throw std::runtime_error("a file of the job cannot be read");
}

}  // namespace vpu
