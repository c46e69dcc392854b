#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <optional>

#include "models/block/block.h"
#include "models/memory/ddr_image.h"

namespace vpu::peripheral {

/// Between the NPU and a platform's memory. It moves the NPU's accesses from the addresses that a blob is
/// linked for to where the driver wants each region. The bytes that the engines read come from the loaded
/// blob, so nothing that happens to the platform's memory can derail a schedule that was checked.
class MemoryBridge : public Block {
public:
    tlm_utils::simple_target_socket<MemoryBridge> npu{"npu"};
    tlm_utils::simple_initiator_socket<MemoryBridge> platform{"platform"};

    explicit MemoryBridge(const sc_core::sc_module_name& name);

    /// `places` has the platform's address of each region.
    void map(const DdrImage& image, std::vector<Address> places);

    /// Refuses the first access since `map` that the platform answered with an error.
    void require_no_bus_error() const;

    // These take no time, and refuse a range that is not memory. `what` names it in the message.
    void read(Address address, std::span<std::uint8_t> bytes, std::string_view what);
    void write(Address address, Bytes bytes, std::string_view what);
    /// Tries the two ends of a range.
    void probe(Address address, std::uint64_t size, std::string_view what);

private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct);
    void copy(tlm::tlm_command command, Address address, std::span<std::uint8_t> bytes,
              std::string_view what);
    std::size_t copy_directly(tlm::tlm_generic_payload& payload);

    const DdrImage* image_ = nullptr;
    std::vector<Address> places_;
    std::optional<std::string> bus_error_;
};

}  // namespace vpu::peripheral
