#pragma once

#include "models/barrier/barrier_parameters.h"
#include "models/block/power_parameters.h"
#include "models/dma/dma_parameters.h"
#include "models/dpu/dispatch_parameters.h"
#include "models/dpu/dpu_parameters.h"
#include "models/fifo/fifo_parameters.h"
#include "models/host/host_parameters.h"
#include "models/isa/traits.h"
#include "models/memory/memory_parameters.h"
#include "models/npu/energy_parameters.h"
#include "models/npu/range_parameters.h"
#include "models/ppe/ppe_parameters.h"
#include "models/runtime/runtime_parameters.h"
#include "models/shave/shave_parameters.h"

namespace vpu {

/// A whole platform file.
struct NpuParameters {
    std::string name;
    std::string validation;
    int platform = 0;
    int tiles = 0;
    double fabric_mhz = 0;
    DdrParameters ddr;
    CmxParameters cmx;
    DmaParameters dma;
    DpuParameters dpu;
    PpeParameters ppe;
    DispatchParameters dispatch;
    AssumedDensities assumed_density;
    ShaveParameters shave;
    BarrierParameters barrier;
    FifoParameters fifo;
    RuntimeParameters runtime;
    PowerParameters power;
    VoltageParameters voltage;
    EnergyParameters energy;
    AreaParameters area;
    HostParameters host;
    RangeParameters range;

    void describe(ParameterTable& table) {
        table.add("name", name, "what reports call the chip");
        table.add("validation", validation, "what its timing was compared with, for reports");
        static const std::string runs = "the blobs that it runs: " + list_platforms(" or ");
        table.add("platform", platform, number(generations.front().platform),
                  number(generations.back().platform), runs);
        table.add("tiles", tiles, 1, 48, "tiles on the chip");
        table.add("fabric.clock_mhz", fabric_mhz, 1, 1e6, "clock of the DMA engines and of their way to CMX");
        table.group("ddr", ddr);
        table.group("cmx", cmx);
        table.group("dma", dma);
        table.group("dpu", dpu);
        table.group("ppe", ppe);
        table.group("dispatch", dispatch);
        table.group("assumed_density", assumed_density);
        table.group("shave", shave);
        table.group("barrier", barrier);
        table.group("fifo", fifo);
        table.group("runtime", runtime);
        table.group("power", power);
        table.group("voltage", voltage);
        table.group("energy", energy);
        table.group("area", area);
        table.group("host", host);
        table.group("range", range);
    }
};

}  // namespace vpu
