#include "sim/analysis/data_flow.h"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

#include "models/isa/geometry.h"
#include "models/isa/swizzle.h"
#include "sim/analysis/totals.h"
#include "sim/analysis/writer_map.h"

namespace vpu {
namespace {

/// Keeps the work per step bounded. Real tensors have a few dozen writers at most.
constexpr std::size_t max_writers = 128;

/// A profiled blob tells which invocations only keep the caches ready: those without a record.
bool tends_caches(const Blob& blob, const ShaveWork& shave) {
    return shave.call->range.is_cache_operation || (!blob.names.shave.empty() && !shave.invocation->profiled);
}

bool have_same_weights(const DpuWork& one, const DpuWork& other) {
    const auto rows = [](const DpuVariant& variant) {
        return std::tie(variant.weight_offset, variant.weight_swizzle, variant.output.size.z);
    };
    return rows(*one.variant) == rows(*other.variant);
}

class FlowTracer {
public:
    FlowTracer(const Blob& blob, const Timeline& timeline) : blob_(blob) {
        flow_.step_of.reserve(timeline.tasks.size());
        flow_.steps.reserve(timeline.tasks.size());
        notes_.reserve(timeline.tasks.size());
        for (const TaskEvent& task : timeline.tasks) flow_.step_of.push_back(trace(task));
        number_dpu_tasks();
        collect_reads();
    }

    DataFlow take() { return std::move(flow_); }

private:
    StepIndex trace(const TaskEvent& task) {
        const DmaWork* dma = scheduled_dma(task);
        const auto* dpu = std::get_if<DpuWork>(&task.work);
        const auto* shave = std::get_if<ShaveWork>(&task.work);
        if (dma != nullptr && dma->role == DmaRole::data) {
            begin_step(task);
            trace_dma(*dma->descriptor);
        } else if (dpu != nullptr) {
            auto& [before, step] = last_variants_.at(task.engine.unit);
            const bool goes_on = before != nullptr && before->invariant_origin == dpu->invariant_origin;
            if (!goes_on)
                step = dpu_steps_.try_emplace(dpu->invariant_origin, flow_.steps.size()).first->second;
            if (step == flow_.steps.size()) begin_step(task);
            current_ = step;
            trace_variant(*dpu, task.engine.unit, goes_on && have_same_weights(*before, *dpu));
            before = dpu;
        } else if (shave != nullptr && !tends_caches(blob_, *shave)) {
            begin_step(task);
            trace_kernel(*shave->call);
        } else {
            return no_step;
        }
        return current_;
    }

    void trace_dma(const DmaDescriptor& dma) {
        const Extents sources = dma.fills ? Extents{} : extents_of(blob_.platform, dma.source);
        for (const Extent& extent : sources) read(extent, 0);
        if (dma.gathers) {
            const Address indices =
                flat_cmx(0, locate_indices(blob_.platform, dma).offset % cmx_window_bytes);
            read({indices, indices + 1}, 1);
        }

        Extents targets = extents_of(blob_.platform, dma.destination);
        if (sources.size() == 1 && !dma.gathers && dma.source.bytes() == dma.destination.bytes())
            carry_origins(dma, sources.front(), targets);
        for (const Extent& extent : targets) write(extent);
    }

    /// Notes which constant each contiguous target is a copy of.
    void carry_origins(const DmaDescriptor& dma, const Extent& source, Extents& targets) const {
        const bool multicast = std::popcount(dma.destination.at.tiles) > 1;
        std::uint64_t done = 0;
        for (Extent& target : targets) {
            const std::uint64_t size = target.end - target.begin;
            if (target.has_gaps || size > dma.source.contiguous_bytes()) return;
            const Address from = source.begin - dma.source.at.offset +
                                 dma.source.run_offset(done / dma.source.run_bytes) +
                                 done % dma.source.run_bytes;
            const DdrImage::Region* region = blob_.ddr.find(from, size);
            target.origin = region != nullptr && region->constant ? from : origin_of(from, size);
            if (!multicast) done += size;
        }
    }

    void trace_variant(const DpuWork& work, int tile, bool repeats_weights) {
        const DpuInvariant& invariant = *work.invariant;
        const DpuVariant& variant = *work.variant;
        Step& step = flow_.steps[current_];
        step.input = hull(step.input, variant.input);
        step.output = hull(step.output, variant.output);

        const auto read_byte = [&](Address offset, int operand) {
            read({flat_cmx(tile, offset), flat_cmx(tile, offset + 1)}, operand);
        };
        if (variant.uses_element_table) {
            read_byte(invariant.input_offset, 0);
            read_byte(invariant.element_table_offset, 0);
        } else {
            for (const Extent& extent : input_extents(invariant, tile, invariant.input_offset, variant.input))
                read(extent, 0);
        }
        if (variant.uses_input_map) read_byte(invariant.input_map_offset, 0);
        if (is_elementwise(invariant.operation)) {
            for (const Extent& extent : input_extents(invariant, tile, variant.weight_offset, variant.input))
                read(extent, 1);
        } else if (has_weights(invariant.operation) && !repeats_weights) {
            read_weights(work, tile);
        }

        for (const Extent& extent : output_extents(invariant, tile, variant.output, variant.halos))
            write(extent);
    }

    [[nodiscard]] Address row_address(const DpuWork& work, int tile, int channel) const {
        const Swizzle swizzle(blob_.platform, work.variant->weight_swizzle);
        return flat_cmx(tile, swizzle(work.variant->weight_offset + WeightRow::bytes * channel));
    }

    /// Rows are read in runs, so the copy that held the last one is tried first.
    std::optional<WeightRow> row_at(Address row) {
        if (row < table_.begin || row + WeightRow::bytes > table_.begin + table_.bytes.size()) {
            const WriterMap::Piece copy = writers_.piece_around(row);
            table_ = {copy.begin, blob_.ddr.try_read(origin_of(copy.begin, 1), copy.end - copy.begin)};
            if (row + WeightRow::bytes > table_.begin + table_.bytes.size()) return std::nullopt;
        }
        return decode_weight_row(table_.bytes.subspan(row - table_.begin, WeightRow::bytes));
    }

    /// Padded channels come last, and in sparse weights take no bytes. A lone one does not show.
    [[nodiscard]] int padded_rows(const DpuWork& work, int tile, const WeightRow& last) {
        const int channels = work.variant->output.size.z;
        int alike = 1;
        for (; alike < std::min(channel_group, channels); ++alike) {
            const std::optional<WeightRow> row = row_at(row_address(work, tile, channels - 1 - alike));
            if (!row || row->weights_offset != last.weights_offset) break;
        }
        return alike == 1 ? 0 : alike % channel_group;
    }

    /// Only the weight table says where the weights are, so its first and last rows are read from the blob.
    void read_weights(const DpuWork& work, int tile) {
        table_ = {};
        const auto read_through_row = [&](int channel) -> std::optional<WeightRow> {
            const Address row = row_address(work, tile, channel);
            read({row, row + 1}, 1);
            return row_at(row);
        };
        const std::optional<WeightRow> first = read_through_row(0);
        const std::optional<WeightRow> last = read_through_row(work.variant->output.size.z - 1);
        if (!first || !last) return;

        const Address base = flat_cmx(tile, work.invariant->weight_base);
        const auto read_between = [&](Address from, Address to) {
            read({base + from, base + std::max(from, to) + 1}, 1);
        };
        read_between(first->weights_offset, last->weights_offset);
        if (work.invariant->weights_sparse) read_between(first->map_offset, last->map_offset);
        Step& step = flow_.steps[current_];
        if (step.dpu() == &work) step.weights_origin = origin_of(base + first->weights_offset, 1);
        if (step.padded_rows == 0) step.padded_rows = padded_rows(work, tile, *last);
    }

    void trace_kernel(const ShaveCall& call) {
        const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
        for (int i = 0; i < std::ssize(tensors); ++i) {
            const bool is_input = i < std::ssize(tensors) - call.outputs;
            for (const Extent& extent : extents_of(tensors[i])) is_input ? read(extent, i) : write(extent);
            if (!tensors[i].is_dynamic()) continue;
            for (const Extent& extent : extents_of(tensors[i].size_list()))
                is_input ? read(extent, i) : write(extent);
        }
    }

    void begin_step(const TaskEvent& task) {
        current_ = static_cast<StepIndex>(flow_.steps.size());
        flow_.steps.push_back({.task = &task});
        notes_.emplace_back();
    }

    void read(const Extent& extent, int operand) {
        auto& reads = notes_[current_].reads;
        const auto add = [&](StepIndex writer) {
            if (writer >= current_ || reads.size() >= max_writers) return;
            flow_.steps[writer].is_read = true;
            if (std::ranges::find(reads, Read{writer, operand}) == reads.end())
                reads.push_back({writer, operand});
        };
        writers_.for_each_writer(extent, max_writers, [&](StepIndex writer) {
            add(writer);
            for (const StepIndex hidden : notes_[writer].interleaved) add(hidden);
        });
    }

    /// Nobody writes what is never read, so unread bytes under a write with gaps live on in those gaps.
    void write(const Extent& extent) {
        auto& interleaved = notes_[current_].interleaved;
        const auto keep = [&](StepIndex writer) {
            if (writer != current_ && interleaved.size() < max_writers &&
                std::ranges::find(interleaved, writer) == interleaved.end())
                interleaved.push_back(writer);
        };
        if (extent.has_gaps) {
            writers_.for_each_writer(extent, max_writers, [&](StepIndex writer) {
                if (writer == current_ || flow_.steps[writer].is_read) return;
                keep(writer);
                for (const StepIndex hidden : notes_[writer].interleaved) keep(hidden);
            });
        }
        writers_.write({extent.begin, extent.end, extent.origin != 0 ? extent.origin : ddr_end, current_});
    }

    /// The DDR address of the constant that these bytes are a copy of, or 0. Other labels lie beyond DDR.
    [[nodiscard]] Address origin_of(Address begin, std::uint64_t size) const {
        const WriterMap::Piece piece = writers_.piece_at(begin);
        return piece.label != begin && piece.label < ddr_end && begin + size <= piece.end ? piece.label : 0;
    }

    void number_dpu_tasks() {
        std::vector<std::pair<Address, StepIndex>> by_origin(dpu_steps_.begin(), dpu_steps_.end());
        std::ranges::sort(by_origin);
        std::array<int, max_tiles> next{};
        for (const auto& [origin, index] : by_origin) {
            Step& step = flow_.steps[index];
            step.ordinal = next.at(step.task->engine.unit)++;
        }
    }

    void collect_reads() {
        for (std::size_t i = 0; i < notes_.size(); ++i) {
            flow_.steps[i].first_read = static_cast<std::uint32_t>(flow_.reads.size());
            flow_.reads.insert(flow_.reads.end(), notes_[i].reads.begin(), notes_[i].reads.end());
            flow_.steps[i].last_read = static_cast<std::uint32_t>(flow_.reads.size());
        }
    }

    struct StepNotes {
        boost::container::small_vector<Read, 4> reads;
        boost::container::small_vector<StepIndex, 4> interleaved;  ///< writers whose bytes lie among its own
    };

    const Blob& blob_;
    DataFlow flow_;
    std::vector<StepNotes> notes_;
    std::pmr::monotonic_buffer_resource nodes_;
    std::pmr::unordered_map<Address, StepIndex> dpu_steps_{&nodes_};  ///< by the invariant's origin
    std::array<std::pair<const DpuWork*, StepIndex>, max_tiles> last_variants_{};
    struct {
        Address begin = 0;
        Bytes bytes;
    } table_;
    WriterMap writers_;
    StepIndex current_ = no_step;
};

}  // namespace

DataFlow trace_data_flow(const Blob& blob, const Timeline& timeline) {
    DataFlow flow = FlowTracer(blob, timeline).take();
    assign_purposes(blob, flow);
    return flow;
}

}  // namespace vpu
