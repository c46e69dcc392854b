#pragma once

#include <fmt/core.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "sim/session/peripheral/registers.h"

/// Stands for a processor and the NPU's driver on it. It knows the NPU only by its registers.
class Cpu : public sc_core::sc_module {
public:
    using Bytes = std::vector<std::uint8_t>;

    tlm_utils::simple_initiator_socket<Cpu> memory{"memory"}, npu{"npu"};
    sc_core::sc_in<bool> interrupt{"interrupt"};

    Bytes output;       ///< all tensors, one after another
    std::string error;  ///< empty if all went well

    SC_HAS_PROCESS(Cpu);
    /// It may use the memory from `heap` on. `input` has all tensors, one after another; without it, the
    /// inferences are only timed.
    Cpu(const sc_core::sc_module_name& name, std::uint64_t heap, Bytes blob, Bytes input)
        : sc_module(name), heap_(heap), blob_(std::move(blob)), input_(std::move(input)) {
        SC_THREAD(run_program);
    }

private:
    using Buffer = vpu::peripheral::Buffer;
    using Command = vpu::peripheral::Command;

    void run_program() {
        try {
            infer_three_times();
        } catch (const std::runtime_error& failure) {
            error = failure.what();
        }
        sc_core::sc_pause();
    }

    void infer_three_times() {
        namespace reg = vpu::peripheral::reg;
        set_64(reg::blob_address, store(blob_));
        set_64(reg::blob_bytes, blob_.size());
        submit(Command::load);

        const Buffer work = allocate(get_64(reg::work_needed));
        set_64(reg::work_address, work.address);
        set_64(reg::work_bytes, work.bytes);
        const std::uint32_t inputs = get(reg::inputs), tensors = inputs + get(reg::outputs);
        std::vector<Buffer> table;
        for (std::uint32_t tensor = 0; tensor < tensors; ++tensor) {
            set(reg::tensor_select, tensor);
            table.push_back(allocate(get_64(reg::tensor_bytes)));
        }
        set_64(reg::table_address, store(table));
        if (!input_.empty()) fill(std::span(table).first(inputs));

        for (int inference = 0; inference < 3; ++inference) {
            submit(input_.empty() ? Command::run_for_timing : Command::run);
            fmt::print("inference {}: {:.3f} us\n", inference,
                       static_cast<double>(get_64(reg::device_ps)) / 1e6);
        }
        for (const auto& [address, bytes] : std::span(table).subspan(inputs)) {
            output.resize(output.size() + bytes);
            access(memory, tlm::TLM_READ_COMMAND, address, std::span(output).last(bytes));
        }
    }

    /// Rings the doorbell, sleeps until the interrupt, and acknowledges it.
    void submit(Command command) {
        namespace reg = vpu::peripheral::reg;
        set(reg::doorbell, static_cast<std::uint32_t>(command));
        wait(interrupt.posedge_event());
        const std::uint32_t status = get(reg::status), cause = get(reg::cause);
        set(reg::acknowledge, status);
        if ((status & vpu::peripheral::error) == 0) return;

        std::vector<std::uint32_t> text;
        for (std::uint64_t offset = reg::message; offset < reg::end; offset += 4) text.push_back(get(offset));
        throw std::runtime_error(
            fmt::format("error {}: {}", cause, reinterpret_cast<const char*>(text.data())));
    }

    void fill(std::span<const Buffer> inputs) {
        std::span left(input_);
        for (const auto& [address, bytes] : inputs) {
            if (left.size() < bytes) throw std::runtime_error("INPUT is shorter than the blob's inputs");
            access(memory, tlm::TLM_WRITE_COMMAND, address, left.first(bytes));
            left = left.subspan(bytes);
        }
        if (!left.empty()) throw std::runtime_error("INPUT is longer than the blob's inputs");
    }

    Buffer allocate(std::uint64_t bytes) {
        return {std::exchange(heap_, heap_ + (bytes + 63) / 64 * 64), bytes};
    }

    template <typename Element>
    std::uint64_t store(std::vector<Element>& elements) {
        const Buffer buffer = allocate(std::span(elements).size_bytes());
        access(memory, tlm::TLM_WRITE_COMMAND, buffer.address, std::span(elements));
        return buffer.address;
    }

    std::uint32_t get(std::uint64_t offset) {
        std::uint32_t value = 0;
        access(npu, tlm::TLM_READ_COMMAND, offset, std::span(&value, 1));
        return value;
    }
    void set(std::uint64_t offset, std::uint32_t value) {
        access(npu, tlm::TLM_WRITE_COMMAND, offset, std::span(&value, 1));
    }
    std::uint64_t get_64(std::uint64_t offset) { return std::uint64_t{get(offset + 4)} << 32 | get(offset); }
    void set_64(std::uint64_t offset, std::uint64_t value) {
        set(offset, static_cast<std::uint32_t>(value));
        set(offset + 4, value >> 32);
    }

    template <typename Element>
    void access(tlm_utils::simple_initiator_socket<Cpu>& bus, tlm::tlm_command command, std::uint64_t address,
                std::span<Element> data) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<std::uint8_t*>(data.data()));
        payload.set_data_length(data.size_bytes());
        payload.set_streaming_width(data.size_bytes());
        sc_core::sc_time delay;
        bus->b_transport(payload, delay);
        if (!payload.is_response_ok())
            throw std::runtime_error(fmt::format("{} at {:#x}", payload.get_response_string(), address));
        wait(delay);
    }

    std::uint64_t heap_;
    Bytes blob_, input_;
};
