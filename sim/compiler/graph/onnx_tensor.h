#pragma once

#include <filesystem>

#include "sim/compiler/ir/graph.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/input/blob/onnx_message.h"

namespace vpu::compiler {

/// For a number of `TensorProto.DataType`. A double becomes `f32`, and a bool `u8`.
DataType onnx_type(std::int64_t number);

constexpr std::int64_t onnx_bool = 9;

/// Decodes `TensorProto`s, with weights in the message or in a file within the model's folder.
class TensorReader {
public:
    explicit TensorReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

    Value read(const OnnxMessage& tensor);

    [[nodiscard]] std::vector<std::string> files() const;

private:
    std::string_view external_bytes(const OnnxMessage& tensor);

    std::filesystem::path folder_;
    std::map<std::string, SharedBytes> files_;
};

}  // namespace vpu::compiler
