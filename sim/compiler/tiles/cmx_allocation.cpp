#include <algorithm>

#include "sim/compiler/tiles/streaming.h"

namespace vpu::compiler {
namespace {

/// The share of CMX that resident tensors leave to every instruction that computes.
constexpr int staging_share_divisor = 8;

void hold(Shares& held, const Shares& boxes, const Tensor& tensor) {
    for (int tile = 0; tile < max_tiles; ++tile)
        held.at(tile) = widened(hull(held.at(tile), boxes.at(tile)), tensor);
}

bool covers(Shares held, const Tensor& tensor) {
    const auto first_pixel = [&](const Box& box) {
        return std::int64_t{box.start.y} * tensor.size.x + box.start.x;
    };
    std::ranges::sort(held, {}, first_pixel);
    std::int64_t reached = 0;
    for (const Box& box : held) {
        if (first_pixel(box) <= reached)
            reached = std::max(reached, first_pixel(box) + std::int64_t{box.size.x} * box.size.y);
    }
    return reached == std::int64_t{tensor.size.x} * tensor.size.y;
}

/// Each tile holds what it writes and what it reads, and between them the tiles hold everything.
std::vector<View> views_if_resident(const Target& target, const Plan& plan) {
    std::vector<View> views(plan.tensors.size());
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const Instruction& instruction = target.network.instructions[index];
        const Shares& work = plan.instructions[index].work;
        for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
            const TensorId id = instruction.inputs[i];
            hold(views[id].held, input_boxes(target, instruction, i, work), target.tensor(id));
        }
        for (std::size_t i = 0; i < instruction.outputs.size() && !is_scattered(target, instruction); ++i) {
            const TensorId id = instruction.outputs[i];
            hold(views[id].held, output_boxes(target, instruction, i, work), target.tensor(id));
        }
    }
    for (std::size_t id = 0; id < views.size(); ++id) {
        const Tensor& tensor = target.network.tensors[id];
        const Axis axis = tensor.size.y == 1 ? &Xyz::x : &Xyz::y;
        if (!covers(views[id].held, tensor))
            hold(views[id].held, shared_along(stored_box(tensor), axis, target.tiles), tensor);
        views[id].element_bytes = element_bytes(tensor);
        views[id].shared = true;
        views[id].sparse = plan.tensors[id].sparse;
    }
    return views;
}

/// What the instructions during a tensor's life are estimated to take if `room_bytes` is the most they have.
double lifetime_us(const Target& target, const Plan& plan, TensorId id, std::int64_t room_bytes,
                   std::int64_t room_if_resident) {
    double us = 0;
    for (int index = plan.tensors[id].first; index <= plan.tensors[id].last; ++index) {
        const Instruction& instruction = target.network.instructions[index];
        const bool uses =
            std::ranges::count(instruction.inputs, id) + std::ranges::count(instruction.outputs, id) > 0;
        if (uses || plan.room_bytes[index] > room_if_resident)
            us += instruction_us(target, plan, index, std::min(room_bytes, plan.room_bytes[index]));
    }
    return us;
}

/// Makes the tensor resident, unless the room that this leaves for staging would cost more than it saves.
bool keep_if_it_pays(const Target& target, Plan& plan, TensorId id, const View& view,
                     std::int64_t room_bytes) {
    TensorPlan& tensor = plan.tensors[id];
    const bool is_plain = tensor.is_band || 2 * room_bytes >= target.cmx_bytes();
    const double spilled_us = is_plain ? 0 : lifetime_us(target, plan, id, target.cmx_bytes(), room_bytes);
    tensor.resident = view;
    if (!is_plain && lifetime_us(target, plan, id, room_bytes, room_bytes) > spilled_us)
        tensor.resident.reset();
    return tensor.resident.has_value();
}

}  // namespace

void allocate_cmx(const Target& target, Plan& plan) {
    plan.room_bytes.assign(plan.instructions.size(), target.cmx_bytes());
    // With nothing resident, these reserves suffice whatever spills.
    std::vector<std::int64_t> reserves;
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const std::int64_t least = least_staging_bytes(target, plan, index);
        const bool is_band = plan.instructions[index].is_band;
        reserves.push_back(
            least == 0 || is_band ? least : std::max(least, target.cmx_bytes() / staging_share_divisor));
    }

    std::vector<View> views = views_if_resident(target, plan);
    std::vector<TensorId> candidates;
    for (TensorId id = 0; id < std::ssize(views); ++id) {
        const Xyz size = largest_size(views[id].held);
        if (target.tensor(id).home == Tensor::Home::free && plan.tensors[id].first >= 0 &&
            !plan.tensors[id].stays_in_ddr &&
            (plan.tensors[id].is_band || target.passes.runs(tile_pass::keep_in_cmx)) &&
            std::max({size.x, size.y, size.z}) <= longest_dpu_axis)
            candidates.push_back(id);
    }
    std::vector<std::pair<bool, std::int64_t>> ranks;
    for (std::size_t id = 0; id < views.size(); ++id)
        ranks.emplace_back(plan.tensors[id].is_band, views[id].bytes());
    std::ranges::stable_sort(candidates, std::greater{}, [&](TensorId id) { return ranks[id]; });

    // For each instruction, the addresses of the tensors that exist during it, and of those that it begins.
    using Addresses = std::vector<std::pair<std::int64_t, std::int64_t>>;
    std::vector<Addresses> taken(plan.instructions.size()), begun(plan.instructions.size());
    for (const TensorId id : candidates) {
        const int first = plan.tensors[id].first, last = plan.tensors[id].last;
        Addresses others = taken[first];
        for (int index = first + 1; index <= last; ++index)
            others.insert(others.end(), begun[index].begin(), begun[index].end());
        std::ranges::sort(others);
        const std::int64_t bytes = ranks[id].second;
        std::int64_t begin = 0;
        for (const auto& [other_begin, other_end] : others) {
            if (other_begin >= begin + bytes) break;
            begin = std::max(begin, other_end);
        }
        const std::int64_t room = target.cmx_bytes() - begin - bytes;
        views[id].offset = target.cmx_start() + begin;
        if (room < *std::max_element(reserves.begin() + first, reserves.begin() + last + 1) ||
            !keep_if_it_pays(target, plan, id, views[id], room))
            continue;
        begun[first].emplace_back(begin, begin + bytes);
        for (int index = first; index <= last; ++index) {
            taken[index].emplace_back(begin, begin + bytes);
            plan.room_bytes[index] = std::min(plan.room_bytes[index], room);
        }
    }
}

}  // namespace vpu::compiler
