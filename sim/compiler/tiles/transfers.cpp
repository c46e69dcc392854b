#include "sim/compiler/tiles/transfers.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "models/dma/dma_timing.h"
#include "sim/compiler/tiles/loop_nest.h"

namespace vpu::compiler {
namespace {

/// A lone transfer that takes longer than this is halved, so that both ports work on it.
constexpr Picoseconds longest_lone_transfer = from_ns(500);

Range range_touched(const Move& move, MoveSide side, Place place, int element_bytes) {
    const auto [first, end] = touched_by(move, side);
    place.offset += first * element_bytes;
    return {place, static_cast<std::uint64_t>((end - first) * element_bytes)};
}

Picoseconds channel_time(const DmaTask& dma, const NpuParameters& chip) {
    const auto memory = [](const Place& place) {
        return place.space == Place::Space::cmx ? Memory::cmx : Memory::ddr;
    };
    DmaDescriptor located = dma.descriptor;
    located.source.at.memory = memory(dma.source);
    located.destination.at.memory = memory(dma.destination);
    return dma_cost(located, chip.dma, chip.fabric_mhz).stream;
}

void add_halves(const Transfers::Copy& copy, std::vector<Task>& tasks);

void add_dma_tasks(const Transfers::Copy& copy, std::vector<Task>& tasks) {
    const Move& move = copy.move;
    const auto source = stream_of(move, source_side, copy.source_bytes);
    const auto destination = stream_of(move, destination_side, copy.destination_bytes);
    if (!source || !destination) return add_halves(copy, tasks);

    DmaTask dma{.source = copy.source, .destination = copy.destination};
    dma.source.offset += move.source_offset * copy.source_bytes;
    dma.destination.offset += move.destination_offset * copy.destination_bytes;
    dma.descriptor.source = *source;
    dma.descriptor.destination = *destination;
    if (copy.source_bytes != copy.destination_bytes) dma.descriptor.conversion = DmaConversion::f32_to_f16;
    tasks.push_back(
        {.reads = {range_touched(move, source_side, copy.source, copy.source_bytes)},
         .writes = {range_touched(move, destination_side, copy.destination, copy.destination_bytes)},
         .work = dma});
}

void add_halves(const Transfers::Copy& copy, std::vector<Task>& tasks) {
    const auto [head, tail] = split_loop(copy.move, 0, copy.move.loops.front().count / 2);
    for (const Move& half : {head, tail})
        add_dma_tasks(
            {simplified(half), copy.source, copy.destination, copy.source_bytes, copy.destination_bytes},
            tasks);
}

}  // namespace

Storage storage_at(const Place& place, int element_bytes) {
    return {element_bytes, {{place, 0, std::numeric_limits<std::int64_t>::max()}}};
}

Storage storage_of(const View& resident, const Tensor& tensor) {
    Storage storage{resident.element_bytes};
    for (int tile = 0; tile < max_tiles; ++tile) {
        const Box& box = resident.held.at(tile);
        if (is_empty(box)) continue;
        const std::int64_t first = box_to_buffer(box, tensor).source_offset, end = first + box.size.volume();
        if (storage.segments.empty() || storage.segments.back().first != first ||
            storage.segments.back().end != end)
            storage.segments.push_back({{Place::Space::cmx, 0, resident.offset}, first, end});
        storage.segments.back().place.index |= 1 << tile;
    }
    return storage;
}

Storage band_of(const Storage& storage, const Tensor& tensor, int band, int bands) {
    const std::int64_t row = std::int64_t{tensor.size.x} * tensor.pitch;
    Storage part{storage.element_bytes};
    for (auto [place, first, end] : storage.segments) {
        const Box rows = part_of({{}, {1, static_cast<int>((end - first) / row), 1}}, &Xyz::y, band, bands);
        place.offset += rows.start.y * row * storage.element_bytes;
        if (!is_empty(rows))
            part.segments.push_back({place, first + rows.start.y * row, first + end_of(rows, &Xyz::y) * row});
    }
    return part;
}

Move box_to_buffer(const Box& box, const Tensor& tensor) {
    const std::int64_t pixel = tensor.pitch, row = pixel * tensor.size.x;
    return {.source_offset = box.start.y * row + box.start.x * pixel + box.start.z,
            .loops = {{box.size.y, row, std::int64_t{box.size.x} * box.size.z},
                      {box.size.x, pixel, box.size.z},
                      {box.size.z, 1, 1}}};
}

Move reversed(Move move) {
    std::swap(move.source_offset, move.destination_offset);
    for (Move::Loop& loop : move.loops) std::swap(loop.source_stride, loop.destination_stride);
    return move;
}

Move permuted_to_tensor(const Box& work, Xyz result, const DpuOperator& dpu) {
    Box wanted = intersection(work, {{}, {result.x, result.y, dpu.channels}});
    wanted.start.z += dpu.first_channel;
    Move move;
    std::int64_t source_stride = 1, destination_stride = 1;
    for (const Axis axis : axes_in_memory(dpu.permutation)) {
        move.loops.insert(move.loops.begin(), {wanted.size.*axis, source_stride, destination_stride});
        move.destination_offset += wanted.start.*axis * destination_stride;
        source_stride *= work.size.*axis;
        destination_stride *= result.*axis;
    }
    return move;
}

void Transfers::copy(const Move& move, const Storage& from, const Storage& to) {
    if (elements_moved(move) == 0) return;
    for (const Storage::Segment& segment : to.segments) {
        for (const Move& part : parts_within(move, destination_side, segment.first, segment.end))
            read_from(part, from, segment, to.element_bytes);
    }
}

void Transfers::read_from(const Move& move, const Storage& from, const Storage::Segment& to,
                          int destination_bytes) {
    for (std::vector<Move> left{move}; !left.empty();) {
        Move part = std::move(left.back());
        left.pop_back();
        const auto [first, end] = touched_by(part, source_side);
        const auto reach = [first = first](const Storage::Segment& segment) {
            return segment.first <= first ? segment.end : 0;
        };
        const Storage::Segment& best = *std::ranges::max_element(from.segments, {}, reach);
        if (reach(best) <= first || first < 0) throw std::logic_error("a move reads beyond its tensor");
        if (end > best.end) {
            auto [head, tail] = split_towards(part, source_side, best.end);
            left.push_back(std::move(tail));
            left.push_back(std::move(head));
            continue;
        }
        Place source = best.place;
        if (source.space == Place::Space::cmx) {
            const bool local = to.place.space == Place::Space::cmx && (source.index & to.place.index) != 0;
            source.index =
                1 << std::countr_zero<unsigned>(local ? source.index & to.place.index : source.index);
        }
        part.source_offset -= best.first;
        part.destination_offset -= to.first;
        copies_.push_back({simplified(part), source, to.place, from.element_bytes, destination_bytes});
    }
}

void Transfers::load(const StoredWeights& weights, const Place& to) {
    const auto& [from, bytes] = weights.range;
    if (bytes == weights.expanded_bytes) {
        copies_.push_back({{.loops = {{static_cast<std::int64_t>(bytes), 1, 1}}}, from, to});
        return;
    }
    DmaTask dma{.source = from, .destination = to};
    dma.descriptor.codec = DmaCodec::decompress;
    dma.descriptor.source.run_bytes = bytes;
    dma.descriptor.destination.run_bytes = weights.expanded_bytes;
    tasks_.push_back({.reads = {weights.range}, .writes = {{to, weights.expanded_bytes}}, .work = dma});
}

void Transfers::fill_with_zeros(const Range& range) {
    DmaTask dma{.source = range.place, .destination = range.place};
    dma.descriptor.fills = true;
    dma.descriptor.destination.run_bytes = range.bytes;
    tasks_.push_back({.writes = {range}, .work = dma});
}

void Transfers::look_up(const Range& list, const Range& table, std::uint32_t entry_bytes, const Place& to) {
    const auto entries = static_cast<std::uint32_t>(list.bytes / sizeof(std::int64_t));
    DmaTask dma{.source = table.place, .destination = to};
    dma.descriptor.gathers = true;
    dma.descriptor.index_list = list.place.offset;
    dma.descriptor.source = {.run_bytes = entry_bytes, .loops = {{{entries, 0}}}};
    dma.descriptor.destination = {.run_bytes = entry_bytes,
                                  .loops = {{{entries, static_cast<std::int32_t>(entry_bytes)}}}};
    tasks_.push_back(
        {.reads = {list, table}, .writes = {{to, std::uint64_t{entries} * entry_bytes}}, .work = dma});
}

std::vector<Task> Transfers::take() {
    const bool both_ports = target_.passes.runs(tile_pass::both_ports);
    const auto time_of = [&](const Task& task) {
        return channel_time(std::get<DmaTask>(task.work), target_.chip);
    };
    for (const Copy& copy : copies_) add_dma_tasks(copy, tasks_);
    if (both_ports && tasks_.size() == 1 && copies_.size() == 1 && !copies_.front().move.loops.empty() &&
        time_of(tasks_.front()) > longest_lone_transfer) {
        tasks_.clear();
        add_halves(copies_.front(), tasks_);
    }
    copies_.clear();
    for (Task& task : tasks_) {
        auto& dma = std::get<DmaTask>(task.work);
        auto& busy = queue_time_.at(dma.source.space == Place::Space::cmx ? 1 : 0);
        dma.port = both_ports && busy[1] < busy[0] ? 1 : 0;
        busy.at(dma.port) += time_of(task) + from_ns(target_.chip.dma.descriptor_ns);
    }
    // A later stage cannot make up for a port that was idle in this one.
    for (auto& busy : queue_time_) busy = {busy[0] > busy[1] ? 1 : 0, 0};
    return std::exchange(tasks_, {});
}

}  // namespace vpu::compiler
