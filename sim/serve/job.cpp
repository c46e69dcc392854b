#include "sim/serve/job.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <thread>

#include "models/support/limits.h"
#include "sim/io/json.h"
#include "sim/serve/process_group.h"
#include "sim/serve/rejection.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

constexpr Seconds time_between_checks(0.05);

/// The size of each. Files may come and go meanwhile. Links are not followed.
std::map<std::string, std::uint64_t> files_below(const fs::path& folder) {
    std::map<std::string, std::uint64_t> files;
    std::error_code error, gone;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (!fs::is_regular_file(entry->symlink_status(gone))) continue;
        const std::uint64_t bytes = entry->file_size(gone);
        if (!gone) files[entry->path().lexically_relative(folder)] = bytes;
    }
    return files;
}

double bytes_below(const fs::path& folder) {
    double bytes = 0;
    for (const auto& [name, size] : files_below(folder)) bytes += static_cast<double>(size);
    return bytes;
}

/// Hands over at most `bytes`, and tells how many there were. The job may have left a link or a pipe there.
std::uint64_t read_pieces(const fs::path& path, std::uint64_t bytes, const PieceSink& take) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    std::string piece(std::min<std::uint64_t>(bytes, 65536), '\0');
    std::uint64_t done = 0;
    for (ssize_t size = 0; (size = read(file.get(), piece.data(), std::min(piece.size(), bytes - done))) > 0;
         done += size)
        take({piece.data(), static_cast<std::size_t>(size)});
    return done;
}

[[noreturn]] void reject_over_limit(std::string_view excess, double limit, std::string_view unit,
                                    const std::string& name) {
    std::string option = name;
    std::ranges::replace(option, '_', '-');
    throw Rejection(422, name, "the job was stopped: it {} than the limit of {} {} (--{})", excess, limit,
                    unit, option);
}

}  // namespace

ServedJob::ServedJob(const JobSetting& setting, const JobRequest& request, const Leases& files)
    : limits_(setting.options.limits), folder_(setting.folder / "job-") {
    fs::create_directory(results_);
    fs::create_directory(temporary_);

    command_ = {setting.program, "run", link(request.model, files)};
    std::ranges::copy(setting.options.job_arguments, std::back_inserter(command_));
    // Each value is joined to its option, so none can be taken for an option itself.
    const auto add = [&](std::string_view option, const auto& value) {
        command_.push_back(fmt::format("--{}={}", option, value));
    };
    add("uploaded-as", request.model.name);
    for (const JobFile& file : request.inputs) add("input", file.tensor + '=' + link(file, files));
    for (const JobFile& file : request.expected) add("expect", file.tensor + '=' + link(file, files));
    if (!request.config_values.empty()) {
        const std::string path = folder_.path() / "config.yaml";
        if (!(std::ofstream(path) << json_line(request.config_values) + '\n' << std::flush))
            throw std::system_error(errno, std::generic_category(), "cannot write a file of the job");
        client_names_.emplace_back(path, request.config.empty() ? "config_values" : request.config);
        add("config", path);
    } else if (!request.config.empty()) {
        add("config", request.config);
    }
    for (const std::string& assignment : request.overrides) add("set", assignment);
    for (const std::string& shape : request.shapes) add("shape", shape);
    for (const std::string& flag : request.flags) command_.push_back("--" + flag);
    const double cores = std::max(std::thread::hardware_concurrency(), 1U);
    for (const auto& [option, number] : request.numbers)
        add(option, option == "threads" ? std::min(number, cores) : number);
    for (const ResultKind& kind : result_kinds) {
        if (request.results.contains(std::string(kind.name)))
            add(kind.option.substr(2), (results_ / kind.name).string());
    }
    for (const fs::path& folder : {results_, temporary_, folder_.path()})
        client_names_.emplace_back(folder.string() + '/', "");
}

std::string ServedJob::link(const JobFile& file, const Leases& files) {
    const fs::path path =
        folder_.path() /
        (client_names_.empty() ? "model.upload" : fmt::format("tensor-{}.upload", client_names_.size()));
    fs::create_symlink(*files.at(file.sha256), path);
    return client_names_.emplace_back(path, file.name).first;
}

void ServedJob::check_output_size() const {
    std::error_code gone;
    double bytes = bytes_below(results_);
    for (const char* stream : {"stdout", "stderr"}) {
        const std::uintmax_t size = fs::file_size(folder_.path() / stream, gone);
        if (gone) continue;
        if (size > printed_mib * limits::mib)
            throw Rejection(422, "printed_mib", "the job was stopped: it printed more than {} MiB",
                            printed_mib);
        bytes += static_cast<double>(size);
    }
    if (bytes > limits_.output_mib * limits::mib)
        reject_over_limit("wrote more", limits_.output_mib, "MiB", "output_mib");
}

int ServedJob::run(std::atomic<pid_t>& process, const std::function<void(Seconds, int)>& pause) {
    ProcessGroup processes(command_, "TMPDIR=" + temporary_.string(), folder_.path());
    process = processes.leader();
    for (const auto start = std::chrono::steady_clock::now();;) {
        pause(time_between_checks, processes.end_descriptor());
        if (processes.has_ended()) break;
        if (std::chrono::steady_clock::now() - start > Seconds(limits_.job_seconds))
            reject_over_limit("ran longer", limits_.job_seconds, "s", "job_seconds");
        if (processes.holds_more_than(limits_.job_memory_mib * limits::mib - bytes_below(temporary_)))
            reject_over_limit("took more memory", limits_.job_memory_mib, "MiB", "job_memory_mib");
        check_output_size();
    }

    const int status = processes.end(), exit_status = WEXITSTATUS(status);
    if (WIFSIGNALED(status))
        throw Rejection(500, "job_killed", "the job was killed by signal {} ({})", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
    if (exit_status == host_fault_status) {
        constexpr std::string_view lead = "vpu-sim: ";
        const std::string text = in_clients_terms(folder_.path() / "stderr");
        const std::size_t at = text.rfind(lead);
        const std::string rest = at == text.npos ? "it could not write why" : text.substr(at + lead.size());
        throw Rejection(500, "job_failed", "the server failed the job: {}", rest.substr(0, rest.find('\n')));
    }
    if (exit_status > 2) throw Rejection(500, "job_failed", "the job ended with status {}", exit_status);
    check_output_size();
    summarise(exit_status);
    return exit_status;
}

/// In one pass, since a client's name may hold anything.
std::string ServedJob::in_clients_terms(const fs::path& file) const {
    const std::string folder = folder_.path();
    std::string text, result;
    read_pieces(file, printed_mib * limits::mib, [&](std::string_view piece) { text += piece; });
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

void ServedJob::summarise(int exit_status) {
    result_bytes_ = files_below(results_);
    // GTKWave's layout is the one file that names others.
    layout_ = in_clients_terms(results_ / layout_result);
    if (result_bytes_.contains(layout_result)) result_bytes_[layout_result] = layout_.size();
    Json files = Json::array();
    for (const auto& [name, bytes] : result_bytes_) files.push_back({{"name", name}, {"bytes", bytes}});
    summary_ = json_line({{"exit_status", exit_status},
                          {"stdout", in_clients_terms(folder_.path() / "stdout")},
                          {"stderr", in_clients_terms(folder_.path() / "stderr")},
                          {"files", files}}) +
               '\n';
}

std::uint64_t ServedJob::answer_bytes() const {
    std::uint64_t total = summary_.size();
    for (const auto& [name, bytes] : result_bytes_) total += bytes;
    return total;
}

void ServedJob::send_answer(const PieceSink& take) const {
    take(summary_);
    for (const auto& [name, bytes] : result_bytes_) {
        if (name == layout_result) {
            take(layout_);
        } else if (read_pieces(results_ / name, bytes, take) != bytes) {
            throw std::runtime_error("a file of the job cannot be read");
        }
    }
}

}  // namespace vpu
