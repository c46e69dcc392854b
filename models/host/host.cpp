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

void spend(InferenceEvent& inference, double time_us, std::string_view item,
           Level level = Level::end_to_end) {
    sleep_for(from_us(time_us));
    add_span(inference, item, level);
}

double megabytes(std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; }

void copy(const HostParameters& host, InferenceEvent& inference, const Cargo& cargo, double us_per_mb,
          std::string_view item) {
    const Harness& harness = host.chosen_harness();
    if (harness.converts)
        spend(inference, megabytes(cargo.half_float_bytes) * host.convert_us_per_mb, "converting tensors");
    if (harness.copies) spend(inference, megabytes(cargo.bytes) * us_per_mb, item);
}

double handing_over_us(const HostParameters& host, const Cargo& cargo) {
    return cargo.tensors * host.tensor_us + megabytes(cargo.bytes) * host.sync_us_per_mb;
}

}  // namespace

void submit_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& inputs) {
    spend(inference, parameters.chosen_harness().call_us, "harness");
    copy(parameters, inference, inputs, parameters.copy_in_us_per_mb, "copying inputs");
    spend(inference, handing_over_us(parameters, inputs), "handing over tensors");
    for (const StackLayer& layer : software_stack)
        spend(inference, (parameters.*layer.cost).submit_us, layer.item, layer.level);
}

void complete_request(const HostParameters& parameters, InferenceEvent& inference, const Cargo& outputs) {
    for (auto layer = software_stack.rbegin(); layer != software_stack.rend(); ++layer)
        spend(inference, (parameters.*layer->cost).complete_us, layer->item, layer->level);
    spend(inference, handing_over_us(parameters, outputs), "handing over tensors");
    copy(parameters, inference, outputs, parameters.copy_out_us_per_mb, "copying outputs");
    inference.completed = now();
}

Picoseconds time_in_stack(const HostParameters& parameters, double SoftwareLayer::*way_us,
                          const Cargo& cargo) {
    double time_us = handing_over_us(parameters, cargo);
    for (const StackLayer& layer : software_stack) time_us += parameters.*layer.cost.*way_us;
    return from_us(time_us);
}

Picoseconds time_in_host(const HostParameters& parameters, const Cargo& inputs, const Cargo& outputs) {
    return time_in_stack(parameters, &SoftwareLayer::submit_us, inputs) +
           time_in_stack(parameters, &SoftwareLayer::complete_us, outputs);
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
    scheduler_.governor().keep_awake();
    submit_request(parameters_, inference, load_.inputs);
    scheduler_.run({{load_.entry}}, inference);
    complete_request(parameters_, inference, load_.outputs);
    scheduler_.governor().allow_sleep();
    ++completed_;
    sink_.record(inference);
}

}  // namespace vpu
