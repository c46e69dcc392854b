#pragma once

#include <array>

#include "models/isa/field.h"

// The records through which the firmware finds a schedule. Fields are {byte, bit, width}.

namespace vpu {

/// Points at an array in DDR.
struct ReferenceFields {
    Field address, count;

    explicit constexpr ReferenceFields(int byte)
        : address{static_cast<std::uint16_t>(byte + 24), 0, 64},
          count{static_cast<std::uint16_t>(byte + 32), 0, 64} {}
};

namespace mapped_3720 {
constexpr std::size_t bytes = 328;
constexpr ReferenceFields dma0{48}, dma1{88}, invariants{128}, variants{168}, ranges{208}, invocations{248};
constexpr ReferenceFields barriers{288};
}  // namespace mapped_3720

namespace mapped_4000 {
constexpr std::size_t bytes = 1728;
constexpr Field managed_inference{1712, 0, 64};

// The rest is read only if there is no managed inference.
constexpr Field invariant_slots{40, 0, 32}, variant_slots{44, 0, 32}, range_slots{48, 0, 32},
    invocation_slots{52, 0, 32};
constexpr std::array<Field, 2> dma_slots{{{32, 0, 32}, {36, 0, 32}}};  ///< for each channel

/// A row has a reference for each tile or DMA port.
enum class Row : std::uint8_t { ddr_dmas, cmx_dmas, invariants, variants, ranges, invocations };
constexpr ReferenceFields list(Row row, int unit) {
    return ReferenceFields(64 + 40 * (6 * static_cast<int>(row) + unit));
}
constexpr ReferenceFields media_tasks{1504}, barriers{1544};
}  // namespace mapped_4000

namespace managed {
constexpr std::size_t bytes = 704;
constexpr Field final_barrier{4, 0, 32};
constexpr ReferenceFields work_items{8}, barriers{48}, initial_barriers{328};
constexpr Field mode{415, 0, 8};
constexpr Field bootstrap_items{696, 0, 32};
constexpr int partial_mode = 0, full_mode = 3;
constexpr Field initial_barrier{0, 0, 32};
}  // namespace managed

namespace barrier_row {
constexpr std::size_t runtime_bytes = 12, managed_bytes = 24;
constexpr Field next_use{0, 0, 32}, producers{4, 0, 16}, consumers{6, 0, 16}, physical{8, 0, 8};
constexpr Field first_item{12, 0, 32}, item_count{16, 0, 32};
}  // namespace barrier_row

namespace work_item {
constexpr std::size_t bytes = 64;
constexpr Field pointer{0, 0, 64}, type{8, 0, 8}, unit{9, 0, 8}, sub_unit{10, 0, 8}, next{12, 0, 32};
}  // namespace work_item

/// What a DMA writes to a work FIFO.
constexpr Field fifo_pointer{0, 0, 32};

/// What a DMA writes to a barrier's FIFO.
namespace barrier_word {
constexpr Field whole{0, 0, 32}, producers{0, 0, 8}, is_final{1, 0, 8}, consumers{2, 0, 8};
}  // namespace barrier_word

}  // namespace vpu
