#include "models/isa/feed_list.h"

#include "models/isa/dma_layout.h"
#include "models/isa/dpu_layout.h"
#include "models/support/error.h"

namespace vpu {
namespace {

FeedList read_dma_list(const DescriptorArray& dmas, const Ring& ring, int port) {
    FeedList list{.kind = EngineKind::dma, .descriptors = dmas, .ring = ring};
    for (std::size_t i = 0; i < dmas.count; ++i) {
        const Address link = dma_3720::link.wide(dmas[i]);
        const bool is_last = i + 1 == dmas.count;
        if (link != 0 && (link != ring.slot(i + 1) || is_last)) {
            refuse(
                "the descriptor at {:#x} links to {:#x}, not to the next one, so the list of DMA {} loops or "
                "leaves its ring",
                dmas.address_of(i), link, port);
        }
        list.tasks.push_back(
            {{dma_3720::start_after.word(dmas[i]), dma_3720::clean_after.word(dmas[i])}, port});
    }
    return list;
}

/// Parents are fed along with their tasks, so tasks must name them in order.
void add_task(FeedList& list, std::uint32_t parent, int tile) {
    const std::uint32_t previous = list.tasks.empty() ? 0 : list.tasks.back().parent;
    if (parent >= list.parent_descriptors.count || parent < previous || parent > previous + 1) {
        refuse("the descriptor at {:#x} names parent {} of {}, out of order",
               list.descriptors.address_of(list.tasks.size()), parent, list.parent_descriptors.count);
    }
    list.tasks.push_back({{}, tile, parent});
}

FeedList read_dpu_list(const MappedInference& inference, const Rings& rings) {
    FeedList list{EngineKind::dpu, inference.variants, inference.invariants, rings.variants,
                  rings.invariants};
    for (std::size_t i = 0; i < list.descriptors.count; ++i) {
        add_task(list, variant_3720.invariant_index.word(list.descriptors[i]),
                 variant_3720.cluster(list.descriptors[i]));
        const Bytes invariant = list.parent_descriptors[list.tasks.back().parent];
        list.tasks.back().gate = {invariant_3720.start_after.word(invariant),
                                  invariant_3720.clean_after.word(invariant)};
    }
    return list;
}

FeedList read_shave_list(const MappedInference& inference, const Rings& rings) {
    FeedList list{EngineKind::shave, inference.invocations, inference.ranges, rings.invocations,
                  rings.ranges};
    for (std::size_t i = 0; i < list.descriptors.count; ++i) {
        const ShaveInvocation invocation = decode_invocation(Platform::npu3720, list.descriptors[i]);
        add_task(list, invocation.range_index, invocation.tile);
        list.tasks.back().gate = invocation.gate;
    }
    return list;
}

}  // namespace

std::array<FeedList, 4> read_feed_lists(const MappedInference& inference, int tiles) {
    const Rings rings = rings_3720(tiles);
    return {read_dma_list(inference.dmas[0], rings.dma0, 0), read_dma_list(inference.dmas[1], rings.dma1, 1),
            read_dpu_list(inference, rings), read_shave_list(inference, rings)};
}

}  // namespace vpu
