#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vpu {

// Field numbers of ONNX's messages.
namespace model_proto {
constexpr int ir_version = 1, graph = 7, opset_import = 8, opset_domain = 1, opset_version = 2;
}
namespace graph_proto {
constexpr int node = 1, initializer = 5, input = 11, output = 12, value_info = 13;
}
namespace node_proto {
constexpr int input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7;
}
namespace attribute_proto {
constexpr int name = 1, f = 2, i = 3, s = 4, t = 5, floats = 7, ints = 8, type = 20;
enum Type : std::uint8_t { real = 1, integer = 2, text = 3, tensor = 4, reals = 6, integers = 7 };
}  // namespace attribute_proto

/// The fields of one protocol buffer message, by number. It borrows the bytes, and refuses damaged ones.
class OnnxMessage {
public:
    explicit OnnxMessage(std::string_view bytes);

    [[nodiscard]] bool has(int number) const { return last(number) != nullptr; }
    [[nodiscard]] std::int64_t integer(int number) const;
    [[nodiscard]] std::string_view text(int number) const;
    [[nodiscard]] OnnxMessage child(int number) const { return OnnxMessage(text(number)); }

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

}  // namespace vpu
