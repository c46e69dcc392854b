#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The layout of the records that OpenVINO's NPU plugin passes through Level Zero and the NPU's extensions.
// A record ends at the last member that is used here.
namespace vpu::device::abi {

enum class Status : std::uint32_t {
    success = 0,
    not_ready = 1,
    device_lost = 0x70000001,
    out_of_host_memory = 0x70000002,
    build_failure = 0x70000004,
    uninitialized = 0x78000001,
    unsupported = 0x78000003,
    invalid_argument = 0x78000004,
    invalid_binary = 0x7800000f,
};

constexpr std::uint32_t version(std::uint32_t major, std::uint32_t minor) { return major << 16 | minor; }

using Name = std::array<char, 256>;
using Uuid = std::array<std::uint8_t, 16>;

/// Begins nearly every record, and links it to those that extend it.
struct Head {
    std::uint32_t kind;
    const Head* next;
};

struct DriverProperties {
    Head head;
    Uuid uuid;
    std::uint32_t version;
};

struct Extension {
    Name name;
    std::uint32_t version;
};

struct DeviceProperties {
    Head head;
    std::uint32_t type, vendor_id, device_id, flags, stepping, clock_hz;
    std::uint64_t most_allocation_bytes;
    std::uint32_t contexts, highest_priority, threads_per_unit, operations_per_cycle, units, subslices, tiles;
    std::uint64_t timer_hz;
    std::uint32_t timer_bits, kernel_timer_bits;
    Uuid uuid;
    Name name;
};
static_assert(sizeof(DeviceProperties) == 368);

struct PciProperties {
    Head head;
    std::uint32_t domain, bus, device, function;
};

struct QueueGroupProperties {
    Head head;
    std::uint32_t flags;
    std::size_t most_fill_bytes;
    std::uint32_t queues;
};

struct QueueDescription {
    enum class Priority : std::uint32_t { normal, low, high };
    Head head;
    std::uint32_t group, index, flags, mode;
    Priority priority;
};

/// The only record that extends it.
struct QueueTurbo {
    Head head;
    bool is_on;
};

struct AllocationProperties {
    Head head;
    std::uint32_t type;
    std::uint64_t id, page_bytes;
};

struct MemoryUse {
    std::uint64_t total_bytes, allocated_bytes;
};

/// Gives an inference in a command list another buffer.
struct ArgumentChange {
    Head head;
    std::uint64_t command;
    std::uint32_t index;
    const void* buffer;
};

struct CompilerProperties {
    Head head;
    std::uint32_t extension_version;
    std::uint16_t major, minor;
    std::uint32_t formats, opset;
};

struct GraphDescription {
    enum class Format : std::uint32_t { blob = 1, model = 2 };
    Head head;
    Format format;
    std::size_t bytes;
    const char* content;
    const char* flags;
};

struct GraphProperties {
    Head head;
    std::uint32_t arguments;
};

struct GraphProperties2 {
    Head head;
    std::uint32_t arguments, stages;
};

struct ArgumentProperties {
    Head head;
    Name name;
    std::uint32_t is_output;
    std::array<std::uint32_t, 5> shape;
    std::uint32_t model_precision, model_layout, precision, layout;
    float scale;
    std::uint8_t zero_point;
    std::uint32_t rank;
    Name node_name;
    std::array<Name, 32> tensor_names;
    std::uint32_t tensor_name_count;
};

struct ArgumentMetadata {
    Head head;
    std::uint32_t is_output;
    Name node_name;
    std::uint32_t type;
    std::array<std::int64_t, 8> shape;
    std::uint32_t rank;
};

struct ProfilingProperties {
    Head head;
    std::uint32_t version;
};

struct LayerProfile {
    Name name;
    std::array<char, 50> type;
    std::uint32_t status;
    std::uint64_t start_ns, duration_ns;
    std::uint32_t number;
    std::uint64_t fused_into, dpu_ns, shave_ns, dma_ns;
};
static_assert(sizeof(LayerProfile) == 368);

}  // namespace vpu::device::abi
