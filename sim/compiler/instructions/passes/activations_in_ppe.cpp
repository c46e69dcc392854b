#include <algorithm>

#include "models/isa/dpu_arithmetic.h"
#include "models/isa/ppe_layout.h"
#include "models/values/float16.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

using Curve = std::function<double(double)>;

/// Each takes CMX for the whole inference.
constexpr std::size_t most_curves = 6;
constexpr int fraction_bits = 10, infinite_exponent = 31, most_line_bits = 6;

struct Chord {
    double start = 0, end = 0;

    /// One of the `1 << bits` that share a sign and an exponent.
    Chord(int segment, int bits, int line) {
        const int first = (segment << fraction_bits) + (line << (fraction_bits - bits));
        start = from_f16(first);
        end = start + std::ldexp(from_f16(first + 1) - start, fraction_bits - bits);
    }

    [[nodiscard]] double slope(const Curve& curve) const {
        return (curve(end) - curve(start)) / (end - start);
    }
    /// How far the curve strays from it, relative to the curve's value or to `least_value`.
    [[nodiscard]] double error(const Curve& curve, double least_value) const {
        double most = 0;
        for (const double share : {0.25, 0.5, 0.75}) {
            const double value = curve(std::lerp(start, end, share));
            const double distance = std::abs(std::lerp(curve(start), curve(end), share) - value);
            most = std::max(most, distance / std::max(std::abs(value), least_value));
        }
        return most;
    }
};

/// The fewest whose error is what fp16 rounds away. Nothing if even the most leave a step of fp16 at 1.
std::optional<int> line_bits_for(const Curve& curve, int segment) {
    const auto all_within = [&](int bits, double most_error, double least_value) {
        for (int line = 0; line < 1 << bits; ++line) {
            if (Chord(segment, bits, line).error(curve, least_value) > most_error) return false;
        }
        return true;
    };
    for (int bits = 0; bits < most_line_bits; ++bits) {
        if (all_within(bits, 0x1p-12, 0x1p-6)) return bits;
    }
    return all_within(most_line_bits, 0x1p-10, 1) ? std::optional(most_line_bits) : std::nullopt;
}

/// Empty if the curve bends too sharply for one.
std::vector<std::uint8_t> lookup_table_of(const Curve& curve) {
    using namespace lookup_layout;
    std::vector<std::uint8_t> table(first_line_byte);
    const auto put = [&](std::size_t byte, std::initializer_list<std::pair<Field, int>> fields) {
        for (const auto& [field, value] : fields) field.write(std::span(table).subspan(byte), value);
    };
    const auto half = [](double value) { return to_f16(std::clamp<float>(value, -max_f16, max_f16)); };

    // Two ranges take the infinities, and NaN marks the others as unused.
    for (int range = 0; range < 8; ++range) {
        const int bound = range < 2 ? range << 15 | infinite_exponent << fraction_bits : 0x7FFF;
        const double far = range == 0 ? max_f16 : -max_f16;
        put(range * range_bytes,
            {{range_value, curve(far) == far ? LookupTable::pass_through : half(curve(far))},
             {range_low, bound},
             {range_high, bound}});
    }
    for (int segment = 0, lines = 0; segment < 2 * (infinite_exponent + 1); ++segment) {
        if (segment % (infinite_exponent + 1) == infinite_exponent) continue;
        const int bits = line_bits_for(curve, segment).value_or(-1);
        if (bits < 0) return {};
        put(first_segment_byte + segment * segment_bytes, {{first_line, lines}, {mantissa_bits, bits}});
        for (int line = 0; line < 1 << bits; ++line) {
            const Chord chord(segment, bits, line);
            table.resize(table.size() + line_bytes);
            put(first_line_byte + lines++ * line_bytes,
                {{slope, half(chord.slope(curve))}, {intercept, half(curve(chord.start))}});
        }
    }
    return table;
}

}  // namespace

const Pass activations_in_ppe_pass{
    "activations-in-ppe",
    "Applies sigmoids, swishes, GELUs and the like with the PPE's lookup table, on a chip that has one"};

void activations_in_ppe(Network& network) {
    std::map<std::pair<std::string, std::vector<std::uint8_t>>, std::optional<int>> known;
    for (Instruction& instruction : network.instructions) {
        const auto* call = std::get_if<KernelCall>(&instruction.work);
        const Tensor& input = network.tensors[instruction.inputs[0]];
        Tensor& output = network.tensors[instruction.outputs[0]];
        if (call == nullptr || !call->curve || input.type != DataType::f16 || output.type != DataType::f16 ||
            input.pitch % channel_group != 0 || output.pitch != input.pitch)
            continue;
        const auto [entry, is_new] = known.try_emplace({call->kernel, call->attributes});
        if (is_new && network.curves.size() < most_curves) {
            std::vector<std::uint8_t> table = lookup_table_of(call->curve);
            if (table.empty() || std::ssize(table) > most_curve_bytes) continue;
            entry->second = network.curves.size();
            network.curves.push_back(std::move(table));
        }
        if (!entry->second) continue;
        instruction.work = dpu_identity(input, {.curve = entry->second});
        instruction.inputs.push_back(instruction.inputs[0]);
        output.starts_filled = false;
    }
}

}  // namespace vpu::compiler::lowering
