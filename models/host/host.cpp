#include "models/host/host.h"

#include <array>
#include <string>

namespace vpu {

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
    struct Layer {
        std::string_view item;
        Level level;
        const SoftwareLayer& cost;
    };
    const std::array<Layer, 4> stack{{{"framework", Level::end_to_end, parameters_.framework},
                                      {"user-mode driver", Level::end_to_end, parameters_.user_driver},
                                      {"OS", Level::end_to_end, parameters_.os},
                                      {"kernel driver", Level::firmware, parameters_.kernel_driver}}};

    InferenceEvent inference{.inference = static_cast<std::uint32_t>(submitted_++), .submitted = now()};
    for (const Layer& layer : stack) {
        sleep_for(from_us(layer.cost.submit_us));
        add_span(inference, layer.item, layer.level);
    }
    scheduler_.run(load_.entry, inference);
    for (auto layer = stack.rbegin(); layer != stack.rend(); ++layer) {
        sleep_for(from_us(layer->cost.complete_us));
        add_span(inference, layer->item, layer->level);
    }
    inference.completed = now();
    ++completed_;
    sink_.record(inference);
}

}  // namespace vpu
