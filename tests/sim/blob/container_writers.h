#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Writers of the files that hold blobs.
namespace vpu::test {

struct Export {
    std::uint16_t major = 2, minor = 7;
    std::vector<std::string> init_schedules;
    std::int64_t batch = 0;
    bool encrypted = false;
    std::uint8_t payload_type = 0;
    std::size_t padding_bytes = 0;

    [[nodiscard]] std::string of(std::string payload) const;
};

/// A default export of the test image, whose network has this name.
std::string export_named(const std::string& network);

std::string model_cache(const std::string& payload, std::size_t alignment);
std::string context_binary(const std::map<std::string, std::string>& blobs);

struct OnnxNode {
    std::string partition, context;
    bool embedded = true;
    std::string provider = "OpenVINOExecutionProvider";
    std::string op_type = "EPContext";
};
std::string onnx_model(const std::vector<OnnxNode>& nodes);

std::string litert_model(const std::vector<std::string>& partitions);
std::string litert_prefix(std::uint32_t backend);

/// An OVGLOBAL container with two buffers. Each partition binds the second, `weights`, to this input.
std::string global_graph(std::uint16_t version, const std::vector<std::string>& partitions,
                         const std::string& input = "none", const std::string& weights = "weights",
                         std::uint8_t backend = 2);

}  // namespace vpu::test
