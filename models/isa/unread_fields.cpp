#include "models/isa/unread_fields.h"

#include <vector>

#include "models/isa/address_map.h"
#include "models/isa/dma_layout.h"
#include "models/isa/dpu_descriptor.h"
#include "models/isa/dpu_layout.h"
#include "models/isa/ppe_layout.h"
#include "models/isa/wide_layout.h"
#include "models/support/error.h"

// Fields are {byte, bit, width}, and keep the names that Intel's register descriptions give them.

namespace vpu {
namespace {

/// A field that could change the values, and that no decoder reads. It may only be zero, hold the constant
/// that Intel's compiler always writes, or repeat the field that is read in its place.
struct Unmodelled {
    std::string_view name;
    Field field;
    std::uint32_t constant = 0;
    Field repeats{};
};

/// Whole bytes, from `first` up to `end`.
struct ByteRange {
    std::size_t first, end;
};

/// Accounts for the bits of one kind of record.
class Audit {
public:
    /// Each part is a Field or a layout, which is made of nothing else.
    template <typename... Parts>
    Audit& allow(const Parts&... parts) {
        (allow_part(parts), ...);
        return *this;
    }

    Audit& refusing(std::initializer_list<Unmodelled> fields) {
        unmodelled_.insert(unmodelled_.end(), fields);
        for (const Unmodelled& each : fields) allow(each.field);
        return *this;
    }

    void require(Bytes record) const {
        for (const auto& [name, field, constant, repeats] : unmodelled_) {
            const std::uint32_t value = field.word(record);
            const bool repeated =
                repeats.width != 0 && (value - repeats.word(record)) % real_cmx_window_bytes == 0;
            if (value != 0 && value != constant && !repeated)
                refuse("its field {} is {:#x}, which is not modelled", name, value);
        }
        for (std::size_t byte = 0; byte < record.size(); ++byte) {
            if (const unsigned stray = record[byte] & ~known_.at(byte); stray != 0)
                refuse("its reserved bit {} of byte {} is set, which is not modelled",
                       std::countr_zero(stray), byte);
        }
    }

private:
    void allow_part(ByteRange bytes) {
        std::fill(known_.begin() + bytes.first, known_.begin() + bytes.end, 0xFF);
    }

    void allow_part(const Field& field) { field.write(known_, field.mask()); }

    template <typename Layout>
    void allow_part(const Layout& layout) {
        for (const Field& field : std::bit_cast<std::array<Field, sizeof layout / sizeof(Field)>>(layout))
            allow_part(field);
    }

    std::vector<Unmodelled> unmodelled_;
    std::array<std::uint8_t, dpu_invariant_bytes(Platform::npu4000)> known_{};  ///< the longest record
};

Audit audit_invariant_3720() {
    const InvariantLayout& read = invariant_3720;
    return Audit()
        .allow(read, arithmetic_3720)
        // The second tile's share of the input, which is the rest of it; there is no third or fourth.
        .allow(ByteRange{36, 40}, ByteRange{8, 12}, ByteRange{16, 20}, ByteRange{24, 28})
        .allow(ByteRange{96, 100},  // act_offset[1]: the same input in the second tile
               Field{48, 21, 1},    // dynamic_bw_en: shares the read ports
               Field{48, 30, 1},    // rst_ctxt: a task starts afresh
               Field{120, 25, 2})   // nthw: repeats the variant's MPE mode
        .allow(ByteRange{260, 264}, ByteRange{280, 288},
               Field{296, 0, 24})  // profiling, and the runtime's counts
        .refusing({{"sparsity_addr[1]", {12, 0, 32}, 0, read.sparsity_addr},
                   {"addr_format_sel", {44, 31, 1}, 1},
                   {"mpe_assign or pad_*_en", {48, 0, 5}},
                   {"pool_opt_en", {48, 25, 1}},
                   {"cm_input", {76, 13, 1}},
                   {"pad_value", {76, 16, 16}},
                   {"elop_sparsity_addr", {80, 0, 32}},
                   {"elop_se_addr", {84, 0, 32}},
                   {"seed_wload", {88, 1, 1}},
                   {"fifo_wr_wload", {88, 2, 1}},
                   {"elop_wload_type", {88, 3, 1}},
                   {"base_offset_a", {108, 0, 32}, 0x200},
                   {"base_offset_b", {112, 0, 32}, 0x602},
                   {"sp_out_en", {120, 13, 1}, 0, read.write_sp},
                   {"write_pt", {120, 16, 1}},
                   {"grid", {120, 20, 1}},
                   {"debug_mode", {120, 30, 1}},
                   {"odu_be_size", {124, 0, 32}},
                   {"odu_be_cnt", {128, 0, 32}},
                   {"se_size", {132, 0, 32}},
                   {"pt_base", {144, 0, 32}},
                   {"base_ptr_a", {152, 0, 32}, 1},
                   {"base_ptr_b", {156, 0, 32}, 0x403},
                   {"base_adr[1]", {164, 0, 32}, 0, read.output_base},
                   {"mpe_mode", {188, 16, 3}},
                   {"mpe_dense or mrm_*_dense", {188, 19, 3}},
                   {"mpe_daz", {188, 22, 1}},
                   {"mpe_ftz", {188, 23, 1}},
                   {"mpe_bus_data_sel", {192, 0, 32}},
                   {"ppe_g8_bias_b", {200, 9, 9}},
                   {"ppe_g8_bias_a", {200, 18, 9}},
                   {"ppe_fp16_ftz", {240, 6, 1}},
                   {"is_cont_conv", {296, 24, 8}}});
}

Audit audit_invariant_4000() {
    const InvariantLayout& read = invariant_4000;
    constexpr std::uint32_t slice_start = 0x400'0000;
    return Audit()
        .allow(read, arithmetic_4000, ByteRange{224, 256})  // the rest of the palette
        .allow(Field{36, 21, 1},                            // dynamic_bw_en: shares the read ports
               Field{36, 30, 1},                            // rst_ctxt: a task starts afresh
               Field{52, 16, 16},                           // pad_value: the firmware's pointer to the record
               ByteRange{72, 84},  // act_offset[1..3]: the same input, for other tiles' storage elements
               Field{88, 26, 1},   // wt_dense_opt_en: reads 2-bit weights faster
               Field{96, 3, 2}, Field{96, 30, 2},  // wcb_*: how writes are combined
               Field{96, 14, 1},                   // cmx_port_muxing_disable
               Field{96, 25, 2},                   // nthw: repeats the variant's MPE mode
               Field{216, 18, 1},                  // ppe_lut_ptr_force: reloads the lookup table
               ByteRange{192, 200},                // hwp_*: profiling
               ByteRange{220, 224},                // nvar_tag: numbers the task
               ByteRange{288, 352})                // the runtime's copy of the variants' barriers and count
        .refusing({{"cmx_slice0_low_addr", {0, 0, 32}, slice_start},
                   {"cmx_slice1_low_addr", {4, 0, 32}, slice_start},
                   {"cmx_slice2_low_addr", {8, 0, 32}, slice_start},
                   {"cmx_slice3_low_addr", {12, 0, 32}, slice_start},
                   {"cmx_slice_size", {16, 0, 32}, 0x1'8000},
                   {"se_size", {28, 0, 32}},
                   {"addr_format_sel", {32, 31, 1}, 1},
                   {"mpe_assign or pad_*_en", {36, 0, 5}},
                   {"pool_opt_en", {36, 25, 1}},
                   {"sp_se_tbl_segment", {36, 29, 1}},
                   {"tensor_cmp_offset", {44, 27, 4}},
                   {"cm_input", {52, 13, 1}},
                   {"elops_sparsity_addr", {56, 0, 32}},
                   {"elops_se_addr", {60, 0, 32}},
                   {"seed_wload", {64, 1, 1}},
                   {"fifo_wr_wload", {64, 2, 1}},
                   {"elop_wload_type", {64, 3, 1}},
                   {"repeat_dis", {64, 30, 1}},
                   {"base_offset_a", {84, 0, 32}, 0x200},
                   {"base_offset2 or base_offset3", {88, 0, 18}},
                   {"dw_opt_offset", {88, 18, 6}},
                   {"dw_opt_en", {88, 24, 1}},
                   {"small_hw_opt_en", {88, 27, 1}},
                   {"idu_cmx_mux_mode", {88, 28, 2}},
                   {"sp_out_en", {96, 13, 1}, 0, read.write_sp},
                   {"write_pt", {96, 16, 1}},
                   {"grid", {96, 20, 1}},
                   {"wl_bp_on_start_en", {96, 24, 1}},
                   {"odu_be_size", {100, 0, 32}},
                   {"odu_be_cnt", {104, 0, 32}},
                   {"odu_se_size", {108, 0, 32}},
                   {"pt_base", {120, 0, 32}},
                   {"mpe_mode", {128, 16, 3}},
                   {"mpe_dense or mrm_*_dense", {128, 19, 3}},
                   {"mpe_daz", {128, 22, 1}},
                   {"mpe_ftz", {128, 23, 1}},
                   {"mpe_bus_data_sel", {132, 0, 32}},
                   {"ppe_g8_bias_b", {140, 9, 9}},
                   {"ppe_g8_bias_a", {140, 18, 9}},
                   {"ppe_rnd_fd", {168, 2, 2}},
                   {"ppe_rnd_int", {168, 4, 2}},
                   {"ppe_fp16_ftz", {168, 6, 1}},
                   {"ppe_mult2_mode", {168, 12, 1}},
                   {"odu_cast[0]", {200, 0, 32}},
                   {"odu_cast[1]", {204, 0, 32}},
                   {"odu_cast[2]", {208, 0, 32}},
                   {"the tag of wide offsets", wide::invariant_tag, wide::tag}});
}

/// Both generations have these in the register offset_addr.
Audit audit_variant(const VariantLayout& read) {
    const std::uint16_t at = read.nthw_ntk.byte;
    return Audit()
        .allow(read, Field{at, 9, 9},  // clock gates and counters
               Field{at, 19, 1},       // shave_l2_cache_en
               Field{at, 31, 1})       // gif_clk_en
        .refusing({{"bin_cfg", {at, 2, 1}},
                   {"conv_cond", {at, 3, 1}},
                   {"idx_quad", {at, 5, 1}},
                   {"idu_dbg_en", {at, 20, 2}},
                   {"wt_swizzle_sel", {at, 30, 1}, 1}});
}

Audit audit_variant_3720() {
    return audit_variant(variant_3720)
        .allow(ByteRange{36, 44},   // weight_size and weight_num: they follow from the window and the boxes
               ByteRange{56, 60});  // the profiling record's number
}

Audit audit_variant_4000() {
    return audit_variant(variant_4000)
        .refusing({{"sb_read_en", variant_4000.sb_read_en, 0, variant_4000.tensor2_act_dense},
                   {"tensor2_act_dense", variant_4000.tensor2_act_dense, 0,
                    variant_4000.sb_read_en}})                            // only together
        .allow(ByteRange{halo_region::first_byte, 160}, ByteRange{2, 4},  // var_tag: numbers the task
               ByteRange{24, 28},                                         // hwp_wload_id: profiling
               Field{28, 8, 7},       // invar_*: when the invariant and the lookup table are read again
               ByteRange{160, 164},   // dpu_cfg: starts the variant
               ByteRange{180, 188},   // weight_size and weight_num: they follow from the window and the boxes
               ByteRange{192, 224});  // the runtime's pointers and counts
}

Audit audit_dma_3720() {
    using namespace dma_3720;
    return Audit()
        .allow(link, type, ordered, decompress, barriers_on, plane_bytes, planes, source, destination)
        .allow(barriers_2d, start_after, clean_after)
        .allow(Field{8, 2, 17},                   // the burst's length, priority and interrupts
               Field{0, 63, 1}, Field{8, 27, 1},  // watermark: marks the transfer as done
               Field{36, 8, 24})                  // task_id
        .refusing({{"skip_nr", {8, 19, 7}, 63}});
}

Audit audit_dma_4000() {
    using namespace dma_4000;
    return Audit()
        .allow(link, loop_count, ordered, barriers_on, fill, source_list_mode, destination_list_mode,
               conversion)
        .allow(acceleration, profiling_id, dynamic_task, fill_pattern, source, destination, barriers)
        .allow(start_after, clean_after)
        .allow(Field{16, 3, 25},  // interrupts, the bursts' lengths and priority
               Field{16, 31, 2},  // atp_en and watermark_en: prefetches, and marks it as done
               ByteRange{12, 16}, Field{16, 46, 2},  // the bus's user bits
               Field{16, 48, 1}, Field{16, 61, 1})   // hwp_*: profiling
        .refusing({{"lra", {0, 63, 1}},
                   {"lba_addr", {8, 0, 32}},
                   {"rwf_en", {16, 33, 1}},
                   {"rws_en", {16, 34, 1}},
                   {"tile4_cfg", {16, 44, 2}},
                   {"ptr_wr_en", {16, 63, 1}},
                   {"bitmap_base_addr", {36, 0, 32}},
                   {"sra", {40, 63, 1}},
                   {"dra", {48, 63, 1}},
                   {"sba_addr", {56, 0, 32}},
                   {"dba_addr", {60, 0, 32}},
                   {"src_dyn_size_cfg", {138, 0, 2}},
                   {"dst_dyn_size_cfg", {142, 0, 2}},
                   {"task_dyn_id", {168, 0, 16}},
                   {"task_dyn_addr", {172, 0, 32}},
                   {"ptr_wr_addr", {176, 0, 32}}});
}

template <Audit (*oldest)(), Audit (*later)()>
void require_audited(Platform platform, Bytes record) {
    static const std::array audits{oldest(), later()};
    audits.at(platform == Platform::npu3720 ? 0 : 1).require(record);
}

}  // namespace

void require_modelled_invariant(Platform platform, Bytes record) {
    require_audited<audit_invariant_3720, audit_invariant_4000>(platform, record);
}

void require_modelled_variant(Platform platform, Bytes record) {
    require_audited<audit_variant_3720, audit_variant_4000>(platform, record);
}

void require_modelled_dma(Platform platform, Bytes record) {
    require_audited<audit_dma_3720, audit_dma_4000>(platform, record);
}

}  // namespace vpu
