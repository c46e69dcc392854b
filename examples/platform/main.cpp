// The NPU in a platform that has its own memory, and a camera that competes for it.
//
//     host -> NPU ----> memory
//             camera ---^

#include <fmt/core.h>

#include <string>

#include "camera.h"
#include "memory.h"
#include "models/host/host.h"
#include "models/npu/npu.h"
#include "sim/session/session.h"

namespace {

constexpr double memory_gb_s = 16;

/// Prints each inference's time on the device, and ends the simulation after the last one.
class LatencyPrinter : public vpu::Sink {
public:
    explicit LatencyPrinter(int inferences) : remaining_(inferences) {}

    void record(const vpu::TaskEvent& /*task*/) override {}
    void record(const vpu::BarrierEvent& /*barrier*/) override {}
    void record(const vpu::FifoEvent& /*fifo*/) override {}
    void record(const vpu::InferenceEvent& event) override {
        fmt::print("inference {}: {:.3f} us\n", event.inference,
                   vpu::to_us(event.device_end - event.device_start));
        if (--remaining_ == 0) sc_core::sc_pause();
    }

private:
    int remaining_;
};

bool simulate(const std::string& blob_path, double camera_gb_s) {
    const vpu::Blob blob = vpu::load_blob(blob_path);
    const vpu::NpuParameters chip = vpu::load_parameters(blob.platform, {});
    vpu::check_fit(blob, chip);

    // The loader has relocated the blob, so each region must lie at the address that it was given.
    const vpu::DdrImage::Region& last = blob.ddr.regions().back();
    const std::uint64_t camera_buffer = last.base + last.size;
    Memory memory("memory", vpu::ddr_base, camera_buffer + Camera::line_bytes - vpu::ddr_base, memory_gb_s);
    for (const vpu::DdrImage::Region& region : blob.ddr.regions())
        memory.load(region.base, blob.ddr.try_read(region.base, region.size));

    const vpu::Host::Load load{.entry = blob.entry,
                               .requests = 1,
                               .iterations = 3,
                               .inputs = vpu::cargo_of(blob.inputs),
                               .outputs = vpu::cargo_of(blob.outputs)};
    Camera camera("camera", camera_buffer, camera_gb_s);
    LatencyPrinter printer(load.iterations);
    vpu::Npu npu("npu", chip, {blob.tiles}, printer);
    vpu::Host host("host", chip.host, load, npu.job_scheduler(), printer);
    npu.ddr_socket().bind(memory.socket);
    camera.socket.bind(memory.socket);

    vpu::run_simulation();
    return host.is_done();
}

}  // namespace

int sc_main(int argc, char* argv[]) {
    try {
        const double camera_gb_s = argc == 3 ? std::stod(argv[2]) : -1;
        if (camera_gb_s >= 0 && camera_gb_s < memory_gb_s) return simulate(argv[1], camera_gb_s) ? 0 : 1;
        fmt::print(stderr, "Usage: platform BLOB CAMERA_GB_S, with a rate from 0 to below {}\n", memory_gb_s);
    } catch (const std::exception& error) {
        fmt::print(stderr, "platform: {}\n", error.what());
    }
    return 2;
}
