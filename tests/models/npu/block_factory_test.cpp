#include "models/isa/inference_layout.h"
#include "support/bench.h"

namespace vpu::test {

namespace {

/// Takes as many nanoseconds as its pointer says, and posts barrier 0.
struct OwnEngine : ListEngine {
    Picoseconds previous_end = 0;

    OwnEngine(const sc_core::sc_module_name& name, Engine id, Context& context)
        : ListEngine(name, id, context) {
        spawn("walk", [this] { walk_lists(); });
    }

    Address run_task(Address pointer) override {
        TaskEvent task{.engine = id_, .work = DpuWork{.variant = DpuVariant{.barriers = {.post = {0b1}}}}};
        fabric.start(task);
        fabric.cmx->work(id_.unit, from_ns(static_cast<double>(pointer)), {});
        fabric.end(task, previous_end);
        return 0;
    }
};

struct OwnEngines : BlockFactory {
    std::unique_ptr<ListEngine> dpu(const char* name, const NpuParameters& /*chip*/, Engine id,
                                    Context& context) const override {
        return std::make_unique<OwnEngine>(name, id, context);
    }
    std::unique_ptr<ListEngine> shave(const char* name, const NpuParameters& chip, Engine id,
                                      Context& context) const override {
        return dpu(name, chip, id, context);
    }
};

/// CMX triples the time of work, a barrier is 7 ns late, and a DMA ends after 9 ns.
struct OwnBlocks : OwnEngines {
    struct SlowCmx : Cmx {
        using Cmx::Cmx;
        Picoseconds work(int tile, Picoseconds duration, const CmxUse& use) override {
            return Cmx::work(tile, 3 * duration, use);
        }
    };
    struct LateBarriers : Barriers {
        using Barriers::Barriers;
        void produce(const TaskEvent& task) override {
            sleep_for(from_ns(7));
            Barriers::produce(task);
        }
    };
    struct QuickDma : DmaEngine {
        using DmaEngine::DmaEngine;
        Outcome stream(int /*lane*/, const DmaDescriptor& /*dma*/, Fabric& /*fabric*/,
                       Address /*origin*/) override {
            return {now(), now(), now() + from_ns(9)};
        }
    };

    std::unique_ptr<CmxIf> cmx(const char* name, const NpuParameters& chip, int tiles,
                               const Governor& governor) const override {
        return std::make_unique<SlowCmx>(name, chip.cmx, chip.fabric_mhz, governor, Platform::npu5020, tiles);
    }
    std::unique_ptr<Barriers> barriers(const char* name, const NpuParameters& chip, int tiles,
                                       Journal& journal) const override {
        return std::make_unique<LateBarriers>(name, chip.barrier, tiles, journal);
    }
    std::unique_ptr<DmaEngine> dma_engine(const char* name, const NpuParameters& chip) const override {
        return std::make_unique<QuickDma>(name, chip.dma, chip.fabric_mhz);
    }
};

/// DMAs program the final barrier, and enqueue the pointers 64 for the DPU and 96 for a SHAVE. Gives the time
/// of the first DMA, and those of the two engines.
std::vector<double> task_times_ns(const BlockFactory& make) {
    ChipBench bench(round_parameters(Platform::npu5020), 1, make);
    const auto write = [&](Address target, FieldValues word) {
        return dma_record(bench.place(with(Record(4), word)), target, 4);
    };
    const Address list = bench.place_list(
        {write(registers::barrier_fifo, {{barrier_word::producers, 2}, {barrier_word::is_final, 1}}),
         write(registers::dpu_fifo, {{fifo_pointer, 64 >> registers::pointer_shift}}),
         write(registers::shave_fifo, {{fifo_pointer, 96 >> registers::pointer_shift}})});
    const Address item =
        bench.place(with(Record(work_item::bytes), {{work_item::pointer, list}, {work_item::type, 1}}));
    REQUIRE(bench.run({bench.place(with(Record(managed::bytes), {{managed::mode, managed::full_mode},
                                                                 {managed::bootstrap_items, 1},
                                                                 {managed::work_items.address, item},
                                                                 {managed::work_items.count, 1}}))}));

    std::vector<double> times_ns;
    for (const EngineKind kind : {EngineKind::dma, EngineKind::dpu, EngineKind::shave}) {
        const auto task =
            std::ranges::find(bench.log.tasks, kind, [](const TaskEvent& any) { return any.engine.kind; });
        REQUIRE(task != bench.log.tasks.end());
        times_ns.push_back(to_ns(task->end - task->start));
    }
    return times_ns;
}

}  // namespace

TEST_CASE("a user's DPU and SHAVE get the work of the built-in ones") {
    CHECK(task_times_ns(OwnEngines()) == std::vector<double>{50.4, 64, 96});
}

TEST_CASE("engines reach a user's CMX and barriers and DMA engine") {
    CHECK(task_times_ns(OwnBlocks()) == std::vector<double>{9 + 7, 3 * 64 + 7, 3 * 96 + 7});
}

}  // namespace vpu::test
