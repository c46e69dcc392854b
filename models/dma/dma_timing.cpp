#include "models/dma/dma_timing.h"

#include <algorithm>
#include <utility>

namespace vpu {
namespace {

/// A cycle carries bytes of one run only, so runs shorter than the datapath waste the rest of it. In DDR
/// each run is also a request of its own.
double stream_cycles(const DmaStream& stream, double bytes_per_cycle, const DmaParameters& parameters) {
    if (stream.bytes() == 0) return 0;
    const auto run_bytes = static_cast<double>(stream.contiguous_bytes());
    const double runs = static_cast<double>(stream.bytes()) / run_bytes;
    const double least_cycles =
        parameters.cycles_per_run + (stream.at.memory == Memory::ddr ? parameters.ddr_run_cycles : 0);
    return runs * std::max(run_bytes / bytes_per_cycle, runs > 1 ? least_cycles : 0);
}

/// DDR moves whole lines, but a line that several runs share only once.
std::uint64_t traffic_bytes(const DmaStream& stream, std::uint64_t line_bytes) {
    const std::uint64_t bytes = stream.bytes();
    if (stream.at.memory != Memory::ddr || stream.is_contiguous()) return bytes;
    const std::uint64_t run_bytes = stream.contiguous_bytes();
    const auto [first, end] = stream.bounds();
    return std::max(bytes, std::min(bytes / run_bytes * align_up(run_bytes, line_bytes), end - first));
}

}  // namespace

DmaCost dma_cost(const DmaDescriptor& dma, const DmaParameters& parameters, double fabric_mhz) {
    const DmaStream source = dma.fills ? DmaStream{} : dma.source;
    const RouteParameters& route = parameters.route(source.at.memory, dma.destination.at.memory);
    const auto bytes = static_cast<double>(std::max(source.bytes(), dma.destination.bytes()));
    if (bytes == 0) return {.latency = from_cycles(parameters.cmx_to_cmx.latency_cycles, fabric_mhz)};

    // The route carries the compressed bytes, and the decompressor sets the pace of the expanded ones.
    const double write_rate =
        dma.codec == DmaCodec::decompress ? parameters.decompressor_bytes_per_cycle : route.bytes_per_cycle;
    const double contiguous_cycles = std::max(static_cast<double>(source.bytes()) / route.bytes_per_cycle,
                                              static_cast<double>(dma.destination.bytes()) / write_rate);
    const double cycles = std::max(stream_cycles(source, route.bytes_per_cycle, parameters),
                                   stream_cycles(dma.destination, write_rate, parameters));
    const double filled = std::min(bytes / parameters.pipeline_bytes, 1.0);
    const Picoseconds stream = from_cycles(cycles, fabric_mhz);
    const bool strided = !source.is_contiguous() || !dma.destination.is_contiguous();
    return {
        .stream = stream,
        .stride_penalty = strided ? from_cycles(std::max(cycles - contiguous_cycles, 0.0), fabric_mhz) : 0,
        .latency = from_cycles(route.latency_cycles + filled * route.fill_cycles, fabric_mhz),
        .read_bytes = traffic_bytes(source, parameters.line_bytes),
        .written_bytes = traffic_bytes(dma.destination, parameters.line_bytes),
        .reads_ddr = source.at.memory == Memory::ddr};
}

DmaPacer::DmaPacer(const DmaParameters& parameters)
    : window_bytes_(static_cast<std::uint64_t>(parameters.outstanding_bursts) * parameters.burst_bytes),
      slice_bytes_(std::min<std::uint64_t>(parameters.slice_bytes, window_bytes_)),
      spare_slices_(std::max<std::uint64_t>(window_bytes_ / slice_bytes_, 2) - 2) {}

inline std::uint64_t DmaPacer::Shares::next(std::uint64_t shares) {
    std::uint64_t amount = shares * each;
    for (owed += shares * left_over; owed >= count; owed -= count) ++amount;
    return amount;
}

void DmaPacer::begin(Picoseconds start, const DmaCost& cost) {
    time_ = done_ = start;
    latency_ = cost.latency;
    reads_ddr_ = cost.reads_ddr;
    slices_left_ = divide_up(std::max(cost.read_bytes, cost.written_bytes), slice_bytes_);
    if (!has_slice()) return;
    read_ = Shares::of(cost.read_bytes, slices_left_);
    written_ = Shares::of(cost.written_bytes, slices_left_);
    streamed_ = Shares::of(cost.stream, slices_left_);
    cut_slice();
}

/// Two slices as one are half the work to simulate. That must not show: others wait for a transfer's last
/// slices, and where the window barely covers the memory's round trip, each slice counts.
inline bool DmaPacer::may_join_slices() const {
    constexpr std::uint64_t last_slices = 4;
    const std::uint64_t covered = spare_slices_ * streamed_.each;
    return slices_left_ > last_slices && std::cmp_greater_equal(covered, round_trips_.at(reads_ddr_ ? 1 : 0));
}

inline void DmaPacer::cut_slice() {
    slices_joined_ = may_join_slices() ? 2 : 1;
    slice_.read_bytes = read_.next(slices_joined_);
    slice_.written_bytes = written_.next(slices_joined_);
    while (!pending_.empty() && pending_bytes_ + slice_.bytes() > window_bytes_) {
        time_ = std::max(time_, pending_.front().done);
        pending_bytes_ -= pending_.front().bytes;
        pending_.pop_front();
    }
}

void DmaPacer::advance(Picoseconds done) {
    Picoseconds& round_trip = round_trips_.at(reads_ddr_ ? 1 : 0);
    round_trip = std::min(round_trip, done - time_);
    done_ = std::max(done_, done);
    pending_.push_back({done_, slice_.bytes()});
    pending_bytes_ += slice_.bytes();
    time_ += static_cast<Picoseconds>(streamed_.next(slices_joined_));
    slices_left_ -= slices_joined_;
    if (has_slice()) cut_slice();
}

}  // namespace vpu
