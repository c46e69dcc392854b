#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "models/support/error.h"
#include "models/timeline/footprint.h"
#include "sim/input/parameters.h"
#include "sim/input/schedule.h"
#include "sim/session/lone_run.h"

// Judges a blob by simulating it. Nothing here comes from sim/check.
namespace vpu::mutation {

struct Meeting {
    Address origin = 0;
    int physical = 0, use = 0;
    bool signals = false;
};

struct Span {
    Address origin = 0;
    Engine engine;
    Picoseconds start = 0, end = 0;
};

/// Empty if the run stalled or was refused.
struct Observation {
    std::vector<Span> spans;
    std::vector<Meeting> meetings;
};

inline Observation observation_of(const RunResult& run) {
    Observation seen;
    if (!run.stall.empty()) return seen;
    for (const TaskEvent& task : run.timeline.tasks) {
        if (task.origin != 0) seen.spans.push_back({task.origin, task.engine, task.start, task.end});
    }
    for (const BarrierEvent& event : run.timeline.barriers) {
        if (event.change == BarrierEvent::Change::programmed) continue;
        seen.meetings.push_back({run.timeline.find(event.by)->origin, event.barrier, event.use,
                                 event.change == BarrierEvent::Change::produced});
    }
    return seen;
}

/// Simulates in a child, since SystemC elaborates once per process.
inline Observation observe(Blob& blob, const NpuParameters& parameters, const RunOptions& options) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), &std::fclose);
    Observation seen;
    const auto transfer = [&](auto move_items) {
        const auto one_list = [&](auto& list) {
            std::size_t size = list.size();
            if (move_items(&size, sizeof size, 1, file.get()) != 1) return false;
            list.resize(size);
            return size == 0 || move_items(list.data(), sizeof list[0], size, file.get()) == size;
        };
        return one_list(seen.spans) && one_list(seen.meetings);
    };
    const pid_t child = fork();
    if (child == 0) {
        try {
            seen = observation_of(simulate(blob, parameters, options));
        } catch (const BadInput&) {
            seen = {};
        }
        _exit(transfer(std::fwrite) && std::fflush(file.get()) == 0 ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    if (status != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0 || !transfer(std::fread))
        throw std::runtime_error("the simulation crashed");
    return seen;
}

struct Touch {
    Extent bytes;
    Address origin = 0;
    bool writes = false;
};

/// Bytes that tasks are certain to touch: extents without gaps, less the ragged ends of swizzled ones.
inline std::vector<Touch> touches_of(Platform platform, const Schedule& schedule) {
    constexpr Address swizzle_block = 1024;
    std::vector<Touch> touches;
    for (const ScheduledTask& scheduled : schedule.tasks) {
        const TaskEvent& task = scheduled.event;
        const auto add = [&](const Extents& extents, bool writes, int swizzle = 0) {
            for (Extent extent : extents) {
                if (swizzle != 0) {
                    extent.begin = align_up(extent.begin, swizzle_block);
                    extent.end -= extent.end % swizzle_block;
                }
                if (!extent.has_gaps && extent.begin < extent.end)
                    touches.push_back({extent, task.origin, writes});
            }
        };
        if (const auto* dma = std::get_if<DmaWork>(&task.work);
            dma != nullptr && dma->role != DmaRole::sync) {
            if (!dma->descriptor->gathers) add(extents_of(platform, dma->descriptor->source), false);
            add(extents_of(platform, dma->descriptor->destination), true);
        } else if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
            const auto& [invariant, variant] = std::tie(*dpu->invariant, *dpu->variant);
            if (!variant.uses_element_table && variant.input.size.x == invariant.input_size.x &&
                variant.input.size.z == invariant.input_size.z)
                add(input_extents(invariant, task.engine.unit, invariant.input_offset, variant.input), false,
                    variant.input_swizzle);
            add(output_extents(invariant, task.engine.unit, variant.output, variant.halos), true,
                invariant.output_swizzle);
        } else if (const auto* shave = std::get_if<ShaveWork>(&task.work)) {
            const auto& tensors = shave->call->arguments.tensors;
            for (const ShaveTensor& tensor : tensors) add(extents_of(tensor), &tensor == &tensors.back());
        }
    }
    std::ranges::sort(touches, {}, [](const Touch& touch) { return touch.bytes.begin; });
    return touches;
}

/// Whether two tasks on different engines that share bytes, one writing, overlap or trade places in the runs.
inline bool shows_race(const std::vector<Touch>& touches, const std::vector<Observation>& runs) {
    std::map<Address, std::vector<Span>> by_origin;
    for (const Observation& run : runs) {
        for (const Span& span : run.spans) by_origin[span.origin].push_back(span);
    }
    const auto always_before = [](const std::vector<Span>& first, const std::vector<Span>& second) {
        return std::ranges::equal(first, second, [](const Span& a, const Span& b) {
            return a.end <= b.start || (a.engine == b.engine && a.start <= b.start);
        });
    };
    for (auto one = touches.begin(); one != touches.end(); ++one) {
        for (auto other = one + 1; other != touches.end() && other->bytes.begin < one->bytes.end; ++other) {
            if (!one->writes && !other->writes) continue;
            const std::vector<Span>& a = by_origin[one->origin];
            const std::vector<Span>& b = by_origin[other->origin];
            if (!always_before(a, b) && !always_before(b, a)) return true;
        }
    }
    return false;
}

}  // namespace vpu::mutation
