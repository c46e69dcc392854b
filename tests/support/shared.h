#pragma once

#include "models/support/shared.h"

namespace vpu {

/// Gives `shared` a changed value, and leaves its copies as they are.
template <typename Value, typename Change>
void change(Shared<Value>& shared, Change apply) {
    Value value = *shared;
    apply(value);
    shared = value;
}

}  // namespace vpu
