#include "models/memory/ddr_port.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu {

DdrPort::DdrPort(const sc_core::sc_module_name& name)
    : Block(name), unused_data_(new std::uint8_t[max_access_bytes]) {
    socket.register_invalidate_direct_mem_ptr(this, &DdrPort::forget_grants);
}

std::unique_ptr<tlm::tlm_generic_payload> DdrPort::make_payload() {
    auto payload = std::make_unique<tlm::tlm_generic_payload>();
    payload->set_data_ptr(unused_data_.get());
    payload->set_byte_enable_ptr(&disabled_);
    payload->set_byte_enable_length(1);
    return payload;
}

Picoseconds DdrPort::time_access(Access access, Picoseconds time, Address address, std::uint32_t bytes) {
    auto payload = spare_payload_ ? std::move(spare_payload_) : make_payload();
    payload->set_command(access == Access::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    payload->set_address(address);
    payload->set_data_length(bytes);
    payload->set_streaming_width(bytes);
    payload->set_dmi_allowed(false);
    payload->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

    sc_core::sc_time delay = to_sc_time(std::max<Picoseconds>(time - now(), 0));
    socket->b_transport(*payload, delay);
    if (!payload->is_response_ok())
        refuse("DDR answered {} for {} bytes at {:#x}", payload->get_response_string(), bytes, address);
    const Picoseconds done = now() + from_sc_time(delay);
    VPU_LOG("ddr", SC_DEBUG, "a {} of {} bytes at {:#x} takes {:.6f} us from {:.6f} us",
            payload->is_read() ? "read" : "write", bytes, address, to_us(done - time), to_us(time));
    spare_payload_ = std::move(payload);
    return done;
}

Bytes DdrPort::try_read(Address address, std::uint64_t size) {
    auto grant = std::ranges::find_if(grants_, [&](const tlm::tlm_dmi& range) {
        return range.get_start_address() <= address && address <= range.get_end_address();
    });
    if (grant == grants_.end()) {
        tlm::tlm_generic_payload payload;
        payload.set_read();
        payload.set_address(address);
        tlm::tlm_dmi granted;
        if (!socket->get_direct_mem_ptr(payload, granted) || !granted.is_read_allowed()) return {};
        grant = grants_.insert(grants_.end(), granted);
    }
    if (size > grant->get_end_address() - address + 1) return {};
    return {grant->get_dmi_ptr() + (address - grant->get_start_address()), size};
}

}  // namespace vpu
