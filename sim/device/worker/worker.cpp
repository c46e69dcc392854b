#include "sim/device/worker/worker.h"

#include <poll.h>
#include <sys/prctl.h>

#include "sim/device/protocol/rendezvous.h"
#include "sim/device/worker/client.h"

namespace vpu::device {
namespace {

/// Sockets, each with what to do when it can be read.
class Watch {
public:
    void add(int socket, std::function<void()> action) {
        sockets_.push_back({socket, POLLIN});
        actions_.push_back(std::move(action));
    }

    void wait(Clock::time_point until) {
        const auto now = Clock::now();
        const std::int64_t ns = std::chrono::nanoseconds(std::max(until, now) - now).count();
        const timespec timeout{ns / std::nano::den, ns % std::nano::den};
        ppoll(sockets_.data(), sockets_.size(), &timeout, nullptr);
        for (std::size_t index = 0; index < sockets_.size(); ++index) {
            if (sockets_[index].revents != 0) actions_[index]();
        }
    }

private:
    std::vector<pollfd> sockets_;
    std::vector<std::function<void()>> actions_;
};

}  // namespace

std::vector<std::string> serve_drivers(const Descriptor& listener, const Channel& launcher,
                                       const DeviceOptions& options) {
    prctl(PR_SET_TIMERSLACK, 1);
    Device device(options);
    std::list<std::shared_ptr<Client>> clients;
    int connections = 0;
    const auto accept_client = [&] {
        Channel channel(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!is_own_users(channel.socket())) return;
        if (Descriptor memory = FileParcel::receive(channel.socket()))
            clients.push_back(
                std::make_shared<Client>(++connections, std::move(channel), std::move(memory), device));
    };

    for (bool is_wanted = true; is_wanted || !device.ledger.is_settled();) {
        const Clock::time_point due = device.pacer.advance();
        Watch watch;
        for (const auto& helper : device.helpers.living())
            watch.add(helper->socket(), [&] { helper->take_answer(); });
        for (auto client = clients.begin(); client != clients.end(); ++client) {
            watch.add((*client)->socket(), [&clients, client] {
                if ((*client)->take_question()) return;
                (*client)->hang_up();
                clients.erase(client);
            });
        }
        if (is_wanted) {
            watch.add(listener.get(), accept_client);
            watch.add(launcher.socket(), [&] {
                is_wanted = false;
                for (const auto& client : std::exchange(clients, {})) client->hang_up();
            });
        }
        watch.wait(due);
    }
    return device.ledger.close();
}

}  // namespace vpu::device
