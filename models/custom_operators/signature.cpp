#include "models/custom_operators/signature.h"

#include <algorithm>
#include <cstring>

#include "models/support/error.h"

// After the heading, every number is stored as it lies in memory, and every list follows its length.
namespace vpu::custom {
namespace {

/// It has the format's version, and cannot be taken for one more tensor.
constexpr std::string_view signature_heading = "vpu-sim operator 1\n";

using Length = std::uint32_t;

struct SignatureWriter {
    std::vector<std::uint8_t> bytes{signature_heading.begin(), signature_heading.end()};

    template <typename Field>
    void put(const Field& field) {
        if constexpr (std::is_scalar_v<Field>) {
            bytes.resize(bytes.size() + sizeof field);
            std::memcpy(&bytes[bytes.size() - sizeof field], &field, sizeof field);
        } else {
            put(static_cast<Length>(field.size()));
            for (const auto& item : field) put(item);
        }
    }

    void put(const Operand& operand) {
        put(operand.form);
        put(operand.shape);
    }

    void put(const Attributes::value_type& attribute) {
        put(attribute.first);
        put(static_cast<std::uint8_t>(attribute.second.index()));
        std::visit([this](const auto& value) { this->put(value); }, attribute.second);
    }
};

[[noreturn]] void refuse_signature() { refuse("its custom operator's shapes and attributes are damaged"); }

class SignatureReader {
public:
    SignatureReader(const DdrReader& read, Address start) : read_(read), next_(start) {
        if (!std::ranges::equal(take(signature_heading.size()), signature_heading))
            refuse("its custom operator's arguments are damaged, or from a later version of vpu-sim");
    }

    std::vector<Operand> operands() {
        const auto count = get<Length>();
        if (count == 0 || count > max_tensors) refuse_signature();
        std::vector<Operand> all(count);
        for (Operand& operand : all) {
            operand = {get<Operand::Form>(), get<Shape>()};
            if (operand.form > Operand::Form::one_per_row || operand.shape.size() > max_rank)
                refuse_signature();
        }
        return all;
    }

    Attributes attributes() {
        Attributes all;
        for (auto left = get<Length>(); left > 0; --left) {
            const auto key = get<std::string>();
            if (!all.emplace(key, attribute()).second) refuse_signature();
        }
        return all;
    }

    Seat seat() {
        const Seat seat{get<std::int32_t>(), std::max(get<std::int32_t>(), 1), get<std::int64_t>()};
        if (seat.core < 0 || seat.core >= seat.cores || seat.cores > max_tiles * shaves_per_tile ||
            seat.scratch_bytes < 0)
            refuse_signature();
        return seat;
    }

private:
    Bytes take(std::size_t size) {
        const Bytes bytes = size == 0 ? Bytes() : read_(next_, size);
        if (bytes.size() != size) refuse_signature();
        next_ += size;
        return bytes;
    }

    template <typename Field>
    Field get() {
        Field field{};
        if constexpr (std::is_scalar_v<Field>) {
            std::memcpy(&field, take(sizeof field).data(), sizeof field);
        } else {
            const auto length = get<Length>();
            const Bytes items = take(length * sizeof(typename Field::value_type));
            field.resize(length);
            std::ranges::copy(items, reinterpret_cast<std::uint8_t*>(field.data()));
        }
        return field;
    }

    Attribute attribute() {
        switch (get<std::uint8_t>()) {
            case 0: return get<std::variant_alternative_t<0, Attribute>>();
            case 1: return get<std::variant_alternative_t<1, Attribute>>();
            case 2: return get<std::variant_alternative_t<2, Attribute>>();
            case 3: return get<std::variant_alternative_t<3, Attribute>>();
            case 4: return get<std::variant_alternative_t<4, Attribute>>();
            default: refuse_signature();
        }
    }

    const DdrReader& read_;
    Address next_;
};

}  // namespace

std::vector<std::uint8_t> encode_signature(const Signature& signature) {
    SignatureWriter writer;
    writer.put(signature.inputs);
    writer.put(signature.outputs);
    writer.put(signature.attributes);
    return std::move(writer.bytes);
}

void append_seat(const Seat& seat, std::vector<std::uint8_t>& encoded) {
    SignatureWriter writer{std::move(encoded)};
    writer.put(seat.core);
    writer.put(seat.cores);
    writer.put(seat.scratch_bytes);
    encoded = std::move(writer.bytes);
}

Signature read_signature(const ShaveArguments& arguments, const DdrReader& read) {
    SignatureReader reader(read, arguments.attributes);
    Signature signature{reader.operands(), reader.operands(), reader.attributes(), reader.seat()};
    if (signature.inputs.size() + signature.outputs.size() != arguments.tensors.size()) refuse_signature();
    return signature;
}

}  // namespace vpu::custom
