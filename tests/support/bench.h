#pragma once

#include <catch2/catch.hpp>

#include "models/host/host.h"
#include "models/memory/ddr.h"
#include "models/npu/npu.h"
#include "support/descriptors.h"

// Small benches for the hardware blocks. SystemC elaborates once, so a test case builds one and runs it once.

namespace vpu::test {

using Catch::Contains;

/// A chip whose times can be worked out by hand: a cycle is 1 ns, and a DMA of n bytes takes n / 10 + 50 ns.
inline NpuParameters round_parameters(Platform platform = Platform::npu4000) {
    NpuParameters chip;
    ParameterTable table;
    chip.describe(table);
    for (const Parameter& row : table.rows()) {
        const double one = std::clamp(1.0, row.min, row.max);
        if (auto* const* real = std::get_if<double*>(&row.value)) **real = one;
        if (auto* const* whole = std::get_if<int*>(&row.value)) **whole = static_cast<int>(one);
    }
    chip.platform = number(platform);
    chip.fabric_mhz = chip.dpu.clock_mhz = chip.shave.clock_mhz = 1000;
    chip.ddr = {.bandwidth_gb_s = 1000, .npu_share = 1};
    chip.cmx = {.size_kib = 1024, .dma_bytes_per_cycle = 1000};
    const RouteParameters route{.bytes_per_cycle = 10, .latency_cycles = 50};
    chip.dma = {.channels_per_engine = 2,
                .ddr_to_cmx = route,
                .cmx_to_ddr = route,
                .cmx_to_cmx = route,
                .ddr_to_ddr = route,
                .pipeline_bytes = 1000,
                .burst_bytes = 500,
                .outstanding_bursts = 64,
                .outstanding_transfers = 8,
                .line_bytes = 64,
                .cycles_per_run = 1,
                .slice_bytes = 1000,
                .decompressor = "bitcompactor",
                .decompressor_bytes_per_cycle = 64};
    chip.dpu.int8_macs = 2048;
    chip.dpu.accumulators = 64;
    chip.dpu.fill_cycles = 100;
    chip.dpu.ports = {.read_count = 8, .write_count = 8, .width_bytes = 16, .transfers_per_cycle = 1};
    chip.dispatch = {};
    chip.assumed_density = {.weights = 0.75, .activations = 0.5};
    chip.shave.boot_us = chip.shave.cold_start_us = 0;
    chip.shave.call_cycles = chip.shave.cache_operation_cycles = 100;
    chip.barrier = {.per_tile = 16, .fifo_depth = 4, .latency_ns = 5};
    chip.fifo = {.dma_depth = 4, .dpu_depth = 4, .shave_depth = 4};
    chip.runtime = {
        .start_up_us = 1, .interrupt_ns = 200, .program_barrier_ns = 10, .feed_ns = 30, .enqueue_ns = 20};
    chip.power = {};
    chip.host = {};
    return chip;
}

inline double to_ns(Picoseconds time) { return static_cast<double>(time) / 1e3; }

/// Starts and ends, in nanoseconds.
using Spans = std::vector<std::vector<double>>;

/// Keeps every event. Tasks are in the order in which they ended.
struct EventLog : Sink {
    std::vector<TaskEvent> tasks;
    std::vector<BarrierEvent> barriers;
    std::vector<int> fifo_levels;
    std::vector<InferenceEvent> inferences;

    void record(const TaskEvent& event) override { tasks.push_back(event); }
    void record(const BarrierEvent& event) override { barriers.push_back(event); }
    void record(const FifoEvent& event) override { fifo_levels.push_back(event.level); }
    void record(const InferenceEvent& event) override { inferences.push_back(event); }

    [[nodiscard]] Spans spans(EngineKind kind) const {
        Spans found;
        for (const TaskEvent& task : tasks) {
            if (task.engine.kind == kind) found.push_back({to_ns(task.start), to_ns(task.end)});
        }
        return found;
    }
};

/// Runs `action` in a thread of its own, from that time on.
inline void at_ns(double time_ns, const std::function<void()>& action) {
    struct Script : Block {
        using Block::spawn;
    };
    Script::spawn(sc_core::sc_gen_unique_name("script"), [time_ns, action] {
        sleep_until(from_ns(time_ns));
        action();
    });
}

/// DDR with a buffer to copy from and to.
struct MemoryBench {
    NpuParameters chip;
    Platform platform = static_cast<Platform>(chip.platform);
    EventLog log;
    DdrImage image;
    Ddr ddr{"ddr", chip.ddr, image};
    Address ddr_buffer = image.place_zeroed("buffer", 1 << 19);
    Address cmx_buffer = cmx_address(platform, 0, 0x20000);

    explicit MemoryBench(NpuParameters parameters) : chip(std::move(parameters)) {}

    Address place(const Record& record) {
        const Address address = image.place_zeroed("record", record.size());
        std::ranges::copy(record, image.write(address, record.size(), "a record").begin());
        return address;
    }

    /// Links DMA descriptors into a list, and gives its head.
    Address place_list(const std::vector<Record>& dmas) {
        Address next = 0;
        for (auto dma = dmas.rbegin(); dma != dmas.rend(); ++dma)
            next = place(with(*dma, {{dma_4000::link, next}}));
        return next;
    }

    /// A DMA from DDR to CMX.
    [[nodiscard]] Record load(std::uint32_t bytes, FieldValues more = {}) const {
        return dma_record(ddr_buffer, cmx_buffer, bytes, more);
    }
};

/// A block that does nothing by itself, so that a test can use its ports.
struct Probe : Block {
    Fabric fabric;

    Probe(const sc_core::sc_module_name& name, Context& context) : Block(name), fabric{context} {}
};

/// The fabric of two tiles. A test adds the engines that it needs, and plays the firmware.
struct Bench : MemoryBench {
    Jitter jitter;
    Governor governor{chip.power};
    Journal journal{log, jitter, governor};
    Context context{platform, journal};
    DdrPort port{"port"};
    AddressSpace space{"space"};
    Cmx cmx{"cmx", chip.cmx, chip.fabric_mhz, governor, platform, 2};
    Barriers barriers{"barriers", chip.barrier, 2, journal};
    WorkFifos fifos{"fifos", chip.fifo, 2, journal};
    Probe probe{"probe", context};
    Fabric& fabric = probe.fabric;
    TaskEvent firmware{.id = 1000};

    explicit Bench(const NpuParameters& parameters = round_parameters()) : MemoryBench(parameters) {
        port.socket.bind(ddr.socket);
        space.port.bind(port);
        join(fabric);
    }

    void join(Fabric& ports) { ports.bind(space, cmx, barriers, fifos); }

    void program(int barrier, BarrierCounts counts, std::uint32_t virtual_barrier = no_barrier) {
        barriers.program(barrier, counts, no_task, virtual_barrier);
    }

    /// Puts a record into DDR and a copy of it into tile 0, in no time.
    Address fetch(std::uint32_t offset, const Record& record) {
        const Address origin = place(record);
        cmx.store({Memory::cmx, 1, offset}, record, origin);
        return origin;
    }

    void enqueue_at(double time_ns, Engine reader, Address pointer) {
        at_ns(time_ns,
              [=, this] { fifos.at(reader.kind, reader.unit, reader.lane).push(pointer, firmware); });
    }

    /// A task that only waits, takes its time and posts. The masks have a bit per barrier.
    void task_at(double time_ns, double duration_ns, std::uint64_t wait, std::uint64_t post) {
        at_ns(time_ns, [=, this] {
            TaskEvent task{.work = DmaWork{DmaDescriptor{.barriers = {{wait}, {post}}}}};
            Picoseconds previous_end = 0;
            fabric.start(task);
            sleep_for(from_ns(duration_ns));
            fabric.end(task, previous_end);
        });
    }
};

/// One DMA engine and its two link agents.
struct DmaBench : Bench {
    DmaEngine engine{"engine", chip.dma, chip.fabric_mhz};
    LinkAgent first{"first", make_engine(EngineKind::dma, 0, 0), chip.dma, context};
    LinkAgent second{"second", make_engine(EngineKind::dma, 0, 1), chip.dma, context};

    explicit DmaBench(const NpuParameters& parameters = round_parameters()) : Bench(parameters) {
        for (LinkAgent* agent : {&first, &second}) {
            join(agent->fabric);
            agent->input.bind(fifos.output_for(agent->id()));
            agent->engine.bind(engine);
        }
    }

    void list_at(double time_ns, int lane, const std::vector<Record>& dmas) {
        enqueue_at(time_ns, make_engine(EngineKind::dma, 0, lane), place_list(dmas));
    }

    Spans run() {
        run_simulation();
        return log.spans(EngineKind::dma);
    }
};

/// Tile 0's engines.
struct TileBench : Bench {
    Tile tile{"tile", 0, chip, context, {}};

    explicit TileBench(const NpuParameters& parameters = round_parameters()) : Bench(parameters) {
        join(tile.fabric);
        tile.dpu_input.bind(fifos.output_for(make_engine(EngineKind::dpu)));
        for (int core = 0; core < shaves_per_tile; ++core)
            tile.shave_inputs[core].bind(fifos.output_for(make_engine(EngineKind::shave, 0, core)));
    }

    /// What the timing function says of `variant_record`.
    [[nodiscard]] DpuCost variant_cost() const {
        const DpuInvariant invariant = decode_invariant(platform, invariant_record(platform));
        const DpuVariant variant = decode_variant(platform, variant_record(platform), invariant);
        return dpu_cost(workload_of(invariant, variant, 1, 1), chip.dpu, chip.ppe);
    }
};

/// The whole chip, in groups of one tile.
struct ChipBench : MemoryBench {
    Npu npu;

    explicit ChipBench(const NpuParameters& parameters, int groups = 1, const BlockFactory& make = {})
        : MemoryBench(parameters), npu("npu", chip, std::vector(groups, 1), log, {}, nullptr, make) {
        npu.ddr_socket().bind(ddr.socket);
    }

    /// Whether all inferences completed.
    bool run(const Host::Load& work) {
        const Host host("host", chip.host, work, npu.job_scheduler(), log);
        run_simulation();
        return host.is_done();
    }
};

}  // namespace vpu::test
