#include "models/memory/ddr.h"

#include <algorithm>

namespace vpu {

Ddr::Ddr(const sc_core::sc_module_name& name, const DdrParameters& parameters, DdrImage& image)
    : Ddr(name, parameters, {&image}, nullptr) {}

Ddr::Ddr(const sc_core::sc_module_name& name, const DdrParameters& parameters, std::vector<DdrImage*> images,
         std::shared_ptr<Bandwidth> memory)
    : Block(name), images_(std::move(images)), timing_(parameters, std::move(memory)) {
    socket.register_b_transport(this, &Ddr::b_transport);
    socket.register_transport_dbg(this, &Ddr::transport_dbg);
    socket.register_get_direct_mem_ptr(this, &Ddr::get_direct_mem_ptr);
}

void Ddr::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (payload.get_streaming_width() < payload.get_data_length()) {
        payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        return;
    }
    if (transport_dbg(payload) != payload.get_data_length()) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    const Access access = payload.is_write() ? Access::write : Access::read;
    delay = to_sc_time(
        timing_.access(access, now() + from_sc_time(delay), payload.get_data_length(), recent_is_coherent_) -
        now());
    payload.set_dmi_allowed(true);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned Ddr::transport_dbg(tlm::tlm_generic_payload& payload) {
    if (!holds(payload.get_address(), payload.get_data_length())) return 0;
    const bool moves_nothing =
        payload.get_command() == tlm::TLM_IGNORE_COMMAND ||
        (payload.get_byte_enable_ptr() != nullptr && payload.get_byte_enable_length() == 1 &&
         *payload.get_byte_enable_ptr() == TLM_BYTE_DISABLED);
    if (!moves_nothing) copy(payload);
    return payload.get_data_length();
}

bool Ddr::holds(Address address, std::uint64_t size) {
    if (recent_begin_ <= address && address < recent_end_) return size <= recent_end_ - address;
    const DdrImage::Region* region = find(address, size);
    if (region == nullptr) return false;
    recent_begin_ = address - address % ddr_end + region->base;
    recent_end_ = recent_begin_ + region->size;
    recent_is_coherent_ = region->is_coherent;
    return true;
}

void Ddr::copy(tlm::tlm_generic_payload& payload) {
    const Bytes enables(payload.get_byte_enable_ptr(),
                        payload.get_byte_enable_ptr() != nullptr ? payload.get_byte_enable_length() : 0);
    const std::size_t size = payload.get_data_length();
    const Address address = payload.get_address();
    const std::uint8_t* from = payload.is_write() ? payload.get_data_ptr() : readable(address, size);
    std::uint8_t* to = payload.is_write() ? writable(address, size) : payload.get_data_ptr();
    for (std::size_t i = 0; i < size; ++i) {
        if (enables.empty() || enables[i % enables.size()] == TLM_BYTE_ENABLED) to[i] = from[i];
    }
}

const DdrImage::Region* Ddr::find(Address address, std::uint64_t size) const {
    return address / ddr_end < images_.size() ? images_[address / ddr_end]->find(address % ddr_end, size)
                                              : nullptr;
}

const std::uint8_t* Ddr::readable(Address address, std::uint64_t size) const {
    return images_[address / ddr_end]->try_read(address % ddr_end, size).data();
}

std::uint8_t* Ddr::writable(Address address, std::uint64_t size) {
    const std::uint8_t* before = readable(address, size);
    std::uint8_t* after = images_[address / ddr_end]->write(address % ddr_end, size, "a write").data();
    // A borrowed region is copied when it is first written, which leaves direct pointers to it stale.
    if (after != before) {
        const DdrImage::Region& region = *find(address, size);
        const Address base = address - address % ddr_end + region.base;
        socket->invalidate_direct_mem_ptr(base, base + region.size - 1);
    }
    return after;
}

bool Ddr::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct) {
    const DdrImage::Region* region = find(payload.get_address(), 1);
    if (region == nullptr) {
        // The range of a denial tells the initiator where not to ask again.
        direct.set_start_address(payload.get_address());
        direct.set_end_address(payload.get_address());
        return false;
    }
    const Address base = payload.get_address() - payload.get_address() % ddr_end + region->base;
    if (payload.is_write()) {
        direct.set_dmi_ptr(writable(base, region->size));
        direct.allow_read_write();
    } else {
        // TLM has no const pointer, and only reads are granted.
        direct.set_dmi_ptr(const_cast<std::uint8_t*>(readable(base, region->size)));
        direct.allow_read();
    }
    direct.set_start_address(base);
    direct.set_end_address(base + region->size - 1);
    return true;
}

}  // namespace vpu
