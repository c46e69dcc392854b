#include "sim/report/trace/trace.h"

#include <algorithm>

#include "sim/io/user_text.h"

namespace vpu {

TextId TextPool::add(std::string_view text) {
    if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
    std::string valid = valid_utf8(text);
    if (const auto known = ids_.find(valid); known != ids_.end()) return known->second;
    const auto id = static_cast<TextId>(texts_.size());
    ids_.emplace(texts_.emplace_back(std::move(valid)), id);
    return id;
}

Trace::Index Trace::add_group(std::string_view name) {
    const TextId id = texts.add(name);
    if (std::ranges::count(groups, id) == 0) groups.push_back(id);
    return std::ranges::find(groups, id) - groups.begin();
}

Trace::Index Trace::add_track(Index group, std::string_view name) {
    tracks.push_back({group, texts.add(name)});
    return tracks.size() - 1;
}

Trace::Index Trace::shared_track(Index group, std::string_view name) {
    const auto known = std::ranges::find(tracks, Track{group, texts.add(name)});
    return known != tracks.end() ? known - tracks.begin() : add_track(group, name);
}

Trace::Index Trace::add_slice(Index track, TextId name, TextId category, Picoseconds start, Picoseconds end) {
    slices.push_back({track, name, category, start, std::max(start, end), static_cast<Index>(args.size())});
    return slices.size() - 1;
}

void Trace::add_counter(Index group, std::string_view name, std::string_view unit,
                        const std::vector<Sample>& samples, Picoseconds start) {
    const TextId id = texts.add(name);
    const auto known = std::ranges::find_if(
        counters, [&](const Counter& other) { return other.group == group && other.name == id; });
    Counter& counter = known != counters.end() ? *known : counters.emplace_back(Counter{group, id, unit});
    for (const auto& [time, value] : samples) add_sample(counter.samples, start + time, value);
}

void Trace::add_arg(const Arg& arg) {
    args.push_back(arg);
    ++slices.back().arg_count;
}

TraceRows::TraceRows(const Trace& trace) : row_of_slice(trace.slices.size()) {
    std::vector<std::pair<Picoseconds, Trace::Index>> starts;
    starts.reserve(trace.slices.size());
    for (const Trace::Slice& slice : trace.slices) starts.emplace_back(slice.start, starts.size());
    std::stable_sort(starts.begin(), starts.end());  // merging suits these long sorted runs

    std::vector<std::vector<Picoseconds>> row_ends(trace.tracks.size());
    slices_by_start.reserve(starts.size());
    for (const auto& [start, index] : starts) {
        const Trace::Slice& slice = trace.slices[index];
        std::vector<Picoseconds>& ends = row_ends[slice.track];
        const auto free = std::ranges::find_if(ends, [&](Picoseconds end) { return end <= slice.start; });
        row_of_slice[index] = free - ends.begin();
        (free == ends.end() ? ends.emplace_back() : *free) = slice.end;
        slices_by_start.push_back(index);
    }

    std::vector<Trace::Index> first_rows;
    for (Trace::Index track = 0; track < trace.tracks.size(); ++track) {
        first_rows.push_back(track_of_row.size());
        track_of_row.insert(track_of_row.end(), std::max<std::size_t>(row_ends[track].size(), 1), track);
    }
    for (std::size_t i = 0; i < trace.slices.size(); ++i)
        row_of_slice[i] += first_rows[trace.slices[i].track];
}

}  // namespace vpu
