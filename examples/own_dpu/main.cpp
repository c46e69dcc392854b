// The NPU with a block of your own: each tile's DPU is a systolic array, and the rest is as it was.

#include <fmt/core.h>

#include <string>

#include "models/host/host.h"
#include "models/memory/ddr.h"
#include "models/npu/npu.h"
#include "sim/session/parameters.h"
#include "systolic_dpu.h"

namespace {

constexpr int longest_side = 1024;

class SystolicFactory : public vpu::BlockFactory {
public:
    explicit SystolicFactory(int side) : side_(side) {}

    std::unique_ptr<vpu::ListEngine> dpu(const char* name, const vpu::NpuParameters& chip, vpu::Engine id,
                                         vpu::Context& context) const override {
        return std::make_unique<SystolicDpu>(name, id, context, side_, chip.dpu.clock_mhz);
    }

private:
    int side_;
};

/// Prints each inference's time on the device.
struct LatencyPrinter : vpu::Sink {
    void record(const vpu::TaskEvent& /*task*/) override {}
    void record(const vpu::BarrierEvent& /*barrier*/) override {}
    void record(const vpu::FifoEvent& /*fifo*/) override {}
    void record(const vpu::InferenceEvent& event) override {
        fmt::print("inference {}: {:.3f} us\n", event.inference,
                   vpu::to_us(event.device_end - event.device_start));
    }
};

bool simulate(const std::string& blob_path, int side) {
    vpu::Blob blob = vpu::load_blob(blob_path);
    const vpu::NpuParameters chip = vpu::load_parameters(blob.platform, {});
    vpu::check_fit(blob, chip);

    LatencyPrinter printer;
    vpu::Npu npu("npu", chip, {blob.tiles}, printer, {}, nullptr, SystolicFactory(side));
    vpu::Ddr ddr("ddr", chip.ddr, blob.ddr);
    const vpu::Host host("host", chip.host, {.entry = blob.entry, .iterations = 3}, npu.job_scheduler(),
                         printer);
    npu.ddr_socket().bind(ddr.socket);

    vpu::run_simulation();
    return host.is_done();
}

}  // namespace

int sc_main(int argc, char* argv[]) {
    try {
        const int side = argc == 3 ? std::stoi(argv[2]) : 0;
        if (side >= 1 && side <= longest_side) return simulate(argv[1], side) ? 0 : 1;
        fmt::print(stderr, "Usage: own_dpu BLOB SIDE, with a side from 1 to {}\n", longest_side);
    } catch (const std::exception& error) {
        fmt::print(stderr, "own_dpu: {}\n", error.what());
    }
    return 2;
}
