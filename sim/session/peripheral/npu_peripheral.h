#pragma once

#include "models/npu/npu.h"
#include "sim/session/peripheral/memory_bridge.h"
#include "sim/session/peripheral/registers.h"

namespace vpu {

namespace peripheral {
class Firmware;
}

/// The NPU as a virtual platform's CPU sees it: registers, an interrupt, and tensors in the platform's
/// memory.
///
///     registers -> firmware -> NPU -> memory bridge -> memory socket
///                     '-> interrupt
class NpuPeripheral : public Block, public FailureHandler {
public:
    /// Addresses count from 0, up to `peripheral::reg::end`.
    tlm_utils::simple_target_socket<NpuPeripheral> registers{"registers"};
    /// High while the status has a bit that is enabled.
    sc_core::sc_out<bool> interrupt{"interrupt"};

    /// `chip` and `sink` must outlive it. `make` is used only here.
    NpuPeripheral(const sc_core::sc_module_name& name, const NpuParameters& chip, Sink* sink = nullptr,
                  const BlockFactory& make = {});
    ~NpuPeripheral() override;

    tlm::tlm_initiator_socket<>& memory_socket() { return bridge_.platform; }

private:
    /// The registers that only hold what the driver writes.
    using Arguments =
        std::array<std::uint32_t, (peripheral::reg::inputs - peripheral::reg::interrupt_enable) / 4>;

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    unsigned transport_dbg(tlm::tlm_generic_payload& payload);
    tlm::tlm_response_status access(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
    [[nodiscard]] std::optional<std::uint32_t> read(Address offset) const;
    tlm::tlm_response_status write(Address offset, std::uint32_t value, const sc_core::sc_time& delay);

    [[noreturn]] void serve_doorbell();
    [[noreturn]] void drive_interrupt();
    [[noreturn]] void watch_for_stalls();
    void carry_out_command();
    void finish(peripheral::Cause cause, std::string message);
    void handle_failure(std::exception_ptr failure) override;

    const NpuParameters& chip_;
    Sink& sink_;
    peripheral::MemoryBridge bridge_{"bridge"};
    std::unique_ptr<peripheral::Firmware> firmware_;
    Npu npu_;

    Arguments arguments_{peripheral::done | peripheral::error};
    Arguments rung_arguments_{};  ///< as they were when the doorbell rang
    std::uint32_t command_ = 0, status_ = 0;
    peripheral::Cause cause_ = peripheral::Cause::none;
    std::string message_;
    Picoseconds device_time_ = 0;
    sc_core::sc_event rung_, finished_, status_changed_;
};

}  // namespace vpu
