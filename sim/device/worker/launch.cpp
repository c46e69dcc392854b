#include "sim/device/worker/launch.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <random>
#include <thread>

#include "sim/device/protocol/messages.h"
#include "sim/device/protocol/rendezvous.h"
#include "sim/device/worker/worker.h"
#include "sim/io/child.h"

namespace vpu::device {
namespace {

/// It holds nothing but the driver, so it changes no other library of the application.
std::string driver_folder() {
    // A build folder, and any installation.
    for (const char* place : {"device", "../libexec/vpu-sim/device"}) {
        std::error_code error;
        const auto file = canonical(own_program().parent_path() / place / "libze_loader.so.1", error);
        if (error) continue;
        if (file.native().find_first_of(":;") != std::string::npos)
            refuse("{} cannot be put in LD_LIBRARY_PATH; move vpu-sim to a path without ':' and ';'",
                   file.native());
        return file.parent_path();
    }
    refuse("exec needs libexec/vpu-sim/device/libze_loader.so.1, which is installed with the program");
}

Descriptor listen_for_drivers() {
    const std::string name = fmt::format("vpu-sim-{}-{:x}", getpid(), std::random_device()());
    Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (bind(listener.get(), SocketAddress(name).get(), SocketAddress::bytes) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0)
        refuse<HostFault>("cannot open the virtual NPU's socket: {}", std::strerror(errno));
    setenv(socket_variable, name.c_str(), 1);
    return listener;
}

void reap_orphans(const Child& command, const Child& worker) {
    for (siginfo_t end{}; waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == 0; end = {}) {
        if (end.si_pid == 0 || end.si_pid == command.id() || end.si_pid == worker.id()) return;
        waitpid(end.si_pid, nullptr, 0);
    }
}

/// Wine's server takes half a second to notice that it is done. It may also serve another run, and the
/// command may have meant a daemon to stay, so none is killed.
void await_orphans() {
    const auto deadline = Clock::now() + std::chrono::seconds(2);
    while (waitpid(-1, nullptr, WNOHANG) >= 0 && Clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

/// Waits for the command, and passes on to it the signals that would end this process.
int run_command(const std::vector<std::string>& words, const std::string& library_folder,
                const Child& worker) {
    sigset_t watched, before;
    sigemptyset(&watched);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
        sigaddset(&watched, signal);
    sigprocmask(SIG_BLOCK, &watched, &before);

    Child command([&](const Channel& launcher) {
        sigprocmask(SIG_SETMASK, &before, nullptr);
        std::signal(SIGPIPE, SIG_DFL);
        const char* others = std::getenv("LD_LIBRARY_PATH");
        const bool has_others = others != nullptr && *others != 0;
        setenv("LD_LIBRARY_PATH", (has_others ? library_folder + ':' + others : library_folder).c_str(), 1);
        become(words);
        launcher.send(std::strerror(errno));
    });
    if (const auto error = command.channel().receive())
        refuse("cannot run {}: {}", words.front(), error->at(0));

    for (siginfo_t cause{}; !command.has_ended();) {
        const int signal = sigwaitinfo(&watched, &cause);
        // What the terminal sends has reached the command too.
        if (signal > 0 && signal != SIGCHLD && cause.si_code != SI_KERNEL) command.signal(signal);
        reap_orphans(command, worker);
    }
    // Only a later signal may cut the reports short.
    for (const timespec no_wait{}; sigtimedwait(&watched, nullptr, &no_wait) > 0;) continue;
    sigprocmask(SIG_SETMASK, &before, nullptr);
    const int status = command.wait();
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

Ending run_with_device(const std::vector<std::string>& command, const DeviceOptions& options) {
    const std::string library_folder = driver_folder();
    std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, no status would be kept
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Descriptor listener = listen_for_drivers();
    Child worker([&](const Channel& launcher) {
        setsid();  // a program may catch Ctrl-C and go on
        answer_job(launcher, [&] { return wire::encode(serve_drivers(listener, launcher, options)); });
    });
    listener = {};  // or a driver would wait for a worker that has died

    Ending ending{run_command(command, library_folder, worker)};
    worker.channel().send("end");
    const Outcome<std::string> remarks = outcome_of(worker);
    ending.remarks = remarks.failure ? std::vector{remarks.failure->message}
                                     : wire::decode<std::vector<std::string>>(remarks.value);
    ending.has_failed = remarks.failure && worker.id() != 0;  // a lost device was the command's to judge
    worker.wait();
    await_orphans();
    return ending;
}

}  // namespace vpu::device
