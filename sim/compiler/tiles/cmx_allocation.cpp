#include <algorithm>

#include "sim/compiler/tiles/streaming.h"

namespace vpu::compiler {
namespace {

/// The share of CMX that resident tensors leave to every instruction that computes.
constexpr int staging_share_divisor = 8;

/// Resident boxes are whole rows, or whole pixels of one row, so that each is one range of the tensor.
Box widened(const Box& box, const Tensor& tensor) {
    if (is_empty(box)) return {};
    if (box.size.y == 1) return {{box.start.x, box.start.y, 0}, {box.size.x, 1, tensor.pitch}};
    return {{0, box.start.y, 0}, {tensor.size.x, box.size.y, tensor.pitch}};
}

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

}  // namespace

void allocate_cmx(const Target& target, Plan& plan) {
    // With nothing resident, these reserves suffice whatever spills.
    for (TensorPlan& tensor : plan.tensors) tensor.resident.reset();
    std::vector<std::int64_t> reserves;
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const std::int64_t least = staging_bytes(target, plan, index, finest_cuts(target, plan, index));
        reserves.push_back(least == 0 ? 0 : std::max(least, target.cmx_bytes() / staging_share_divisor));
    }

    for (const Chain& chain : plan.chains)
        std::fill_n(&reserves[chain.first], chain.room_bytes.size(), chain.bytes());

    std::vector<View> views = views_if_resident(target, plan);
    std::vector<std::size_t> candidates;
    for (std::size_t id = 0; id < views.size(); ++id) {
        const Xyz size = largest_size(views[id].held);
        if (target.network.tensors[id].home == Tensor::Home::free && plan.tensors[id].first >= 0 &&
            !plan.tensors[id].fused && std::max({size.x, size.y, size.z}) <= longest_dpu_axis)
            candidates.push_back(id);
    }
    std::ranges::stable_sort(candidates, std::greater{}, [&](std::size_t id) { return views[id].bytes(); });

    struct Placed {
        std::int64_t begin, end;
        int first, last;
    };
    std::vector<Placed> placed;  // by address
    for (const std::size_t id : candidates) {
        TensorPlan& tensor = plan.tensors[id];
        const std::int64_t bytes = views[id].bytes();
        std::int64_t begin = 0;
        for (const Placed& other : placed) {
            if (other.last < tensor.first || other.first > tensor.last) continue;
            if (other.begin >= begin + bytes) break;
            begin = std::max(begin, other.end);
        }
        const std::int64_t reserve =
            *std::max_element(reserves.begin() + tensor.first, reserves.begin() + tensor.last + 1);
        if (begin + bytes + reserve > target.cmx_bytes()) continue;
        placed.insert(std::ranges::upper_bound(placed, begin, {}, &Placed::begin),
                      {begin, begin + bytes, tensor.first, tensor.last});
        views[id].offset = cmx_first_byte + begin;
        tensor.resident = views[id];
    }
}

}  // namespace vpu::compiler
