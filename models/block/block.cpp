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

FailureHandler* handler_of_thread() {
    for (auto* owner = sc_core::sc_get_current_process_handle().get_parent_object(); owner != nullptr;
         owner = owner->get_parent_object()) {
        if (auto* handler = dynamic_cast<FailureHandler*>(owner)) return handler;
    }
    return nullptr;
}

}  // namespace

void Block::spawn(const char* name, std::function<void()> body, int stack_bytes) {
    sc_core::sc_spawn_options options;
    if (stack_bytes > 0) options.set_stack_size(stack_bytes);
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
                if (FailureHandler* handler = handler_of_thread())
                    return handler->handle_failure(std::current_exception());
                if (!first_failure()) first_failure() = std::current_exception();
                sc_core::sc_pause();
            }
        },
        name, &options);
}

void run_simulation() {
    sc_core::sc_start();
    if (first_failure()) std::rethrow_exception(std::exchange(first_failure(), nullptr));
}

}  // namespace vpu
