#include "models/shave_kernels/kernels.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>
#include <set>

#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/tensor_view.h"
#include "models/shave_kernels/vector_rows.h"
#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu::kernels {
namespace {

using Catch::Contains;
using Numbers = std::vector<double>;
using enum DataType;

/// One invocation, with its tensors in a tile and its attributes in DDR.
struct Invocation {
    explicit Invocation(std::string kernel) {
        call.kernel = std::move(kernel);
        memories.tiles = {cmx};
        memories.read_ddr = [this](Address at, std::size_t size) {
            return at + size <= attributes.size() ? Bytes(attributes).subspan(at, size) : Bytes();
        };
    }

    /// Adds a packed NCHW tensor, whose sizes are given innermost first.
    ShaveTensor& add(DataType type, const std::array<int, 4>& sizes, const Numbers& values = {}) {
        ShaveTensor tensor{.at{Memory::cmx, 1, used_bytes}, .type = type, .rank = 4, .order = 0x4321};
        std::int64_t stride = bits(type);
        for (int axis = 0; axis < 4; ++axis) {
            tensor.sizes.at(axis) = sizes.at(axis);
            tensor.strides_bits.at(axis) = stride;
            stride *= sizes.at(axis);
        }
        used_bytes += stride / 8 + 64;
        if (!values.empty()) {
            const TensorView view(tensor, memories);
            Array array(view.shape());
            array.values = values;
            REQUIRE(view.store(array).saturated == 0);
        }
        return call.arguments.tensors.emplace_back(tensor);
    }

    /// Gives the last tensor.
    Numbers run(int threads = 1) {
        ThreadPool pool(threads);
        counts = run_kernel(call, memories, pool);
        return TensorView(call.arguments.tensors.back(), memories).load().values;
    }

    std::vector<std::uint8_t> cmx = std::vector<std::uint8_t>(1 << 19);
    std::vector<std::uint8_t> attributes;
    Address used_bytes = 0;
    Memories memories;
    ShaveCall call;
    ValueCounts counts;
};

std::set<std::string> known_kernels() {
    std::ifstream table(VPU_SIM_SOURCE_DIR "/configs/shave/kernels.txt");
    std::set<std::string> names;
    for (std::string line; std::getline(table, line);) {
        if (!line.starts_with('#')) names.insert(line.substr(line.find(' ') + 1));
    }
    return names;
}

TEST_CASE("a kernel without an implementation is refused, and a cache operation is not") {
    CHECK_THROWS_WITH(require_kernel({.kernel = "pss_cmu_perm"}),
                      Contains("pss_cmu_perm is not implemented"));
    CHECK_THROWS_WITH(require_kernel({.fingerprint = 0xABC}), Contains("0000000000000abc"));
    CHECK_THROWS_WITH(require_kernel({.kernel = "softmax"}), Contains("softmax") && Contains("inputs"));
    CHECK_NOTHROW(require_kernel({.range{.is_cache_operation = true}}));
}

TEST_CASE("narrow floats round to the nearest value, and fp8 saturates") {
    Invocation convert("convert");
    convert.add(f32, {6, 1, 1, 1}, {17, 19, -0.3, 0x3p-11, 1e5, -15.9});
    const auto [type, expected] = GENERATE(table<DataType, Numbers>({
        {f8e4m3, {16, 20, -0.3125, 0x1p-9, 448, -16}},
        {f8e5m2, {16, 20, -0.3125, 0x3p-11, 57344, -16}},
        {nf4, {1, 1, -0.28444138F, 0, 1, -1}},
    }));
    convert.add(type, {6, 1, 1, 1});
    CHECK(convert.run() == expected);
    CHECK(convert.counts.saturated == (type == nf4 ? 0 : 1));
}

TEST_CASE("a dynamic tensor is packed, and its sizes must fit its buffer") {
    Invocation expand("dynamic_expand");
    const Location sizes_at{Memory::cmx, 1, 0x1000};
    expand.add(f16, {3, 2, 1, 1}, {1, 2, 3, 4, 5, 6}).sizes_at = sizes_at;
    expand.add(f16, {3, 2, 1, 1});
    const auto run_with = [&](const std::array<std::int32_t, 4>& sizes) {
        std::memcpy(&expand.cmx[sizes_at.offset], sizes.data(), sizeof sizes);
        return expand.run();
    };
    CHECK(run_with({2, 2, 1, 1}) == Numbers{1, 2, 0, 3, 4, 0});
    CHECK(run_with({2, 0, 1, 1}) == Numbers(6));
    CHECK_THROWS_WITH(run_with({3, 3, 1, 1}), Contains("1x1x3x3 exceeds its bounds of 1x1x2x3"));
    CHECK_THROWS_WITH(run_with({-1, 1, 1, 1}), Contains("exceeds its bounds"));

    expand.call.kernel = "depth_to_space";
    CHECK_THROWS_WITH(run_with({2, 2, 1, 1}), Contains("only at their bounds"));
}

TEST_CASE("a mask marks the real elements of a tensor at its bounds") {
    Invocation mask("dynamic_data_mask");
    mask.add(i32, {4, 1, 1, 1}, {1, 1, 1, 2});
    mask.add(f16, {3, 2, 1, 1});
    CHECK(mask.run() == Numbers{1, 1, 0, 0, 0, 0});
}

TEST_CASE("a conversion counts what leaves the output's range") {
    Invocation convert("convert");
    convert.add(f32, {4, 1, 1, 1}, {-2.75, 7, 1e5, -9});
    SECTION("fp16") {
        convert.add(f16, {4, 1, 1, 1});
        CHECK(convert.run() == Numbers{-2.75, 7, HUGE_VAL, -9});
        CHECK(convert.counts.overflowed == 1);
    }
    SECTION("four bits") {
        const Address at = convert.add(i4, {4, 1, 1, 1}).at.offset;
        CHECK(convert.run() == Numbers{-2, 7, 7, -8});
        CHECK(convert.counts.saturated == 2);
        CHECK(convert.cmx[at] == 0x7E);
    }
    CHECK(convert.counts.written == 4);
}

TEST_CASE("operands are broadcast, and the gaps in a strided output are kept") {
    Invocation multiply("eltwise_mul");
    multiply.add(f16, {2, 1, 1, 1}, {2, 3});
    multiply.add(f16, {1, 2, 1, 1}, {5, 7});
    ShaveTensor& output = multiply.add(u8, {2, 2, 1, 1});
    output.strides_bits[1] = 24;
    multiply.cmx[output.at.offset + 2] = 99;
    CHECK(multiply.run() == Numbers{10, 15, 14, 21});
    CHECK(multiply.cmx[output.at.offset + 2] == 99);
}

TEST_CASE("softmax leaves its padding out") {
    Invocation softmax("softmax");
    softmax.add(f16, {3, 2, 1, 1}, {4, 4, NAN, -HUGE_VAL, 1, 9});
    softmax.add(f16, {3, 2, 1, 1});
    softmax.attributes = encode_attributes(SoftmaxAttributes{.padding = 1, .rank = 2, .axes{{{3}, {2}}}}, 4);
    CHECK(softmax.run() == Numbers{0.5, 0.5, 0, 0, 1, 0});
}

TEST_CASE("a softmax's passes give the plain results at any length, with masks and NaNs") {
    for (int length = 1; length < 40; ++length) {
        CAPTURE(length);
        Numbers scores(length);
        for (int i = 0; i < length; ++i) scores[i] = i % 16 > 9 ? -HUGE_VAL : 30 * std::sin(i * length);
        const double largest = std::ranges::max(scores);
        REQUIRE(largest_of(scores) == largest);
        Numbers row = scores;
        scale_by(row, 1 / exponentiate(row, largest));
        double sum = 0;
        for (const double score : scores) sum += std::exp(score - largest);
        for (int i = 0; i < length; ++i)
            REQUIRE(row[i] == Approx(std::exp(scores[i] - largest) / sum).epsilon(1e-14));
        scores[length / 3] = NAN;
        REQUIRE(std::isnan(exponentiate(scores, largest)));
    }
}

TEST_CASE("MVN finds the channels from the layout") {
    Invocation mvn("mvn1");
    mvn.add(f16, {2, 2, 1, 1}, {1, 40, 3, 20}).order = 0x2431;
    mvn.add(f16, {2, 2, 1, 1}).order = 0x2431;
    mvn.attributes = encode_attributes(Mvn1Attributes{}, 4);
    CHECK(mvn.run() == Numbers{-1, 1, 1, -1});
}

TEST_CASE("a quantiser's planar ranges follow the channels of any layout") {
    Invocation quantiser("fake_quantize");
    quantiser.add(f16, {2, 2, 1, 1}, {0.4, 4, 0.6, 6}).order = 0x2431;
    for (const double unit : {0.0, 1.0, 0.0, 1.0}) quantiser.add(f16, {1, 1, 2, 1}, {unit, 10 * unit});
    quantiser.add(f16, {2, 2, 1, 1}).order = 0x2431;
    quantiser.attributes = encode_attributes(FakeQuantizeAttributes{.levels = 2}, 4);
    CHECK(quantiser.run() == Numbers{0, 0, 1, 10});
}

TEST_CASE("packed codes are dequantised by group, also in the call without attributes that warms the cache") {
    const auto [type, least] = GENERATE(table<DataType, int>({{i4, -8}, {u4, 0}, {i8, -8}}));
    Numbers codes(512), expected(512);
    const Numbers scales{0.5, -2, 3, 0.25}, zeros{1, 0, 7, 2};
    for (int i = 0; i < std::ssize(codes); ++i) {
        codes[i] = least + i * 7 % 16;
        expected[i] = (codes[i] - zeros[i / 128]) * scales[i / 128];
    }
    Invocation dequantise("dynamic_dequantize");
    dequantise.add(type, {128, 2, 2, 1}, codes);
    dequantise.add(f16, {1, 2, 2, 1}, scales);
    dequantise.add(type, {1, 2, 2, 1}, zeros);
    dequantise.add(f16, {128, 2, 2, 1});
    dequantise.attributes.assign(8, 1);  // what follows the tensors there
    CHECK(dequantise.run() == expected);
    dequantise.call.arguments.attribute_bytes = 8;
    CHECK_THROWS_WITH(dequantise.run(), Contains("attributes, 0101"));
}

TEST_CASE("attributes that a kernel does not read are refused, unless they are zeros") {
    Invocation relu("activation_relu");
    relu.add(f16, {1, 1, 1, 1}, {2});
    relu.add(f16, {1, 1, 1, 1});
    relu.attributes.resize(relu.call.arguments.attribute_bytes = 4);
    CHECK(relu.run() == Numbers{2});
    relu.attributes[1] = 0x7F;
    CHECK_THROWS_WITH(relu.run(), Contains("activation_relu") && Contains("007f0000"));
}

TEST_CASE("attributes that end early are refused, whatever follows them") {
    Invocation clamp("activation_clamp");
    clamp.add(f16, {4, 1, 1, 1});
    clamp.add(f16, {4, 1, 1, 1});
    clamp.attributes.resize(8);
    clamp.call.arguments.attribute_bytes = 4;
    CHECK_THROWS_WITH(clamp.run(), Contains("attributes are shorter"));
}

TEST_CASE("depth to space leaves its padded channels out") {
    Invocation blocks("depth_to_space");
    blocks.add(f16, {1, 1, 8, 1}, {1, 2, 3, 4, 9, 9, 9, 9});
    blocks.add(f16, {2, 2, 2, 1});
    blocks.attributes =
        encode_attributes(BlockAttributes{.size = 2, .deep_padding = 4, .wide_padding = 1}, 4);
    blocks.call.arguments.attribute_bytes = blocks.attributes.size();
    CHECK(blocks.run() == Numbers{1, 2, 3, 4, 0, 0, 0, 0});
}

TEST_CASE("a gather counts negative indices from the end, and gives zero outside") {
    Invocation gather("gather");
    gather.add(f16, {2, 3, 1, 1}, {1, 2, 3, 4, 5, 6});
    gather.add(i32, {3, 1, 1, 1}, {-1, 3, 0});
    gather.add(f16, {2, 3, 1, 1});
    gather.attributes = encode_attributes(GatherAttributes{.axis = 1}, 4);
    CHECK(gather.run() == Numbers{5, 6, 0, 0, 1, 2});
}

TEST_CASE("results do not depend on the number of threads") {
    Numbers values(300UL * 100);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(i);
    Invocation mvn("mvn6");
    mvn.add(f32, {300, 100, 1, 1}, values);
    mvn.add(f32, {300, 100, 1, 1});
    mvn.attributes = encode_attributes(Mvn6Attributes{.axes{1}}, 4);
    const Numbers parallel = mvn.run(3);
    CHECK((parallel == mvn.run(1)));
}

TEST_CASE("an activation gives the same from its table as for a few values") {
    const std::string kernel = GENERATE("activation_exp", "activation_gelu", "activation_log");
    Numbers values;
    for (int half = 0; half < 1 << 16; half += 65) values.push_back(from_f16(half));
    const auto run = [&](int copies) {
        Invocation activation(kernel);
        Numbers all;
        for (int copy = 0; copy < copies; ++copy) all.insert(all.end(), values.begin(), values.end());
        const std::array sizes{1, static_cast<int>(values.size()), copies, 1};
        activation.add(f16, sizes, all);
        const auto output = activation.cmx.begin() + static_cast<int>(activation.add(f16, sizes).at.offset);
        activation.run(3);
        const auto bytes = 2 * std::ssize(values);
        return std::tuple(std::vector(output + (copies - 1) * bytes, output + copies * bytes),
                          activation.counts.overflowed / copies, activation.counts.largest_f16);
    };
    CHECK((run(9) == run(1)));
}

TEST_CASE("an output may overlap the input, which is read first") {
    const int shift = GENERATE(0, 2, -2);
    Numbers values, negated;
    for (int i = 0; i < 30'000; ++i) {
        values.push_back(i % 999);
        negated.push_back(-values.back());
    }
    Invocation negate("activation_negative");
    negate.used_bytes = 64;
    const Address at = negate.add(f16, {30'000, 1, 1, 1}, values).at.offset;
    negate.add(f16, {30'000, 1, 1, 1}).at.offset = at + shift;
    CHECK((negate.run(3) == negated));
    CHECK(negate.counts.written == 30'000);
}

TEST_CASE("a weight table points at each channel's weights, and holds its scale") {
    Invocation table("populate_weight_table");
    table.add(f16, {1, 1, 1, 2}, {0.5, 2});
    table.add(i32, {4, 1, 1, 2});
    table.attributes = encode_attributes(WeightTableAttributes{.first_offset = 4096, .channel_bytes = 64}, 4);
    CHECK(table.run() == Numbers{4096, 0xFF'FFFF, 0x3F00'0000, 0, 4160, 0xFF'FFFF, 0x4000'0000, 0});
}

TEST_CASE("a tensor outside memory, or one that overlaps itself, is refused") {
    Invocation convert("convert");
    convert.add(f16, {4, 4, 1, 1});
    ShaveTensor& output = convert.add(f16, {4, 4, 1, 1});
    output.strides_bits[1] = 1 << 30;
    CHECK_THROWS_WITH(convert.run(), Contains("outside CMX"));
    output.strides_bits[1] = 0;
    CHECK_THROWS_WITH(convert.run(), Contains("overlaps itself"));
}

TEST_CASE("random arguments give values or a refusal") {
    std::seed_seq seed{7};
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
    ThreadPool pool(1);
    int computed = 0;
    for (const std::string& name : known_kernels()) {
        Invocation any(name);
        std::generate_n(any.cmx.begin(), 4096, [&] { return below(4) == 0 ? below(256) : 0; });
        for (int round = 0; round < 150; ++round) {
            any.call.arguments.tensors.clear();
            any.used_bytes = 0;
            std::array sizes{1 + below(4), 1 + below(3), 1 + below(2), 1};
            for (int left = 2 + below(3); left > 0; --left) {
                any.add(below(2) == 0 ? f16 : i32, sizes);
                if (below(3) == 0) sizes.at(below(4)) = 1 + below(4);
            }
            any.call.outputs = name == "topk" || name == "max_pool8" ? 2 : 1;
            any.attributes.clear();
            AttributeStream stream(4, any.attributes);
            for (int word = 0; word < 48; ++word) {
                std::int64_t value = below(16) == 0 ? std::numeric_limits<std::int64_t>::max() : below(5) - 1;
                stream(value);
            }
            try {
                computed += run_kernel(any.call, any.memories, pool).written > 0 ? 1 : 0;
            } catch (const BadInput& error) {
                if (std::string_view(error.what()).find(name) == std::string_view::npos) FAIL(error.what());
            }
        }
    }
    CHECK(computed > 1000);
}

}  // namespace
}  // namespace vpu::kernels
