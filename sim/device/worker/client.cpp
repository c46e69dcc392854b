#include "sim/device/worker/client.h"

#include "models/isa/traits.h"
#include "sim/device/worker/values.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/io/python.h"

namespace vpu::device {
namespace {

ChipFacts facts_of(const NpuParameters& chip) {
    const Traits& generation = traits(static_cast<Platform>(chip.platform));
    return {.name = fmt::format("vpu-sim NPU {} ({})", chip.platform, chip.name),
            .pci_id = generation.pci_id,
            .stepping = generation.stepping,
            .tiles = static_cast<std::uint32_t>(chip.tiles),
            .int8_macs_per_tile = static_cast<std::uint32_t>(chip.dpu.int8_macs),
            .clock_mhz = chip.dpu.clock_mhz};
}

std::string ask_compiler(const Compile& question, const SharedBytes& model, const ChipFacts& chip) {
    const Json fields{{"device", {chip.pci_id, chip.stepping, chip.tiles}},
                      {"only_queries", question.only_queries}};
    try {
        PythonChild compiler("_driver_command", "compiling with Intel's compiler");
        return std::move(compiler.ask(fields, {as_text(model.bytes), question.flags}).parts.at(0));
    } catch (const HostFault& fault) {
        refuse("{}", fault.what());  // the device itself is well
    }
}

}  // namespace

bool Client::take_question() {
    const std::optional<Message> message = channel_.receive();
    if (!message) return false;
    const auto question = wire::decode<Question>(message->at(0));
    attempt(question.ticket,
            [&] { std::visit([&](const auto& what) { take(question.ticket, what); }, question.what); });
    return true;
}

void Client::hang_up() {
    for (const auto& [ticket, loaded] : std::exchange(graphs_, {})) device_.ledger.settle(loaded);
    values_.reset();
}

void Client::attempt(Ticket ticket, const std::function<void()>& work) const {
    try {
        work();
    } catch (const BadInput& error) {
        const Failure failure{error.what(), dynamic_cast<const HostFault*>(&error) != nullptr};
        channel_.send(wire::encode(Reply{ticket, {.failure = failure}}));
    }
}

const std::shared_ptr<Graph>& Client::graph(Ticket ticket) const {
    const auto found = graphs_.find(ticket);
    if (found == graphs_.end()) refuse("this model was loaded before a fork; load it again in this process");
    return found->second;
}

void Client::compute(const Question& question, const Helper::Then& then) {
    if (device_.options.is_timing_only) return then({});
    if (!values_) {
        std::optional<Values> values;
        values_ = device_.helpers.start([&](const std::string& encoded) {
            if (!values) values.emplace(memory_, device_.options.chip);
            values->follow(wire::decode<Question>(encoded));
            return std::string();
        });
    }
    values_->ask(wire::encode(question), then);
}

void Client::take(Ticket ticket, const Describe& /*question*/) {
    reply(ticket, facts_of(device_.options.chip));
}

void Client::take(Ticket ticket, const Compile& question) {
    device_.helpers.run(
        [&] { return ask_compiler(question, memory_.map(question.model), facts_of(device_.options.chip)); },
        [this, keep = shared_from_this(), ticket](Outcome<std::string> outcome) {
            attempt(ticket, [&] { reply(ticket, std::move(outcome.get())); });
        });
}

void Client::take(Ticket ticket, const Load& question) {
    if (device_.call_log)
        return reply(ticket, device_.call_log->add_blob(ticket, memory_.map(question.blob)));
    const auto loaded = std::make_shared<Graph>(Graph{memory_.map(question.blob, true)});
    const auto finish = [this, keep = shared_from_this(), ticket,
                         loaded](const Outcome<std::string>& values) {
        attempt(ticket, [&] {
            values.check();
            const Model& model = loaded->model;
            device_.ledger.open_account(model);
            loaded->latest_run = model.at_bounds;
            loaded->runs[{model.input_bounds}] = {loaded->latest_run};
            graphs_[ticket] = loaded;
            reply(ticket, model.arguments);
        });
    };
    device_.helpers.run([&] { return study_model(loaded->content, device_.options.chip); },
                        [this, ticket, question, loaded, finish](Outcome<Model> model) {
                            attempt(ticket, [&] {
                                loaded->model = std::move(model.get());
                                compute({ticket, question}, finish);
                            });
                        });
}

void Client::take(Ticket ticket, const Unload& question) {
    if (const auto unloaded = graphs_.extract(question.graph)) {
        device_.ledger.settle(unloaded.mapped());
        compute({ticket, question}, [keep = unloaded.mapped()](const Outcome<std::string>&) {});
    }
    reply(ticket, std::monostate());
}

void Client::take(Ticket ticket, const Infer& question) {
    if (device_.call_log) return reply(ticket, device_.call_log->add_call(question));
    const std::shared_ptr<Graph>& target = graph(question.graph);
    const Model& model = target->model;
    for (std::size_t index = 0; index < model.arguments.size(); ++index) {
        if (question.arguments.at(index).bytes == 0)
            refuse("'{}' has no tensor", model.arguments[index].name);
    }
    Sizes input_sizes = model.input_bounds;
    for (auto& [port, sizes] : input_sizes)
        memory_.read(question.arguments[port],
                     {reinterpret_cast<std::uint8_t*>(sizes.data()), std::span(sizes).size_bytes()});
    // Without values, nothing else would give a dynamic output a shape.
    for (const auto& [port, sizes] : device_.options.is_timing_only ? model.output_bounds : Sizes())
        memory_.write(question.arguments[port],
                      {reinterpret_cast<const std::uint8_t*>(sizes.data()), std::span(sizes).size_bytes()});

    // Its time and its values are found side by side, and the later one sends the reply.
    struct Parts {
        std::optional<Outcome<Completion>> timed;
        std::optional<Outcome<std::string>> computed;
    };
    const auto parts = std::make_shared<Parts>();
    // Values keep a request in flight for longer than the chip does.
    device_.ledger.note_in_flight(model, ++target->unanswered);
    const auto finish = [this, keep = shared_from_this(), ticket, parts, target] {
        if (!parts->timed || !parts->computed) return;
        --target->unanswered;
        attempt(ticket, [&] {
            parts->computed->check();
            reply(ticket, parts->timed->get());
        });
    };
    compute({ticket, question}, [parts, finish](Outcome<std::string> computed) {
        parts->computed = std::move(computed);
        finish();
    });
    const auto announce = [parts, finish](Outcome<Completion> timed) {
        parts->timed = std::move(timed);
        finish();
    };
    device_.pacer.submit({.id = {number_, ticket},
                          .after = {number_, question.after},
                          .priority = question.priority,
                          .tiles = model.tiles,
                          .submitted = question.submitted,
                          .work = {target, {std::move(input_sizes), question.power_mode}, announce}});
}

void Client::take(Ticket ticket, const NoteLateness& question) {
    if (!device_.call_log) device_.ledger.add_lateness(graph(question.graph)->model);
    reply(ticket, std::monostate());
}

void Client::take(Ticket ticket, const Profile& question) {
    reply(ticket, graph(question.graph)->latest_run->layers);
}

void Client::take(Ticket ticket, const TakeReports& /*question*/) {
    reply(ticket, device_.ledger.take_reports());
}

}  // namespace vpu::device
