#include <catch2/catch.hpp>

#include "sim/analysis/hazards/rules.h"
#include "sim/input/parameters.h"
#include "support/shared.h"

namespace vpu::checking {
namespace {

constexpr std::uint32_t half_bytes = 256;

/// The nth half of a buffer in a tile's workspace.
Location half_in(int tile, int half) {
    return {Memory::cmx, static_cast<std::uint8_t>(1 << tile),
            cmx_workspace_offset(Platform::npu4000) + Address{half_bytes} * half};
}

/// Two tiles store a buffer to one place in DDR, in either order. Tasks that are added later follow both.
class TwinSpills {
public:
    /// Each tile has its own leftovers in the halves that were not loaded. With a `result_type`, its DPU
    /// first adds a tensor of floats to itself, into that buffer.
    explicit TwinSpills(int loaded_halves, std::optional<DataType> result_type = {}) {
        blob_.platform = Platform::npu4000;
        blob_.tiles = 2;
        schedule_.inference.management = Management::partial;
        const Location input = buffer("input");
        spill = buffer("scratch");
        output = buffer("output");
        blob_.outputs.push_back({.address = output.offset, .bytes = std::uint64_t{2} * half_bytes});

        const BarrierMask stored{1};
        schedule_.inference.barriers.push_back({.producers = 2, .consumers = 1});
        const BarrierMask computed{result_type ? 2U : 0U};
        if (result_type)
            schedule_.inference.barriers.push_back({.physical = 1, .producers = 2, .consumers = 2});
        for (const int tile : {0, 1}) {
            if (result_type) add_sum(tile, *result_type, {.post = computed});
            if (loaded_halves > 0) add_dma(tile, input, half_in(tile, 0), loaded_halves, {});
            add_dma(tile, half_in(tile, 0), spill, 2, {.wait = computed, .post = stored});
        }
        add_dma(0, spill, half_in(0, 2), 2, {.wait = stored});
    }

    void copy(Location from, Location to) { add_dma(0, from, to, 1, {}); }

    /// A conversion computes with its source, as a DPU or a kernel would.
    void use(Location from) {
        copy(from, half_in(0, 8));
        change(std::get<DmaWork>(schedule_.tasks.back().event.work).descriptor, [](DmaDescriptor& dma) {
            dma.conversion = DmaConversion::f32_to_f16;
            dma.destination.run_bytes /= 2;
        });
    }

    [[nodiscard]] std::size_t races() const {
        const NpuParameters parameters = load_parameters(Platform::npu4000, {});
        const Plan plan(blob_, schedule_, parameters);
        const Walk walk = walk_through(plan);
        REQUIRE(walk.unfinished == 0);
        Hazards hazards;
        check_memory(plan, walk, hazards);
        REQUIRE_FALSE(hazards.counts().contains(HazardKind::out_of_bounds));
        const auto races = hazards.counts().find(HazardKind::memory_race);
        return races == hazards.counts().end() ? 0 : races->second;
    }

    Location spill, output;

private:
    Location buffer(const char* name) {
        return {Memory::ddr, 0, blob_.ddr.place_zeroed(name, std::uint64_t{2} * half_bytes)};
    }

    TaskEvent& add(EngineKind kind, int unit) {
        const auto index = static_cast<TaskIndex>(schedule_.tasks.size());
        schedule_.inference.work_items.push_back({kind});
        ++schedule_.inference.bootstrap_items;
        schedule_.lists.push_back({index, index + 1, index});
        TaskEvent& task = schedule_.tasks.emplace_back().event;
        task.engine = make_engine(kind, unit);
        task.origin = index + 1;
        return task;
    }

    void add_dma(int port, Location from, Location to, int halves, TaskBarriers barriers) {
        const std::uint32_t bytes = half_bytes * halves;
        add(EngineKind::dma, port).work =
            DmaWork{DmaDescriptor{.source = {from, bytes}, .destination = {to, bytes}, .barriers = barriers}};
    }

    void add_sum(int tile, DataType result_type, TaskBarriers barriers) {
        const Xyz size{4, 4, 16};
        const auto operand = static_cast<std::uint32_t>(half_in(tile, 16).offset);
        add(EngineKind::dpu, tile).work = DpuWork{
            DpuInvariant{.operation = DpuOperation::add,
                         .input_size = size,
                         .input_type = DataType::f16,
                         .input_offset = operand,
                         .stored_channels = size.z,
                         .weight_type = DataType::f16,
                         .output_size = size,
                         .output_type = result_type,
                         .output_offset = static_cast<std::uint32_t>(half_in(tile, 0).offset)},
            DpuVariant{
                .input = {{}, size}, .output = {{}, size}, .weight_offset = operand, .barriers = barriers}};
    }

    Blob blob_;
    Schedule schedule_;
};

TEST_CASE("Unordered spills of the same bytes do not race") {
    TwinSpills spills(2);
    spills.use(half_in(0, 3));
    CHECK(spills.races() == 0);
}

TEST_CASE("Unordered spills that have no byte alike race") { CHECK(TwinSpills(0).races() == 1); }

TEST_CASE("Unordered spills of two tiles' results race, unless both only quantised") {
    CHECK(TwinSpills(0, DataType::f16).races() == 1);
    CHECK(TwinSpills(0, DataType::u8).races() == 0);
}

TEST_CASE("Half-filled spills race only if the other half is used") {
    TwinSpills spills(1);
    const Location filled = half_in(0, 2);
    const Location unfilled = half_in(0, 3);
    SECTION("the filled half is used") {
        spills.use(filled);
        CHECK(spills.races() == 0);
    }
    SECTION("the other half is filled before it is used") {
        spills.copy(filled, unfilled);
        spills.use(unfilled);
        CHECK(spills.races() == 0);
    }
    SECTION("it is used as it is") {
        spills.use(unfilled);
        CHECK(spills.races() == 1);
    }
    SECTION("a copy of it is used") {
        spills.copy(unfilled, half_in(1, 5));
        spills.copy(filled, unfilled);
        spills.use(half_in(1, 5));
        CHECK(spills.races() == 1);
    }
    SECTION("it ends in an output") {
        spills.copy(unfilled, spills.output);
        CHECK(spills.races() == 1);
    }
}

}  // namespace
}  // namespace vpu::checking
