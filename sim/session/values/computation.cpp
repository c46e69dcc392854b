#include "sim/session/values/computation.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <set>

#include "models/block/descriptor_errors.h"
#include "models/isa/unread_fields.h"
#include "models/shave_kernels/kernels.h"
#include "models/values/dma_values.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/hazards/check.h"
#include "sim/io/naming.h"
#include "sim/session/values/buffers.h"

namespace vpu {

bool carries_values(const TaskEvent& task) {
    if (const auto* dma = std::get_if<DmaWork>(&task.work)) return dma->role == DmaRole::data;
    if (const auto* shave = std::get_if<ShaveWork>(&task.work)) return !shave->call->range.is_cache_operation;
    return std::holds_alternative<DpuWork>(task.work);
}

void require_kernels(const Schedule& schedule) {
    std::set<std::string> refusals;
    for (const ScheduledTask& task : schedule.tasks) {
        const auto* shave = std::get_if<ShaveWork>(&task.event.work);
        if (shave == nullptr || !carries_values(task.event)) continue;
        try {
            require_kernel(*shave->call);
        } catch (const BadInput& error) {
            refusals.insert(error.what());
        }
    }
    if (!refusals.empty()) refuse("its outputs cannot be computed: {}", fmt::join(refusals, "; "));
}

Computation::Computation(const Blob& blob, std::optional<WeightCodec> decompressor, ThreadPool& pool,
                         Observer observer)
    : blob_(blob), decompressor_(decompressor), observer_(std::move(observer)), pool_(pool), dpu_(pool_) {
    memories_.platform = blob.platform;
    memories_.read_ddr = [this](Address address, std::size_t size) { return ddr_.try_read(address, size); };
    memories_.write_ddr = [this](Address address, std::size_t size) {
        const DdrImage::Region* region = ddr_.find(address, size);
        if (region == nullptr) return WritableBytes();
        written_regions_[region - ddr_.regions().data()] = true;
        return ddr_.write(address, size, "a write");
    };
}

void Computation::place_memories() {
    // Regions of the same sizes get the same addresses. Constants are borrowed, not copied.
    for (const auto& [name, base, size, constant, is_coherent] : blob_.ddr.regions())
        constant ? ddr_.place(name, blob_.ddr.try_read(base, size)) : ddr_.place_zeroed(name, size);
    written_regions_.resize(ddr_.regions().size());
    const std::size_t size = blob_.reach_bytes();
    for (int tile = 0; tile < blob_.tiles; ++tile) {
        // A real tile is one huge page, where the host gives those, which saves it many faults and look-ups.
        auto* bytes = static_cast<std::uint8_t*>(std::aligned_alloc(real_cmx_window_bytes, size));
        if (bytes == nullptr) throw std::bad_alloc();
        cmx_.emplace_back(bytes, &std::free);
        madvise(bytes, size, MADV_HUGEPAGE);
        memories_.tiles.emplace_back(bytes, size);
    }
}

void Computation::clear_memories() {
    for (std::size_t index = 0; index < written_regions_.size(); ++index) {
        if (!written_regions_[index]) continue;
        written_regions_[index] = false;
        const auto& [name, base, size, constant, is_coherent] = ddr_.regions()[index];
        const WritableBytes bytes = ddr_.write(base, size, name);
        if (constant) {
            std::copy_n(blob_.ddr.try_read(base, size).data(), size, bytes.data());
        } else {
            std::memset(bytes.data(), 0, size);
        }
    }
    pool_.for_each(memories_.tiles.size(), [&](std::size_t tile, int /*thread*/) {
        std::memset(memories_.tiles[tile].data(), 0, memories_.tiles[tile].size());
    });
}

void Computation::load(const std::vector<const Tensor*>& inputs, std::int64_t item) {
    if (ddr_.regions().empty()) place_memories();
    clear_memories();
    last_shared_call_ = nullptr;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const BlobTensor& buffer = blob_.inputs[index];
        const WritableBytes memory = memories_.write({Memory::ddr, 0, buffer.address}, buffer.bytes);
        if (buffer.sizes_of) {
            const BlobTensor& owner = blob_.inputs[*buffer.sizes_of];
            const Shape shape = packed_as(owner, owner.given_shape).shape;
            const std::vector<std::int32_t> sizes(shape.rbegin(), shape.rend());
            std::memcpy(memory.data(), sizes.data(), std::span(sizes).size_bytes());
        } else {
            write_buffer(*inputs[index], item, packed_as(buffer, buffer.given_shape), memory);
        }
    }
}

BlobTensor Computation::sized_output(std::size_t index) const {
    const BlobTensor& buffer = blob_.outputs[index];
    const auto port = std::ranges::find(blob_.outputs, index, &BlobTensor::sizes_of);
    if (port == blob_.outputs.end()) return buffer;
    std::vector<std::int32_t> sizes(buffer.shape.size());
    std::memcpy(sizes.data(), ddr_.read(port->address, port->bytes, port->name).data(),
                std::span(sizes).size_bytes());
    const Shape shape(sizes.rbegin(), sizes.rend());
    if (!is_within_bounds(shape, buffer)) {
        refuse("the output '{}' is {}, and the schedule gives it the shape {}", buffer.name,
               bounds_text(buffer.shape, buffer.dynamic_axes), shape_text(shape));
    }
    return packed_as(buffer, shape);
}

void Computation::read_outputs(std::int64_t item, std::vector<Tensor>& outputs) const {
    for (std::size_t index = 0, place = 0; index < blob_.outputs.size(); ++index) {
        if (blob_.outputs[index].sizes_of) continue;
        const BlobTensor buffer = sized_output(index);
        if (item == 0) outputs.push_back(tensor_for(buffer, blob_.batch));
        Tensor& output = outputs[place++];
        if (output.shape != batched_shape(buffer, blob_.batch))
            refuse("the {} give the output '{}' different shapes",
                   item < blob_.batch ? "items of the batch" : "samples", buffer.name);
        read_buffer(ddr_.read(buffer.address, buffer.bytes, buffer.name), buffer, item, output);
    }
}

void Computation::execute(const TaskEvent& task) {
    if (task.inference != 0 || !carries_values(task)) return;
    Step& step = steps_.emplace_back(naming_descriptor(task, [&] { return checked_step(task); }));
    step.counts = compute_for_timing(step);
    observer_(task);
}

ValueCounts Computation::compute_for_timing(const Step& step) {
    const TaskEvent& task = step.task;
    if (const auto* dpu = std::get_if<DpuWork>(&task.work); dpu != nullptr && dpu->variant->uses_input_map) {
        densities_[task.origin] = naming_descriptor(task, [&] {
            return vpu::input_density(memories_, task.engine.unit, *dpu->invariant, *dpu->variant);
        });
    }
    const ValueCounts counts = compute(step);
    if (const auto* shave = std::get_if<ShaveWork>(&task.work);
        shave != nullptr && shave->call->arguments.is_dynamic()) {
        ShaveCall& call = sized_calls_[task.origin] = *shave->call;
        for (ShaveTensor& tensor : call.arguments.tensors) {
            tensor = naming_descriptor(task, [&] { return memories_.sized(tensor); });
            std::ranges::replace(std::span(tensor.sizes).first(tensor.rank), 0, 1);  // costs divide by sizes
        }
    }
    return counts;
}

const ShaveCall* Computation::sized_call(const TaskEvent& task) const {
    const auto found = sized_calls_.find(task.origin);
    return found == sized_calls_.end() ? nullptr : &found->second;
}

std::optional<double> Computation::input_density(const TaskEvent& task) const {
    const auto found = densities_.find(task.origin);
    return found == densities_.end() ? std::nullopt : std::optional(found->second);
}

void Computation::plan(const NpuParameters& chip) {
    const Schedule schedule = read_schedule(blob_);
    const std::vector<TaskEvent> tasks = tasks_in_order(blob_, schedule, chip);
    naming(blob_.path, [&] {
        require_kernels(schedule);
        for (const TaskEvent& task : tasks) {
            if (carries_values(task))
                steps_.push_back(naming_descriptor(task, [&] { return checked_step(task); }));
        }
    });
}

void Computation::repeat() {
    last_shared_call_ = nullptr;
    for (Step& step : steps_) {
        step.counts += compute(step);
        observer_(step.task);
    }
}

void Computation::repeat_for_timing() {
    last_shared_call_ = nullptr;
    for (const Step& step : steps_) compute_for_timing(step);
}

void Computation::inspect(const Observer& observer) {
    for (const Step& step : steps_) {
        compute(step);
        observer(step.task);
        observer_(step.task);
    }
}

bool Computation::repeats_shared_call(const TaskEvent& task) {
    const auto* shave = std::get_if<ShaveWork>(&task.work);
    const ShaveCall* call = shave != nullptr && shave->call->moves_own_data() ? shave->call.get() : nullptr;
    const ShaveCall* before = std::exchange(last_shared_call_, call);
    return call != nullptr && before != nullptr && have_same_operands(*call, *before);
}

Computation::Step Computation::checked_step(const TaskEvent& task) const {
    const Platform platform = blob_.platform;
    if (std::holds_alternative<DmaWork>(task.work))
        require_modelled_dma(platform, blob_.ddr.read(task.origin, dma_descriptor_bytes(platform), "it"));
    const auto* dpu = std::get_if<DpuWork>(&task.work);
    if (dpu == nullptr) return {task};
    const Bytes record =
        blob_.ddr.read(dpu->invariant_origin, dpu_invariant_bytes(platform), "its invariant");
    require_modelled_variant(platform, blob_.ddr.read(task.origin, dpu_variant_bytes(platform), "it"));
    return {task, {}, decode_arithmetic(platform, record, *dpu->invariant)};
}

ValueCounts Computation::compute(const Step& step) {
    const TaskEvent& task = step.task;
    if (repeats_shared_call(task)) return {};
    return naming_descriptor(task, [&] {
        if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
            const Bytes record = blob_.ddr.read(task.origin, dma_descriptor_bytes(blob_.platform), "it");
            return move_values(*dma->descriptor, record, memories_, decompressor_, &pool_);
        }
        if (const auto* dpu = std::get_if<DpuWork>(&task.work))
            return dpu_.compute(memories_, task.engine.unit, *dpu->invariant, *dpu->variant, step.arithmetic);
        return run_kernel(*std::get<ShaveWork>(task.work).call, memories_, pool_);
    });
}

}  // namespace vpu
