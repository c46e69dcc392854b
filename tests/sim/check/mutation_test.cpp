#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <sstream>

#include "mutants.h"
#include "sim/analysis/hazards/check.h"
#include "sim/input/parameters.h"

namespace vpu::mutation {
namespace {

struct Tally {
    int mutants = 0, stalled = 0, raced = 0, caught = 0, refused = 0, missed = 0;
};

std::string setting(const char* variable, const std::string& otherwise) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): there is one thread
    return value != nullptr ? value : otherwise;
}

/// Adds runs under ever wider jitter, and tells whether all came to their end.
bool survives_jitter(Blob& blob, const NpuParameters& parameters, std::uint64_t seed,
                     std::vector<Observation>& runs) {
    for (const double spread : {1.0, 10.0, 100.0, 1000.0}) {
        runs.push_back(
            observe(blob, parameters,
                    {.iterations = 1, .jitter_seed = seed * 4 + runs.size(), .jitter_spread = spread}));
        if (runs.back().spans.empty()) return false;
    }
    return true;
}

void judge(Blob& mutant, const NpuParameters& parameters, Change change, std::uint64_t seed,
           const Observation& original, Tally& tally) {
    std::vector runs{original};
    const bool stalled = !survives_jitter(mutant, parameters, seed, runs);
    const bool raced = !stalled && shows_race(touches_of(mutant.platform, read_schedule(mutant)), runs);
    ++tally.mutants;
    tally.stalled += stalled ? 1 : 0;
    tally.raced += raced ? 1 : 0;
    try {
        const Hazards hazards = check_schedule(mutant, parameters).hazards;
        const bool caught = hazards.total() > 0;
        tally.caught += caught ? 1 : 0;
        tally.missed += (stalled || raced) && !caught ? 1 : 0;
        CHECK((caught || !(stalled || raced)));
        if (change == Change::count) CHECK(hazards.counts().contains(HazardKind::barrier_count));
    } catch (const BadInput& error) {
        INFO(error.what());
        ++tally.refused;
        CHECK(stalled);
    }
}

void try_mutants(const std::string& path, int count, std::array<Tally, change_names.size()>& tallies) {
    Blob blob = load_blob(path);
    const NpuParameters parameters = load_parameters(blob.platform, {});
    const Schedule schedule = read_schedule(blob);
    std::vector<Observation> runs;
    INFO(path);
    REQUIRE(survives_jitter(blob, parameters, 0, runs));
    REQUIRE_FALSE(shows_race(touches_of(blob.platform, schedule), runs));
    REQUIRE(check_schedule(blob, parameters).hazards.total() == 0);

    constexpr int draws_per_mutant = 20;
    for (std::size_t kind = 0; kind < change_names.size(); ++kind) {
        const auto change = static_cast<Change>(kind);
        Blob mutant = load_blob(path);
        for (int seed = 0, made = 0; made < count && seed < count * draws_per_mutant; ++seed) {
            if (!Mutator(mutant, schedule, runs.front(), seed * change_names.size() + kind).apply(change))
                continue;
            INFO(change_names.at(kind) << ", seed " << seed);
            judge(mutant, parameters, change, seed, runs.front(), tallies.at(kind));
            mutant = load_blob(path);
            ++made;
        }
    }
}

// tests/cli/test_check.py sets the variables, to run this on the corpus.
TEST_CASE("every mutant that misbehaves under jitter is caught", "[mutation]") {
    const std::string traces = VPU_SIM_SOURCE_DIR "/traces/";
    std::istringstream paths(setting("VPU_SIM_MUTATE", traces + "long-chain.3720.blob\n" + traces +
                                                           "long-chain.4000.blob\n" + traces +
                                                           "tiny-cnn.5010.blob"));
    std::array<Tally, change_names.size()> tallies;
    for (std::string path; std::getline(paths, path);)
        try_mutants(path, std::stoi(setting("VPU_SIM_MUTANTS", "3")), tallies);

    for (std::size_t kind = 0; kind < tallies.size(); ++kind) {
        const Tally& tally = tallies.at(kind);
        fmt::print("{:<26} {} mutants, {} stalled, {} raced; {} caught, {} refused, {} missed\n",
                   change_names.at(kind), tally.mutants, tally.stalled, tally.raced, tally.caught,
                   tally.refused, tally.missed);
        CHECK(tally.mutants > 0);
    }
}

}  // namespace
}  // namespace vpu::mutation
