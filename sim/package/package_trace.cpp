#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/package/package_output.h"

namespace vpu {
namespace {

/// Adds the traces of parts to one, in which they share the groups, tracks and counters of the same name.
class TraceJoiner {
public:
    explicit TraceJoiner(Trace& whole) : whole_(whole) {}

    void add(const Trace& part, Picoseconds shift) {
        const auto text = [&](TextId id) { return whole_.texts.add(part.texts[id]); };
        std::vector<Trace::Index> groups, tracks;
        groups.reserve(part.groups.size());
        for (const TextId name : part.groups) groups.push_back(place_of(whole_.groups, text(name)));
        std::map<std::pair<Trace::Index, TextId>, int> repeats;  // a tile's SHAVEs have one name
        for (const auto& [group, name] : part.tracks) {
            const auto [track, is_new] = tracks_.try_emplace(
                {groups[group], text(name), repeats[{group, name}]++}, whole_.tracks.size());
            if (is_new) whole_.add_track(groups[group], part.texts[name]);
            tracks.push_back(track->second);
        }

        const auto first_slice = static_cast<Trace::Index>(whole_.slices.size());
        for (const Trace::Slice& slice : part.slices) {
            whole_.add_slice(tracks[slice.track], text(slice.name), text(slice.category), slice.start + shift,
                             slice.end + shift);
            for (Trace::Arg arg : part.args_of(slice)) {
                if (auto* id = std::get_if<TextId>(&arg.value)) *id = text(*id);
                whole_.add_arg(arg);
            }
        }
        for (const auto& [from, to] : part.flows)
            whole_.flows.push_back({first_slice + from, first_slice + to});
        for (const auto& [group, name, unit, samples] : part.counters) {
            const auto [counter, is_new] =
                counters_.try_emplace({groups[group], text(name)}, whole_.counters.size());
            if (is_new) whole_.add_counter(groups[group], part.texts[name], unit, {});
            for (const auto& [time, value] : samples)
                add_sample(whole_.counters[counter->second].samples, time + shift, value);
        }
    }

private:
    static Trace::Index place_of(std::vector<TextId>& names, TextId name) {
        if (std::ranges::count(names, name) == 0) names.push_back(name);
        return std::ranges::find(names, name) - names.begin();
    }

    Trace& whole_;
    std::map<std::tuple<Trace::Index, TextId, int>, Trace::Index> tracks_;
    std::map<std::pair<Trace::Index, TextId>, std::size_t> counters_;
};

}  // namespace

Trace package_trace(const PackageRun& run, const PackageReport& report) {
    Trace trace;
    const Trace::Index model = trace.add_group("Model"), npu = trace.add_track(model, "NPU (simulated)"),
                       cpu = trace.add_track(model, "CPU (measured)"),
                       copies = trace.add_track(model, "Copies (measured)");
    const auto add = [&](Trace::Index track, const std::string& name, Picoseconds start, Picoseconds time) {
        const char* kind = track == npu ? "simulated" : "measured";
        trace.add_slice(track, trace.texts.add(name), trace.texts.add(kind), start, start + time);
        trace.add_text("Time", kind);
    };
    const auto add_copies = [&](const std::string& name, const Copies& made, Picoseconds start) {
        if (made.time == 0) return;
        add(copies, name, start, made.time);
        trace.add_count("Bytes", static_cast<std::int64_t>(made.bytes));
    };

    TraceJoiner joiner(trace);
    for (std::size_t number = 0; number < run.parts.size(); ++number) {
        const PartRun& part = run.parts[number];
        if (!part.time) continue;
        const bool on_npu = run.package.parts[number].on_npu;
        const std::vector<std::string> operators = report["parts"][number]["operators"];
        add(on_npu ? npu : cpu, fmt::format("part {}: {}", number, fmt::join(operators, ", ")), part.start,
            *part.time);
        std::string nodes;
        for (const PlacedNode& node : run.package.nodes) {
            if (!on_npu && node.runs && node.part == number)
                nodes += fmt::format("{}: {}\n", node.name, node.reason);
        }
        if (!nodes.empty()) trace.add_text("Nodes", nodes);
        add_copies(fmt::format("to part {}", number), part.in, part.start - part.in.time);
        add_copies(fmt::format("from part {}", number), part.out, part.start + *part.time);
        joiner.add(part.trace, part.start + part.host_lead);
    }
    return trace;
}

}  // namespace vpu
