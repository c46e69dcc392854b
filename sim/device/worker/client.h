#pragma once

#include "sim/device/worker/call_log.h"
#include "sim/device/worker/client_memory.h"
#include "sim/device/worker/ledger.h"
#include "sim/device/worker/pacer.h"

namespace vpu::device {

/// What all the processes of an application share.
struct Device {
    explicit Device(const DeviceOptions& given) : options(given) {
        if (!options.call_folder.empty()) call_log.emplace(options.call_folder);
    }

    const DeviceOptions& options;
    Helpers helpers;
    Ledger ledger{options, helpers};
    Pacer pacer{options.chip, helpers, ledger};
    std::optional<CallLog> call_log;
};

/// Answers the driver in one of those processes. It lives on until all its questions are answered.
class Client : public std::enable_shared_from_this<Client> {
public:
    Client(int number, Channel channel, Descriptor memory, Device& device)
        : number_(number), channel_(std::move(channel)), memory_(std::move(memory)), device_(device) {}

    [[nodiscard]] int socket() const { return channel_.socket(); }

    /// False if the process has gone.
    bool take_question();

    /// Gives up all that the process had loaded.
    void hang_up();

private:
    void take(Ticket ticket, const Describe& question);
    void take(Ticket ticket, const Compile& question);
    void take(Ticket ticket, const Load& question);
    void take(Ticket ticket, const Unload& question);
    void take(Ticket ticket, const Infer& question);
    void take(Ticket ticket, const NoteLateness& question);
    void take(Ticket ticket, const Profile& question);
    void take(Ticket ticket, const TakeReports& question);

    template <typename Answer>
    void reply(Ticket ticket, Answer answer) const {
        channel_.send(wire::encode(Reply{ticket, {wire::encode(std::move(answer))}}));
    }
    /// Does the work, and replies only if that is refused.
    void attempt(Ticket ticket, const std::function<void()>& work) const;

    /// Passes the question on to the helper that computes values, if any are wanted.
    void compute(const Question& question, const Helper::Then& then);
    [[nodiscard]] const std::shared_ptr<Graph>& graph(Ticket ticket) const;

    int number_;
    Channel channel_;
    ClientMemory memory_;
    Device& device_;
    std::shared_ptr<Helper> values_;
    std::map<Ticket, std::shared_ptr<Graph>> graphs_;
};

}  // namespace vpu::device
