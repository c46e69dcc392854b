#include "sim/compiler/ir/program.h"

namespace vpu::compiler {
namespace {

bool share_bytes(const Range& one, const Range& other) {
    const Place &a = one.place, &b = other.place;
    if (a.space != b.space || a.offset >= b.offset + other.bytes || b.offset >= a.offset + one.bytes)
        return false;
    if (a.space == Place::Space::cmx) return (a.index & b.index) != 0;
    return a.space == Place::Space::scratch || a.index == b.index;
}

bool share_bytes(const std::vector<Range>& some, const std::vector<Range>& others) {
    for (const Range& one : some) {
        for (const Range& other : others) {
            if (share_bytes(one, other)) return true;
        }
    }
    return false;
}

}  // namespace

bool must_wait(const Task& later, const Task& earlier, bool same_queue) {
    if (same_queue)
        return std::holds_alternative<DpuTask>(later.work) && share_bytes(later.reads, earlier.writes);
    return share_bytes(later.reads, earlier.writes) || share_bytes(later.writes, earlier.reads) ||
           share_bytes(later.writes, earlier.writes);
}

}  // namespace vpu::compiler
