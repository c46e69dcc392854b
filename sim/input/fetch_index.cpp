#include "sim/input/fetch_index.h"

namespace vpu {

void FetchIndex::add(TaskIndex dma, const DmaDescriptor& descriptor) {
    const Address offset = descriptor.destination.at.offset;
    fetches_.push_back({dma, descriptor.source.at.offset, offset, offset + descriptor.destination.bytes()});
}

std::optional<FetchIndex::Found> FetchIndex::inside(std::size_t position, Address offset,
                                                    std::size_t bytes) const {
    if (position >= fetches_.size()) return std::nullopt;
    const Fetch& fetch = fetches_[position];
    if (offset < fetch.offset || offset + bytes > fetch.end) return std::nullopt;
    return Found{position, fetch.dma, fetch.source + (offset - fetch.offset)};
}

std::optional<FetchIndex::Found> FetchIndex::next_use(Address offset, std::size_t bytes) {
    std::size_t& position = next_position_[offset];
    while (position < fetches_.size()) {
        if (const auto found = inside(position++, offset, bytes)) return found;
    }
    return std::nullopt;
}

std::optional<FetchIndex::Found> FetchIndex::parent_of(const Found& task, Address offset,
                                                       std::size_t bytes) const {
    // Position 0 has nothing before it: the subtraction wraps to a place that does not exist.
    for (const std::size_t position : {task.position - 1, task.position + 1, task.position}) {
        if (const auto found = inside(position, offset, bytes)) return found;
    }
    return std::nullopt;
}

}  // namespace vpu
