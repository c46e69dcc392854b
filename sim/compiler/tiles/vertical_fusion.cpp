#include <algorithm>

#include "sim/compiler/tiles/estimates.h"
#include "sim/compiler/tiles/groups.h"
#include "sim/compiler/tiles/streaming.h"

// Chooses the groups, by dynamic programming over the order of the instructions.
namespace vpu::compiler {
namespace {

constexpr int most_members = 24, most_bands_of_group = 4096;
/// What a group must save, since both estimates are rough.
constexpr double least_gain = 1.03;
/// Of CMX. The rest is for the gaps between tensors.
constexpr double usable_share = 0.94;
/// Of the time of the DPU or the SHAVEs, whichever is less, in a group that is not skewed.
constexpr double pipelined_share = 0.3;
constexpr double never = std::numeric_limits<double>::infinity();

/// The time and the CMX of one band of a group.
class BandEstimate {
public:
    BandEstimate(const Target& target, const Plan& plan, const Group& group)
        : target_(target), plan_(plan), group_(group), band_(group.band(group.banding.typical())) {
        for (int index = group.first; index <= group.last; ++index)
            runs_on_dma(target.network.instructions[index]) ? add_move(index) : add_computation(index);
        for (auto& [id, held] : held_) {
            const Tensor& tensor = target.tensor(id);
            const auto bytes = static_cast<double>(band_.boxes.at(id).size.volume()) * element_bytes(tensor);
            if (group.makes(id) && !group.stores(id)) continue;
            held.is_in_transit = !held.is_weights;
            activations_us_ += transfer_us(target, {bytes * held.share, bytes, reach_home(id)});
        }
    }

    [[nodiscard]] bool fits(const std::vector<int>& lags) const {
        std::vector<double> bytes(lags.size());
        double throughout = staging_bytes_;
        for (const auto& [id, home_bytes] : homes_)
            throughout += group_.displaces ? 0 : static_cast<double>(home_bytes);
        for (const auto& [id, held] : held_) {
            const int first = held.first - group_.first, last = held.last - group_.first;
            const int lag = *std::max_element(lags.begin() + first, lags.begin() + last + 1) - lags[first];
            const double size = held.bytes * held.share;
            throughout +=
                size * (held.is_weights ? 1 : lag + (held.is_in_transit ? 1 : 0) + (lag > 0 ? 1 : 0));
            for (int member = first; member <= last && lag == 0 && !held.is_weights; ++member)
                bytes[member] += size;
        }
        return is_addressable_ && throughout + std::ranges::max(bytes) <= usable_share * target_.cmx_bytes();
    }

    [[nodiscard]] double group_us() const {
        const bool is_skewed = group_.is_skewed;
        const double in_turn = dpu_us_ + shave_us_ + moves_us_;
        const double computing = is_skewed ? overlapped_us(std::max(dpu_us_, shave_us_),
                                                           std::max(std::min(dpu_us_, shave_us_), moves_us_))
                                           : in_turn - pipelined_share * std::min(dpu_us_, shave_us_);
        const Banding& banding = group_.banding;
        const double bands =
            (banding.count() + static_cast<double>(banding.grid.volume()) / banding.band.volume()) / 2;
        return (bands - 1) * overlapped_us(computing, weights_us_ + activations_us_) +
               overlapped_us(is_skewed ? in_turn : computing, weights_us_) + activations_us_ +
               2 * transfer_latency_us;
    }

private:
    struct Held {
        double bytes = 0;  ///< in each tile
        double share = 1;  ///< of the channels, where a concatenation has writers outside the group
        int first = 0, last = 0;
        bool is_weights = false, is_in_transit = false;
    };

    /// Tells whether a whole tensor will be in DDR.
    bool reach_home(TensorId id) {
        const auto& view = plan_.tensors[id].resident;
        if (view) homes_[id] = view->bytes();
        return !view || group_.displaces;
    }

    Held& hold(TensorId id, int index, Xyz size) {
        const Xyz band = band_.boxes.at(id).size;
        if (size.y > 1) size.x = band.x;
        size.z = band.z;
        is_addressable_ = is_addressable_ && std::max({size.x, size.y, size.z}) <= longest_dpu_axis;
        Held& held = held_.try_emplace(id, Held{.first = index}).first->second;
        held.bytes = std::max<double>(
            held.bytes, align_up(size.volume() * element_bytes(target_.tensor(id)), cmx_block_bytes));
        held.last = index;
        return held;
    }

    void add_move(int index) {
        const Instruction& instruction = target_.network.instructions[index];
        const auto touch = [&](TensorId id, bool at_home) {
            if (at_home) return reach_home(id);
            const Xyz size = band_.boxes.at(id).size;
            Held& held = hold(id, index,
                              size.y > 1 ? Xyz{size.x, divide_up(size.y, target_.tiles), 1}
                                         : Xyz{divide_up(size.x, target_.tiles), 1, 1});
            held.is_in_transit = held.is_in_transit || group_.reads_home(index) || group_.writes_home(index);
            return false;
        };
        for (const Move& part : band_.moves[index - group_.first]) {
            const bool from_ddr = touch(instruction.inputs[0], group_.reads_home(index)),
                       to_ddr = touch(instruction.outputs[0], group_.writes_home(index));
            const double us = move_us(target_, instruction, part, from_ddr, to_ddr) + handover_us;
            (group_.reads_home(index) || group_.writes_home(index) ? activations_us_ : moves_us_) += us;
        }
    }

    void add_computation(int index) {
        const Instruction& instruction = target_.network.instructions[index];
        const TensorId result = instruction.outputs.front();
        if (!band_.boxes.contains(result)) return;
        const Box work = group_.work_for(index, band_.boxes.at(result));
        const Xyz piece = largest_size(split_by_pixels(target_, instruction, work));
        (dpu_of(instruction) != nullptr ? dpu_us_ : shave_us_) +=
            piece_us(target_, plan_, index, piece) + handover_us;

        for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
            if (group_.streams(index, i)) {
                const Tensor& weights = target_.tensor(instruction.inputs[i]);
                add_weights(weights.row_bytes() * work.size.y,
                            weights.row_bytes() / weights.size.x * channel_group);
                continue;
            }
            Held& held = hold(instruction.inputs[i], index, largest_input(target_, instruction, i, piece));
            held.is_weights = is_weights(instruction, i) && piece.x < work.size.x;
        }
        Held& held = hold(result, index, is_permuted(instruction) ? turned({{}, piece}).size : piece);
        if (!group_.has_all_writers(result))
            held.share = static_cast<double>(piece.z) / target_.tensor(result).pitch;

        const WeightFormat& weights = plan_.instructions[index].weights;
        add_weights(weights.block_bytes(piece.z), weights.block_bytes(2 * channel_group));
        if (!is_scattered(target_, instruction)) return;
        staging_bytes_ = std::max(staging_bytes_, 2 * held.bytes);
        moves_us_ += transfer_us(target_, {held.bytes * target_.tiles, held.bytes, false});
    }

    void add_weights(std::int64_t bytes, std::int64_t least_piece_bytes) {
        if (bytes == 0) return;
        const auto all = static_cast<double>(bytes);
        weights_us_ += transfer_us(target_, {all, all, true});
        const double streamed =
            std::max(target_.cmx_bytes() / 6.0, 2.5 * static_cast<double>(least_piece_bytes));
        staging_bytes_ = std::max(staging_bytes_, std::min(2 * all, streamed));
    }

    const Target& target_;
    const Plan& plan_;
    const Group& group_;
    Band band_;
    std::map<TensorId, Held> held_;
    std::map<TensorId, std::int64_t> homes_;  ///< the bytes of the whole tensors that stay in CMX

    double dpu_us_ = 0, shave_us_ = 0, moves_us_ = 0, weights_us_ = 0, activations_us_ = 0;
    double staging_bytes_ = 0;
    bool is_addressable_ = true;
};

/// From the largest bands to the smallest. They give each tile whole patches of the MAC array if they can.
std::vector<Banding> bandings_of(const Target& target, Xyz grid) {
    const auto& array = target.chip.dpu.array;
    grid.z = 1;
    std::vector<Banding> all{{grid, grid}};
    const auto add = [&](Axis axis, int unit) {
        for (int bands = 2; all.back().band.*axis > unit; bands += divide_up(bands, 4)) {
            Banding next = all.back();
            next.band.*axis = align_up(divide_up(grid.*axis, bands), unit);
            if (next.band.*axis < all.back().band.*axis) all.push_back(next);
        }
    };
    for (const int rows : {array.height * target.tiles, target.tiles, 1}) add(&Xyz::y, rows);
    add(&Xyz::x, array.width * array.height * target.tiles);
    std::erase_if(all, [](const Banding& banding) { return banding.count() > most_bands_of_group; });
    return all;
}

/// The pixels of the last member that computes, or else of what the last move has in CMX.
Xyz leading_grid(const Target& target, const Group& group) {
    const auto& instructions = target.network.instructions;
    for (int index = group.last; index >= group.first; --index) {
        if (!runs_on_dma(instructions[index])) return whole_work(target, instructions[index]).size;
    }
    const Instruction& move = instructions[group.last];
    return target.tensor((group.writes_home(group.last) ? move.inputs : move.outputs).front()).size;
}

bool is_consistent(const Target& target, const Group& group) {
    for (int index = group.first; index <= group.last; ++index) {
        if (group.reads_home(index) && group.writes_home(index)) return false;
        for (const TensorId id : target.network.instructions[index].inputs) {
            if (group.makes(id) && !group.has_all_writers(id)) return false;
        }
    }
    return true;
}

/// Whether its first member writes for the others, and its last reads from them.
bool needs_its_ends(const Target& target, const Plan& plan, const Group& group) {
    const auto& instructions = target.network.instructions;
    const int reader = plan.tensors[instructions[group.first].outputs.front()].first_reader;
    return group.first == group.last || (reader >= 0 && reader <= group.last &&
                                         std::ranges::any_of(instructions[group.last].inputs,
                                                             [&](TensorId id) { return group.makes(id); }));
}

/// The band that is estimated must stand for all, so each needs a share of whatever the group stores.
bool shares_evenly(const Target& target, const Group& group) {
    for (int index = group.first; index <= group.last; ++index) {
        const Instruction& instruction = target.network.instructions[index];
        const TensorId id = (group.writes_home(index) ? instruction.inputs : instruction.outputs).front();
        const Xyz size = target.tensor(id).size;
        if (group.stores(instruction.outputs.front()) && size.x * size.y < group.banding.count())
            return false;
    }
    return true;
}

/// Gives the group the bands that are estimated to be fastest, and tells that time.
double choose_bands(const Target& target, const Plan& plan, const std::vector<Banding>& bandings,
                    Group& group) {
    const std::vector<int> lags = group.lags();
    if (group.is_skewed && std::ranges::max(lags) == 0) return never;
    Group tried = group;
    const auto fitting = std::ranges::partition_point(bandings, [&](const Banding& banding) {
        tried.banding = banding;
        return !BandEstimate(target, plan, tried).fits(lags);
    });
    double least_us = never, previous_us = never;
    for (auto banding = fitting; banding != bandings.end(); ++banding) {
        tried.banding = *banding;
        const BandEstimate estimate(target, plan, tried);
        const double us = shares_evenly(target, tried) && estimate.fits(lags) ? estimate.group_us() : never;
        if (us < least_us) group = tried;
        least_us = std::min(least_us, us);
        if (us >= std::exchange(previous_us, us) && banding > fitting + 1) break;
    }
    return least_us;
}

bool has_resident_ends(const Target& target, const Plan& plan, const Group& group) {
    for (int index = group.first; index <= group.last; ++index) {
        const Instruction& instruction = target.network.instructions[index];
        for (const TensorId id : instruction.inputs) {
            if (!group.makes(id) && plan.tensors[id].resident) return true;
        }
        if (group.stores(instruction.outputs.front()) && plan.tensors[instruction.outputs.front()].resident)
            return true;
    }
    return false;
}

/// The same for all of a group's choices.
double choose_form(const Target& target, const Plan& plan, Group& group) {
    const std::vector<Banding> bandings = bandings_of(target, leading_grid(target, group));
    double least_us = never;
    Group tried = group;
    for (const bool displaces : {false, true}) {
        for (const bool is_skewed : {false, true}) {
            if ((is_skewed && !target.passes.runs(tile_pass::pipelining)) ||
                (displaces && !has_resident_ends(target, plan, group)))
                continue;
            tried.displaces = displaces;
            tried.is_skewed = is_skewed;
            const double us = choose_bands(target, plan, bandings, tried);
            if (us < least_us) group = tried;
            least_us = std::min(least_us, us);
        }
    }
    return least_us;
}

bool can_join(const Instruction& instruction) {
    const DpuOperator* dpu = dpu_of(instruction);
    if (dpu != nullptr && is_permuted(instruction) && dpu->permutation != Permutation::xzy) return false;
    return std::holds_alternative<Move>(instruction.work) ||
           (can_cut(instruction, &Xyz::y) && instruction.outputs.size() == 1);
}

/// Whether it has much to gain from a group.
bool touches_ddr(const Target& target, const Plan& plan, const Instruction& instruction) {
    const auto spills = [&](TensorId id) {
        return !plan.tensors[id].resident && target.tensor(id).bytes() > target.cmx_bytes() / 64;
    };
    return std::ranges::any_of(instruction.inputs, spills) || spills(instruction.outputs.front());
}

}  // namespace

std::vector<Group> choose_groups(const Target& target, const Plan& plan) {
    const auto& instructions = target.network.instructions;
    const auto count = static_cast<int>(instructions.size());
    // For the instructions before each: their least time, and the group that they then end with.
    std::vector<double> least_us(count + 1);
    std::vector<std::optional<Group>> ending(count + 1);
    for (int last = 0; last < count; ++last) {
        least_us[last + 1] = least_us[last] + instruction_us(target, plan, last, plan.room_bytes[last]);
        if (!touches_ddr(target, plan, instructions[last])) continue;
        for (int first = last; first >= 0 && first > last - most_members && can_join(instructions[first]);
             --first) {
            Group group(target, plan, first, last);
            if (!touches_ddr(target, plan, instructions[first]) || !needs_its_ends(target, plan, group) ||
                !is_consistent(target, group))
                continue;
            const double own_us = choose_form(target, plan, group),
                         us = least_us[first] + least_gain * own_us;
            if (us < least_us[last + 1]) {
                least_us[last + 1] = us;
                ending[last + 1] = group;
            }
            // More members would only need smaller bands.
            if (first < last - 2 && own_us > 2 * (least_us[last + 1] - least_us[first])) break;
        }
    }
    std::vector<Group> groups;
    for (int end = count; end > 0; end = ending[end] ? ending[end]->first : end - 1) {
        if (ending[end]) groups.push_back(*ending[end]);
    }
    std::ranges::reverse(groups);
    return groups;
}

}  // namespace vpu::compiler
