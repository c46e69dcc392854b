#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <systemc>

#include "models/support/units.h"
#include "sim/cli/log.h"
#include "sim/cli/program.h"

#ifndef VPU_SIM_SANITIZE
// Large blocks ask for huge pages, since a fault for every 4 KiB costs more than the work done in it. SystemC
// clears such a block before `main`, and a large timeline is another.
void* operator new(std::size_t bytes) {
    constexpr std::size_t huge_page_bytes = 2 << 20;
    const bool is_large = bytes >= huge_page_bytes && bytes < SIZE_MAX / 2;
    if (is_large) bytes = vpu::align_up(bytes, huge_page_bytes);
    void* const block = is_large ? std::aligned_alloc(huge_page_bytes, bytes) : std::malloc(bytes);
    if (block == nullptr) throw std::bad_alloc();
    if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
#endif

int sc_main(int argc, char* argv[]) { return vpu::run_program(argc, argv); }

int main(int argc, char* argv[]) {
    // Otherwise large blocks that one stage of the analysis has freed stay resident beside those of the next.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    // SystemC would print a banner.
    setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
    vpu::take_systemc_reports();
    return sc_core::sc_elab_and_sim(argc, argv);
}
