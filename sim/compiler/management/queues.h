#pragma once

#include "sim/compiler/management/managed_program.h"

namespace vpu::compiler {

/// Queues are numbered: those of the DMA first, then each tile's DPU and SHAVEs.
constexpr int dma_queues = 4;
constexpr int queues_per_tile = 1 + shaves_per_tile;
constexpr int max_queues = dma_queues + max_tiles * queues_per_tile;

/// Port 0's channel for sources in DDR. It also carries the management transfers.
constexpr int control_queue = 0;

inline int queue_of(const Task& task) {
    if (const auto* dma = std::get_if<DmaTask>(&task.work))
        return 2 * dma->port + (dma->source.space == Place::Space::cmx ? 1 : 0);
    if (const auto* dpu = std::get_if<DpuTask>(&task.work)) return dma_queues + dpu->tile * queues_per_tile;
    const auto& kernel = std::get<KernelTask>(task.work);
    return dma_queues + kernel.tile * queues_per_tile + 1 + kernel.core;
}

inline Engine engine_of_queue(int queue) {
    if (queue < dma_queues) return make_engine(EngineKind::dma, queue / 2, queue % 2);
    const int tile = (queue - dma_queues) / queues_per_tile;
    const int place = (queue - dma_queues) % queues_per_tile;
    return place == 0 ? make_engine(EngineKind::dpu, tile) : make_engine(EngineKind::shave, tile, place - 1);
}

}  // namespace vpu::compiler
