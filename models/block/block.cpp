#include "models/block/block.h"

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
    sc_core::sc_spawn(
        [body = std::move(body)] {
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
