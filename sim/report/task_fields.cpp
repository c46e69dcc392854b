#include "sim/report/task_fields.h"

#include <fmt/format.h>

namespace vpu {
namespace {

std::string hex(Address address) { return fmt::format("{:#x}", address); }

Document numbers(BarrierMask mask) {
    Document list = Document::array();
    for (const int number : mask) list.push_back(number);
    return list;
}

Document chw(const Xyz& size) { return {size.z, size.y, size.x}; }

Document place(const Location& at) {
    Document fields{{"memory", name(at.memory)}};
    if (at.memory == Memory::cmx) fields["tiles"] = numbers({at.tiles});
    fields["address"] = hex(at.offset);
    return fields;
}

Document stream_fields(const DmaStream& stream) {
    Document fields = place(stream.at);
    fields["bytes"] = stream.bytes();
    if (stream.is_contiguous()) return fields;
    fields["run_bytes"] = stream.run_bytes;
    for (const auto& loop : stream.loops) {
        if (loop.count != 1)
            fields["loops"].push_back({{"count", loop.count}, {"stride_bytes", loop.stride_bytes}});
    }
    return fields;
}

void add_fields(Document& /*fields*/, const FirmwareWork& /*work*/) {}

void add_fields(Document& fields, const DmaWork& work) {
    static constexpr std::array conversions{"", "i8 to i4", "f32 to f16", "f32 to bf16"};
    const DmaDescriptor& dma = *work.descriptor;
    fields["role"] = name(work.role);
    if (dma.ordered) fields["ordered"] = true;
    if (work.role == DmaRole::sync) return;
    if (!dma.fills) fields["source"] = stream_fields(dma.source);
    fields["destination"] = stream_fields(dma.destination);
    if (dma.fills) fields["fills"] = true;
    if (dma.gathers) fields["index_list"] = hex(dma.index_list);
    if (dma.conversion != DmaConversion::none)
        fields["conversion"] = conversions.at(static_cast<std::size_t>(dma.conversion));
    if (dma.codec != DmaCodec::none)
        fields["codec"] = dma.codec == DmaCodec::compress ? "compress" : "decompress";
}

Document operand_fields(DataType type, std::uint32_t offset, int swizzle, bool sparse) {
    Document fields{{"type", name(type)}, {"address", hex(offset)}};
    if (swizzle != 0) fields["swizzle"] = swizzle;
    if (sparse) fields["sparse"] = true;
    return fields;
}

Document tensor_fields(Document fields, const Xyz& size, const Box& box) {
    fields["tensor_chw"] = chw(size);
    fields["start_chw"] = chw(box.start);
    fields["size_chw"] = chw(box.size);
    return fields;
}

void add_fields(Document& fields, const DpuWork& work) {
    const DpuInvariant& task = *work.invariant;
    const DpuVariant& variant = *work.variant;
    const Padding& pad = variant.padding;
    fields["operation"] = name(task.operation);
    fields["invariant"] = hex(work.invariant_origin);
    fields["mpe_mode"] = name(variant.mode);
    fields["kernel_hw"] = {task.window.kernel_y, task.window.kernel_x};
    fields["stride_hw"] = {task.window.stride_y, task.window.stride_x};
    fields["pad_tblr"] = {pad.top, pad.bottom, pad.left, pad.right};

    fields["input"] = tensor_fields(
        operand_fields(task.input_type, task.input_offset, variant.input_swizzle, variant.uses_input_map),
        task.input_size, variant.input);
    if (task.stored_channels != task.input_size.z) fields["input"]["stored_channels"] = task.stored_channels;
    if (variant.uses_element_table) fields["input"]["element_table"] = hex(task.element_table_offset);
    if (is_elementwise(task.operation)) {
        fields["second_input"] =
            operand_fields(task.weight_type, variant.weight_offset, variant.input_swizzle, false);
    } else if (has_weights(task.operation)) {
        fields["weight_table"] = operand_fields(task.weight_type, variant.weight_offset,
                                                variant.weight_swizzle, task.weights_sparse);
        fields["weight_bits"] = task.weight_bits;
    }
    fields["output"] = tensor_fields(
        operand_fields(task.output_type, task.output_offset, task.output_swizzle, task.output_sparse),
        task.output_size, variant.output);
    fields["output"]["layout"] = name(task.permutation);
    if (task.casts > 0) fields["output"]["casts"] = task.casts;
    for (const Halo& halo : variant.halos) {
        fields["halos"].push_back({{"tiles", numbers({halo.tiles})},
                                   {"x", {halo.begin_x, halo.end_x}},
                                   {"y", {halo.begin_y, halo.end_y}}});
    }
    if (task.uses_lookup_table) fields["lookup_table"] = true;
}

void add_fields(Document& fields, const ShaveWork& work) {
    const ShaveCall& call = *work.call;
    if (call.range.is_cache_operation) {
        fields["cache_operation"] = true;
        return;
    }
    fields["kernel"] = call.kernel.empty() ? "unknown" : call.kernel;
    fields["fingerprint"] = fmt::format("{:016x}", call.fingerprint);
    for (const ShaveTensor& tensor : call.arguments.tensors) {
        Document entry = place(tensor.at);
        entry["type"] = name(tensor.type);
        entry["shape"] = std::vector(tensor.sizes.rend() - tensor.rank, tensor.sizes.rend());
        if (tensor.is_dynamic()) entry["sizes_at"] = place(tensor.sizes_at);
        fields["tensors"].push_back(std::move(entry));
    }
}

}  // namespace

Document task_fields(const TaskEvent& task) {
    Document fields{{"queue", name(task.engine)},
                    {"descriptor", hex(task.origin)},
                    {"wait", numbers(task.barriers().wait)},
                    {"post", numbers(task.barriers().post)}};
    std::visit([&](const auto& work) { add_fields(fields, work); }, task.work);
    return fields;
}

}  // namespace vpu
