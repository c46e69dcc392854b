#pragma once

#include <unordered_set>

#include "models/block/memo.h"
#include "models/fabric/list_engine.h"
#include "models/shave/shave_timing.h"

namespace vpu {

/// A programmable vector core. It runs the invocations of one list after another, each to its end.
class Shave : public ListEngine {
public:
    Shave(const sc_core::sc_module_name& name, Engine id, const ShaveParameters& parameters,
          Context& context);

private:
    struct CostedCall {
        ShaveWork work;
        ShaveCost cost;
    };

    Address run_task(Address pointer) override;
    ShaveCost cost_of(const ShaveCall& call);
    const CostedCall& call_of(const ShaveInvocation& invocation, Bytes invocation_record, Bytes range_record);
    Picoseconds cold_time(const CostedCall& costed);

    const ShaveParameters& parameters_;
    Memo<CostedCall> calls_;
    std::unordered_set<std::uint64_t> cached_kernels_;
    std::uint64_t cached_at_switch_ = 0;  ///< a change of address space empties the cache
    Picoseconds booted_at_ = 0;
    Picoseconds previous_end_ = 0;
};

}  // namespace vpu
