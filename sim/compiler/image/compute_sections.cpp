#include <optional>

#include "models/isa/encoders.h"
#include "models/support/error.h"
#include "sim/compiler/image/sections.h"

namespace vpu::compiler {
namespace {

class ComputeListWriter {
public:
    ComputeListWriter(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers)
        : elf_(elf), managed_(managed), buffers_(buffers) {}

    /// Lays the descriptors out as they will lie in CMX.
    StoredList write(const std::vector<int>& lists) {
        const WorkList& first = managed_.lists[lists.front()];
        const bool is_dpu = first.queue.kind == EngineKind::dpu;
        const DescriptorBuffer buffer(first.queue.kind, first.buffer);
        const ImagePointer section =
            section_called(fmt::format("task.{}.{}", is_dpu ? "dpu" : "shave", first.queue.unit));

        int parents = 0;
        const ImagePointer start = elf_.append(section, {});
        for (const int list : lists) {
            for (const ListEntry& entry : managed_.lists[list].entries) {
                naming_layer(task_of(entry), [&] { add_parent(section, task_of(entry)); });
                ++parents;
            }
        }
        int parent = 0;
        for (const int index : lists) {
            const WorkList& list = managed_.lists[index];
            std::uint32_t slot = head_offset(list);
            for (const ListEntry& entry : list.entries) {
                const Link link{buffer.parent(parent++, parents), &entry == &list.entries.back()};
                naming_layer(task_of(entry), [&] {
                    is_dpu ? add_variants(section, entry, link, slot)
                           : add_invocation(section, entry, link, slot);
                });
            }
        }
        return {start, buffer.parent(0, parents),
                static_cast<std::uint32_t>(elf_.append(section, {}).offset - start.offset)};
    }

private:
    struct Link {
        std::uint32_t parent_offset = 0;
        bool ends_list = false;
    };

    [[nodiscard]] const Task& task_of(const ListEntry& entry) const {
        return managed_.program.tasks[std::get<RunTask>(entry.action).task];
    }

    ImagePointer section_called(const std::string& name) {
        const auto [section, is_new] = sections_.try_emplace(name);
        if (is_new) section->second = elf_.add_section(name, SectionType::program);
        return section->second;
    }

    void add_parent(ImagePointer section, const Task& task) {
        if (const auto* dpu = std::get_if<DpuTask>(&task.work)) {
            DpuInvariant invariant = dpu->invariant;
            if (managed_.cmx_end > real_cmx_window_bytes) invariant.window_bytes = cmx_window_bytes;
            elf_.append(section, encode_invariant(managed_.platform, invariant, dpu->arithmetic));
            return;
        }
        const std::string text = std::string(named_kernel_prefix) + std::get<KernelTask>(task.work).kernel;
        const auto [code, is_new] = kernel_texts_.try_emplace(text);
        if (is_new) code->second = elf_.append(section_called("shave.text"), bytes_of_array(text));
        const Record range = encode_range({.code_bytes = static_cast<std::uint32_t>(text.size())});
        elf_.relocate(elf_.append(section, range), encoded_shave.code, code->second);
    }

    void add_variants(ImagePointer section, const ListEntry& entry, Link link, std::uint32_t& slot) {
        const auto& dpu = std::get<DpuTask>(task_of(entry).work);
        const TaskBarriers barriers = physical_barriers(entry, managed_);
        for (std::size_t i = 0; i < dpu.variants.size(); ++i) {
            DpuVariant variant = dpu.variants[i];
            const bool is_last = i + 1 == dpu.variants.size();
            variant.barriers = {i == 0 ? barriers.wait : BarrierMask{},
                                is_last ? barriers.post : BarrierMask{}};
            slot += encoded_slots(variant) * dpu_variant_bytes(encoded_platform);
            variant.next_offset = is_last && link.ends_list ? 0 : slot;
            elf_.append(section, encode_variant(variant, dpu.invariant, link.parent_offset));
        }
    }

    void add_invocation(ImagePointer section, const ListEntry& entry, Link link, std::uint32_t& slot) {
        const auto& kernel = std::get<KernelTask>(task_of(entry).work);
        slot += shave_invocation_bytes(encoded_platform);
        const ImagePointer record = elf_.append(
            section,
            encode_invocation({.range = cmx_address(encoded_platform, kernel.tile, link.parent_offset),
                               .barriers = physical_barriers(entry, managed_),
                               .next_offset = link.ends_list ? 0 : slot,
                               .tile = kernel.tile}));
        elf_.relocate(record, encoded_shave.arguments, add_arguments(kernel));
        // Only an invocation with a profiling record has a name. Nobody reads the records, so one serves all.
        constexpr std::uint64_t record_bytes = 32;
        if (!profiling_record_) profiling_record_ = elf_.add_zeroed("shave.profiling", record_bytes);
        elf_.relocate(record, encoded_shave.profiling_record, *profiling_record_);
    }

    ImagePointer add_arguments(const KernelTask& kernel) {
        constexpr std::size_t alignment = 8;
        const ImagePointer arguments = section_called("shave.params"),
                           shapes = section_called("shave.shapes");
        const ImagePointer start = elf_.append(arguments, {}, alignment);
        for (std::size_t i = 0; i < kernel.tensors.size(); ++i) {
            ShaveTensor tensor = kernel.tensors[i];
            const Place in_cmx{Place::Space::cmx, mask_of_tile(kernel.tile), tensor.at.offset};
            const auto in_ddr = buffers_.resolve(kernel.homes.empty() ? in_cmx : kernel.homes[i], tensor.at);
            const ImagePointer record = elf_.append(arguments, encode_tensor(tensor, 0, 0));
            if (in_ddr) elf_.relocate(record, tensor_reference.address, *in_ddr);
            elf_.relocate(record, tensor_reference.sizes, elf_.append(shapes, bytes_of_array(tensor.sizes)));
            elf_.relocate(record, tensor_reference.strides,
                          elf_.append(shapes, bytes_of_array(tensor.strides_bits)));
        }
        elf_.append(arguments, kernel.attributes);
        // No count says where the tensors end, so the next call's must not follow at once.
        elf_.append(arguments, Record(tensor_reference.bytes));
        return start;
    }

    ElfWriter& elf_;
    const ManagedProgram& managed_;
    const DdrBuffers& buffers_;
    std::map<std::string, ImagePointer> sections_, kernel_texts_;
    std::optional<ImagePointer> profiling_record_;
};

}  // namespace

void add_compute_lists(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers,
                       std::vector<StoredList>& stored) {
    ComputeListWriter writer(elf, managed, buffers);
    for (const WorkList& list : managed.lists) {
        for (const ListEntry& entry : list.entries) {
            if (const auto* fetch = std::get_if<FetchLists>(&entry.action))
                stored[fetch->lists.front()] = writer.write(fetch->lists);
        }
    }
}

}  // namespace vpu::compiler
