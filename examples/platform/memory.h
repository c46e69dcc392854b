#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <algorithm>
#include <cstdint>
#include <memory>

/// The platform's own memory, which knows nothing of the NPU. It serves its initiators in order of arrival.
class Memory : public sc_core::sc_module {
public:
    tlm_utils::multi_passthrough_target_socket<Memory> socket{"socket"};

    Memory(const sc_core::sc_module_name& name, std::uint64_t base, std::uint64_t size, double bandwidth_gb_s)
        : sc_module(name),
          base_(base),
          size_(size),
          content_(new std::uint8_t[size]),
          bandwidth_gb_s_(bandwidth_gb_s) {
        socket.register_b_transport(this, &Memory::b_transport);
        socket.register_get_direct_mem_ptr(this, &Memory::get_direct_mem_ptr);
    }

private:
    void b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        if (!holds(payload.get_address(), payload.get_data_length())) {
            payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
            return;
        }
        copy_enabled_bytes(payload);

        const sc_core::sc_time& now = sc_core::sc_time_stamp();
        const sc_core::sc_time transfer(payload.get_data_length() / bandwidth_gb_s_, sc_core::SC_NS);
        free_at_ = std::max(free_at_, now + delay) + transfer;
        delay = free_at_ - now;
        if (payload.is_read()) delay += read_latency_;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool get_direct_mem_ptr(int /*initiator*/, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct) {
        direct.set_dmi_ptr(content_.get());
        direct.set_start_address(base_);
        direct.set_end_address(base_ + size_ - 1);
        direct.allow_read_write();
        return holds(payload.get_address(), 1);
    }

    void copy_enabled_bytes(const tlm::tlm_generic_payload& payload) {
        const std::uint8_t* enables = payload.get_byte_enable_ptr();
        std::uint8_t* stored = &content_[payload.get_address() - base_];
        for (unsigned i = 0; i < payload.get_data_length(); ++i) {
            if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == TLM_BYTE_DISABLED)
                continue;
            if (payload.is_read()) payload.get_data_ptr()[i] = stored[i];
            if (payload.is_write()) stored[i] = payload.get_data_ptr()[i];
        }
    }

    [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t size) const {
        return address >= base_ && size <= size_ && address - base_ <= size_ - size;
    }

    std::uint64_t base_, size_;
    std::unique_ptr<std::uint8_t[]> content_;  // NOLINT(*-avoid-c-arrays): untouched pages cost nothing
    double bandwidth_gb_s_;
    sc_core::sc_time read_latency_{100, sc_core::SC_NS};
    sc_core::sc_time free_at_;
};
