#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <array>
#include <cstdint>

/// The platform's other initiator. For a second, it writes lines of pixels at a steady rate.
class Camera : public sc_core::sc_module {
public:
    static constexpr unsigned line_bytes = 4096;

    tlm_utils::simple_initiator_socket<Camera> socket{"socket"};

    SC_HAS_PROCESS(Camera);
    Camera(const sc_core::sc_module_name& name, std::uint64_t buffer, double rate_gb_s)
        : sc_module(name), buffer_(buffer), rate_gb_s_(rate_gb_s) {
        if (rate_gb_s > 0) {
            SC_METHOD(write_line);
        }
    }

private:
    void write_line() {
        tlm::tlm_generic_payload payload;
        payload.set_write();
        payload.set_address(buffer_);
        payload.set_data_ptr(line_.data());
        payload.set_data_length(line_bytes);
        payload.set_streaming_width(line_bytes);
        sc_core::sc_time delay;
        socket->b_transport(payload, delay);
        if (sc_core::sc_time_stamp() < end_) next_trigger(line_bytes / rate_gb_s_, sc_core::SC_NS);
    }

    std::uint64_t buffer_;
    double rate_gb_s_;
    sc_core::sc_time end_{1, sc_core::SC_SEC};
    std::array<std::uint8_t, line_bytes> line_{};
};
