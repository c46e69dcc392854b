#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

#include "models/support/units.h"

namespace vpu {

/// Reads FlatBuffers tables by field number and verifies each field that it touches, so that a few fields of
/// a large foreign schema can be read without that schema. An absent field is zero or empty.
class FlatReader {
public:
    using Table = const flatbuffers::Table*;

    /// `buffer` must be aligned to four bytes. `what` names it in refusals.
    FlatReader(Bytes buffer, std::string_view what);

    Table root();
    std::vector<Table> tables(Table table, int field);
    /// A string or a vector of bytes.
    Bytes bytes(Table table, int field);

    template <typename Value>
    Value scalar(Table table, int field) {
        check(table->VerifyField<Value>(verifier_, slot(field), sizeof(Value)), table);
        return table->GetField<Value>(slot(field), 0);
    }

private:
    static flatbuffers::voffset_t slot(int field) {
        return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
    }

    Table table_behind(const std::uint8_t* pointer);
    template <typename Element>
    const flatbuffers::Vector<Element>* vector(Table table, int field);
    void check(bool verified, const void* place) const;

    Bytes buffer_;
    std::string_view what_;
    flatbuffers::Verifier verifier_;
};

}  // namespace vpu
