#include "sim/input/blob/flat_reader.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu {
namespace {

/// Tables lie in the first 2 GiB; a larger file has raw data after them.
Bytes addressable(Bytes buffer) {
    return buffer.first(std::min<std::size_t>(buffer.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
}

/// More visits than this mean that tables are shared, which could multiply the work without limit.
flatbuffers::uoffset_t most_tables(Bytes buffer) { return buffer.size() / sizeof(flatbuffers::uoffset_t); }

}  // namespace

FlatReader::FlatReader(Bytes buffer, std::string_view what)
    : buffer_(addressable(buffer)),
      what_(what),
      verifier_(buffer_.data(), buffer_.size(), /*max_depth=*/1, most_tables(buffer_)) {}

FlatReader::Table FlatReader::root() { return table_behind(buffer_.data()); }

FlatReader::Table FlatReader::table_behind(const std::uint8_t* pointer) {
    const flatbuffers::uoffset_t distance = verifier_.VerifyOffset(pointer - buffer_.data());
    check(distance != 0 && verifier_.VerifyTableStart(pointer + distance) && verifier_.EndTable(), pointer);
    return reinterpret_cast<Table>(pointer + distance);
}

template <typename Element>
const flatbuffers::Vector<Element>* FlatReader::vector(Table table, int field) {
    check(table->VerifyOffset(verifier_, slot(field)), table);
    const auto* elements = table->GetPointer<const flatbuffers::Vector<Element>*>(slot(field));
    check(verifier_.VerifyVector(elements), table);
    return elements;
}

std::vector<FlatReader::Table> FlatReader::tables(Table table, int field) {
    std::vector<Table> result;
    if (const auto* offsets = vector<flatbuffers::uoffset_t>(table, field)) {
        for (std::size_t index = 0; index < offsets->size(); ++index) {
            result.push_back(table_behind(offsets->Data() + index * sizeof(flatbuffers::uoffset_t)));
        }
    }
    return result;
}

Bytes FlatReader::bytes(Table table, int field) {
    const auto* elements = vector<std::uint8_t>(table, field);
    return elements == nullptr ? Bytes{} : Bytes{elements->data(), elements->size()};
}

void FlatReader::check(bool verified, const void* place) const {
    if (!verified) {
        refuse("truncated or corrupt: {} has a damaged table at offset {}", what_,
               static_cast<const std::uint8_t*>(place) - buffer_.data());
    }
}

}  // namespace vpu
