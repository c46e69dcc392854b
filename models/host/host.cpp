#include "models/host/host.h"

#include <array>
#include <string>

namespace vpu {
namespace {

struct StackLayer {
    std::string_view item;
    Level level;
    SoftwareLayer HostParameters::*cost;
};

constexpr std::array<StackLayer, 4> software_stack{
    {{"framework", Level::end_to_end, &HostParameters::framework},
     {"user-mode driver", Level::end_to_end, &HostParameters::user_driver},
     {"OS", Level::end_to_end, &HostParameters::os},
     {"kernel driver", Level::firmware, &HostParameters::kernel_driver}}};

}  // namespace

void submit_request(const HostParameters& parameters, InferenceEvent& inference) {
    for (const StackLayer& layer : software_stack) {
        sleep_for(from_us((parameters.*layer.cost).submit_us));
        add_span(inference, layer.item, layer.level);
    }
}

void complete_request(const HostParameters& parameters, InferenceEvent& inference) {
    for (auto layer = software_stack.rbegin(); layer != software_stack.rend(); ++layer) {
        sleep_for(from_us((parameters.*layer->cost).complete_us));
        add_span(inference, layer->item, layer->level);
    }
    inference.completed = now();
}

Host::Host(const sc_core::sc_module_name& name, const HostParameters& parameters, const Load& load,
           JobScheduler& scheduler, Sink& sink)
    : Block(name), parameters_(parameters), load_(load), scheduler_(scheduler), sink_(sink) {
    for (int request = 0; request < load.requests; ++request) {
        spawn(("request_" + std::to_string(request)).c_str(), [this] {
            while (submitted_ < load_.iterations) infer();
        });
    }
}

void Host::infer() {
    InferenceEvent inference{.inference = static_cast<std::uint32_t>(submitted_++), .submitted = now()};
    submit_request(parameters_, inference);
    scheduler_.run({{load_.entry}}, inference);
    complete_request(parameters_, inference);
    ++completed_;
    sink_.record(inference);
}

}  // namespace vpu
