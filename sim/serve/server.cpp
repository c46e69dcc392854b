#include "sim/serve/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <future>

#include "models/support/error.h"
#include "sim/io/output.h"
#include "sim/serve/visit.h"

namespace vpu {
namespace {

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
}

/// Gives each connection a thread, and awaits them all once `stop` is readable.
void accept_connections(Service& service, const Listener& listener, int stop) {
    const ServerLimits& limits = service.options.limits;
    const Patience patience{Seconds(limits.idle_seconds), limits.slowest_kib_s * 1024};
    std::list<std::future<void>> visits;
    for (bool must_pause = false;;) {
        std::array<pollfd, 2> watched{{{stop, POLLIN}, {must_pause ? -1 : listener.descriptor(), POLLIN}}};
        poll(watched.data(), watched.size(), must_pause ? 20 : -1);
        if (watched[0].revents != 0) return;
        visits.remove_if(
            [](const auto& visit) { return visit.wait_for(Seconds(0)) == std::future_status::ready; });

        HostAndPort peer;
        Descriptor socket;
        if (std::ssize(visits) < limits.connections + most_turned_away) socket = listener.accept(peer);
        must_pause = !socket && watched[1].revents != 0;
        if (!socket) continue;

        const bool has_room = service.connections < limits.connections;
        std::shared_ptr<void> counted;
        if (has_room) {
            ++service.connections;
            counted = {nullptr, [&](void*) { --service.connections; }};
        }
        const auto visit = [&service, has_room](Socket own, const HostAndPort& from,
                                                std::shared_ptr<void> place) {
            serve_connection(service, std::move(own), from, has_room);
            place.reset();
        };
        try {
            visits.push_back(std::async(std::launch::async, visit, Socket(std::move(socket), patience, stop),
                                        peer, std::move(counted)));
        } catch (const std::system_error&) {
            must_pause = true;  // out of threads; this connection is lost, and the others go on
        }
    }
}

}  // namespace

void serve_jobs(const ServerOptions& options) {
    const std::string address = address_to_bind(options.host);
    if (options.token.empty() && !is_loopback_address(address)) {
        refuse("other machines can reach {}, so a token is needed: give --token-file or --token, or set {}",
               options.host, token_variable);
    }
    prepare_process(options.limits);
    const Descriptor stop = open_stop_signals();
    const Listener listener({address, options.port});

    const char* const chosen = std::getenv("TMPDIR");
    const std::string temporary = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
    std::optional<Service> service;
    try {
        service.emplace(options, std::filesystem::canonical(temporary));
    } catch (const std::system_error& error) {
        refuse("cannot make a folder in {}: {}", temporary, error.code().message());
    }
    // A job finds its tensors' files after the last = of their arguments.
    if (service->folder.path().string().find('=') != std::string::npos)
        refuse("the temporary folder {} has = in its path; set TMPDIR to another", temporary);

    write_output("-", listener.address().url() + '\n');
    accept_connections(*service, listener, stop.get());
}

}  // namespace vpu
