#include "sim/analysis/hazards/happens_before.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu::checking {
namespace {

constexpr std::size_t max_chains = 1024;
constexpr std::size_t clock_page_words = 1 << 16;

}  // namespace

Chain HappensBefore::add_chain() {
    if (chains_.size() == max_chains)
        refuse("more than {} of its lists can be under way at once, which is too many to check", max_chains);
    chains_.emplace_back();
    return static_cast<Chain>(chains_.size() - 1);
}

Moment HappensBefore::add(Chain chain, std::span<const Moment> causes) {
    const auto moment = static_cast<Moment>(moments_.size());
    const Moment previous = chain == none ? none : last(chain);
    Entry entry{.chain = chain};
    if (!std::ranges::all_of(causes, [&](Moment cause) { return precedes(cause, previous); })) {
        entry.clock = merged_clock(previous, causes);
    } else if (previous != none) {
        entry.clock = moments_[previous].clock;
    }
    if (chain != none) {
        chains_[chain].push_back(moment);
        entry.position = static_cast<std::uint32_t>(chains_[chain].size());
    }
    moments_.push_back(entry);
    return moment;
}

std::span<const std::uint32_t> HappensBefore::merged_clock(Moment previous, std::span<const Moment> causes) {
    if (clock_pages_.empty() || clock_pages_.back().size() + chains_.size() > clock_page_words)
        clock_pages_.emplace_back().reserve(clock_page_words);
    std::vector<std::uint32_t>& page = clock_pages_.back();
    page.resize(page.size() + chains_.size());
    const std::span clock = std::span(page).last(chains_.size());

    const auto merge = [&](Moment cause) {
        if (cause == none) return;
        const Entry& entry = moments_[cause];
        for (std::size_t i = 0; i < entry.clock.size(); ++i) clock[i] = std::max(clock[i], entry.clock[i]);
        if (entry.chain != none) clock[entry.chain] = std::max(clock[entry.chain], entry.position);
    };
    merge(previous);
    std::ranges::for_each(causes, merge);
    return clock;
}

std::uint32_t HappensBefore::past(Chain chain, Moment moment) const {
    if (moment == none) return 0;
    const Entry& entry = moments_[moment];
    if (entry.chain == chain) return entry.position;
    return chain < entry.clock.size() ? entry.clock[chain] : 0;
}

bool HappensBefore::precedes(Moment first, Moment second) const {
    if (first == none) return true;
    const Entry& entry = moments_[first];
    if (entry.chain != none) return entry.position <= past(entry.chain, second);
    for (Chain chain = 0; chain < entry.clock.size(); ++chain) {
        if (entry.clock[chain] > past(chain, second)) return false;
    }
    return true;
}

Moment HappensBefore::latest(Chain chain, Moment moment) const {
    const std::uint32_t count = past(chain, moment);
    return count == 0 ? none : chains_[chain][count - 1];
}

}  // namespace vpu::checking
