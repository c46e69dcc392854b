#pragma once

#include <array>

#include "models/support/parameters.h"

namespace vpu {

/// The voltage that the NPU's one rail needs for a clock of the DPU.
struct VoltageParameters {
    struct Point {
        double clock_mhz = 0, volts = 0;

        void describe(ParameterTable& table) {
            table.add("clock_mhz", clock_mhz, 1, 1e6, "a clock of the DPU; it rises from point to point");
            table.add("volts", volts, 0.1, 10, "what that clock needs");
        }
    };

    static constexpr std::array names{"lowest", "low", "high", "highest"};
    std::array<Point, names.size()> points;

    void describe(ParameterTable& table) {
        for (std::size_t point = 0; point < points.size(); ++point) table.group(names[point], points[point]);
    }
};

/// What activity costs. All but DDR's costs are at the reference voltage, and in the reference process.
struct EnergyParameters {
    double reference_volts = 1;
    double process_factor = 1;
    double int8_mac_pj = 0, fp8_mac_pj = 0, fp16_mac_pj = 0;
    double mac_clock_pj = 0;
    double dpu_output_pj = 0;
    double shave_cycle_pj = 0;
    double dma_byte_pj = 0;
    double cmx_byte_pj = 0, cmx_size_exponent = 0;
    double ddr_byte_pj = 0, ddr_awake_w = 0;
    double leakage_w_per_mm2 = 0;
    double asleep_w = 0;
    double range_factor = 1;

    void describe(ParameterTable& table) {
        table.add("reference_volts", reference_volts, 0.1, 10,
                  "voltage of the costs below; switching goes with its square, and leakage in proportion");
        table.add("process_factor", process_factor, 0, 1e3, "factor on all switching within the NPU");
        table.add("int8_mac_pj", int8_mac_pj, 0, 1e6, "a MAC of integers that sparsity does not skip");
        table.add("fp8_mac_pj", fp8_mac_pj, 0, 1e6, "the same in fp8");
        table.add("fp16_mac_pj", fp16_mac_pj, 0, 1e6, "the same in 16 bits");
        table.add("mac_clock_pj", mac_clock_pj, 0, 1e6,
                  "a busy cycle of a DPU, for each of its dpu.int8_macs, used or not");
        table.add("dpu_output_pj", dpu_output_pj, 0, 1e6, "an element that passes the PPE");
        table.add("shave_cycle_pj", shave_cycle_pj, 0, 1e6, "a busy cycle of a SHAVE");
        table.add("dma_byte_pj", dma_byte_pj, 0, 1e6, "a byte through a DMA engine and the fabric");
        table.add("cmx_byte_pj", cmx_byte_pj, 0, 1e6, "a byte read from or written to a CMX of 1 MiB");
        table.add("cmx_size_exponent", cmx_size_exponent, 0, 1, "power of CMX's size by which that grows");
        table.add("ddr_byte_pj", ddr_byte_pj, 0, 1e6,
                  "a byte read from or written to DDR, with its way there");
        table.add("ddr_awake_w", ddr_awake_w, 0, 1e3,
                  "what DDR and the way there draw only because the NPU has a job, whatever its traffic");
        table.add("leakage_w_per_mm2", leakage_w_per_mm2, 0, 1e3,
                  "static power of the tiles that have a job, and of what they share");
        table.add("asleep_w", asleep_w, 0, 1e3, "what the NPU draws without a job");
        table.add("range_factor", range_factor, 1, 100,
                  "by which a real chip's energy may differ, up or down");
    }
};

struct AreaParameters {
    double process_factor = 1;
    double mac_um2 = 0;
    double cmx_mm2_per_mib = 0;
    double shave_mm2 = 0;
    double tile_mm2 = 0;
    double shared_mm2 = 0;
    double range_factor = 1;

    void describe(ParameterTable& table) {
        table.add("process_factor", process_factor, 0, 1e3, "factor on all of the areas below");
        table.add("mac_um2", mac_um2, 0, 1e6, "one of dpu.int8_macs, with its share of the DPU's buffers");
        table.add("cmx_mm2_per_mib", cmx_mm2_per_mib, 0, 1e3, "CMX, with its banks' logic");
        table.add("shave_mm2", shave_mm2, 0, 1e3, "a SHAVE, with its caches");
        table.add("tile_mm2", tile_mm2, 0, 1e3, "the rest of a tile: PPE, barriers and FIFOs");
        table.add("shared_mm2", shared_mm2, 0, 1e3, "DMA engines, fabric and the firmware's cores");
        table.add("range_factor", range_factor, 1, 100, "by which a real chip's area may differ, up or down");
    }
};

}  // namespace vpu
