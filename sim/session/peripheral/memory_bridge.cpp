#include "sim/session/peripheral/memory_bridge.h"

#include <cstring>

#include "models/support/error.h"
#include "models/support/limits.h"

namespace vpu::peripheral {

MemoryBridge::MemoryBridge(const sc_core::sc_module_name& name) : Block(name) {
    npu.register_b_transport(this, &MemoryBridge::b_transport);
    npu.register_get_direct_mem_ptr(this, &MemoryBridge::get_direct_mem_ptr);
}

void MemoryBridge::map(const DdrImage& image, std::vector<Address> places) {
    npu->invalidate_direct_mem_ptr(0, UINT64_MAX);
    image_ = &image;
    places_ = std::move(places);
    bus_error_.reset();
}

void MemoryBridge::require_no_bus_error() const {
    if (bus_error_) refuse("{}", *bus_error_);
}

void MemoryBridge::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const Address linked = payload.get_address() % ddr_end;
    const DdrImage::Region* region = image_->find(linked, payload.get_data_length());
    if (region == nullptr) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);

    const Address address = places_[region - image_->regions().data()] + (linked - region->base);
    payload.set_address(address);
    platform->b_transport(payload, delay);
    if (!payload.is_response_ok() && !bus_error_) {
        bus_error_ = fmt::format("memory answered {} for {} bytes at {:#x}", payload.get_response_string(),
                                 payload.get_data_length(), address);
    }
    payload.set_response_status(
        tlm::TLM_OK_RESPONSE);  // so the schedule ends, and the NPU is fit for the next
}

bool MemoryBridge::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct) {
    const Address linked = payload.get_address() % ddr_end;
    const DdrImage::Region* region = image_->find(linked, 1);
    if (region == nullptr) return false;
    // TLM has no const pointer, and only reads are granted.
    direct.set_dmi_ptr(const_cast<std::uint8_t*>(image_->try_read(region->base, region->size).data()));
    direct.allow_read();
    direct.set_start_address(payload.get_address() - linked + region->base);
    direct.set_end_address(direct.get_start_address() + region->size - 1);
    return true;
}

void MemoryBridge::read(Address address, std::span<std::uint8_t> bytes, std::string_view what) {
    copy(tlm::TLM_READ_COMMAND, address, bytes, what);
}

void MemoryBridge::write(Address address, Bytes bytes, std::string_view what) {
    copy(tlm::TLM_WRITE_COMMAND, address, {const_cast<std::uint8_t*>(bytes.data()), bytes.size()}, what);
}

void MemoryBridge::probe(Address address, std::uint64_t size, std::string_view what) {
    if (size == 0) return;
    if (size - 1 > UINT64_MAX - address) refuse("{} at {:#x} runs past the last address", what, address);
    std::array<std::uint8_t, 1> byte{};
    for (const Address end : {address, address + size - 1}) read(end, byte, what);
}

void MemoryBridge::copy(tlm::tlm_command command, Address address, std::span<std::uint8_t> bytes,
                        std::string_view what) {
    while (!bytes.empty()) {
        const auto size = static_cast<unsigned>(std::min<std::uint64_t>(bytes.size(), limits::mib));
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(bytes.data());
        payload.set_data_length(size);
        payload.set_streaming_width(size);
        std::size_t moved = std::min(platform->transport_dbg(payload), size);
        if (moved == 0) {
            payload.set_address(address);  // an interconnect may have changed it
            moved = copy_directly(payload);
        }
        if (moved == 0) {
            refuse("{} cannot be {} at {:#x}, by debug transport or directly", what,
                   payload.is_read() ? "read" : "written", address);
        }
        address += moved;
        bytes = bytes.subspan(moved);
    }
}

std::size_t MemoryBridge::copy_directly(tlm::tlm_generic_payload& payload) {
    const Address address = payload.get_address();
    tlm::tlm_dmi direct;
    if (!platform->get_direct_mem_ptr(payload, direct) || address < direct.get_start_address() ||
        address > direct.get_end_address() ||
        !(payload.is_read() ? direct.is_read_allowed() : direct.is_write_allowed()))
        return 0;
    const std::size_t size =
        std::min<Address>(payload.get_data_length() - 1, direct.get_end_address() - address) + 1;
    std::uint8_t* stored = direct.get_dmi_ptr() + (address - direct.get_start_address());
    payload.is_read() ? std::memcpy(payload.get_data_ptr(), stored, size)
                      : std::memcpy(stored, payload.get_data_ptr(), size);
    return size;
}

}  // namespace vpu::peripheral
