#include "sim/serve/process_group.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <set>

#include "sim/serve/confinement.h"

namespace vpu {
namespace {

constexpr int cannot_execute = 127;
constexpr int kept_lifeline = STDERR_FILENO + 1;

// The next three run between `fork` and `exec` in a process that has threads, so they must not allocate.

bool open_as(int descriptor, const char* path, int flags) {
    const int opened = open(path, flags, 0600);
    return opened == descriptor || (opened >= 0 && dup2(opened, descriptor) >= 0 && close(opened) == 0);
}

/// Has the kernel kill the caller's whole group once the pipe's other end is closed.
void die_with_pipe(int pipe) {
    fcntl(pipe, F_SETOWN, -getpid());
    fcntl(pipe, F_SETSIG, SIGKILL);
    fcntl(pipe, F_SETFL, O_ASYNC);
}

[[noreturn]] void become_leader(char** command, char** environment, const char* folder, int lifeline,
                                const Confinement& confinement) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    die_with_pipe(lifeline);
    // If the machine runs out of memory between two of our checks, the kernel is to kill a job.
    if (const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)); score) {
        [[maybe_unused]] const ssize_t written = write(score.get(), "1000", 4);
    }
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);

    constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
    if (chdir(folder) == 0 && open_as(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        open_as(STDOUT_FILENO, "stdout", appending) && open_as(STDERR_FILENO, "stderr", appending) &&
        confinement.enter() && dup2(lifeline, kept_lifeline) >= 0) {
        // Sockets, and what the server was started with, such as a pipe that held the token, are not for
        // jobs.
        closefrom(kept_lifeline + 1);
        execve(command[0], command, environment);
    }
    _exit(cannot_execute);
}

/// From a file of /proc with lines like `Pss:  12 kB`. It is 0 once the process is gone.
double bytes_listed(const std::filesystem::path& path, std::string_view label) {
    std::array<char, 8192> text{};
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || read(file.get(), text.data(), text.size() - 1) <= 0) return 0;
    const std::size_t at = std::string_view(text.data()).find(label);
    return at == std::string_view::npos ? 0 : 1024 * std::strtod(&text[at + label.size()], nullptr);
}

/// Files in memory, such as a `Mailbox`, are in no process's own figure unless it maps them.
double memory_file_bytes(const std::vector<std::filesystem::path>& processes) {
    std::set<ino_t> counted;
    double bytes = 0;
    for (const std::filesystem::path& process : processes) {
        std::error_code error;
        for (std::filesystem::directory_iterator file(process / "fd", error), end; !error && file != end;
             file.increment(error)) {
            std::error_code closed;
            struct stat status {};
            if (std::filesystem::read_symlink(*file, closed).native().starts_with("/memfd:") &&
                stat(file->path().c_str(), &status) == 0 && counted.insert(status.st_ino).second)
                bytes += static_cast<double>(status.st_size);
        }
    }
    return bytes;
}

}  // namespace

ProcessGroup::ProcessGroup(std::vector<std::string> command, std::string variable,
                           const std::filesystem::path& folder) {
    const Confinement confinement(folder);
    std::vector<char*> words, variables{variable.data()};
    for (std::string& word : command) words.push_back(word.data());
    for (char** entry = environ; *entry != nullptr; ++entry) variables.push_back(*entry);
    words.push_back(nullptr);
    variables.push_back(nullptr);
    std::array<int, 2> ends{-1, -1};
    const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
    const Descriptor their_end(ends[0]);
    lifeline_ = Descriptor(ends[1]);

    leader_ = has_pipe ? fork() : -1;
    if (leader_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the job");
    if (leader_ == 0) become_leader(words.data(), variables.data(), folder.c_str(), ends[0], confinement);
    setpgid(leader_, leader_);  // whichever of us comes first
    end_descriptor_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, leader_, 0)));
}

bool ProcessGroup::has_ended() const {
    // The leader is left unreaped, which keeps the group's number from being used again before `end`.
    siginfo_t info{};
    return waitid(P_PID, leader_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool ProcessGroup::holds_more_than(double bytes) const {
    std::vector<std::filesystem::path> members;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
        if (process > 0 && getpgid(process) == leader_) members.push_back(entry.path());
    }
    const auto total = [&](const char* file, std::string_view label) {
        double sum = 0;
        for (const std::filesystem::path& member : members) sum += bytes_listed(member / file, label);
        return sum;
    };
    bytes -= memory_file_bytes(members);
    // The first is quick to read, and never below the second.
    return total("status", "\nVmRSS:") > bytes && total("smaps_rollup", "\nPss:") > bytes;
}

int ProcessGroup::end() {
    if (leader_ == 0) return status_;
    kill(-leader_, SIGKILL);
    // The server adopts orphans, so this awaits the leader's descendants too.
    for (int status = 0;;) {
        const pid_t process = waitpid(-leader_, &status, 0);
        if (process == leader_) status_ = status;
        if (process < 0 && errno != EINTR) break;
    }
    leader_ = 0;
    return status_;
}

}  // namespace vpu
