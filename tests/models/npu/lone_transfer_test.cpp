#include "models/npu/lone_transfer.h"
#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a lone transfer takes as long as the simulated one") {
    NpuParameters chip = round_parameters();
    chip.fabric_mhz = 977;
    chip.ddr = {.bandwidth_gb_s = 17, .npu_share = 0.55, .read_latency_ns = 233};
    chip.cmx.dma_bytes_per_cycle = 13;
    chip.dma.outstanding_bursts = 5;
    chip.dma.cmx_to_cmx = {.bytes_per_cycle = 31, .latency_cycles = 7, .fill_cycles = 19};
    DmaBench bench(chip);

    const auto buffer = [&](Memory memory) {
        return memory == Memory::ddr ? bench.ddr_buffer : bench.cmx_buffer;
    };
    std::vector<Picoseconds> expected;
    for (const Memory from : {Memory::ddr, Memory::cmx}) {
        for (const Memory to : {Memory::ddr, Memory::cmx}) {
            for (const std::uint32_t bytes : {1, 999, 4097, 300'000}) {
                bench.list_at(1e6 * expected.size(), 0, {dma_record(buffer(from), buffer(to), bytes)});
                expected.push_back(lone_transfer_time(from, to, bytes, chip));
            }
        }
    }
    run_simulation();

    std::vector<Picoseconds> simulated;
    simulated.reserve(expected.size());
    for (const TaskEvent& task : bench.log.tasks) simulated.push_back(task.end - task.start);
    CHECK(simulated == expected);
}

}  // namespace vpu::test
