#include "sim/compiler/tiles/plan.h"

#include <algorithm>
#include <numeric>

#include "sim/compiler/tiles/streaming.h"

namespace vpu::compiler {
namespace {

/// Of CMX, for one band of a chain and all its weights.
constexpr double chain_share = 0.5;
/// The rows that an instruction may compute in a chain, for each that it would compute alone.
constexpr double most_recomputation = 1.3;
constexpr int least_band_rows = 4;

std::size_t link_input(const Target& target, std::size_t reader) {
    const auto& inputs = target.network.instructions[reader].inputs;
    return std::ranges::find(inputs, target.network.instructions[reader - 1].outputs.front()) -
           inputs.begin();
}

bool runs_in_bands(const Target& target, const Plan& plan, std::size_t index) {
    const Instruction& instruction = target.network.instructions[index];
    if (!can_cut(instruction, &Xyz::y) || instruction.outputs.size() != 1) return false;
    const Xyz whole = whole_work(target, instruction).size,
              share = largest_size(plan.instructions[index].work);
    const DpuOperator* dpu = dpu_of(instruction);
    const auto pitch = [&](TensorId id) { return target.tensor(id).pitch; };
    if (dpu != nullptr &&
        (has_computed_weights(*dpu) || pitch(instruction.inputs.front()) != pitch(instruction.inputs.back())))
        return false;
    const Xyz input = target.tensor(instruction.inputs.front()).size;
    return whole.y > 1 && share.x == whole.x && share.z == whole.z &&
           std::max({whole.x, whole.y, whole.z, input.x, input.y}) <= longest_dpu_axis;
}

/// Whether an instruction alone writes a tensor that spills, and the next alone reads it.
bool hands_over(const Target& target, const Plan& plan, std::size_t writer) {
    if (!runs_in_bands(target, plan, writer) || !runs_in_bands(target, plan, writer + 1)) return false;
    const Instruction& instruction = target.network.instructions[writer];
    const TensorId id = instruction.outputs.front();
    const Tensor& tensor = target.tensor(id);
    const TensorPlan& use = plan.tensors[id];
    return !use.resident && tensor.home == Tensor::Home::free && !tensor.starts_filled &&
           !is_scattered(target, instruction) &&
           output_box(target, instruction, 0, whole_work(target, instruction)) == stored_box(tensor) &&
           use.first == static_cast<int>(writer) && use.last == use.first + 1 &&
           std::ranges::count(target.network.instructions[writer + 1].inputs, id) == 1;
}

/// Sets the chain's room for that many bands, and tells whether it recomputes little enough.
bool measure(const Target& target, const Plan& plan, Chain& chain) {
    chain.room_bytes.assign(chain.last - chain.first + 1, 0);
    std::vector<int> rows(chain.room_bytes.size());
    for (int band = 0; band < chain.bands; ++band) {
        Shares last = plan.instructions[chain.last].work;
        for (Box& box : last) box = part_of(box, &Xyz::y, band, chain.bands);
        const std::vector<Shares> work = work_along(target, chain, last);
        for (std::size_t i = 0; i < work.size(); ++i) {
            const std::size_t index = chain.first + i;
            const auto handed = i > 0 ? std::optional(link_input(target, index)) : std::nullopt;
            chain.room_bytes[i] = std::max(chain.room_bytes[i],
                                           unaided_bytes(target, plan, index, largest_size(work[i]), handed));
            for (const Box& box : work[i]) rows[i] += box.size.y;
        }
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i] >
            most_recomputation * whole_work(target, target.network.instructions[chain.first + i]).size.y)
            return false;
    }
    return true;
}

/// With the fewest bands that fit.
std::optional<Chain> fitted_chain(const Target& target, const Plan& plan, std::size_t first,
                                  std::size_t last) {
    const int rows = largest_size(plan.instructions[last].work).y;
    for (int bands = 1; bands <= divide_up(rows, least_band_rows); bands += divide_up(bands, 4)) {
        Chain chain{first, last, bands};
        if (!measure(target, plan, chain)) break;
        if (chain.bytes() <= chain_share * target.cmx_bytes()) return chain;
    }
    return std::nullopt;
}

void adopt(const Target& target, Plan& plan, const Chain& chain) {
    const std::vector<Shares> work = work_along(target, chain, plan.instructions[chain.last].work);
    for (std::size_t index = chain.first; index <= chain.last; ++index) {
        const Instruction& instruction = target.network.instructions[index];
        plan.instructions[index].work = work[index - chain.first];
        plan.tensors[instruction.outputs.front()].fused = index < chain.last;
        for (const auto* ids : {&instruction.inputs, &instruction.outputs}) {
            for (const TensorId id : *ids) {
                TensorPlan& use = plan.tensors[id];
                use.first = std::min(use.first, static_cast<int>(chain.first));
                use.last = std::max(use.last, static_cast<int>(chain.last));
            }
        }
    }
    plan.chains.push_back(chain);
}

}  // namespace

std::int64_t Chain::bytes() const {
    return std::accumulate(room_bytes.begin(), room_bytes.end(), std::int64_t{0});
}

std::vector<Shares> work_along(const Target& target, const Chain& chain, const Shares& last_work) {
    std::vector<Shares> work(chain.last - chain.first + 1, last_work);
    for (std::size_t index = chain.last; index > chain.first; --index) {
        const auto& instructions = target.network.instructions;
        const Xyz whole = whole_work(target, instructions[index - 1]).size;
        Shares& needed = work[index - 1 - chain.first];
        needed =
            input_boxes(target, instructions[index], link_input(target, index), work[index - chain.first]);
        for (Box& box : needed) {
            if (!is_empty(box)) box = {{0, box.start.y, 0}, {whole.x, box.size.y, whole.z}};
        }
    }
    return work;
}

void fuse_vertically(const Target& target, Plan& plan) {
    for (std::size_t first = 0; first < plan.instructions.size(); ++first) {
        std::optional<Chain> longest;
        for (std::size_t last = first + 1;
             last < plan.instructions.size() && hands_over(target, plan, last - 1); ++last) {
            std::optional<Chain> chain = fitted_chain(target, plan, first, last);
            if (!chain) break;
            longest = std::move(chain);
        }
        if (!longest) continue;
        adopt(target, plan, *longest);
        first = longest->last;
    }
}

}  // namespace vpu::compiler
