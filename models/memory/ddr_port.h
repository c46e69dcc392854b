#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <memory>
#include <vector>

#include "models/block/block.h"
#include "models/memory/bandwidth.h"

namespace vpu {

/// The NPU's way to DDR. Time comes from `b_transport` with all byte enables off; bytes come by direct
/// access.
class DdrPort : public Block, public virtual sc_core::sc_interface {
public:
    static constexpr std::uint32_t max_access_bytes = 1 << 20;

    tlm_utils::simple_initiator_socket<DdrPort> socket{"socket"};

    explicit DdrPort(const sc_core::sc_module_name& name);

    /// When an access that is issued at `time`, now or later, will be complete.
    Picoseconds time_access(Access access, Picoseconds time, Address address, std::uint32_t bytes);

    /// Empty unless all of the range is memory.
    Bytes try_read(Address address, std::uint64_t size);

private:
    void forget_grants(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) { grants_.clear(); }
    std::unique_ptr<tlm::tlm_generic_payload> make_payload();

    std::uint8_t disabled_ = TLM_BYTE_DISABLED;
    std::vector<tlm::tlm_dmi> grants_;
    std::unique_ptr<tlm::tlm_generic_payload> spare_payload_;  ///< null while a memory that waits has it
    std::unique_ptr<std::uint8_t[]>
        unused_data_;  // NOLINT(*-avoid-c-arrays): left uninitialised, so never paged in
};

}  // namespace vpu
