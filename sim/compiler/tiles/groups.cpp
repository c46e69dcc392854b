#include "sim/compiler/tiles/groups.h"

#include "sim/compiler/tiles/loop_nest.h"
#include "sim/compiler/tiles/transfers.h"

namespace vpu::compiler {
namespace {

/// A move with shorter runs is done within CMX, since DDR takes a request for each.
constexpr std::int64_t shortest_ddr_run_bytes = 64;

Box box_of_pixels(const Tensor& tensor, std::int64_t first, std::int64_t end) {
    if (first >= end) return {};
    const auto pixel = [&](std::int64_t number) {
        return Box{{static_cast<int>(number % tensor.size.x), static_cast<int>(number / tensor.size.x), 0},
                   {1, 1, 1}};
    };
    return widened(hull(pixel(first), pixel(end - 1)), tensor);
}

}  // namespace

std::pair<std::int64_t, std::int64_t> Banding::share_of(const Tensor& tensor, int index) const {
    const auto start_of = [&](int number) {
        const int across = divide_up(grid.x, band.x);
        const std::int64_t pixels = std::int64_t{grid.x} * grid.y;
        const std::int64_t done = std::min(
            std::int64_t{number / across} * band.y * grid.x + std::int64_t{number % across} * band.x, pixels);
        if (tensor.size.y >= count()) return (done * tensor.size.y + pixels / 2) / pixels * tensor.size.x;
        return done * tensor.size.y * tensor.size.x / pixels;
    };
    return {start_of(index), start_of(index + 1)};
}

bool Group::has_all_writers(TensorId id) const {
    return plan_->tensors[id].first_writer >= first && plan_->tensors[id].last_writer <= last;
}

bool Group::stores(TensorId id) const {
    return makes(id) && (plan_->tensors[id].last > last || target_->tensor(id).home == Tensor::Home::output);
}

bool Group::reads_home(int index) const {
    const auto* move = std::get_if<Move>(&instruction(index).work);
    const TensorId id = instruction(index).inputs.front();
    return move != nullptr && !makes(id) &&
           (plan_->tensors[id].resident ||
            run_of(*move, source_side) * element_bytes(target_->tensor(id)) >= shortest_ddr_run_bytes);
}

bool Group::writes_home(int index) const {
    const auto* move = std::get_if<Move>(&instruction(index).work);
    const TensorId id = instruction(index).outputs.front();
    const TensorPlan& use = plan_->tensors[id];
    if (move == nullptr || (use.first_reader >= 0 && use.first_reader <= last)) return false;
    if (!has_all_writers(id)) return true;
    return use.first_writer == use.last_writer &&
           (use.resident ||
            run_of(*move, destination_side) * element_bytes(target_->tensor(id)) >= shortest_ddr_run_bytes);
}

bool Group::streams(int index, std::size_t input) const {
    const TensorId id = instruction(index).inputs[input];
    return is_weights(instruction(index), input) && !makes(id) &&
           target_->tensor(id).row_bytes() > target_->cmx_bytes() / 4;
}

Box Group::work_for(int index, const Box& output) const {
    Box work =
        clipped(whole_work(*target_, instruction(index)), &Xyz::y, output.start.y, end_of(output, &Xyz::y));
    if (is_permuted(instruction(index))) return work;
    return clipped(work, &Xyz::x, output.start.x, end_of(output, &Xyz::x));
}

Band Group::band(int index) const {
    Band band{.moves = std::vector<std::vector<Move>>(last - first + 1)};
    const auto need = [&](TensorId id, const Box& box) {
        if (!is_empty(box)) band.boxes[id] = widened(hull(band.boxes[id], box), target_->tensor(id));
    };
    for (int member = last; member >= first; --member) {
        const Instruction& own = instruction(member);
        const TensorId source = own.inputs.front(), result = own.outputs.front();
        const Tensor &input = target_->tensor(source), &output = target_->tensor(result);
        const auto* move = std::get_if<Move>(&own.work);
        std::vector<Move>& parts = band.moves[member - first];

        if (writes_home(member)) {
            const auto [from, to] = banding.share_of(input, index);
            parts = parts_within(*move, source_side, from * input.pitch, to * input.pitch);
        } else {
            const auto [from, to] = banding.share_of(output, index);
            if (stores(result)) need(result, box_of_pixels(output, from, to));
            if (!band.boxes.contains(result)) continue;
            Box& box = band.boxes[result];
            if (move != nullptr) {
                const std::int64_t start = box_to_buffer(box, output).source_offset;
                parts = parts_within(*move, destination_side, start, start + box.size.volume());
            } else {
                if (is_permuted(own) || !can_cut(own, &Xyz::x))
                    box = {{0, box.start.y, 0}, {output.size.x, box.size.y, output.pitch}};
                const Box work = work_for(member, box);
                for (std::size_t i = 0; i < own.inputs.size(); ++i) {
                    if (!streams(member, i)) need(own.inputs[i], input_box(*target_, own, i, work));
                }
            }
        }
        if (move == nullptr || reads_home(member)) continue;
        for (const Move& part : parts) {
            const auto [low, high] = touched_by(part, source_side);
            need(source, box_of_pixels(input, low / input.pitch, divide_up<std::int64_t>(high, input.pitch)));
        }
    }
    return band;
}

std::vector<int> Group::lags() const {
    std::vector<int> lags(last - first + 1);
    for (int reader = first; is_skewed && reader <= last; ++reader) {
        for (int writer = first; writer < reader; ++writer) {
            if (std::ranges::count(instruction(reader).inputs, instruction(writer).outputs.front()) == 0)
                continue;
            // Loads and stores have buffers of their own for overlapping.
            const bool hands_over = instruction(reader).work.index() != instruction(writer).work.index() &&
                                    !reads_home(writer) && !writes_home(reader);
            lags[reader - first] =
                std::max(lags[reader - first], lags[writer - first] + (hands_over ? 1 : 0));
        }
    }
    return lags;
}

}  // namespace vpu::compiler
