#include "sim/input/blob/containers/formats.h"

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"

namespace vpu {
namespace {

constexpr std::string_view global_magic = "OVGLOBAL";
constexpr std::string_view global_graph = "the OVGLOBAL container";

struct SharedWeights {
    std::map<std::uint32_t, Bytes> buffers;
    Bytes pool;
};

Bytes take_sized(ByteReader& reader) { return reader.take(reader.next<std::uint64_t>()); }

std::string take_name(ByteReader& reader) {
    return sanitised(as_text(reader.take(reader.next<std::uint32_t>())));
}

/// Version 1 has each buffer after its number; version 2 has a directory, and then a pool.
SharedWeights read_shared_weights(ByteReader& reader, int version) {
    constexpr std::size_t directory_entry_bytes = 20;
    SharedWeights weights;
    const auto count = reader.next<std::uint32_t>();
    ByteReader directory(reader.take(version == 1 ? 0 : count, directory_entry_bytes), global_graph);
    if (version == 2) weights.pool = take_sized(reader);
    for (std::uint32_t index = 0; index < count; ++index) {
        Bytes& buffer = weights.buffers[(version == 1 ? reader : directory).next<std::uint32_t>()];
        if (version == 1) {
            buffer = take_sized(reader);
        } else {
            const auto offset = directory.next<std::uint64_t>();
            buffer = slice(weights.pool, offset, directory.next<std::uint64_t>(), "a buffer of the pool");
        }
    }
    return weights;
}

}  // namespace

bool is_global_graph(Bytes bytes) { return as_text(bytes).starts_with(global_magic); }

std::vector<Partition> global_graph_partitions(const SharedBytes& container) {
    ByteReader reader(container.bytes, global_graph);
    reader.take(global_magic.size());
    const int version = reader.next<std::uint16_t>();
    if (version != 1 && version != 2)
        refuse("{} has version {}, and only 1 and 2 are supported", global_graph, version);
    const SharedWeights weights = read_shared_weights(reader, version);

    std::vector<Partition> partitions;
    for (auto left = reader.next<std::uint32_t>(); left > 0; --left) {
        Partition partition{.name = take_name(reader), .weight_pool = weights.pool};
        if (const int backend = reader.next<std::uint8_t>(); backend < 2)
            partition.fault = fmt::format("it is for the {}, not the NPU", backend == 0 ? "CPU" : "GPU");
        for (auto inputs = reader.next<std::uint32_t>(); inputs > 0; --inputs) {
            const std::string input = take_name(reader);
            const auto buffer = weights.buffers.find(reader.next<std::uint32_t>());
            if (buffer == weights.buffers.end())
                refuse("corrupt: {} has no buffer for '{}'", global_graph, printable_name(input));
            partition.bound_inputs[input] = buffer->second;
        }
        partition.data = container.part(take_sized(reader));
        partitions.push_back(std::move(partition));
    }
    if (partitions.empty()) refuse("{} holds no partition", global_graph);
    return partitions;
}

}  // namespace vpu
