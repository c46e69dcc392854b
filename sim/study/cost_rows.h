#pragma once

#include <cstdint>

#include "models/dpu/dpu_workload.h"
#include "models/isa/address_map.h"
#include "sim/io/csv_reader.h"

// The columns of the measurement files, which docs/how-to/calibrate.md lists.
namespace vpu {

struct TransferRow {
    Memory from = Memory::ddr;
    Memory to = Memory::cmx;
    std::uint64_t bytes = 0;
};

Platform platform_of_row(const CsvRow& row, std::string_view column);
DpuWorkload workload_of_row(const CsvRow& row);
TransferRow transfer_of_row(const CsvRow& row);

}  // namespace vpu
