#include "sim/report/trace/counters.h"

#include <algorithm>
#include <cmath>

#include "models/timeline/footprint.h"
#include "sim/analysis/energy.h"

namespace vpu {
namespace {

/// A sum of amounts that each last for a while. They are integers, so that it returns to exactly 0.
class RunningSum {
public:
    void add(Picoseconds start, Picoseconds end, std::int64_t amount) {
        if (end <= start || amount == 0) return;
        steps_.push_back({start, amount});
        steps_.push_back({end, -amount});
    }

    std::vector<Sample> samples(Picoseconds zero, double divisor = 1) {
        std::ranges::stable_sort(steps_, {}, &Step::time);
        std::vector<Sample> samples(1);
        std::int64_t sum = 0;
        for (const Step& step : steps_) {
            sum += step.amount;
            add_sample(samples, step.time - zero, static_cast<double>(sum) / divisor);
        }
        return samples;
    }

private:
    struct Step {
        Picoseconds time;
        std::int64_t amount;
    };

    std::vector<Step> steps_;
};

/// The rate at which a queue serves a demand that ends at 0.
std::vector<Sample> served(const std::vector<Sample>& demand, double peak) {
    std::vector<Sample> rates;
    double backlog = 0;
    for (std::size_t i = 0; i < demand.size(); ++i) {
        const auto [start, rate] = demand[i];
        const Picoseconds length = i + 1 < demand.size() ? demand[i + 1].time - start : max_simulated_time;
        const double left = backlog + (rate - peak) * static_cast<double>(length);
        add_sample(rates, start, peak);
        if (left < 0) add_sample(rates, start + rounded(backlog / (peak - rate)), rate);
        backlog = std::max(left, 0.0);
    }
    return rates;
}

/// Counts each byte of a tile once, however many of the writes to it are live.
class LiveBytes {
public:
    /// Call it in order of `start`.
    void write(Address begin, Address end, Picoseconds start, Picoseconds until) {
        const auto last = split_at(end);
        const auto first = split_at(begin);
        for (auto range = first; range != last; ++range) {
            const auto bytes = static_cast<std::int64_t>(std::next(range)->first - range->first);
            sum_.add(std::max(start, range->second), until, bytes);
            range->second = std::max(range->second, until);
        }
        for (auto range = std::next(first); range != last;)
            range = range->second == std::prev(range)->second ? live_until_.erase(range) : std::next(range);
    }

    std::vector<Sample> samples(Picoseconds zero) { return sum_.samples(zero); }

private:
    using Ranges = std::map<Address, Picoseconds>;

    Ranges::iterator split_at(Address address) {
        const auto after = live_until_.upper_bound(address);
        return live_until_.try_emplace(after, address, std::prev(after)->second);
    }

    Ranges live_until_{{0, 0}};  ///< each range ends where the next begins
    RunningSum sum_;
};

/// For each step, when it and all of its readers have ended.
std::vector<Picoseconds> last_uses(const Timeline& timeline, const DataFlow& flow) {
    std::vector<Picoseconds> ends(flow.steps.size());
    for (std::size_t task = 0; task < timeline.tasks.size(); ++task) {
        if (const StepIndex step = flow.step_of[task]; step != no_step)
            ends[step] = std::max(ends[step], timeline.tasks[task].end);
    }
    std::vector<Picoseconds> uses = ends;
    for (std::size_t step = 0; step < flow.steps.size(); ++step) {
        for (const Read& read : flow.reads_of(flow.steps[step]))
            uses[read.writer] = std::max(uses[read.writer], ends[step]);
    }
    return uses;
}

/// A DPU task's first variant claims the output of all of them.
Extents claimed_by(Platform platform, const TaskEvent& task, const Step& step) {
    Extents claimed;
    const auto add = [&](const Extents& more) { claimed.insert(claimed.end(), more.begin(), more.end()); };
    if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
        add(extents_of(platform, dma->descriptor->destination));
    } else if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
        if (step.task == &task) add(output_extents(*dpu->invariant, task.engine.unit, step.output));
        add(output_extents(*dpu->invariant, task.engine.unit, dpu->variant->output, dpu->variant->halos));
    } else if (const auto* shave = std::get_if<ShaveWork>(&task.work)) {
        const std::span tensors(shave->call->arguments.tensors);
        for (const ShaveTensor& output :
             tensors.last(std::min<std::size_t>(shave->call->outputs, tensors.size())))
            add(extents_of(output));
    }
    return claimed;
}

}  // namespace

std::vector<Sample> ddr_bandwidth_gb_s(const RunResult& run) {
    const Timeline& timeline = run.timeline;
    constexpr double kb_per_gb = 1e6;
    RunningSum kb_s;
    const auto add = [&](Picoseconds start, Picoseconds end, std::uint64_t bytes) {
        if (end > start)
            kb_s.add(start, end, std::llround(static_cast<double>(bytes) / to_us(end - start) * 1000));
    };
    for (const TaskEvent& task : timeline.tasks) {
        if (const DmaWork* dma = scheduled_dma(task))
            add(dma->stream_start, dma->stream_end, ddr_traffic(*dma->descriptor));
        if (const auto* shave = std::get_if<ShaveWork>(&task.work);
            shave != nullptr && ddr_traffic(*shave->call) > 0)
            add(task.start + shave->cold_time, task.end, ddr_traffic(*shave->call));
    }
    return served(kb_s.samples(timeline.inference.device_start, kb_per_gb), run.chip.ddr_bandwidth_gb_s);
}

std::vector<Sample> power_w(const RunResult& run) {
    const InferenceEvent& inference = run.timeline.inference;
    constexpr double uw_per_w = 1e6;
    RunningSum uw;
    uw.add(inference.device_start, inference.device_end,
           std::llround(static_energy_per_us(run).on_rail_uj() * uw_per_w));
    for (const TaskEvent& task : run.timeline.tasks) {
        const auto* dma = std::get_if<DmaWork>(&task.work);
        const bool streams = dma != nullptr && dma->stream_end > dma->stream_start;
        const Picoseconds start = streams ? dma->stream_start : task.start,
                          end = streams ? dma->stream_end : task.end;
        if (end > start)
            uw.add(start, end,
                   std::llround(run.chip.power.of(task).on_rail_uj() / to_us(end - start) * uw_per_w));
    }
    return uw.samples(inference.device_start, uw_per_w);
}

std::map<Engine, std::vector<Sample>> fifo_levels(const Timeline& timeline) {
    std::map<Engine, std::vector<Sample>> levels;
    for (const FifoEvent& event : timeline.fifos)
        add_sample(levels[event.reader], event.time - timeline.inference.device_start, event.level);
    return levels;
}

std::vector<std::vector<Sample>> live_cmx_bytes(const Blob& blob, const Timeline& timeline,
                                                const DataFlow& flow) {
    const std::vector<Picoseconds> last_use = last_uses(timeline, flow);
    std::vector<LiveBytes> tiles(blob.tiles);
    for (std::size_t i = 0; i < timeline.tasks.size(); ++i) {
        const StepIndex step = flow.step_of[i];
        if (step == no_step) continue;
        const TaskEvent& task = timeline.tasks[i];
        for (const Extent& extent : claimed_by(blob.platform, task, flow.steps[step])) {
            if (const Address tile = extent.begin / cmx_window_bytes; tile < tiles.size())
                tiles[tile].write(extent.begin, extent.end, task.start, last_use[step]);
        }
    }
    std::vector<std::vector<Sample>> series;
    series.reserve(tiles.size());
    for (LiveBytes& tile : tiles) series.push_back(tile.samples(timeline.inference.device_start));
    return series;
}

}  // namespace vpu
