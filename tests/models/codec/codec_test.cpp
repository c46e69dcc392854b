#include "models/codec/codec.h"

#include <catch2/catch.hpp>

#include "models/support/error.h"
#include "samples.h"
#include "support/rounds.h"

namespace vpu::test {
namespace {

struct Format {
    WeightCodec codec;
    CodecMode mode;
};

Format any_format() {
    return GENERATE(Format{WeightCodec::bitcompactor, {Platform::npu3720}},
                    Format{WeightCodec::bitcompactor, {Platform::npu4000}},
                    Format{WeightCodec::bitcompactor, {Platform::npu4000, true}},
                    Format{WeightCodec::vivante, {}});
}

TEST_CASE("codecs are found by their names") {
    CHECK(codec_named("bitcompactor") == WeightCodec::bitcompactor);
    CHECK(codec_named("vivante") == WeightCodec::vivante);
    CHECK_FALSE(codec_named("none"));
}

TEST_CASE("every codec gives back the bytes that it was given") {
    const Format format = any_format();
    for (unsigned seed = 0; seed < rounds(1000); ++seed) {
        std::mt19937 random(seed);
        const Buffer bytes = sample_weights(random);
        CAPTURE(seed, name(format.codec));
        REQUIRE(decompress(format.codec, compress(format.codec, bytes, format.mode), bytes.size(),
                           format.mode) == bytes);
    }
}

TEST_CASE("a stream of another size than expected is refused") {
    const Format format = any_format();
    const Buffer stream = compress(format.codec, Buffer(1000, 7), format.mode);
    CHECK_THROWS_WITH(decompress(format.codec, stream, 100, format.mode),
                      Catch::Contains("more than the 100 bytes"));
    CHECK_THROWS_WITH(decompress(format.codec, stream, 1ULL << 60, format.mode),
                      Catch::Contains("holds 1000 bytes"));
    CHECK_THROWS_WITH(decompress(format.codec, {}, 0, format.mode),
                      Catch::Contains("at bit 0: it ends inside"));
}

TEST_CASE("a damaged stream is refused or gives the expected number of bytes") {
    const Format format = any_format();
    unsigned refused = 0;
    for (unsigned seed = 0; seed < rounds(2000); ++seed) {
        std::mt19937 random(seed);
        const Buffer bytes = sample_weights(random);
        Buffer stream = compress(format.codec, bytes, format.mode);
        const std::size_t reach = seed % 2 == 0 ? stream.size() : 32;
        for (unsigned flips = 1U << random() % 6; flips > 0; --flips)
            stream[random() % reach] ^= 1 << random() % 8;
        if (seed % 5 == 0) stream = Buffer(stream.data(), &stream[random() % stream.size()]);

        CAPTURE(seed, name(format.codec));
        const FieldSink sink = seed % 10 == 1 ? [](const StreamField&) {} : FieldSink();
        try {
            const Buffer expanded = decompress(format.codec, stream, bytes.size(), format.mode, sink);
            REQUIRE(expanded.size() == bytes.size());
        } catch (const BadInput&) {
            ++refused;
        }
    }
    CHECK(refused > rounds(500));
}

TEST_CASE("the fields of a stream follow one another and hold all its bits") {
    const Format format = any_format();
    for (unsigned seed = 0; seed < 20; ++seed) {
        std::mt19937 random(seed);
        const Buffer bytes = sample_weights(random);
        const Buffer stream = compress(format.codec, bytes, format.mode);
        Buffer rebuilt(stream.size());
        std::uint64_t next = 0;
        decompress(format.codec, stream, bytes.size(), format.mode, [&](const StreamField& field) {
            if (field.first_bit != next) FAIL("a gap at bit " << next);
            for (int bit = 0; bit < field.bits; ++bit, ++next)
                rebuilt.at(next / 8) |= (field.value >> bit & 1) << next % 8;
        });
        REQUIRE(rebuilt == stream);
    }
}

}  // namespace
}  // namespace vpu::test
