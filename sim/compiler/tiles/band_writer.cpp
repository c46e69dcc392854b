#include <algorithm>

#include "sim/compiler/tiles/groups.h"
#include "sim/compiler/tiles/transfers.h"

namespace vpu::compiler {
namespace {

/// A band's tensor that is loaded or stored exists for a band longer, so that its transfer overlaps that.
struct Transit {
    TensorId tensor = 0;
    int first = 0, last = 0;  ///< the instructions of its group
    int earlier = 0, later = 0;
};

/// Writes the bands of one group.
class BandWriter {
public:
    struct Step {
        int turn = 0, lag = 0;
        Instruction instruction;
        int member = 0;
    };

    BandWriter(const Target& target, const Plan& plan, const Group& group, Network& network)
        : target_(target), plan_(plan), group_(group), network_(network), lags_(group.lags()) {
        for (number_ = 0; number_ < group.banding.count(); ++number_) {
            band_ = group.band(number_);
            fresh_.clear();
            for (member_ = group.first; member_ <= group.last; ++member_) write_member();
        }
        std::ranges::stable_sort(steps, {}, [](const Step& step) { return std::pair(step.turn, step.lag); });
    }

    std::vector<Step> steps;
    std::vector<TensorId> loaded, stored;

private:
    struct Piece {
        Box box;
        TensorId tensor = 0;
    };

    [[nodiscard]] const Instruction& member() const { return target_.network.instructions[member_]; }
    [[nodiscard]] std::int64_t start_of(TensorId id) const {
        return box_to_buffer(band_.boxes.at(id), target_.tensor(id)).source_offset;
    }

    void emit(Instruction instruction, int lag) {
        steps.push_back({number_ + lag, lag, std::move(instruction), member_});
    }
    void emit_move(TensorId from, TensorId to, Move move, int lag) {
        emit({member().layer, member().type, {from}, {to}, std::move(move)}, lag);
    }

    TensorId add_tensor(TensorId id) {
        const Tensor& whole = target_.tensor(id);
        const Box& box = band_.boxes.at(id);
        network_.tensors.push_back({.name = whole.name,
                                    .type = whole.type,
                                    .size = {box.size.x, box.size.y, whole.size.z},
                                    .pitch = whole.pitch,
                                    .scale = whole.scale,
                                    .zero_point = whole.zero_point,
                                    .starts_filled = whole.starts_filled && group_.makes(id),
                                    .origin = box.start});
        return static_cast<TensorId>(network_.tensors.size()) - 1;
    }

    /// The band's piece of a tensor. That of the band before serves again if it has the same box.
    TensorId piece_of(TensorId id) {
        const Box& box = band_.boxes.at(id);
        Piece& piece = pieces_[id];
        if (piece.box == box) return piece.tensor;
        piece = {box, add_tensor(id)};
        fresh_.push_back(id);
        if (!group_.makes(id)) {
            emit_move(id, piece.tensor, {start_of(id), 0, {{box.size.volume(), 1, 1}}}, least_lag(id));
            loaded.push_back(piece.tensor);
        }
        return piece.tensor;
    }

    [[nodiscard]] int least_lag(TensorId id) const {
        int least = std::numeric_limits<int>::max();
        for (int index = group_.first; index <= group_.last; ++index) {
            if (std::ranges::count(target_.network.instructions[index].inputs, id) > 0)
                least = std::min(least, lags_[index - group_.first]);
        }
        return least;
    }

    [[nodiscard]] int greatest_lag(TensorId id) const {
        int greatest = 0;
        for (int index = group_.first; index <= group_.last; ++index) {
            if (target_.network.instructions[index].outputs.front() == id)
                greatest = std::max(greatest, lags_[index - group_.first]);
        }
        return greatest;
    }

    void store(TensorId id, TensorId piece, int first_channel, int lag) {
        const Tensor& whole = target_.tensor(id);
        const auto [from, to] = group_.banding.share_of(whole, number_);
        if (from == to) return;
        const int pitch = network_.tensors[piece].pitch;
        emit_move(piece, id,
                  simplified({(from - start_of(id) / whole.pitch) * pitch,
                              from * whole.pitch + first_channel,
                              {{to - from, pitch, whole.pitch}, {pitch, 1, 1}}}),
                  lag);
        stored.push_back(piece);
    }

    void write_move(TensorId result, int lag) {
        const TensorId source = member().inputs.front();
        const bool from_home = group_.reads_home(member_), to_home = group_.writes_home(member_);
        for (Move part : band_.moves[member_ - group_.first]) {
            if (!from_home) part.source_offset -= start_of(source);
            if (!to_home) part.destination_offset -= start_of(member().outputs.front());
            const TensorId from = from_home ? source : piece_of(source);
            emit_move(from, result, std::move(part), lag);
            if (from_home) loaded.push_back(result);
            if (to_home) stored.push_back(from);
        }
    }

    void write_computation(TensorId result, int lag) {
        Instruction copy = member();
        for (std::size_t i = 0; i < copy.inputs.size(); ++i) {
            if (!group_.streams(member_, i)) copy.inputs[i] = piece_of(copy.inputs[i]);
        }
        copy.outputs = {result};
        emit(std::move(copy), lag);
    }

    /// Others write the rest of the concatenation, so the band holds only this member's channels.
    void write_channels(TensorId id, int lag) {
        const DpuOperator& dpu = *dpu_of(member());
        const TensorId piece = add_tensor(id);
        Tensor& own = network_.tensors[piece];
        own.size.z = dpu.channels;
        own.pitch = align_up(dpu.channels, channel_group);
        own.starts_filled = false;
        write_computation(piece, lag);
        std::get<DpuOperator>(steps.back().instruction.work).first_channel = 0;
        store(id, piece, dpu.first_channel, lag);
    }

    void write_member() {
        const TensorId id = member().outputs.front();
        const int lag = lags_[member_ - group_.first];
        if (group_.writes_home(member_)) return write_move(id, lag);
        if (!band_.boxes.contains(id)) return;
        if (!group_.has_all_writers(id)) return write_channels(id, lag);

        const TensorId piece = piece_of(id);
        if (std::ranges::count(fresh_, id) > 0)
            runs_on_dma(member()) ? write_move(piece, lag) : write_computation(piece, lag);
        if (group_.stores(id) && member_ == plan_.tensors[id].last_writer) {
            store(id, piece, 0, greatest_lag(id));
            network_.tensors[id].starts_filled = false;
        }
    }

    const Target& target_;
    const Plan& plan_;
    const Group& group_;
    Network& network_;
    std::vector<int> lags_;
    std::map<TensorId, Piece> pieces_;

    int number_ = 0, member_ = 0;
    Band band_;
    std::vector<TensorId> fresh_;  ///< the tensors of which this band has a new piece
};

}  // namespace

std::pair<Network, Plan> cut_into_bands(const Target& target, const Plan& plan,
                                        const std::vector<Group>& groups) {
    const Network& whole = target.network;
    Network network{whole.name, whole.tensors, {}, whole.inputs, whole.outputs, whole.curves};
    std::vector<InstructionPlan> instructions;
    std::vector<Transit> transits;
    auto group = groups.begin();
    for (int index = 0; index < std::ssize(whole.instructions); ++index) {
        if (group == groups.end() || group->first != index) {
            network.instructions.push_back(whole.instructions[index]);
            instructions.push_back({plan.instructions[index].weights, plan.instructions[index].piece_us});
            continue;
        }
        BandWriter writer(target, plan, *group, network);
        const auto first = static_cast<int>(instructions.size()),
                   count = static_cast<int>(writer.steps.size());
        for (BandWriter::Step& step : writer.steps) {
            const InstructionPlan& own = plan.instructions[step.member];
            instructions.push_back({.weights = runs_on_dma(step.instruction) ? WeightFormat() : own.weights,
                                    .piece_us = own.piece_us,
                                    .is_band = true,
                                    .is_skewed = group->is_skewed});
            network.instructions.push_back(std::move(step.instruction));
        }
        const int per_band = count / group->banding.count();
        for (const TensorId id : writer.loaded)
            transits.push_back({id, first, first + count - 1, per_band, 0});
        for (const TensorId id : writer.stored)
            transits.push_back({id, first, first + count - 1, 0, per_band});
        index = group++->last;
    }

    Plan banded = plan_of(network, std::move(instructions));
    const std::vector<TensorPlan> uses = banded.tensors;
    for (std::size_t id = whole.tensors.size(); id < uses.size(); ++id) banded.tensors[id].is_band = true;
    for (const auto& [id, first, last, earlier, later] : transits) {
        // One that serves several bands is too large to have twice.
        if (earlier > 0 && uses[id].first_reader >= 0 &&
            is_weights(network.instructions[uses[id].first_reader], 1) &&
            network.instructions[uses[id].first_reader].inputs[1] == id &&
            uses[id].last > uses[id].first_reader)
            continue;
        TensorPlan& tensor = banded.tensors[id];
        if (earlier > 0) tensor.first = std::max(uses[id].first - earlier, first);
        if (later > 0) tensor.last = std::min(uses[id].last + later, last);
    }
    return {std::move(network), std::move(banded)};
}

}  // namespace vpu::compiler
