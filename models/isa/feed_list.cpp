#include "models/isa/feed_list.h"

#include "models/isa/address_map.h"
#include "models/isa/dma_layout.h"
#include "models/isa/dpu_layout.h"
#include "models/support/error.h"

namespace vpu {
namespace {

FeedList::Task dma_task(Platform platform, const FeedList& list, std::size_t index, int port) {
    const bool is_3720 = platform == Platform::npu3720;
    const Bytes dma = list.descriptors[index];
    const Address link = (is_3720 ? dma_3720::link : dma_4000::link).wide(dma);
    const Address next = list.ring.slot(index + 1);
    // On 4000, older compilers leave the tile out of a link.
    const bool names_next = is_3720 ? link == next : link < ddr_base && descriptor_offset(link ^ next) == 0;
    if (link != 0 && (!names_next || index + 1 == list.descriptors.count)) {
        refuse(
            "the descriptor at {:#x} links to {:#x}, not to the next one, so the list of DMA {} loops or "
            "leaves its ring",
            list.descriptors.address_of(index), link, port);
    }
    return {{(is_3720 ? dma_3720::start_after : dma_4000::start_after).word(dma),
             (is_3720 ? dma_3720::clean_after : dma_4000::clean_after).word(dma)},
            port};
}

/// Parents are fed along with their tasks, so tasks must name them in order.
std::uint32_t checked_parent(const FeedList& list, std::uint32_t parent) {
    const std::uint32_t previous = list.tasks.empty() ? 0 : list.tasks.back().parent;
    if (parent >= list.parent_descriptors.count || parent < previous || parent > previous + 1) {
        refuse("the descriptor at {:#x} names parent {} of {}, out of order",
               list.descriptors.address_of(list.tasks.size()), parent, list.parent_descriptors.count);
    }
    return parent;
}

FeedList::Task dpu_task(Platform platform, const FeedList& list, std::size_t index, int tile) {
    const VariantLayout& variant = variant_layout(platform);
    const InvariantLayout& invariant = invariant_layout(platform);
    const std::uint32_t parent = checked_parent(list, variant.invariant_index.word(list.descriptors[index]));
    const Bytes record = list.parent_descriptors[parent];
    return {{invariant.start_after.word(record), invariant.clean_after.word(record)},
            platform == Platform::npu3720 ? variant.cluster(list.descriptors[index]) : tile,
            parent};
}

FeedList::Task shave_task(Platform platform, const FeedList& list, std::size_t index, int tile) {
    const ShaveInvocation invocation = decode_invocation(platform, list.descriptors[index]);
    return {invocation.gate, platform == Platform::npu3720 ? invocation.tile : tile,
            checked_parent(list, invocation.range_index)};
}

}  // namespace

void read_feed_tasks(Platform platform, int unit, FeedList& list) {
    const auto read_task =
        list.kind == EngineKind::dma ? dma_task : (list.kind == EngineKind::dpu ? dpu_task : shave_task);
    for (std::size_t index = 0; index < list.descriptors.count; ++index)
        list.tasks.push_back(read_task(platform, list, index, unit));
}

}  // namespace vpu
