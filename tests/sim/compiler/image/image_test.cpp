#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "sim/analysis/analysis.h"
#include "sim/analysis/hazards/check.h"
#include "sim/compiler/image/image_level.h"
#include "sim/compiler/management/management_level.h"
#include "sim/input/parameters.h"
#include "sim/io/workers.h"
#include "sim/session/lone_run.h"
#include "support/programs.h"
#include "support/rounds.h"

namespace vpu::test {
namespace {

using namespace compiler;

Blob blob_of(Program program, const NpuParameters& chip, Management style, const PassChoice& passes = {}) {
    const std::string image = write_image(manage(std::move(program), chip, style, passes));
    return load_blob({image.begin(), image.end()}, "compiled");
}

NpuParameters stock_chip() { return load_parameters(Platform::npu4000, {}); }

struct RandomCase {
    NpuParameters chip;
    Blob blob;
    std::size_t variants = 0;
};

RandomCase random_case(unsigned seed, NpuParameters chip) {
    std::mt19937 random(seed);
    const auto one_of = [&](std::initializer_list<int> values) {
        return values.begin()[random() % values.size()];
    };
    chip.barrier.per_tile = one_of({1, 1, 2, 3, 4, 8, 16, 16, 128});
    chip.barrier.fifo_depth = one_of({0, 1, 4});
    chip.fifo.dma_depth = chip.fifo.dpu_depth = chip.fifo.shave_depth = one_of({1, 64});
    PassChoice passes;
    for (const Pass& pass : management_passes()) {
        if (random() % 6 == 0) passes.disabled.emplace(pass.name);
    }
    const int tiles = one_of({1, 2, 3, 4, 5, 6});
    Program program = random_program(random, tiles, one_of({0, 1, 5, 60, 300, 300, 700}));
    std::size_t variants = 0;
    for (const Task& task : program.tasks) {
        if (const auto* dpu = std::get_if<DpuTask>(&task.work)) variants += dpu->variants.size();
    }
    return {chip,
            blob_of(std::move(program), chip, seed % 2 == 0 ? Management::full : Management::partial, passes),
            variants};
}

Program small_network() {
    return program_of(1, {copy_task({Place::Space::input}, cmx_slot(1, 0)), add_task(0, 0, 0, 1, 2),
                          kernel_task(0, 1, 1, 2), copy_task(cmx_slot(1, 2), {Place::Space::output})});
}

void check_names(Management style) {
    Blob blob = blob_of(small_network(), stock_chip(), style);
    const RunResult run = simulate(blob, stock_chip(), {});
    const Analysis analysis = analyse(blob, run);
    CHECK(analysis.named);
    std::map<std::string, std::string> types;
    for (const Layer& layer : analysis.layers) types[layer.name] = layer.type;
    CHECK(types["copy"] == "Copy");
    CHECK(types["sum"] == "Add");
    CHECK(types["gate"] == "Sigmoid");
    std::vector<std::string> kernels;
    for (const TaskEvent& task : run.timeline.tasks) {
        if (const auto* shave = std::get_if<ShaveWork>(&task.work)) kernels.push_back(shave->call->kernel);
    }
    CHECK(kernels == std::vector<std::string>{"activation_sigmoid"});
}

}  // namespace

TEST_CASE("random programs on random chips pass the check") {
    const NpuParameters chip = stock_chip();
    for (unsigned seed = 0; seed < rounds(400); ++seed) {
        const RandomCase made = random_case(seed, chip);
        const SafetyReport report = check_schedule(made.blob, made.chip);
        INFO("seed " << seed << ": "
                     << (report.hazards.total() > 0 ? report.hazards.kept().front().what : ""));
        REQUIRE(report.hazards.total() == 0);
    }
}

TEST_CASE("random programs on random chips run every variant under jitter") {
    const NpuParameters chip = stock_chip();
    const auto run_case = [&](std::size_t seed) {
        RandomCase made = random_case(seed, chip);
        const RunResult run = simulate(made.blob, made.chip, {.jitter_seed = seed, .jitter_spread = 8});
        if (!run.stall.empty()) return run.stall.front();
        const std::size_t ran = std::ranges::count_if(
            run.timeline.tasks, [](const TaskEvent& task) { return task.engine.kind == EngineKind::dpu; });
        return ran == made.variants ? std::string()
                                    : fmt::format("{} of {} variants ran", ran, made.variants);
    };
    in_workers(rounds(60), run_case, 2, [](std::size_t seed, const Outcome<std::string>& outcome) {
        INFO("seed " << seed << ": " << (outcome.failure ? outcome.failure->message : outcome.value));
        CHECK((!outcome.failure && outcome.value.empty()));
    });
}

TEST_CASE("the check notices a dependency that a program hides") {
    Program program = small_network();
    program.tasks[2].reads.clear();
    const Blob blob = blob_of(program, stock_chip(), Management::full);
    CHECK(check_schedule(blob, stock_chip()).hazards.counts().contains(HazardKind::memory_race));
}

TEST_CASE("a blob describes its ports and says that it is for the simulator") {
    const Blob blob = blob_of(small_network(), stock_chip(), Management::full);
    CHECK(blob.network == "slots");
    CHECK(blob.tiles == 1);
    CHECK(blob.cmx_bytes == 3 * slot_bytes);
    CHECK(blob.inputs.at(0).name == "x");
    CHECK(blob.outputs.at(0).shape == std::vector<std::int64_t>{1, slot_bytes / 2});
    CHECK(blob.outputs.at(0).layout == "NC");
    CHECK(blob.outputs.at(0).bytes == slot_bytes);
    CHECK_FALSE(blob.compiler_estimate_us);
    CHECK_THAT(blob.notices.at(0), Catch::Contains("for the simulator only"));
}

TEST_CASE("layers and kernels keep their names under full management") { check_names(Management::full); }
TEST_CASE("layers and kernels keep their names under partial management") {
    check_names(Management::partial);
}

TEST_CASE("a value that no descriptor holds is refused with its layer") {
    Program program = small_network();
    std::get<DpuTask>(program.tasks[1].work).invariant.window.stride_x = 9;
    CHECK_THROWS_WITH(blob_of(program, stock_chip(), Management::full),
                      Catch::StartsWith("layer 'sum': a DPU invariant cannot hold"));
}

TEST_CASE("the image's dump lists its sections") {
    CHECK_THAT(dump_image(manage(small_network(), stock_chip(), Management::full, {})),
               Catch::Contains("task.dpu.0") && Catch::Contains("program.mapped_inference"));
}

}  // namespace vpu::test
