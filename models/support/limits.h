#pragma once

#include <cstddef>
#include <cstdint>

// How far input may go before it is refused. docs/reference/limits.md lists them, with `max_simulated_time`.
namespace vpu::limits {

constexpr std::uint64_t mib = std::uint64_t{1} << 20;
constexpr std::uint64_t gib = std::uint64_t{1} << 30;

constexpr std::uint64_t blob_file_bytes = 64 * gib;
/// Scratch, inputs and outputs together: the memory that a blob declares and does not hold.
constexpr std::uint64_t buffer_bytes = 32 * gib;
constexpr int container_depth = 8;
constexpr std::int64_t batch = 1 << 16;

/// In one inference. It also bounds the entries of each of the schedule's tables.
constexpr std::uint32_t tasks = 8'000'000;
constexpr std::uint64_t transfer_bytes = 4 * gib;
/// Enough to fill every barrier's FIFO several times.
constexpr std::uint64_t register_write_bytes = 8192;

/// A transfer takes time to simulate by its accesses to memory, however short its descriptor is. An inference
/// starts with `dma_accesses`, and earns enough with each transfer to fill a tile's CMX.
constexpr std::uint64_t dma_access_bytes = 4096;
constexpr std::uint64_t dma_accesses = 1 << 23;
constexpr std::uint64_t dma_accesses_per_transfer = 1024;

constexpr int requests = 256;
/// Of one row of network figures; as many warm-ups may come before them.
constexpr int samples = 1'000'000;
constexpr std::int64_t stacked_samples = 1'000'000;

constexpr int prompt_tokens = 1 << 17, new_tokens = 1 << 14;

constexpr std::size_t text_file_bytes = 64 * mib;
constexpr std::size_t csv_columns = 1024;
constexpr std::size_t yaml_depth = 32;
constexpr std::size_t yaml_tree_bytes = 16 * mib;
constexpr std::size_t config_chain = 16;

}  // namespace vpu::limits
