#include "sim/compiler/tiles/streaming.h"

#include <algorithm>

#include "models/custom_operators/custom_operator.h"
#include "sim/compiler/ir/refusal.h"
#include "sim/compiler/tiles/estimates.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {
namespace {

/// What a round adds by its barriers and descriptors.
constexpr double round_us = 0.25;
/// Buffers for the next round to load into while one runs, and for the gaps between them.
constexpr double buffers_in_flight = 2.5;

/// Pieces are whole patches of the MAC array where they can be. A single row is refolded into patches.
int cut_unit(const Target& target, const Instruction& instruction, Xyz size, Axis axis, int cuts) {
    if (axis == &Xyz::z) return channel_group;
    const auto& array = target.chip.dpu.array;
    const int unit = axis == &Xyz::y ? array.height : array.width * (size.y == 1 ? array.height : 1);
    return dpu_of(instruction) != nullptr && cuts <= divide_up(size.*axis, unit) ? unit : 1;
}

Xyz piece_of(const Target& target, const Instruction& instruction, Xyz size, Xyz cuts) {
    Box piece{{}, size};
    for (const Axis axis : all_axes)
        piece = part_of(piece, axis, 0, cuts.*axis, cut_unit(target, instruction, size, axis, cuts.*axis));
    return piece.size;
}

int count_distinct(const Shares& boxes) {
    int count = 0;
    for (auto box = boxes.begin(); box != boxes.end(); ++box)
        count += !is_empty(*box) && std::find(boxes.begin(), box, *box) == box ? 1 : 0;
    return count;
}

std::string advice_on_cutting(const Instruction& instruction) {
    const auto* call = std::get_if<KernelCall>(&instruction.work);
    if (call == nullptr || call->cut != KernelCall::Cut::none || !custom::is_operator_name(call->kernel))
        return "";
    return fmt::format("; {} takes whole tensors, unless it is declared as cut into rows or elements",
                       call->kernel);
}

/// Tries the ways to cut an instruction.
class RoundSearch {
public:
    RoundSearch(const Target& target, const Plan& plan, std::size_t index)
        : target_(target),
          plan_(plan),
          index_(index),
          instruction_(target.network.instructions[index]),
          size_(largest_size(plan.instructions[index].work)),
          finest_(size_),
          tiles_(count_distinct(plan.instructions[index].work)),
          has_weights_per_row_(is_weights(instruction_, 1) &&
                               target.tensor(instruction_.inputs[1]).size.y > 1) {
        finest_.z = plan.tensors[instruction_.outputs.front()].sparse ? 1 : size_.z / channel_group;
        for (const Axis axis : all_axes) {
            if (!can_cut(instruction_, axis)) finest_.*axis = 1;
        }
        for (std::size_t i = 0; i < instruction_.inputs.size(); ++i)
            input_copies_.push_back(
                count_distinct(input_boxes(target, instruction_, i, plan.instructions[index].work)));
    }

    [[nodiscard]] std::int64_t least_bytes() const {
        std::int64_t bytes = 0;
        for_each_buffer(finest_, [&](const Buffer& buffer) { bytes += buffer.bytes; });
        return bytes;
    }

    [[nodiscard]] Rounds best(std::int64_t room_bytes) const {
        const Xyz first = coarsest();
        const double whole_us = compute_us(first);
        Rounds best;
        const auto may_win = [&](Xyz cuts) { return whole_us + round_us * cuts.volume() < best.us; };
        const auto refine = [&](Xyz& cuts, Axis axis) {
            return std::exchange(cuts.*axis, std::min(cuts.*axis + divide_up(cuts.*axis, 3), finest_.*axis)) <
                       finest_.*axis &&
                   may_win(cuts);
        };
        Xyz cuts = first;
        do {
            do {
                do {
                    consider(cuts, room_bytes, whole_us, best);
                } while (refine(cuts, &Xyz::z));
                cuts.z = first.z;
            } while (refine(cuts, &Xyz::y));
            cuts.y = first.y;
        } while (refine(cuts, &Xyz::x));
        return best;
    }

    /// Makes these cuts the `best` if they are. `whole_us` is a floor for their computing.
    void consider(Xyz cuts, std::int64_t room_bytes, double whole_us, Rounds& best) const {
        const auto rounds = static_cast<double>(cuts.volume()), room = static_cast<double>(room_bytes);
        std::array<Traffic, 2> orders{};  // with the pixels inside, and with the channels
        double bytes = 0, exposed_us = 0;
        for_each_buffer(cuts, [&](const Buffer& buffer) {
            const auto size = static_cast<double>(buffer.bytes);
            bytes += size;
            // The first weights load during earlier layers if they are small. Large ones also hold up the
            // next.

            exposed_us += buffer.us * (buffer.is_constant ? std::min(8 * size / room, 2.0) : 1);
            const std::array changes{buffer.changes_with_pixels, buffer.changes_with_channels};
            for (std::size_t inner = 0; inner < orders.size(); ++inner) {
                Traffic& traffic = orders.at(inner);
                if (changes.at(inner)) {
                    traffic.inner_us += buffer.us * (rounds - 1);
                    traffic.inner_bytes += size;
                } else if (changes.at(1 - inner)) {
                    traffic.outer_us += buffer.us * ((inner == 0 ? cuts.z : cuts.x * cuts.y) - 1);
                    traffic.outer_bytes += size;
                }
            }
        });
        if (bytes > room) return;

        for (std::size_t inner = 0; inner < orders.size(); ++inner) {
            const Traffic& traffic = orders.at(inner);
            Rounds tried{.cuts = cuts, .channels_inside = inner == 1};
            double used = bytes, hidden_us = 0, stalled_us = exposed_us + rounds * round_us;
            for (const auto& [us, size] : {std::pair(traffic.inner_us, traffic.inner_bytes),
                                           {traffic.outer_us, traffic.outer_bytes}}) {
                const bool has_spares = used + (buffers_in_flight - 1) * size <= room;
                if (has_spares) used += (buffers_in_flight - 1) * size;
                (has_spares ? hidden_us : stalled_us) += us;
            }
            if (traffic.inner_bytes * buffers_in_flight > used)
                stalled_us += rounds * 2 * transfer_latency_us;
            if (overlapped_us(whole_us, hidden_us) + stalled_us >= best.us) continue;
            tried.us = overlapped_us(compute_us(cuts), hidden_us) + stalled_us;
            tried.bytes = static_cast<std::int64_t>(used);
            if (tried.us < best.us) best = tried;
        }
    }

private:
    struct Buffer {
        std::int64_t bytes = 0;
        double us = 0;  ///< to load or store it, for all tiles
        bool changes_with_pixels = false, changes_with_channels = false, is_constant = false;
    };

    [[nodiscard]] Xyz coarsest() const {
        Xyz cuts{1, 1, 1};
        const DpuOperator* dpu = dpu_of(instruction_);
        if (dpu == nullptr) return cuts;
        const Window& window = dpu->window;
        const Xyz longest{(longest_dpu_axis - window.kernel_x) / window.stride_x + 1,
                          (longest_dpu_axis - window.kernel_y) / window.stride_y + 1, longest_dpu_axis};
        for (const Axis axis : all_axes) {
            cuts.*axis = divide_up(size_.*axis, longest.*axis);
            while (piece_of(target_, instruction_, size_, cuts).*axis > longest.*axis) ++(cuts.*axis);
        }
        return cuts;
    }

    /// The pieces at the far edges are smaller.
    [[nodiscard]] double compute_us(Xyz cuts) const {
        const Xyz piece = piece_of(target_, instruction_, size_, cuts);
        double pieces = 1;
        for (const Axis axis : all_axes) {
            const int unit = cut_unit(target_, instruction_, size_, axis, cuts.*axis);
            pieces *= static_cast<double>(divide_up(size_.*axis, unit)) / divide_up(piece.*axis, unit);
        }
        return pieces * piece_us(target_, plan_, index_, piece);
    }

    template <typename Visit>
    void for_each_buffer(Xyz cuts, const Visit& visit) const {
        const Xyz piece = piece_of(target_, instruction_, size_, cuts);
        const bool by_pixels = cuts.x * cuts.y > 1, by_channels = cuts.z > 1;
        const auto buffer_of = [&](Xyz size, TensorId id, double run_bytes, int copies) {
            const std::int64_t bytes = size.volume() * element_bytes(target_.tensor(id));
            const Passage passage{static_cast<double>(bytes) * copies, run_bytes,
                                  !plan_.tensors[id].resident};
            return Buffer{align_up(bytes, cmx_block_bytes), transfer_us(target_, passage), by_pixels,
                          by_channels};
        };

        const InstructionPlan& own = plan_.instructions[index_];
        if (const std::int64_t bytes =
                own.weights.block_bytes(piece.z) * (has_weights_per_row_ ? piece.y : 1)) {
            const double all = static_cast<double>(bytes) * (own.work[1].start.z > 0 ? tiles_ : 1);
            visit(Buffer{bytes, transfer_us(target_, {all, all, true}), has_weights_per_row_ && cuts.y > 1,
                         by_channels, true});
        }
        for (std::size_t i = 0; i < instruction_.inputs.size(); ++i) {
            if (!stages_input(target_, plan_, index_, i, cuts)) continue;
            const TensorId id = instruction_.inputs[i];
            const Xyz size = largest_input(target_, instruction_, i, piece);
            Buffer buffer = buffer_of(size, id, run_bytes_of(size, target_.tensor(id)), input_copies_[i]);
            buffer.changes_with_pixels =
                size != largest_input(target_, instruction_, i, {size_.x, size_.y, piece.z});
            buffer.changes_with_channels =
                size != largest_input(target_, instruction_, i, {piece.x, piece.y, size_.z});
            visit(buffer);
        }
        for (std::size_t i = 0; i < instruction_.outputs.size(); ++i) {
            if (!stages_output(target_, plan_, index_, i)) continue;
            const Tensor& tensor = target_.tensor(instruction_.outputs[i]);
            const Box box = output_box(target_, instruction_, i, {{}, piece});
            const Xyz stored = is_scattered(target_, instruction_) ? turned(box).size : box.size;
            visit(buffer_of(box.size, instruction_.outputs[i], run_bytes_of(stored, tensor), tiles_));
        }
    }

    /// What one order of the loops moves.
    struct Traffic {
        double inner_us = 0, outer_us = 0;  ///< of the buffers that change with each loop
        double inner_bytes = 0, outer_bytes = 0;
    };

    const Target& target_;
    const Plan& plan_;
    std::size_t index_;
    const Instruction& instruction_;
    Xyz size_, finest_;
    int tiles_;  ///< that have work
    bool has_weights_per_row_;
    std::vector<int> input_copies_;  ///< one transfer serves the tiles that need the same box
};

}  // namespace

bool stages_input(const Target& target, const Plan& plan, std::size_t index, std::size_t input, Xyz cuts) {
    const Instruction& instruction = target.network.instructions[index];
    const auto& own = plan.tensors[instruction.inputs[input]].resident;
    const DpuOperator* dpu = dpu_of(instruction);
    if (!own || dpu == nullptr || !is_elementwise(dpu->operation)) return !own;

    // The two operands of an add must have the same strides.
    const Tensor& tensor = target.tensor(instruction.inputs[input]);
    const TensorId other = instruction.inputs[1 - input];
    if (tensor.pitch != target.tensor(other).pitch) return true;
    const Xyz piece = piece_size(target, plan, index, cuts);
    return !plan.tensors[other].resident &&
           (piece.z != tensor.pitch || (piece.y > 1 && piece.x != tensor.size.x));
}

bool stages_output(const Target& target, const Plan& plan, std::size_t index, std::size_t output) {
    const Instruction& instruction = target.network.instructions[index];
    return is_scattered(target, instruction) || !plan.tensors[instruction.outputs[output]].resident;
}

std::int64_t least_staging_bytes(const Target& target, const Plan& plan, std::size_t index) {
    const Instruction& instruction = target.network.instructions[index];
    if (std::holds_alternative<Lookup>(instruction.work)) return cmx_block_bytes;
    return is_staged(instruction) ? RoundSearch(target, plan, index).least_bytes() : 0;
}

Rounds choose_rounds(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes) {
    const Instruction& instruction = target.network.instructions[index];
    const RoundSearch search(target, plan, index);
    if (search.least_bytes() > room_bytes) {
        refuse_layer(
            instruction.layer, instruction.type,
            fmt::format("needs at least {} KiB of CMX at once, and a tile has {} KiB for tensors{}",
                        search.least_bytes() / 1024, room_bytes / 1024, advice_on_cutting(instruction)));
    }
    Rounds rounds = search.best(room_bytes);
    // Bands gain nothing if the last channels come only after all of them.
    const Xyz bands = cuts_for_bands(target, plan, index, plan.instructions[index].bands);
    if (rounds.cuts.z > 1 || bands.volume() <= rounds.cuts.volume()) return rounds;
    Rounds banded;
    search.consider({std::max(rounds.cuts.x, bands.x), std::max(rounds.cuts.y, bands.y), 1}, room_bytes, 0,
                    banded);
    return std::isfinite(banded.us) ? banded : rounds;
}

double instruction_us(const Target& target, const Plan& plan, std::size_t index, std::int64_t room_bytes) {
    const Instruction& instruction = target.network.instructions[index];
    if (is_staged(instruction)) return RoundSearch(target, plan, index).best(room_bytes).us;
    const auto* move = std::get_if<Move>(&instruction.work);
    if (move == nullptr) return transfer_latency_us;
    return transfer_latency_us + move_us(target, instruction, *move,
                                         !plan.tensors[instruction.inputs[0]].resident,
                                         !plan.tensors[instruction.outputs[0]].resident);
}

Xyz piece_size(const Target& target, const Plan& plan, std::size_t index, Xyz cuts) {
    return piece_of(target, target.network.instructions[index], largest_size(plan.instructions[index].work),
                    cuts);
}

Xyz cuts_for_bands(const Target& target, const Plan& plan, std::size_t index, int bands) {
    const Xyz size = largest_size(plan.instructions[index].work);
    if (size.y > 1 || !can_cut(target.network.instructions[index], &Xyz::x))
        return {1, std::min(bands, size.y), 1};
    return {std::min(bands, size.x), 1, 1};
}

std::vector<Shares> work_of_rounds(const Target& target, const Plan& plan, std::size_t index,
                                   const Rounds& rounds) {
    const Instruction& instruction = target.network.instructions[index];
    const Xyz cuts = rounds.cuts, size = largest_size(plan.instructions[index].work);
    const int bands = cuts.x * cuts.y;
    std::vector<Shares> all;
    for (int round = 0; round < bands * cuts.z; ++round) {
        const int band = rounds.channels_inside ? round / cuts.z : round % bands;
        const Xyz position{band % cuts.x, band / cuts.x,
                           rounds.channels_inside ? round % cuts.z : round / bands};
        Shares work = plan.instructions[index].work;
        for (Box& box : std::span(work).first(target.tiles)) {
            for (const Axis axis : all_axes)
                box = part_of(box, axis, position.*axis, cuts.*axis,
                              cut_unit(target, instruction, size, axis, cuts.*axis));
        }
        if (!std::ranges::all_of(work, is_empty)) all.push_back(work);
    }
    return all;
}

}  // namespace vpu::compiler
