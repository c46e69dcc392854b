#include "sim/session/peripheral/firmware.h"

#include "models/support/limits.h"
#include "sim/analysis/hazards/check.h"
#include "sim/input/parameters.h"
#include "sim/io/workers.h"

namespace vpu::peripheral {
namespace {

/// Gives what `step` refuses a cause.
template <typename Step>
auto blaming(Cause cause, Step step) {
    try {
        return step();
    } catch (const BadInput& refusal) {
        throw CommandError(cause, refusal.what());
    } catch (const std::bad_alloc&) {
        throw CommandError(cause, "the simulator's host has too little memory for it");
    }
}

std::vector<std::uint8_t> read_file(MemoryBridge& memory, Buffer file) {
    memory.probe(file.address, file.bytes, "the blob");
    if (file.bytes > limits::blob_file_bytes)
        throw CommandError(Cause::blob,
                           fmt::format("a blob has at most {} GiB", limits::blob_file_bytes / limits::gib));
    // Piece by piece, so that a range with a hole fails before it has taken much memory.
    std::vector<std::uint8_t> content;
    for (std::size_t had = 0; had < file.bytes; had = content.size()) {
        content.resize(std::min(file.bytes, 2 * had + limits::mib));
        memory.read(file.address + had, std::span(content).subspan(had), "the blob");
    }
    return content;
}

/// A race can give wrong values, as on a chip, but it stops no engine.
void require_safe_schedule(const Blob& blob, const NpuParameters& chip) {
    const SafetyReport report = check_schedule(blob, chip);
    for (const Hazard& hazard : report.hazards.kept()) {
        if (hazard.kind != HazardKind::memory_race && hazard.kind != HazardKind::late_output)
            refuse("{}: {}", name(hazard.kind), hazard.what);
    }
}

void require_room(std::string_view what, std::uint64_t bytes, std::uint64_t needed) {
    if (bytes < needed)
        throw CommandError(Cause::buffer, fmt::format("{} has {} bytes, and needs {}", what, bytes, needed));
}

std::string buffer_of(const BlobTensor& tensor) { return fmt::format("the buffer of '{}'", tensor.name); }

}  // namespace

void Firmware::load(Buffer file) {
    computation_.reset();
    tensors_.clear();
    blob_.reset();
    work_bytes_ = 0;

    std::vector<std::uint8_t> content = blaming(Cause::memory, [&] { return read_file(memory_, file); });
    Blob blob = blaming(Cause::blob, [&] {
        Blob loaded = load_blob(std::move(content), "the blob");
        if (!loaded.init_schedules.empty()) refuse("the blob is a weightless export, and needs its weights");
        check_fit(loaded, chip_);
        return loaded;
    });
    blaming(Cause::schedule, [&] { require_safe_schedule(blob, chip_); });
    blob_ = std::move(blob);
    ++loads_;
    for (const auto* side : {&blob_->inputs, &blob_->outputs}) {
        for (const BlobTensor& tensor : *side) tensors_.push_back(&tensor);
    }
    lay_out_work();
}

void Firmware::lay_out_work() {
    constexpr std::uint64_t page_bytes = 4096;
    work_offsets_.clear();
    for (const DdrImage::Region& region : blob_->ddr.regions()) {
        work_offsets_.push_back(work_bytes_);
        if (std::ranges::count(tensors_, region.base, &BlobTensor::address) == 0)
            work_bytes_ += align_up(region.size, page_bytes);
    }
}

std::vector<Buffer> Firmware::place_buffers(Buffer work, Address table) {
    require_room("the work area", work.bytes, work_bytes_);
    memory_.probe(work.address, work_bytes_, "the work area");
    std::vector<Address> places = work_offsets_;
    for (Address& place : places) place += work.address;

    std::vector<Buffer> buffers(tensors_.size());
    memory_.read(table, {reinterpret_cast<std::uint8_t*>(buffers.data()), std::span(buffers).size_bytes()},
                 "the table of tensors");
    const DdrImage& image = blob_->ddr;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const BlobTensor& tensor = *tensors_[i];
        require_room(buffer_of(tensor), buffers[i].bytes, tensor.bytes);
        memory_.probe(buffers[i].address, tensor.bytes, buffer_of(tensor));
        if (const DdrImage::Region* region = image.find(tensor.address, tensor.bytes))
            places[region - image.regions().data()] = buffers[i].address;
    }
    memory_.map(image, std::move(places));
    return buffers;
}

void Firmware::compute(std::span<const Buffer> buffers) {
    if (!computation_) {
        if (!pool_) pool_.emplace(available_cores());
        auto planned = std::make_unique<Computation>(*blob_, codec_named(chip_.dma.decompressor), *pool_,
                                                     [](const TaskEvent&) {});
        planned->plan(chip_);
        planned->load({}, 0);  // only once, since the chip clears no memory between inferences
        computation_ = std::move(planned);
    }
    for (std::size_t i = 0; i < blob_->inputs.size(); ++i) {
        const BlobTensor& input = *tensors_[i];
        const WritableBytes bytes = computation_->memories().write_ddr(input.address, input.bytes);
        blaming(Cause::memory, [&] { memory_.read(buffers[i].address, bytes, buffer_of(input)); });
    }
    computation_->repeat_for_timing();
}

InferenceEvent Firmware::run(JobScheduler& scheduler, Buffer work, Address table, bool with_values) {
    if (!blob_) throw CommandError(Cause::command, "no blob is loaded");
    const std::vector<Buffer> buffers = blaming(Cause::memory, [&] { return place_buffers(work, table); });
    if (with_values) blaming(Cause::values, [&] { compute(buffers); });
    has_values_ = with_values;

    InferenceEvent inference{.inference = inferences_++, .submitted = now()};
    scheduler.governor().keep_awake();
    scheduler.run({{blob_->entry, loads_, blob_->tiles}}, inference);
    scheduler.governor().allow_sleep();
    inference.completed = now();

    blaming(Cause::memory, [&] {
        memory_.require_no_bus_error();
        for (std::size_t i = blob_->inputs.size(); with_values && i < tensors_.size(); ++i) {
            const BlobTensor& output = *tensors_[i];
            memory_.write(buffers[i].address, computation_->memories().read_ddr(output.address, output.bytes),
                          buffer_of(output));
        }
    });
    return inference;
}

std::optional<double> Firmware::input_density(const TaskEvent& task) const {
    return has_values_ ? computation_->input_density(task) : std::nullopt;
}

const ShaveCall* Firmware::sized_call(const TaskEvent& task) const {
    return has_values_ ? computation_->sized_call(task) : nullptr;
}

}  // namespace vpu::peripheral
