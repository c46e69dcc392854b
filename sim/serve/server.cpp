#include "sim/serve/server.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <future>

#include "models/support/error.h"
#include "sim/io/descriptor.h"
#include "sim/io/output.h"
#include "sim/serve/service.h"

namespace vpu {
namespace {

using Acceptor = asio::basic_socket_acceptor<Tcp, Socket::executor_type>;

/// How many connections beyond the limit can be told so at a time. Further ones wait in the kernel.
constexpr int most_turned_away = 32;

/// It is never read, so once a signal has come, every thread that waits finds it readable.
Descriptor open_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hang_up {};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // as nohup asks
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

/// A connection has a socket and at times a file; starting a job takes a few more.
void reserve_descriptors(const ServerLimits& limits) {
    const rlim_t needed = 2 * limits.connections + 8 * limits.workers + most_turned_away + 16;
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::max(files.rlim_cur, needed);
    if (setrlimit(RLIMIT_NOFILE, &files) != 0) {
        refuse("--connections {} and --workers {} need {} file descriptors, and ulimit -n allows {}",
               limits.connections, limits.workers, needed, files.rlim_max);
    }
}

void prepare_process(const ServerLimits& limits) {
    // A job's output must not take the number of a standard stream that we were started without.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
    }
    reserve_descriptors(limits);
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    // Jobs inherit the environment. Each works in a folder of its own, and has its own TMPDIR.
    unsetenv(token_variable);
    unsetenv("TMPDIR");
    if (const char* python = std::getenv("VPU_SIM_PYTHON"); python != nullptr && std::strchr(python, '/'))
        setenv("VPU_SIM_PYTHON", std::filesystem::absolute(python).c_str(), 1);
}

Acceptor open_acceptor(asio::io_context& context, const ServerOptions& options) {
    try {
        const Tcp::endpoint endpoint =
            *Tcp::resolver(context)
                 .resolve(options.host, std::to_string(options.port), Tcp::resolver::numeric_service)
                 .begin();
        if (options.token.empty() && !endpoint.address().is_loopback()) {
            refuse(
                "other machines can reach {}, so a token is needed: give --token-file or --token, or set {}",
                options.host, token_variable);
        }
        Acceptor acceptor(context, endpoint);
        acceptor.non_blocking(true);
        return acceptor;
    } catch (const boost::system::system_error& error) {
        refuse("cannot listen on '{}', port {}: {}", options.host, options.port, error.code().message());
    }
}

/// Gives each connection a thread, and awaits them all once the server is told to stop.
void accept_connections(Service& service, Acceptor& acceptor) {
    const int most = service.options.limits.connections;
    std::list<std::future<void>> visits;
    std::array<pollfd, 2> watched{{{service.stop, POLLIN}, {acceptor.native_handle(), POLLIN}}};
    while (poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
        visits.remove_if(
            [](const auto& visit) { return visit.wait_for(Seconds(0)) == std::future_status::ready; });
        try {
            if (std::ssize(visits) >= most + most_turned_away) throw std::runtime_error("too many visits");
            Tcp::endpoint peer;
            Socket socket = acceptor.accept(peer);
            visits.push_back(std::async(std::launch::async, serve_connection, std::ref(service),
                                        std::move(socket), fmt::to_string(fmt::streamed(peer)),
                                        service.connections() < most ? service.place : nullptr));
        } catch (const std::runtime_error&) {
            // Descriptors or threads have run out. The connections that we have go on.
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    }
}

}  // namespace

void serve_jobs(const ServerOptions& options) {
    const char* const chosen = std::getenv("TMPDIR");
    const std::string temporary = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
    prepare_process(options.limits);
    asio::io_context context;
    Acceptor acceptor = open_acceptor(context, options);
    const Descriptor stop = open_stop_signals();

    std::optional<Service> service;
    try {
        service.emplace(options, std::filesystem::canonical(temporary), stop.get());
    } catch (const std::system_error& error) {
        refuse("cannot make a folder in {}: {}", temporary, error.code().message());
    }
    // A job finds its tensors' files after the last = of their arguments.
    if (service->folder.path().string().find('=') != std::string::npos)
        refuse("the temporary folder {} has = in its path; set TMPDIR to another", temporary);

    write_output("-", fmt::format("http://{}\n", fmt::streamed(acceptor.local_endpoint())));
    accept_connections(*service, acceptor);
}

}  // namespace vpu
