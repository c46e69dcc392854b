#include "sim/io/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "models/support/error.h"

namespace vpu {

Child::Child(const std::function<void(const Channel&)>& body) {
    auto [ours, theirs] = Channel::pair();
    process_ = fork();
    if (process_ < 0) refuse<HostFault>("cannot start a process: {}", std::strerror(errno));
    if (process_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body(theirs);
        _exit(0);  // not `exit`: the parent's buffers and static objects are the parent's to finish
    }
    channel_ = std::move(ours);
}

Child::~Child() {
    signal(SIGKILL);
    wait();
}

void Child::signal(int number) const {
    if (process_ > 0) kill(process_, number);
}

bool Child::has_ended() const {
    siginfo_t end{};
    return waitid(P_PID, process_, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid != 0;
}

int Child::wait() {
    channel_ = Channel();  // one that still lives then ends, having nobody to answer
    int status = 0;
    if (process_ > 0) TEMP_FAILURE_RETRY(waitpid(process_, &status, 0));
    process_ = 0;
    return status;
}

std::filesystem::path own_program() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

void become(std::vector<std::string> command) {
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    execvp(words[0], words.data());
}

std::string account_of_end(int status) {
    return WIFSIGNALED(status) ? fmt::format("died: {}", strsignal(WTERMSIG(status)))
                               : fmt::format("ended with status {}", WEXITSTATUS(status));
}

}  // namespace vpu
