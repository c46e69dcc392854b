#include "sim/compiler/tiles/round_writer.h"

#include <algorithm>
#include <cstring>

#include "models/isa/swizzle.h"
#include "sim/compiler/tiles/estimates.h"
#include "sim/compiler/tiles/streaming.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {
namespace {

constexpr std::uint32_t swizzle_period_bytes = cmx_block_bytes << swizzle_key;

/// Calls `visit(tile, mask)` for the first tile of each set that has the same box, so one transfer serves it.
template <typename Visitor>
void for_each_distinct(const Shares& boxes, const Visitor& visit) {
    for (int tile = 0; tile < max_tiles; ++tile) {
        int mask = 0;
        for (int other = 0; other < max_tiles; ++other)
            mask |= boxes.at(other) == boxes.at(tile) ? 1 << other : 0;
        if (!is_empty(boxes.at(tile)) && std::countr_zero<unsigned>(mask) == tile) visit(tile, mask);
    }
}

/// Weights are stored once for each place in the period of swizzling to which they are loaded.
std::int64_t weight_alignment(std::int64_t bytes) {
    return std::clamp<std::int64_t>(std::bit_floor<std::uint64_t>(bytes / 8), cmx_block_bytes,
                                    swizzle_period_bytes);
}

std::vector<std::uint8_t> swizzled_for(std::uint32_t offset, const std::vector<std::uint8_t>& plain) {
    std::vector<std::uint8_t> stored(align_up<std::size_t>(plain.size(), cmx_block_bytes));
    const std::uint8_t* next = plain.data();
    Swizzle(encoded_platform, swizzle_key)
        .for_each_piece(offset, plain.size(), [&](std::uint32_t at, std::uint32_t size) {
            std::memcpy(&stored[at - offset], next, size);
            next += size;
        });
    return stored;
}

}  // namespace

RoundWriter::RoundWriter(const Target& target, const Plan& plan, std::size_t index, Xyz cuts,
                         ProgramBuilder& builder, StagingPool& pool)
    : target_(target),
      plan_(plan),
      index_(index),
      cuts_(cuts),
      builder_(builder),
      pool_(pool),
      instruction_(target.network.instructions[index]),
      weights_(plan.instructions[index].weights),
      buffers_(1 + instruction_.inputs.size() + instruction_.outputs.size()) {
    if (dpu_of(instruction_) != nullptr) ppe_ = program_ppe(target, instruction_);
    weights_.describe(ppe_.arithmetic);
}

void RoundWriter::release(Buffer& buffer) {
    if (buffer.placed) pool_.release(buffer.view.offset, buffer.bytes, builder_.stages());
    buffer.placed = buffer.loaded = false;
}

void RoundWriter::finish() {
    for (Buffer& buffer : buffers_) release(buffer);
}

void RoundWriter::want(Buffer& buffer, const Shares& boxes, int element_bytes) {
    if (buffer.loaded && buffer.view.held == boxes) return;
    release(buffer);
    buffer.view = {.held = boxes, .element_bytes = element_bytes};
    buffer.bytes = buffer.view.bytes();
}

void RoundWriter::place_buffers() {
    const auto place = [&](Buffer& buffer) {
        if (buffer.placed || buffer.bytes == 0) return true;
        const auto offset = pool_.take(
            buffer.bytes, &buffer == &weight_buffer() ? weight_alignment(buffer.bytes) : cmx_block_bytes);
        buffer.view.offset = offset.value_or(0);
        return buffer.placed = offset.has_value();
    };
    if (std::ranges::all_of(buffers_, place)) return;

    // The room is in pieces. The cuts were chosen so that all buffers fit side by side in the largest gap.
    finish();
    std::uint32_t offset = pool_.largest_gap().offset;
    for (Buffer& buffer : buffers_) {
        pool_.occupy(buffer.view.offset = offset, buffer.bytes);
        buffer.placed = true;
        offset += buffer.bytes;
    }
}

/// Boxes as wide as a block has bytes, which are equal where tiles need the same blocks.
Shares RoundWriter::weight_boxes(const Shares& work) const {
    const bool per_row = DpuTaskWriter(target_, instruction_, weights_).has_weights_per_row();
    Shares boxes{};
    for (int tile = 0; tile < target_.tiles; ++tile) {
        const Box& own = work.at(tile);
        if (is_empty(own)) continue;
        // A table of computed weights holds addresses, which depend on what the tile holds of them.
        const auto& computed =
            is_weights(instruction_, 1) ? plan_.tensors[instruction_.inputs[1]].resident : std::nullopt;
        const auto alike =
            computed ? std::ranges::find(computed->held, computed->held.at(tile)) - computed->held.begin()
                     : 0;
        boxes.at(tile) = {{static_cast<int>(alike), per_row ? own.start.y : 0, own.start.z},
                          {static_cast<int>(weights_.block_bytes(own.size.z)), per_row ? own.size.y : 1, 1}};
    }
    return boxes;
}

std::vector<std::uint8_t> RoundWriter::weight_blocks(int tile, const Box& work,
                                                     const Operands& operands) const {
    if (!has_computed_weights(*dpu_of(instruction_)))
        return weights_.block(ppe_, work.start.z, work.size.z, 0, 0);
    const Box pixels = input_box(target_, instruction_, 1, work);
    std::vector<std::uint8_t> blocks;
    for (int row = 0; row < pixels.size.y; ++row) {
        blocks.resize(row * weights_.block_bytes(work.size.z));
        const auto block =
            weights_.block(ppe_, work.start.z, work.size.z, operands.weights + blocks.size(),
                           operands.inputs.at(1).offset_of(tile, {pixels.start.x, pixels.start.y + row, 0}));
        blocks.insert(blocks.end(), block.begin(), block.end());
    }
    return blocks;
}

void RoundWriter::load_weights(const Shares& work, const Operands& operands) {
    const bool computed = has_computed_weights(*dpu_of(instruction_));
    for_each_distinct(weight_buffer().view.held, [&](int tile, int mask) {
        const std::uint32_t phase = operands.weights_swizzled ? operands.weights % swizzle_period_bytes : 0;
        const Box& own = work.at(tile);
        StoredWeights& stored =
            builder_.stored_weights(*dpu_of(instruction_), own.start.z, own.size.z, phase);
        if (computed || stored.expanded_bytes == 0) {
            std::vector<std::uint8_t> blocks = weight_blocks(tile, work.at(tile), operands);
            if (operands.weights_swizzled) blocks = swizzled_for(phase, blocks);
            // The simulator times sparse weights by reading their maps where they are stored.
            stored = builder_.add_weights(blocks, !computed && !weights_.is_sparse());
        }
        builder_.transfers().load(stored, {Place::Space::cmx, mask, operands.weights});
    });
    builder_.end_transfers(instruction_);
    weight_buffer().loaded = true;
}

void RoundWriter::load_input(std::size_t input) {
    Buffer& buffer = input_buffer(input);
    const TensorId id = instruction_.inputs[input];
    for_each_distinct(buffer.view.held, [&](int tile, int mask) {
        builder_.transfers().copy(
            box_to_buffer(buffer.view.held.at(tile), target_.tensor(id)), builder_.storage(id),
            storage_at({Place::Space::cmx, mask, buffer.view.offset}, buffer.view.element_bytes));
    });
    builder_.end_transfers(instruction_);
    buffer.loaded = true;
}

void RoundWriter::compute(const Shares& work, const Operands& operands) {
    const double us = piece_us(target_, plan_, index_, largest_size(work));
    std::vector<Task> stage;
    for (int tile = 0; tile < target_.tiles; ++tile) {
        if (is_empty(work.at(tile))) continue;
        for (Task& task :
             dpu_of(instruction_) != nullptr
                 ? DpuTaskWriter(target_, instruction_, weights_).tasks(tile, work.at(tile), operands)
                 : kernel_tasks(target_, instruction_, tile, work.at(tile), operands)) {
            if (auto* dpu = std::get_if<DpuTask>(&task.work)) {
                dpu->arithmetic = ppe_.arithmetic;
                dpu->arithmetic.element_channels = dpu->invariant.input_size.z;
            }
            task.estimated_us = us;
            stage.push_back(std::move(task));
        }
    }
    builder_.add_stage(instruction_, std::move(stage));
}

void RoundWriter::store_output(std::size_t output, const Shares& work, const View& view) {
    const TensorId id = instruction_.outputs[output];
    const Tensor& tensor = target_.tensor(id);
    const DpuOperator* dpu = dpu_of(instruction_);
    if (view.shared && dpu != nullptr) return;  // its halos have done this

    for (int tile = 0; tile < target_.tiles; ++tile) {
        const Box box = output_box(target_, instruction_, output, work.at(tile));
        if (is_empty(box)) continue;
        const Storage buffer = storage_at({Place::Space::cmx, 1 << tile, view.offset}, view.element_bytes);
        if (is_scattered(target_, instruction_)) {
            Xyz result = whole_work(target_, instruction_).size;
            result.z = static_cast<int>(stored_box(tensor).size.volume() / result.x / result.y);
            builder_.transfers().copy(permuted_to_tensor(box, result, *dpu), buffer, builder_.storage(id));
        } else if (!view.shared) {
            Move move = reversed(box_to_buffer(box, tensor));
            // A kernel leaves a buffer's spare channels stale, and they must not replace the tensor's zeros.
            if (dpu == nullptr && tensor.starts_filled) move.loops.back().count = tensor.size.z;
            builder_.transfers().copy(move, buffer, builder_.storage(id));
        } else {
            View own = view, others = view;
            own.held = {};
            std::swap(own.held.at(tile), others.held.at(tile));
            Move move = box_to_buffer(box, tensor);
            move.destination_offset = move.source_offset;
            for (Move::Loop& loop : move.loops) loop.destination_stride = loop.source_stride;
            builder_.transfers().copy(move, storage_of(own, tensor), storage_of(others, tensor));
        }
    }
}

void RoundWriter::write(const Shares& work) {
    const auto& inputs = instruction_.inputs;
    const auto& outputs = instruction_.outputs;
    const bool has_table = weights_.block_bytes(channel_group) > 0;
    if (has_table) want(weight_buffer(), weight_boxes(work), 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (stages_input(target_, plan_, index_, i, cuts_))
            want(input_buffer(i), input_boxes(target_, instruction_, i, work),
                 element_bytes(target_.tensor(inputs[i])));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (stages_output(target_, plan_, index_, i))
            want(output_buffer(i), output_boxes(target_, instruction_, i, work),
                 element_bytes(target_.tensor(outputs[i])));
    }
    // A table of computed weights lasts as long as they stay where they are.
    if (is_weights(instruction_, 1) && input_buffer(1).bytes > 0 && !input_buffer(1).loaded)
        release(weight_buffer());
    place_buffers();

    const auto view_of = [&](const Buffer& buffer, TensorId id) {
        return buffer.bytes > 0 ? buffer.view : plan_.tensors[id].resident.value();
    };
    Operands operands{.weights = weight_buffer().view.offset,
                      .weights_swizzled = has_table && !has_computed_weights(*dpu_of(instruction_)) &&
                                          target_.passes.runs(tile_pass::swizzling)};
    for (std::size_t i = 0; i < inputs.size(); ++i)
        operands.inputs.push_back(view_of(input_buffer(i), inputs[i]));
    for (std::size_t i = 0; i < outputs.size(); ++i)
        operands.outputs.push_back(view_of(output_buffer(i), outputs[i]));

    if (has_table && !weight_buffer().loaded) load_weights(work, operands);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (input_buffer(i).bytes > 0 && !input_buffer(i).loaded) load_input(i);
    }
    compute(work, operands);
    for (std::size_t i = 0; i < outputs.size(); ++i) store_output(i, work, operands.outputs[i]);
    builder_.end_transfers(instruction_);
}

}  // namespace vpu::compiler
