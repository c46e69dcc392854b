#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vpu::compiler {

/// The fields of one protocol buffer message, by number. It borrows the bytes, and refuses damaged ones.
class Message {
public:
    explicit Message(std::string_view bytes);

    [[nodiscard]] bool has(int number) const { return last(number) != nullptr; }
    [[nodiscard]] std::int64_t integer(int number) const;
    [[nodiscard]] std::string_view text(int number) const;
    [[nodiscard]] Message child(int number) const { return Message(text(number)); }

    [[nodiscard]] std::vector<std::string_view> texts(int number) const;
    [[nodiscard]] std::vector<std::int64_t> integers(int number) const;
    /// `Real` is `float` or `double`, as it is stored.
    template <typename Real>
    [[nodiscard]] std::vector<float> reals(int number) const;

private:
    struct Entry {
        int number = 0;
        bool delimited = false;
        std::uint64_t bits = 0;
        std::string_view bytes;
    };

    [[nodiscard]] const Entry* last(int number) const;

    std::vector<Entry> entries_;
};

}  // namespace vpu::compiler
