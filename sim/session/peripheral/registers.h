#pragma once

#include <cstdint>

// What a driver knows of an `NpuPeripheral`. This map is ours, not Intel's; docs/how-to/embed.md explains it.
namespace vpu::peripheral {

/// Offsets of 32-bit registers. A 64-bit value takes two, the low half first.
namespace reg {
constexpr std::uint64_t id = 0x00, platform = 0x04, status = 0x08, cause = 0x0C;
constexpr std::uint64_t doorbell = 0x10, acknowledge = 0x14, interrupt_enable = 0x18, tensor_select = 0x1C;
constexpr std::uint64_t blob_address = 0x20, blob_bytes = 0x28;
constexpr std::uint64_t work_address = 0x30, work_bytes = 0x38, table_address = 0x40;
constexpr std::uint64_t inputs = 0x48, outputs = 0x4C, work_needed = 0x50, tensor_bytes = 0x58;
constexpr std::uint64_t device_ps = 0x60;
constexpr std::uint64_t message = 0x100, end = 0x400;
}  // namespace reg

constexpr std::uint32_t id_value = 0x3155'5056;  // "VPU1"

/// The bits of `status`. `acknowledge` and `interrupt_enable` have the last two.
constexpr std::uint32_t busy = 1, done = 2, error = 4;

/// What is written to the doorbell.
enum class Command : std::uint8_t { load = 1, run, run_for_timing };

enum class Cause : std::uint8_t { none, command, memory, blob, schedule, buffer, values, fatal };

/// An entry of the table of tensors, which lists the inputs and then the outputs.
struct Buffer {
    std::uint64_t address = 0, bytes = 0;
};

}  // namespace vpu::peripheral
