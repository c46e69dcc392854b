#include "sim/session/values/computation.h"

#include <cstring>

#include "models/block/descriptor_errors.h"
#include "models/isa/unread_fields.h"
#include "models/shave_kernels/kernels.h"
#include "models/values/dma_values.h"
#include "sim/analysis/data_flow.h"
#include "sim/session/values/buffers.h"

namespace vpu {

bool carries_values(const TaskEvent& task) {
    if (const auto* dma = std::get_if<DmaWork>(&task.work)) return dma->role == DmaRole::data;
    if (const auto* shave = std::get_if<ShaveWork>(&task.work)) return !shave->call->range.is_cache_operation;
    return std::holds_alternative<DpuWork>(task.work);
}

Computation::Computation(const Blob& blob, std::optional<WeightCodec> decompressor, int threads,
                         Observer observer)
    : blob_(blob), decompressor_(decompressor), observer_(std::move(observer)), pool_(threads), dpu_(pool_) {
    memories_.platform = blob.platform;
    memories_.read_ddr = [this](Address address, std::size_t size) { return ddr_.try_read(address, size); };
    memories_.write_ddr = [this](Address address, std::size_t size) {
        return ddr_.find(address, size) != nullptr ? ddr_.write(address, size, "a write") : WritableBytes();
    };
}

void Computation::load(const std::vector<Tensor>& inputs, int item) {
    // Regions of the same sizes get the same addresses. Constants are borrowed, not copied.
    ddr_ = {};
    for (const auto& [name, base, size, constant] : blob_.ddr.regions())
        constant ? ddr_.place(name, blob_.ddr.try_read(base, size)) : ddr_.place_zeroed(name, size);

    last_shared_call_ = nullptr;
    cmx_ = {};
    memories_.tiles.clear();
    for (int tile = 0; tile < blob_.tiles; ++tile)
        memories_.tiles.push_back(
            cmx_.write(cmx_.place_zeroed("CMX", cmx_window_bytes), cmx_window_bytes, "CMX"));

    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const BlobTensor& buffer = blob_.inputs[index];
        const WritableBytes memory = ddr_.write(buffer.address, buffer.bytes, buffer.name);
        if (buffer.sizes_of) {
            const BlobTensor& owner = blob_.inputs[*buffer.sizes_of];
            const Shape shape = packed_as(owner, owner.given_shape).shape;
            const std::vector<std::int32_t> sizes(shape.rbegin(), shape.rend());
            std::memcpy(memory.data(), sizes.data(), std::span(sizes).size_bytes());
        } else {
            write_buffer(inputs[index], item, packed_as(buffer, buffer.given_shape), memory);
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

void Computation::read_outputs(int item, std::vector<Tensor>& outputs) const {
    for (std::size_t index = 0, place = 0; index < blob_.outputs.size(); ++index) {
        if (blob_.outputs[index].sizes_of) continue;
        const BlobTensor buffer = sized_output(index);
        if (item == 0) outputs.push_back(tensor_for(buffer, blob_.batch));
        Tensor& output = outputs[place++];
        if (output.shape != batched_shape(buffer, blob_.batch))
            refuse("the items of the batch give the output '{}' different shapes", buffer.name);
        read_buffer(ddr_.read(buffer.address, buffer.bytes, buffer.name), buffer, item, output);
    }
}

void Computation::execute(const TaskEvent& task) {
    if (task.inference != 0 || !carries_values(task)) return;
    if (const auto* dpu = std::get_if<DpuWork>(&task.work); dpu != nullptr && dpu->variant->uses_input_map) {
        densities_[task.origin] = naming_descriptor(task, [&] {
            return vpu::input_density(memories_, task.engine.unit, *dpu->invariant, *dpu->variant);
        });
    }
    steps_.push_back({task, compute(task)});
    if (const auto* shave = std::get_if<ShaveWork>(&task.work);
        shave != nullptr && shave->call->arguments.is_dynamic()) {
        ShaveCall& call = sized_calls_[task.origin] = *shave->call;
        for (ShaveTensor& tensor : call.arguments.tensors) {
            tensor = naming_descriptor(task, [&] { return memories_.sized(tensor); });
            std::ranges::replace(std::span(tensor.sizes).first(tensor.rank), 0, 1);  // costs divide by sizes
        }
    }
    observer_(task);
}

const ShaveCall* Computation::sized_call(const TaskEvent& task) const {
    const auto found = sized_calls_.find(task.origin);
    return found == sized_calls_.end() ? nullptr : &found->second;
}

std::optional<double> Computation::input_density(const TaskEvent& task) const {
    const auto found = densities_.find(task.origin);
    return found == densities_.end() ? std::nullopt : std::optional(found->second);
}

void Computation::repeat() {
    for (Step& step : steps_) {
        step.counts += compute(step.task);
        observer_(step.task);
    }
}

void Computation::inspect(const Observer& observer) {
    for (const Step& step : steps_) {
        compute(step.task);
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

ValueCounts Computation::compute(const TaskEvent& task) {
    if (repeats_shared_call(task)) return {};
    return naming_descriptor(task, [&] {
        if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
            const Bytes record = blob_.ddr.read(task.origin, dma_descriptor_bytes(blob_.platform), "it");
            require_modelled_dma(blob_.platform, record);
            return move_values(*dma->descriptor, record, memories_, decompressor_);
        }
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
            const Bytes record =
                blob_.ddr.read(dpu->invariant_origin, dpu_invariant_bytes(blob_.platform), "its invariant");
            require_modelled_variant(blob_.platform,
                                     blob_.ddr.read(task.origin, dpu_variant_bytes(blob_.platform), "it"));
            return dpu_.compute(memories_, task.engine.unit, *dpu->invariant, *dpu->variant, record);
        }
        return run_kernel(*std::get<ShaveWork>(task.work).call, memories_, pool_);
    });
}

}  // namespace vpu
