#include <catch2/catch.hpp>
#include <random>

#include "dpu_bench.h"
#include "models/dpu_values/vector_kernels.h"
#include "models/support/error.h"

namespace vpu::test {
namespace {

class RandomVariants {
public:
    explicit RandomVariants(unsigned seed) : random_(seed), noise_(tile_bytes) {
        for (std::uint8_t& byte : noise_) byte = random_();
        finite_noise_ = noise_;
        for (std::size_t high = 1; high < tile_bytes; high += 2) finite_noise_[high] &= 0xBF;
    }

    int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
    bool one_in(int count) { return between(1, count) == 1; }

    DpuBench next() {
        DpuBench bench(std::array{Platform::npu3720, Platform::npu4000, Platform::npu5010}.at(between(0, 2)));
        const bool floats = one_in(2);
        bench.tiles[0] = floats ? finite_noise_ : noise_;
        if (floats) bench.float_input();
        if (floats && one_in(4)) bench.put<std::uint16_t>(input_at + 2 * between(0, 15), {0x7E00});
        const int kind = between(0, 7);
        choose_shape(bench, kind);
        choose_operands(bench, kind, floats);
        choose_ppe(bench, kind, floats);
        if (bench.one_stage() && one_in(3)) choose_lookup_table(bench);
        return bench;
    }

private:
    static constexpr int first_layer = 3, depthwise = 4, max_pool = 5, average_pool = 6, elementwise = 7;

    void choose_shape(DpuBench& bench, int kind) {
        const int most = kind == elementwise ? 1 : 3;
        const int kernel_x = between(1, most), kernel_y = between(1, most), stride = between(1, most);
        const int left = between(0, kernel_x - 1), top = between(0, kernel_y - 1);
        Xyz input{between(3, 13), between(3, 11), kind == first_layer ? 16 : 16 * between(1, 3)};
        // Enough pixels for several parts, or enough weights for several slices.
        if (kind != first_layer && one_in(10)) input = {between(20, 24), between(18, 21), 32};
        if (kind < first_layer && one_in(6))
            input = {3, 3, 16 * between(8, 1100 / 16 / kernel_x / kernel_y + 8)};
        bench.shape(input, {(input.x + left - kernel_x) / stride + 1, (input.y + top - kernel_y) / stride + 1,
                            kind >= depthwise ? input.z : between(1, 80)});
        bench.set({{bench.task.kernel_x, kernel_x},
                   {bench.task.kernel_y, kernel_y},
                   {bench.task.stride, stride - 1},
                   {bench.task.permutation, between(0, 5)},
                   {bench.task.swizzle_key, between(0, 5)}});
        bench.set_variant({{bench.box.pad_count_left, left},
                           {bench.box.pad_count_up, top},
                           {bench.box.swizzle_key, between(0, 5)}});
    }

    void choose_operands(DpuBench& bench, int kind, bool floats) {
        const InvariantLayout& task = bench.task;
        bench.weight_table(80, 864, 64);
        if (!floats) bench.set({{bench.math.mpe_actbias, between(0, 255)}});
        if (kind == first_layer)
            bench.set({{task.layer1_cmp_en, 1}, {task.layer1_wt_sp_ins, 1}, {task.cm_sp_pattern, 7}});
        if (kind == depthwise || kind == average_pool) bench.set({{task.dw_input, 1}});
        if (kind == average_pool) bench.set({{task.pool_wt_rd_dis, 1}});
        if (kind == max_pool) bench.pass_through();
        if (kind == elementwise) {
            const int operation = between(0, 2), most_scale = operation == 2 ? 99 : 999;  // 2 multiplies
            bench.elementwise(operation);
            if (!floats)
                bench.set({{bench.math.elop_scale_a, between(0, most_scale)},
                           {bench.math.elop_scale_b, between(0, most_scale)}});
            return;
        }
        // Channels that share their zeros.
        for (int byte = between(0, 64), step = between(1, 3); byte < 64; byte += step) {
            for (int channel = 0; channel < 80; ++channel)
                bench.tiles[0][weight_map_at + 64 * channel + byte] = 0;
        }
        const int type = floats && one_in(2) ? 0 : between(1, 3);
        if (bench.math.pallet.width != 0 && one_in(3)) {
            bench.set({{task.wt_plt_cfg, between(1, 3)}});
            for (int code = 0; code < 16; ++code)
                bench.set({{palette_entry(bench.math, code), between(0, 0xFFFF) & 0xBFFF}});
        }
        bench.set({{task.wmode, type},
                   {bench.math.mpe_wtbias, type == 1 ? between(0, 255) : 0},
                   {task.wt_dense, between(0, 1)},
                   {task.act_dense, kind == first_layer || !one_in(4)}});
    }

    void choose_ppe(DpuBench& bench, int kind, bool floats) {
        const ArithmeticLayout& math = bench.math;
        const bool integer_path = !floats && !bench.one_stage();
        if (one_in(2)) {
            bench.f16_output();
        } else {
            const int zero_point = one_in(2) ? 0 : between(1, 255);
            bench.set({{math.ppe_g8_bias_c, zero_point}});
            if (bench.one_stage())
                bench.set({{math.ppe_scale_lclamp, bits_of(-zero_point)},
                           {math.ppe_scale_hclamp, bits_of(255 - zero_point)}});
        }
        bench.set({{math.ppe_fp16_clamp, between(0, 1)},
                   {math.ppe_fp_prelu_en, between(0, 1)},
                   {math.ppe_fp_prelu, bits_of(0.25F * between(0, 4))},
                   {math.ppe_prelu_mult, between(0, 3)},
                   {math.ppe_prelu_shift, between(0, 2)}});
        if (kind == elementwise) return;

        bench.set({{integer_path ? math.ppe_scale_override : math.ppe_fp_scale_override, 0}});
        for (int channel = 0; channel < 80; ++channel) {
            const std::uint32_t multiplier = between(1, 99) << 16 | between(1, 18) << 8;
            const float scale = std::ldexp(between(1, 99), -between(0, 18));
            const int bias = between(-99, 99);
            bench.put<std::uint32_t>(table_at + 16 * channel + 8, {integer_path ? multiplier : bits_of(scale),
                                                                   integer_path ? bias : bits_of(bias)});
        }
    }

    /// Its lines are the noise that is there.
    void choose_lookup_table(DpuBench& bench) {
        const auto half = [&](int low, int high) { return static_cast<std::uint16_t>(between(low, high)); };
        bench.set({{bench.task.ppe_mode, 2}});
        bench.put(lookup_at, std::vector<std::uint16_t>(32));
        for (int range = 0; range < 8; ++range) {
            const int low = between(0, 0xF000);
            bench.put<std::uint16_t>(lookup_at + 6 * range,
                                     {one_in(3) ? LookupTable::pass_through : half(0, 0x7000), half(low, low),
                                      half(low, low + 0xFFF)});
        }
        bench.put<std::uint16_t>(lookup_at + 48, {half(0, 1)});
        for (int segment = 0; segment < 64; ++segment) {
            const int mantissa_bits = between(0, 4);
            bench.put<std::uint16_t>(lookup_at + 64 + 2 * segment,
                                     {half(mantissa_bits << 10, mantissa_bits << 10 | 255)});
        }
    }

    std::mt19937 random_;
    Record noise_, finite_noise_;
};

}  // namespace

TEST_CASE("every instruction set and thread count writes the reference's bytes") {
    ThreadPool one(1), three(3);
    DpuValues reference(one, nullptr);
    std::vector<std::unique_ptr<DpuValues>> others;
    others.push_back(std::make_unique<DpuValues>(three, nullptr));
    for (const VectorKernels* kernels : host_vector_kernels()) {
        others.push_back(std::make_unique<DpuValues>(one, kernels));
        others.push_back(std::make_unique<DpuValues>(three, kernels));
    }

    RandomVariants variants(1);
    for (int round = 0; round < 300; ++round) {
        const DpuBench start = variants.next();
        DpuBench expected = start;
        const ValueCounts counts = expected.run(reference);
        for (std::size_t i = 0; i < others.size(); ++i) {
            CAPTURE(round, i);
            DpuBench bench = start;
            const ValueCounts other = bench.run(*others[i]);
            REQUIRE((bench.tiles == expected.tiles));
            REQUIRE(other.written == counts.written);
            REQUIRE(other.overflowed == counts.overflowed);
            REQUIRE(other.largest_f16 == counts.largest_f16);
            REQUIRE(other.highest_f16 == counts.highest_f16);
            REQUIRE(other.saturated == counts.saturated);
        }
    }
}

TEST_CASE("a damaged descriptor is computed or refused") {
    ThreadPool pool(2);
    DpuValues values(pool);
    RandomVariants variants(2);
    int refused = 0;
    constexpr int rounds = 1000;
    for (int round = 0; round < rounds; ++round) {
        DpuBench bench = variants.next();
        for (int flips = variants.between(1, 6); flips > 0; --flips) {
            Record& record = variants.one_in(2) ? bench.invariant : bench.variant;
            record[variants.between(0, static_cast<int>(record.size()) - 1)] ^= 1 << variants.between(0, 7);
        }
        try {
            bench.run(values);
        } catch (const BadInput&) {
            ++refused;
        }
    }
    CHECK(refused > rounds / 10);
    CHECK(refused < rounds);
}

}  // namespace vpu::test
