#include "models/npu/chip_numbers.h"

#include "models/fifo/work_fifos.h"

namespace vpu {

NamedNumbers chip_numbers(NpuParameters chip) {
    const auto platform = static_cast<Platform>(chip.platform);
    NamedNumbers numbers{{"vector_bits", traits(platform).shave_vector_bits},
                         {"word_bits", traits(platform).shave_cmx_word_bits},
                         {"workspace_bytes", 1024.0 * chip.cmx.size_kib - cmx_workspace_offset(platform)},
                         {"shaves_per_tile", shaves_per_tile},
                         {"dma_engines", dma_ports}};
    ParameterTable table;
    chip.describe(table);
    for (const Parameter& row : table.rows()) {
        if (const auto* real = std::get_if<double*>(&row.value)) numbers[row.key] = **real;
        if (const auto* whole = std::get_if<int*>(&row.value)) numbers[row.key] = **whole;
    }
    return numbers;
}

}  // namespace vpu
