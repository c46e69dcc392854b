#include "sim/input/blob/task_names.h"

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/flat_reader.h"

namespace vpu {
namespace {

/// Field numbers in the compiler's profiling schema.
namespace profiling_field {
constexpr int major_version = 0, minor_version = 1, dma_tasks = 4, dpu_tasks = 5, shave_tasks = 6;
constexpr int task_name = 0;
constexpr int dma_begins_timing = 5, dma_port = 6, dma_channel = 7;
constexpr int dpu_tile = 2;
constexpr int shave_core = 8, shave_tile = 9;
}  // namespace profiling_field

constexpr std::string_view profiling_section = "the profiling section";

/// `q?t_MatMul/as_fc` is a task of the layer `q`, whose type is `MatMul`.
TaskName parse_task_name(std::string task) {
    const std::size_t mark = task.rfind('?');
    TaskName name{.layer = task.substr(0, mark)};
    for (std::size_t start = mark; start != std::string::npos;) {
        const std::size_t end = task.find('/', ++start);
        const std::string_view part = std::string_view(task).substr(start, end - start);
        if (name.type.empty() && part.starts_with("t_")) name.type = part.substr(2);
        start = end;
    }
    name.task = std::move(task);
    return name;
}

class NameTables {
public:
    explicit NameTables(Bytes buffer)
        : aligned_(buffer.begin(), buffer.end()),
          reader_(aligned_, profiling_section),
          text_budget_(buffer.size() * most_uses_of_a_text) {}

    TaskNames read() {
        namespace field = profiling_field;
        const FlatReader::Table root = reader_.root();
        if (const auto major = reader_.scalar<std::uint32_t>(root, field::major_version); major != 2) {
            refuse("the profiling section has version {}.{}, and only 2.x is supported", major,
                   reader_.scalar<std::uint32_t>(root, field::minor_version));
        }
        TaskNames names;
        for (const auto* task : reader_.tables(root, field::dma_tasks)) {
            if (reader_.scalar<std::uint8_t>(task, field::dma_begins_timing) != 0) continue;
            names.dma.push_back(entry(task, reader_.scalar<std::uint16_t>(task, field::dma_port),
                                      reader_.scalar<std::uint8_t>(task, field::dma_channel)));
        }
        for (const auto* task : reader_.tables(root, field::dpu_tasks)) {
            names.dpu.push_back(entry(task, reader_.scalar<std::uint16_t>(task, field::dpu_tile), 0));
        }
        for (const auto* task : reader_.tables(root, field::shave_tasks)) {
            names.shave.push_back(entry(task, reader_.scalar<std::uint32_t>(task, field::shave_tile),
                                        reader_.scalar<std::uint32_t>(task, field::shave_core)));
        }
        return names;
    }

private:
    /// Entries may share a text, but not so often that a small section fills the memory.
    static constexpr std::size_t most_uses_of_a_text = 8;

    TaskName entry(FlatReader::Table task, std::uint32_t unit, std::uint32_t lane) {
        const std::string_view text = as_text(reader_.bytes(task, profiling_field::task_name));
        if (text.size() > text_budget_) refuse("corrupt: the names in the profiling section overlap");
        text_budget_ -= text.size();
        if (unit > UINT8_MAX || lane > UINT8_MAX) {
            refuse("corrupt: the profiling section puts '{}' on engine {}.{}", printable_name(text), unit,
                   lane);
        }
        TaskName name = parse_task_name(sanitised(text));
        name.unit = static_cast<int>(unit);
        name.lane = static_cast<int>(lane);
        return name;
    }

    std::vector<std::uint8_t> aligned_;  ///< a container can put the section at any offset
    FlatReader reader_;
    std::size_t text_budget_;
};

}  // namespace

TaskNames read_task_names(const ElfFile& elf) {
    const ElfSection* section = elf.find(SectionType::profiling);
    if (section == nullptr) return {};
    ByteReader reader(section->content, profiling_section);
    if (const auto encoding = reader.next<std::uint32_t>(); encoding != 1) {
        refuse("the profiling section has encoding {}, and only 1 is supported", encoding);
    }
    return NameTables(reader.take(reader.next<std::uint32_t>())).read();
}

}  // namespace vpu
