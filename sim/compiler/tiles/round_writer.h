#pragma once

#include "sim/compiler/tiles/program_builder.h"
#include "sim/compiler/tiles/staging_pool.h"
#include "sim/compiler/tiles/tasks.h"

namespace vpu::compiler {

/// Writes the rounds of one DPU operator or kernel call: loads, work, stores. A staging buffer whose content
/// the next round needs too is kept.
class RoundWriter {
public:
    RoundWriter(const Target& target, const Plan& plan, std::size_t index, Xyz cuts, ProgramBuilder& builder,
                StagingPool& pool);

    void write(const Shares& work);
    /// Gives the staging buffers back.
    void finish();

private:
    struct Buffer {
        View view;  ///< empty if the operand is not staged
        std::int64_t bytes = 0;
        bool placed = false, loaded = false;
    };

    void want(Buffer& buffer, const Shares& boxes, int element_bytes);
    void release(Buffer& buffer);
    void place_buffers();
    [[nodiscard]] Shares weight_boxes(const Shares& work) const;
    void load_weights(const Shares& work, const Operands& operands);
    [[nodiscard]] std::vector<std::uint8_t> weight_blocks(int tile, const Box& work,
                                                          const Operands& operands) const;
    void load_input(std::size_t input);
    void compute(const Shares& work, const Operands& operands);
    void store_output(std::size_t output, const Shares& work, const View& view);

    Buffer& weight_buffer() { return buffers_.front(); }
    Buffer& input_buffer(std::size_t input) { return buffers_.at(1 + input); }
    Buffer& output_buffer(std::size_t output) { return buffers_.at(1 + instruction_.inputs.size() + output); }

    const Target& target_;
    const Plan& plan_;
    std::size_t index_;
    Xyz cuts_;
    ProgramBuilder& builder_;
    StagingPool& pool_;
    const Instruction& instruction_;
    const WeightFormat& weights_;
    PpeProgram ppe_;
    std::vector<Buffer> buffers_;
};

}  // namespace vpu::compiler
