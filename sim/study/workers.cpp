#include "sim/study/workers.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <vector>

#include "models/support/error.h"

namespace vpu {
namespace {

constexpr int job_failed = 2;

[[noreturn]] void serve(int pipe, const std::function<std::string()>& job) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int status = job_failed;
    std::string text;
    try {
        text = job();
        status = 0;
    } catch (const std::bad_alloc&) {
        text = "out of memory";
    } catch (const std::exception& error) {
        text = error.what();
    }
    for (std::string_view rest = text; !rest.empty();) {
        const ssize_t written = write(pipe, rest.data(), rest.size());
        if (written < 0 && errno != EINTR) _exit(1);
        rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
    // Not `exit`: the parent's buffers and static objects are the parent's to finish.
    _exit(status);
}

/// A running job. One that is dropped before it finishes is killed.
class Worker {
public:
    Worker(std::size_t index, const std::function<std::string()>& job) : index_(index) {
        std::array<int, 2> ends{};
        if (::pipe(ends.data()) != 0) refuse("cannot start a worker process: {}", std::strerror(errno));
        process_ = fork();
        if (process_ == 0) serve(ends[1], job);
        const int fork_error = errno;
        close(ends[1]);
        pipe_ = ends[0];
        if (process_ < 0) {
            close(pipe_);
            refuse("cannot start a worker process: {}", std::strerror(fork_error));
        }
    }

    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    ~Worker() {
        close(pipe_);
        if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
    }

    /// Reads what is there; false once the worker has closed its end.
    bool receive() {
        std::array<char, 65536> buffer;  // NOLINT(*-member-init): filled by read
        const ssize_t size = read(pipe_, buffer.data(), buffer.size());
        if (size > 0) text_.append(buffer.data(), size);
        return size > 0 || (size < 0 && errno == EINTR);
    }

    WorkerResult finish() {
        int status = 0;
        while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
        }
        process_ = 0;
        if (WIFSIGNALED(status))
            return {false, fmt::format("the worker process died: {}", strsignal(WTERMSIG(status)))};
        const int code = WEXITSTATUS(status);
        if (code != 0 && code != job_failed)
            return {false, fmt::format("the worker process ended with status {}", code)};
        return {code == 0, std::move(text_)};
    }

    [[nodiscard]] std::size_t index() const { return index_; }
    [[nodiscard]] int pipe() const { return pipe_; }

private:
    std::size_t index_;
    pid_t process_ = 0;
    int pipe_ = -1;
    std::string text_;
};

}  // namespace

int available_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_in_workers(std::size_t count, int parallel, const std::function<std::string(std::size_t)>& job,
                    const std::function<void(std::size_t, WorkerResult)>& take) {
    std::list<Worker> workers;
    for (std::size_t next = 0; next < count || !workers.empty();) {
        for (; next < count && std::ssize(workers) < std::max(parallel, 1); ++next) {
            workers.emplace_back(next, [&] { return job(next); });
        }
        std::vector<pollfd> pipes;
        for (const Worker& worker : workers) pipes.push_back({worker.pipe(), POLLIN});
        if (poll(pipes.data(), pipes.size(), -1) < 0) continue;

        auto worker = workers.begin();
        for (const pollfd& pipe : pipes) {
            if (pipe.revents == 0 || worker->receive()) {
                ++worker;
                continue;
            }
            take(worker->index(), worker->finish());
            worker = workers.erase(worker);
        }
    }
}

}  // namespace vpu
