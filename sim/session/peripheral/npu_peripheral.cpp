#include "sim/session/peripheral/npu_peripheral.h"

#include <cstring>

#include "sim/session/peripheral/firmware.h"

namespace vpu {
namespace {

namespace reg = peripheral::reg;
using peripheral::Cause;

constexpr std::uint32_t word_bytes = 4;

struct NoSink : Sink {
    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& /*event*/) override {}
} no_sink;

constexpr bool is_argument(Address offset) { return offset >= reg::interrupt_enable && offset < reg::inputs; }
constexpr std::size_t argument_index(Address offset) { return (offset - reg::interrupt_enable) / word_bytes; }

}  // namespace

NpuPeripheral::NpuPeripheral(const sc_core::sc_module_name& name, const NpuParameters& chip, Sink* sink,
                             const BlockFactory& make)
    : Block(name),
      chip_(chip),
      sink_(sink != nullptr ? *sink : no_sink),
      firmware_(std::make_unique<peripheral::Firmware>(chip, bridge_)),
      npu_("npu", chip, {std::min(chip.tiles, max_tiles)}, sink_, {}, firmware_.get(), make) {
    if (chip.power.limit_w > 0)
        refuse("an embedded NPU keeps no power.limit_w; set power.clock_share instead");
    npu_.ddr_socket().bind(bridge_.npu);
    registers.register_b_transport(this, &NpuPeripheral::b_transport);
    registers.register_transport_dbg(this, &NpuPeripheral::transport_dbg);
    constexpr int stack_of_a_main_thread = 8 << 20;  // which the loader and the check otherwise run on
    spawn(
        "serve_doorbell", [this] { serve_doorbell(); }, stack_of_a_main_thread);
    spawn("drive_interrupt", [this] { drive_interrupt(); });
    spawn("watch_for_stalls", [this] { watch_for_stalls(); });
}

NpuPeripheral::~NpuPeripheral() = default;

void NpuPeripheral::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(access(payload, delay));
}

unsigned NpuPeripheral::transport_dbg(tlm::tlm_generic_payload& payload) {
    if (!payload.is_read() || payload.get_address() % word_bytes != 0) return 0;
    unsigned copied = 0;
    for (; payload.get_data_length() - copied >= word_bytes; copied += word_bytes) {
        const std::optional<std::uint32_t> value = read(payload.get_address() + copied);
        if (!value) break;
        std::memcpy(payload.get_data_ptr() + copied, &*value, word_bytes);
    }
    return copied;
}

tlm::tlm_response_status NpuPeripheral::access(tlm::tlm_generic_payload& payload,
                                               const sc_core::sc_time& delay) {
    const Address offset = payload.get_address();
    std::optional<std::uint32_t> value = offset % word_bytes == 0 ? read(offset) : std::nullopt;
    if (!value) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    if (payload.get_data_length() != word_bytes || payload.get_streaming_width() < word_bytes)
        return tlm::TLM_BURST_ERROR_RESPONSE;
    if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &*value, word_bytes);
    if (!payload.is_write()) return tlm::TLM_OK_RESPONSE;
    std::memcpy(&*value, payload.get_data_ptr(), word_bytes);
    return write(offset, *value, delay);
}

std::optional<std::uint32_t> NpuPeripheral::read(Address offset) const {
    if (is_argument(offset)) return arguments_.at(argument_index(offset));
    if (offset >= reg::message && offset < reg::end) {
        std::array<char, word_bytes> text{};
        if (offset - reg::message < message_.size())
            message_.copy(text.data(), word_bytes, offset - reg::message);
        return std::bit_cast<std::uint32_t>(text);
    }
    const Blob* blob = firmware_->blob();
    const auto& tensors = firmware_->tensors();
    const std::uint32_t selected = arguments_.at(argument_index(reg::tensor_select));
    const auto half = [&](std::uint64_t value) {
        return static_cast<std::uint32_t>(value >> offset % 8 * 8);
    };
    switch (offset) {
        case reg::id: return peripheral::id_value;
        case reg::platform: return chip_.platform;
        case reg::status: return status_;
        case reg::cause: return static_cast<std::uint32_t>(cause_);
        case reg::doorbell:
        case reg::acknowledge: return 0;
        case reg::inputs: return blob != nullptr ? blob->inputs.size() : 0;
        case reg::outputs: return blob != nullptr ? blob->outputs.size() : 0;
        case reg::work_needed:
        case reg::work_needed + word_bytes: return half(firmware_->work_bytes());
        case reg::tensor_bytes:
        case reg::tensor_bytes + word_bytes:
            return half(selected < tensors.size() ? tensors[selected]->bytes : 0);
        case reg::device_ps:
        case reg::device_ps + word_bytes: return half(device_time_);
        default: return std::nullopt;
    }
}

tlm::tlm_response_status NpuPeripheral::write(Address offset, std::uint32_t value,
                                              const sc_core::sc_time& delay) {
    if (is_argument(offset)) {
        arguments_.at(argument_index(offset)) = value;
    } else if (offset == reg::acknowledge) {
        status_ &= ~value | peripheral::busy;
    } else if (offset != reg::doorbell) {
        return tlm::TLM_COMMAND_ERROR_RESPONSE;
    } else if ((status_ & peripheral::busy) != 0 || cause_ == Cause::fatal) {
        return tlm::TLM_GENERIC_ERROR_RESPONSE;
    } else {
        command_ = value;
        rung_arguments_ = arguments_;
        status_ = peripheral::busy;
        cause_ = Cause::none;
        message_.clear();
        // A cycle later, so that the interrupt falls even before a command that takes no time.
        rung_.notify(delay + to_sc_time(from_cycles(1, chip_.fabric_mhz)));
    }
    status_changed_.notify(delay);
    return tlm::TLM_OK_RESPONSE;
}

void NpuPeripheral::drive_interrupt() {
    for (;; wait(status_changed_)) {
        const std::uint32_t enabled = arguments_.at(argument_index(reg::interrupt_enable));
        interrupt.write((status_ & enabled & ~peripheral::busy) != 0);
    }
}

void NpuPeripheral::watch_for_stalls() {
    const Picoseconds patience = from_us(100'000);
    const ProcessingElement& tiles = npu_.elements()[0];
    for (;;) {
        status_ == peripheral::busy ? wait(to_sc_time(patience), finished_) : wait(rung_);
        if (tiles.quiet_time() >= patience)
            finish(Cause::fatal, "the schedule stalls: " + tiles.describe_stall().front());
    }
}

void NpuPeripheral::serve_doorbell() {
    for (;;) {
        wait(rung_);
        try {
            carry_out_command();
            finish(Cause::none, "");
        } catch (const peripheral::CommandError& error) {
            finish(error.cause, error.what());
        }
    }
}

void NpuPeripheral::carry_out_command() {
    using enum peripheral::Command;
    const auto argument = [&](Address offset) {
        const std::size_t low = argument_index(offset);
        return std::uint64_t{rung_arguments_.at(low + 1)} << 32 | rung_arguments_.at(low);
    };
    const auto is = [&](peripheral::Command command) {
        return command_ == static_cast<std::uint32_t>(command);
    };
    if (is(load)) return firmware_->load({argument(reg::blob_address), argument(reg::blob_bytes)});
    if (!is(run) && !is(run_for_timing))
        throw peripheral::CommandError(Cause::command, fmt::format("there is no command {}", command_));

    const InferenceEvent inference =
        firmware_->run(npu_.job_scheduler(), {argument(reg::work_address), argument(reg::work_bytes)},
                       argument(reg::table_address), is(run));
    device_time_ = inference.device_end - inference.device_start;
    sink_.record(inference);
}

void NpuPeripheral::finish(Cause cause, std::string message) {
    if (cause_ == Cause::fatal) return;
    cause_ = cause;
    message_ = std::move(message);
    message_.resize(std::min<std::size_t>(message_.size(), reg::end - reg::message - 1));
    status_ = cause == Cause::none ? peripheral::done : peripheral::error;
    status_changed_.notify(sc_core::SC_ZERO_TIME);
    finished_.notify(sc_core::SC_ZERO_TIME);
}

void NpuPeripheral::handle_failure(std::exception_ptr failure) {
    try {
        std::rethrow_exception(std::move(failure));
    } catch (const std::exception& error) {
        finish(Cause::fatal, error.what());
    }
}

}  // namespace vpu
