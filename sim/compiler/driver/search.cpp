#include "sim/compiler/driver/search.h"

#include <algorithm>
#include <map>

#include "models/custom_operators/custom_operator.h"
#include "sim/compiler/image/image_level.h"
#include "sim/compiler/management/management_level.h"
#include "sim/compiler/tiles/tile_level.h"
#include "sim/io/workers.h"
#include "sim/session/session.h"

namespace vpu::compiler {
namespace {

/// A schedule that leaves a part of the chip idle must be this much faster to be taken.
constexpr double least_speed_up = 1.005;
/// The search goes on below a chip only while that is no slower than this, against the best.
constexpr double near_enough = 1.25;
/// With this much CMX a slow schedule is more likely an accident than a need, so it does not end the search.
constexpr int ample_cmx_kib = 2048;

struct Size {
    int tiles = 0, cmx_kib = 0;

    auto operator<=>(const Size&) const = default;
};

Schedule schedule_for(Size size, const Network& network, const Target& target, const PassChoice& passes) {
    NpuParameters chip = target.chip;
    chip.cmx.size_kib = size.cmx_kib;
    Schedule schedule{manage(schedule_on_tiles(network, chip, size.tiles, passes), chip,
                             target.full_management ? Management::full : Management::partial, passes)};
    schedule.managed.program.tiles = target.tiles;
    schedule.image = write_image(schedule.managed);
    return schedule;
}

/// Its cost may change after compiling, so a blob must not depend on that.
bool is_users_operator(const Instruction& instruction) {
    const auto* call = std::get_if<KernelCall>(&instruction.work);
    return call != nullptr && custom::is_operator_name(call->kernel);
}

std::vector<Size> halves_of(Size size) {
    constexpr int least_cmx_kib = 128;
    std::vector<Size> halves;
    if (size.tiles % 2 == 0) halves.push_back({size.tiles / 2, size.cmx_kib});
    if (size.cmx_kib % 2 == 0 && size.cmx_kib / 2 >= least_cmx_kib)
        halves.push_back({size.tiles, size.cmx_kib / 2});
    return halves;
}

}  // namespace

Picoseconds device_latency(const std::string& image, const std::string& name, const NpuParameters& chip) {
    return in_worker([&] {
        const Result result = simulate(
            {.workload = {model_of(load_blob({image.begin(), image.end()}, name)), chip}, .analyses = false});
        if (!result.stall.empty()) refuse("the schedule stalls ({})", result.stall.front());
        return result.analysis().latencies.device;
    });
}

Schedule fastest_schedule(const Network& network, const Target& target, const PassChoice& passes) {
    const Size whole{target.tiles, target.chip.cmx.size_kib};
    Schedule best = schedule_for(whole, network, target, passes);
    if (!passes.runs(try_smaller_chips) || std::ranges::any_of(network.instructions, is_users_operator))
        return best;

    // A chip on which a layer does not fit, or a blob that cannot be timed, is no candidate.
    const auto unless_refused = [](const auto& step) {
        try {
            step();
        } catch (const HostFault&) {
            throw;
        } catch (const BadInput&) {
            return;
        }
    };
    const auto latency_us = [&](const Schedule& schedule) {
        return to_us(device_latency(schedule.image, network.name, target.chip));
    };
    double best_us = 0;
    std::multimap<double, Size> open;
    unless_refused([&] { open.emplace(best_us = latency_us(best), whole); });
    for (std::set<Size> tried; !open.empty() && open.begin()->first <= near_enough * best_us;) {
        const std::pair<double, Size> larger = *open.begin();
        open.erase(open.begin());
        for (const Size size : halves_of(larger.second)) {
            if (!tried.insert(size).second) continue;
            unless_refused([&] {
                Schedule schedule = schedule_for(size, network, target, passes);
                const double us = latency_us(schedule);
                const bool is_excused = size.tiles == larger.second.tiles && size.cmx_kib >= ample_cmx_kib;
                open.emplace(is_excused ? std::min(us, larger.first) : us, size);
                if (least_speed_up * us >= best_us) return;
                best = std::move(schedule);
                best_us = us;
            });
        }
    }
    return best;
}

}  // namespace vpu::compiler
