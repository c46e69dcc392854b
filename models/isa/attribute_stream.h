#pragma once

#include <cstdint>
#include <vector>

#include "models/isa/shave_descriptor.h"

namespace vpu::kernels {

using Integers = std::vector<std::int64_t>;

/// Moves a kernel's attributes to or from their bytes, which are unaligned. Each struct in
/// kernel_attributes.h lists its fields once, in `transfer`, and that serves both directions.
class AttributeStream {
public:
    /// `rank` is that of the kernel's first tensor, which sets the length of some lists.
    AttributeStream(int tensor_rank, const DdrReader& read, const ShaveArguments& arguments)
        : rank(tensor_rank),
          read_(&read),
          next_(arguments.attributes),
          end_(next_ + arguments.attribute_bytes),
          knows_end_(arguments.attribute_bytes > 0) {}
    AttributeStream(int tensor_rank, std::vector<std::uint8_t>& written)
        : rank(tensor_rank), written_(&written) {}

    template <typename... Fields>
    void operator()(Fields&... fields) {
        (raw(&fields, sizeof fields), ...);
    }

    /// Last fields, which some forms and compiler releases leave out.
    template <typename... Fields>
    void optional(Fields&... fields) {
        if (written_ != nullptr || next_ < end_) (*this)(fields...);
    }

    /// Last fields that only older releases lack, so they are read where the blob does not show the end.
    template <typename... Fields>
    void added_later(Fields&... fields) {
        if (!knows_end_ || next_ < end_) (*this)(fields...);
    }

    /// Where `may_be_dynamic`, the compiler's mark for a dynamic size becomes 0.
    void list(Integers& values, std::int64_t length, bool may_be_dynamic = false);

    /// A list that follows its own length.
    void counted_list(Integers& values);

    /// A word with a fixed value; any other shows a layout that we do not know.
    void marker(std::int64_t value);

    /// The same for a word that older releases leave out, with what it announces. Says whether it is there.
    bool optional_marker(std::int64_t value);

    /// 0 if the blob does not show where the attributes end.
    [[nodiscard]] std::size_t bytes_left() const { return next_ < end_ ? end_ - next_ : 0; }

    /// Refuses to read past the attributes' end, where a release with fewer of them has something else.
    void raw(void* field, std::size_t size);

    /// Refuses if anything but zeros is left to read. A kernel that moves its own data has more, with no
    /// bearing on its values: how many cores share the work, and where their descriptors are.
    void require_end(bool moves_own_data) const;

    int rank;

private:
    const DdrReader* read_ = nullptr;
    Address next_ = 0, end_ = 0;
    bool knows_end_ = false;
    std::vector<std::uint8_t>* written_ = nullptr;
};

/// What follows the tensor references among a kernel's arguments.
template <typename Attributes>
std::vector<std::uint8_t> encode_attributes(Attributes attributes, int rank) {
    std::vector<std::uint8_t> bytes;
    AttributeStream stream(rank, bytes);
    attributes.transfer(stream);
    return bytes;
}

}  // namespace vpu::kernels
