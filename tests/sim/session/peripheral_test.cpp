#include "sim/session/peripheral/npu_peripheral.h"

#include <catch2/catch.hpp>
#include <cstring>
#include <fstream>
#include <random>

#include "models/host/host.h"
#include "sim/input/blob/elf_file.h"
#include "sim/session/session.h"
#include "sim/session/values/buffers.h"

namespace vpu::test {
namespace {

using namespace peripheral;
using enum Command;

std::string example_path(const std::string& name) { return VPU_SIM_SOURCE_DIR "/traces/" + name + ".blob"; }

std::vector<std::uint8_t> example_file(const std::string& name) {
    std::ifstream file(example_path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// It takes 100 ns and a nanosecond for 16 bytes, and has one of the two untimed ways in.
struct PlainMemory : sc_core::sc_module {
    static constexpr Address size = 16 << 20;

    tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};
    Address base;
    std::vector<std::uint8_t> content = std::vector<std::uint8_t>(size);
    std::vector<std::pair<Address, Address>> writes;
    bool fails = false;

    PlainMemory(const sc_core::sc_module_name& name, Address first, bool is_direct)
        : sc_module(name), base(first) {
        socket.register_b_transport(this, &PlainMemory::b_transport);
        is_direct ? socket.register_get_direct_mem_ptr(this, &PlainMemory::grant)
                  : socket.register_transport_dbg(this, &PlainMemory::copy);
    }

    [[nodiscard]] bool holds(Address address, Address bytes) const {
        return address - base < size && address - base + bytes <= size;
    }
    std::uint8_t* at(Address address) { return &content.at(address - base); }

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const bool is_fine = !fails && holds(payload.get_address(), payload.get_data_length());
        if (payload.is_write()) writes.emplace_back(payload.get_address(), payload.get_data_length());
        delay += to_sc_time(from_ns(100 + payload.get_data_length() / 16.0));
        payload.set_response_status(is_fine ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    unsigned copy(tlm::tlm_generic_payload& payload) {
        if (!holds(payload.get_address(), payload.get_data_length())) return 0;
        std::uint8_t *stored = at(payload.get_address()), *data = payload.get_data_ptr();
        std::memcpy(payload.is_read() ? data : stored, payload.is_read() ? stored : data,
                    payload.get_data_length());
        return payload.get_data_length();
    }
    bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& direct) {
        direct.set_dmi_ptr(content.data());
        direct.set_start_address(base);
        direct.set_end_address(base + size - 1);
        direct.allow_read_write();
        return holds(payload.get_address(), 1);
    }
};

/// A test is the CPU: it reaches the registers between calls of `sc_start`.
struct Board : sc_core::sc_module {
    static constexpr Address base = 0x12'0000'0000, work = base + (4 << 20), table = base + (8 << 20);
    static constexpr Address input = base + (9 << 20), output = base + (12 << 20), room = 3 << 20;

    NpuParameters chip;
    PlainMemory memory;
    NpuPeripheral npu;
    tlm_utils::simple_initiator_socket<Board> bus{"bus"};
    sc_core::sc_signal<bool> interrupt{"interrupt"};

    Board(const sc_core::sc_module_name& name, const std::string& platform, bool is_direct = false,
          const BlockFactory& make = {})
        : sc_module(name),
          chip(load_parameters({platform})),
          memory("memory", base, is_direct),
          npu("npu", chip, nullptr, make) {
        bus.bind(npu.registers);
        npu.interrupt.bind(interrupt);
        npu.memory_socket().bind(memory.socket);
    }

    tlm::tlm_response_status access(tlm::tlm_command command, Address offset, std::uint64_t& value,
                                    unsigned bytes = 4, std::uint8_t* enables = nullptr,
                                    sc_core::sc_time delay = {}) {
        if (!sc_core::sc_start_of_simulation_invoked()) sc_core::sc_start(sc_core::SC_ZERO_TIME);
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(reinterpret_cast<std::uint8_t*>(&value));
        payload.set_data_length(bytes);
        payload.set_streaming_width(bytes);
        payload.set_byte_enable_ptr(enables);
        bus->b_transport(payload, delay);
        return payload.get_response_status();
    }
    tlm::tlm_response_status try_set(Address offset, std::uint64_t value) {
        return access(tlm::TLM_WRITE_COMMAND, offset, value);
    }
    void set(Address offset, std::uint64_t value) { REQUIRE(try_set(offset, value) == tlm::TLM_OK_RESPONSE); }
    std::uint64_t get(Address offset) {
        std::uint64_t value = 0;
        REQUIRE(access(tlm::TLM_READ_COMMAND, offset, value) == tlm::TLM_OK_RESPONSE);
        return value;
    }
    void set_64(Address offset, std::uint64_t value) {
        set(offset, value);
        set(offset + 4, value >> 32);
    }
    std::string message() {
        std::string text(reg::end - reg::message, '?');
        tlm::tlm_generic_payload payload;
        payload.set_read();
        payload.set_address(reg::message);
        payload.set_data_ptr(reinterpret_cast<std::uint8_t*>(text.data()));
        payload.set_data_length(text.size());
        REQUIRE(bus->transport_dbg(payload) == text.size());
        return text.substr(0, text.find('\0'));
    }

    Cause submit(Command command) {
        set(reg::doorbell, static_cast<int>(command));
        REQUIRE(get(reg::status) == busy);
        run_simulation();
        REQUIRE(interrupt.read());
        const auto cause = static_cast<Cause>(get(reg::cause));
        REQUIRE(get(reg::status) == (cause == Cause::none ? done : error));
        return cause;
    }

    void set_table(Buffer in = {input, room}, Buffer out = {output, room}) {
        const std::array buffers{in, out};
        std::memcpy(memory.at(table), buffers.data(), sizeof buffers);
    }

    Cause load_file(const std::vector<std::uint8_t>& file) {
        std::ranges::copy(file, memory.at(base));
        set_64(reg::blob_address, base);
        set_64(reg::blob_bytes, file.size());
        set_64(reg::work_address, work);
        set_64(reg::work_bytes, room);
        set_64(reg::table_address, table);
        set_table();
        return submit(load);
    }
};

/// A seeded input, and what `run --input` gives for it, as they lie in the device's buffers.
struct Job {
    std::vector<std::uint8_t> input, output;
};

Job reference_job(const std::string& name, unsigned seed) {
    Request request{.workload = open_workload({example_path(name)})};
    const Blob& blob = *request.workload.model.blobs().front();
    const BlobTensor &in = blob.inputs.front(), &out = blob.outputs.front();
    std::mt19937 random(seed);
    std::vector<float> values(element_count(in.shape));
    for (float& value : values) value = static_cast<float>(random() % 2000) / 1000 - 1;
    const Bytes bytes(reinterpret_cast<const std::uint8_t*>(values.data()), 4 * values.size());
    const Tensor input{in.name, {}, in.shape, {bytes.begin(), bytes.end()}};
    request.tensors = TensorRequest{{input}};

    Job job{std::vector<std::uint8_t>(in.bytes), std::vector<std::uint8_t>(out.bytes)};
    write_buffer(input, 0, in, job.input);
    write_buffer(simulate_in_worker(request).outputs.front(), 0, out, job.output);
    return job;
}

void check_values(const std::string& platform, const std::vector<std::string>& names, bool is_direct) {
    std::vector<Job> jobs(2 * names.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i] = reference_job(names[i / 2], i);
    REQUIRE(jobs[0].output != jobs[1].output);

    Board board("board", platform, is_direct);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        const auto& [input, output] = jobs[i];
        if (i % 2 == 0) REQUIRE(board.load_file(example_file(names[i / 2])) == Cause::none);
        board.set(reg::tensor_select, board.get(reg::inputs));
        CHECK(board.get(reg::tensor_bytes) == output.size());
        std::ranges::copy(input, board.memory.at(Board::input));
        REQUIRE(board.submit(run) == Cause::none);
        CHECK(std::ranges::equal(output, Bytes(board.memory.at(Board::output), output.size())));
    }
}

struct DeviceTimes : Sink {
    std::vector<Picoseconds> times;
    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& event) override {
        times.push_back(event.device_end - event.device_start);
    }
};

void check_times(const std::string& platform) {
    const Blob blob = load_blob(example_path("tiny-cnn." + platform));
    Board board("board", platform);
    PlainMemory memory("memory", ddr_base, true);
    for (const DdrImage::Region& region : blob.ddr.regions())
        std::ranges::copy(blob.ddr.try_read(region.base, region.size), memory.at(region.base));
    DeviceTimes called;
    Npu npu("npu", board.chip, {blob.tiles}, called);
    const Host host("host", board.chip.host, {.entry = blob.entry, .iterations = 3}, npu.job_scheduler(),
                    called);
    npu.ddr_socket().bind(memory.socket);

    REQUIRE(board.load_file(example_file("tiny-cnn." + platform)) == Cause::none);
    std::vector<Picoseconds> rung;
    for (const Command command : {run, run_for_timing, run}) {
        REQUIRE(board.submit(command) == Cause::none);
        rung.push_back(static_cast<Picoseconds>(board.get(reg::device_ps)));
    }
    CHECK(rung == called.times);
}

}  // namespace

TEST_CASE("a peripheral's outputs are those of a run with tensors, for one blob after another") {
    check_values("4000",
                 {"tiny-cnn.4000", "residual-int8.4000", "tiny-cnn.4000.full-wlm", "tiny-cnn.4000.profiled"},
                 false);
}
TEST_CASE("a peripheral moves tensors by direct access too") {
    check_values("3720", {"tiny-cnn.3720"}, true);
}

TEST_CASE("a 3720 takes as long behind registers as behind calls") { check_times("3720"); }
TEST_CASE("a 4000 takes as long behind registers as behind calls") { check_times("4000"); }
TEST_CASE("a 5010 takes as long behind registers as behind calls") { check_times("5010"); }

TEST_CASE("a peripheral writes only to the work area and the outputs, and their values come last") {
    Board board("board", "4000");
    REQUIRE(board.load_file(example_file("tiny-cnn.4000")) == Cause::none);
    const std::vector<std::uint8_t> before = board.memory.content;
    REQUIRE(board.submit(run_for_timing) == Cause::none);
    CHECK((board.memory.content == before));

    board.set(reg::tensor_select, 1);
    const Address output_end = Board::output + board.get(reg::tensor_bytes),
                  work_end = Board::work + board.get(reg::work_needed);
    REQUIRE(std::ranges::count(board.memory.writes, Board::output, &std::pair<Address, Address>::first) > 0);
    for (const auto& [address, bytes] : board.memory.writes)
        CHECK(((address >= Board::output && address + bytes <= output_end) ||
               (address >= Board::work && address + bytes <= work_end)));

    board.set(reg::doorbell, static_cast<int>(run));
    sc_core::sc_start(to_sc_time(static_cast<Picoseconds>(board.get(reg::device_ps))));
    CHECK(board.get(reg::status) == busy);
    CHECK((board.memory.content == before));
    run_simulation();
    CHECK((board.memory.content != before));
}

TEST_CASE("the interrupt follows the status, its mask and the delay of the doorbell") {
    Board board("board", "4000");
    std::uint64_t command = 9;
    board.access(tlm::TLM_WRITE_COMMAND, reg::doorbell, command, 4, nullptr, to_sc_time(from_us(5)));
    sc_core::sc_start(to_sc_time(from_us(5)));
    board.set(reg::acknowledge, ~0U);
    CHECK(board.get(reg::status) == busy);
    CHECK(board.try_set(reg::doorbell, 1) == tlm::TLM_GENERIC_ERROR_RESPONSE);
    CHECK(!board.interrupt.read());

    const auto is_high_after = [&](Address offset, std::uint32_t value) {
        board.set(offset, value);
        run_simulation();
        return board.interrupt.read();
    };
    CHECK(is_high_after(reg::acknowledge, 0));
    CHECK(board.message() == "there is no command 9");
    CHECK(!is_high_after(reg::interrupt_enable, done));
    CHECK(is_high_after(reg::interrupt_enable, error));
    CHECK(is_high_after(reg::acknowledge, done));
    CHECK(!is_high_after(reg::acknowledge, error));
    CHECK(board.get(reg::status) == 0);
}

TEST_CASE("a bad access to the registers gets an error response") {
    Board board("board", "5010");
    CHECK(board.get(reg::id) == id_value);
    CHECK(board.get(reg::platform) == 5010);
    for (const Address offset :
         {reg::doorbell + 1, reg::device_ps + 8, reg::end, Address{1} << 32 | reg::doorbell})
        CHECK(board.try_set(offset, 1) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    for (const Address offset : {reg::status, reg::inputs, reg::message})
        CHECK(board.try_set(offset, 1) == tlm::TLM_COMMAND_ERROR_RESPONSE);
    std::uint64_t value = 1;
    for (const unsigned bytes : {0, 1, 8})
        CHECK(board.access(tlm::TLM_WRITE_COMMAND, reg::doorbell, value, bytes) ==
              tlm::TLM_BURST_ERROR_RESPONSE);
    std::uint8_t enable = TLM_BYTE_ENABLED;
    CHECK(board.access(tlm::TLM_WRITE_COMMAND, reg::doorbell, value, 4, &enable) ==
          tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    CHECK(board.get(reg::status) == 0);
}

TEST_CASE("a bad job gets its cause, and the next good one runs") {
    Board board("board", "4000");
    const std::vector<std::uint8_t> file = example_file("tiny-cnn.4000");
    const auto fails = [&](Cause found, Cause cause, const std::string& words) {
        CHECK(found == cause);
        CHECK_THAT(board.message(), Catch::Contains(words));
        REQUIRE(board.load_file(file) == Cause::none);
        REQUIRE(board.submit(run) == Cause::none);
    };
    const auto submit_with = [&](Address offset, std::uint64_t value, Command command) {
        board.set_64(offset, value);
        return board.submit(command);
    };
    fails(board.submit(run), Cause::command, "no blob");
    fails(board.load_file({file.begin(), file.begin() + 5000}), Cause::blob, "the blob: ");
    fails(board.load_file({}), Cause::blob, "the blob: ");
    fails(board.load_file(example_file("tiny-cnn.3720")), Cause::blob, "for platform 3720");
    fails(submit_with(reg::blob_address, 0, load), Cause::memory, "the blob cannot be read at 0x0");
    fails(submit_with(reg::blob_bytes, UINT64_MAX, load), Cause::memory, "past the last address");
    fails(submit_with(reg::work_bytes, board.get(reg::work_needed) - 1, run), Cause::buffer,
          "the work area has");
    fails(submit_with(reg::work_address, 64, run), Cause::memory, "the work area cannot");
    fails(submit_with(reg::table_address, 64, run), Cause::memory, "the table of tensors cannot");
    board.set_table({Board::input, 1});
    fails(board.submit(run), Cause::buffer, "has 1 bytes");
    board.set_table({Board::input, Board::room}, {Board::base + PlainMemory::size - 1, Board::room});
    fails(board.submit(run), Cause::memory, "the buffer of");

    board.memory.fails = true;
    const Cause on_the_bus = board.submit(run);
    board.memory.fails = false;
    fails(on_the_bus, Cause::memory, "TLM_ADDRESS_ERROR_RESPONSE");
}

TEST_CASE("jobs with a damaged bit in a descriptor end with a status, and leave the NPU fit") {
    Board board("board", "4000");
    const std::vector<std::uint8_t> file = example_file("tiny-cnn.4000");
    std::vector<std::pair<std::size_t, std::size_t>> lists;
    const ElfFile elf(file);
    for (const ElfSection& section : elf.sections()) {
        if (section.name.starts_with("task."))
            lists.emplace_back(section.content.data() - file.data(), section.content.size());
    }
    std::mt19937 random(1);
    std::map<Cause, int> causes;
    for (int round = 0; round < 300 && !causes.contains(Cause::fatal); ++round) {
        std::vector<std::uint8_t> damaged = file;
        const auto [first, size] = lists.at(random() % lists.size());
        damaged[first + random() % size] ^= 1U << random() % 8;
        const Cause cause = board.load_file(damaged);
        ++causes[cause == Cause::none ? board.submit(run) : cause];
    }
    INFO(board.message());
    CHECK(causes[Cause::fatal] == 0);
    CHECK(causes[Cause::schedule] > 0);
    CHECK(causes[Cause::values] > 0);
    CHECK(causes[Cause::none] > 0);
}

TEST_CASE("a block that fails stops the NPU for good, and not the platform") {
    struct BrokenCmx : Cmx {
        using Cmx::Cmx;
        Picoseconds work(int /*tile*/, Picoseconds /*duration*/, const CmxUse& /*use*/) override {
            throw ScheduleFault("parity");
        }
    };
    struct Factory : BlockFactory {
        std::unique_ptr<CmxIf> cmx(const char* name, const NpuParameters& chip, int tiles,
                                   const Governor& governor) const override {
            return std::make_unique<BrokenCmx>(name, chip.cmx, chip.fabric_mhz, governor, Platform::npu4000,
                                               tiles);
        }
    };
    Board board("board", "4000", false, Factory());
    REQUIRE(board.load_file(example_file("tiny-cnn.4000")) == Cause::none);
    CHECK(board.submit(run) == Cause::fatal);
    CHECK(board.message() == "parity");
    CHECK(board.try_set(reg::doorbell, 1) == tlm::TLM_GENERIC_ERROR_RESPONSE);
    board.set(reg::acknowledge, error);
    run_simulation();
    CHECK(!board.interrupt.read());
    CHECK(board.get(reg::cause) == static_cast<int>(Cause::fatal));
}

TEST_CASE("a stall ends with an error too") {
    struct DeafDpu : ListEngine {
        DeafDpu(const sc_core::sc_module_name& name, Engine id, Context& context)
            : ListEngine(name, id, context) {}
        Address run_task(Address /*pointer*/) override { return 0; }
    };
    struct Factory : BlockFactory {
        std::unique_ptr<ListEngine> dpu(const char* name, const NpuParameters& /*chip*/, Engine id,
                                        Context& context) const override {
            return std::make_unique<DeafDpu>(name, id, context);
        }
    };
    Board board("board", "4000", false, Factory());
    REQUIRE(board.load_file(example_file("tiny-cnn.4000")) == Cause::none);
    CHECK(board.submit(run) == Cause::fatal);
    CHECK_THAT(board.message(),
               Catch::StartsWith("the schedule stalls: ") && Catch::Contains("waits for barrier"));
}

TEST_CASE("a peripheral refuses a power limit, which it could not keep") {
    const NpuParameters chip = load_parameters({"4000", {"power.limit_w=2"}});
    CHECK_THROWS_WITH(NpuPeripheral("npu", chip), Catch::Contains("power.clock_share"));
}

}  // namespace vpu::test
