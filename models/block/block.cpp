#include "models/block/block.h"

#include <alloca.h>

#include <exception>
#include <utility>

namespace vpu {
namespace {

std::exception_ptr& first_failure() {
    static std::exception_ptr failure;
    return failure;
}

}  // namespace

void Block::spawn(const char* name, std::function<void()> body) {
    // Stacks all end at a page's edge, where their frames would compete for the same few lines of the cache.
    static std::size_t threads = 0;
    sc_core::sc_spawn(
        [body = std::move(body), stagger_bytes = 1 + ++threads * 576 % 4096] {
            *static_cast<volatile char*>(alloca(stagger_bytes)) = 0;
            try {
                body();
            } catch (const sc_core::sc_unwind_exception&) {
                throw;
            } catch (...) {
                if (!first_failure()) first_failure() = std::current_exception();
                sc_core::sc_pause();
            }
        },
        name);
}

void run_simulation() {
    sc_core::sc_start();
    if (first_failure()) std::rethrow_exception(std::exchange(first_failure(), nullptr));
}

}  // namespace vpu
