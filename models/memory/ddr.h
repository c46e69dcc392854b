#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "models/block/block.h"
#include "models/memory/ddr_image.h"
#include "models/memory/ddr_timing.h"

namespace vpu {

/// System memory, as a loosely timed TLM-2.0 target that also grants direct access.
class Ddr : public Block {
public:
    tlm_utils::simple_target_socket<Ddr> socket{"socket"};

    Ddr(const sc_core::sc_module_name& name, const DdrParameters& parameters, DdrImage& image);

    /// Image n is address space n, as `AddressSpace` lays them out. `memory` may be another `Ddr`'s too.
    Ddr(const sc_core::sc_module_name& name, const DdrParameters& parameters, std::vector<DdrImage*> images,
        std::shared_ptr<Bandwidth> memory);

    [[nodiscard]] const DdrTiming& timing() const { return timing_; }

private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    unsigned transport_dbg(tlm::tlm_generic_payload& payload);
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct);
    bool holds(Address address, std::uint64_t size);
    void copy(tlm::tlm_generic_payload& payload);
    [[nodiscard]] const DdrImage::Region* find(Address address, std::uint64_t size) const;
    [[nodiscard]] const std::uint8_t* readable(Address address, std::uint64_t size) const;
    std::uint8_t* writable(Address address, std::uint64_t size);

    std::vector<DdrImage*> images_;
    Address recent_begin_ = 0, recent_end_ = 0;  ///< the region of the last access, where the next mostly is
    bool recent_is_coherent_ = false;
    DdrTiming timing_;
};

}  // namespace vpu
