#pragma once

#include "models/dpu/dpu.h"

/// A DPU of another design: a square array that keeps a block of weights while the pixels stream through it.
class SystolicDpu : public vpu::ListEngine {
public:
    SystolicDpu(const sc_core::sc_module_name& name, vpu::Engine id, vpu::Context& context, int side,
                double clock_mhz)
        : ListEngine(name, id, context), side_(side), clock_mhz_(clock_mhz) {
        spawn("walk", [this] { walk_lists(); });
    }

private:
    vpu::Address run_task(vpu::Address pointer) override {
        vpu::TaskEvent task = reader_.read(pointer).task;
        const auto& work = std::get<vpu::DpuWork>(task.work);
        task.release = free_since_;
        task.bound = "systolic array";

        fabric.start(task);
        vpu::sleep_for(vpu::from_cycles(cycles(work), clock_mhz_));
        fabric.end(task, previous_end_);

        free_since_ = vpu::released_by(task, vpu::Wait::engine);
        // Where descriptors lie in rings, the runtime hands out each variant.
        return fabric.context.has_rings ? 0 : work.variant->next_offset;
    }

    [[nodiscard]] double cycles(const vpu::DpuWork& work) const {
        const vpu::DpuInvariant& layer = *work.invariant;
        const vpu::Xyz& output = work.variant->output.size;
        const int depth = layer.operation == vpu::DpuOperation::convolution ? layer.input_size.z : 1;
        const int terms = layer.window.kernel_x * layer.window.kernel_y * depth;
        const double blocks = vpu::divide_up(terms, side_) * vpu::divide_up(output.z, side_);
        return blocks * (side_ + output.x * output.y);  // a row of weights is loaded in a cycle
    }

    vpu::VariantReader reader_{id_, fabric};
    int side_;
    double clock_mhz_;
    vpu::Picoseconds previous_end_ = 0;
};
