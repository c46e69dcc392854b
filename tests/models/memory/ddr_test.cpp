#include "support/bench.h"

namespace vpu::test {

namespace {

tlm::tlm_response_status transport(DdrPort& port, tlm::tlm_command command, Address address, Record& data,
                                   std::size_t streaming_width) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data.data());
    payload.set_data_length(data.size());
    payload.set_streaming_width(streaming_width);
    sc_core::sc_time delay;
    port.socket->b_transport(payload, delay);
    return payload.get_response_status();
}

/// Somebody else's memory, which waits for a part of its time and annotates the rest.
struct ForeignMemory : sc_core::sc_module {
    tlm_utils::simple_target_socket<ForeignMemory> socket{"socket"};
    Record bytes{1, 2, 3, 4};

    explicit ForeignMemory(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &ForeignMemory::b_transport);
        socket.register_get_direct_mem_ptr(this, &ForeignMemory::get_direct_mem_ptr);
    }

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        wait(30, sc_core::SC_NS);
        delay += sc_core::sc_time(12, sc_core::SC_NS);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& direct) {
        direct.set_dmi_ptr(bytes.data());
        direct.set_start_address(ddr_base);
        direct.set_end_address(ddr_base + bytes.size() - 1);
        direct.allow_read();
        return true;
    }
};

}  // namespace

TEST_CASE("DDR accesses share the memory and have a lane for each direction") {
    NpuParameters chip = round_parameters();
    chip.ddr = {.bandwidth_gb_s = 10, .npu_share = 0.5, .read_latency_ns = 70};
    Bench bench(chip);
    std::vector<double> done_ns;
    at_ns(1000, [&] {
        for (const Access access : {Access::read, Access::write, Access::read, Access::write})
            done_ns.push_back(to_ns(bench.port.time_access(access, now(), bench.ddr_buffer, 1000)));
    });
    run_simulation();
    CHECK(done_ns == std::vector<double>{1270, 1200, 1470, 1400});
}

TEST_CASE("a caller's tensor takes longer to read, and no longer to write") {
    NpuParameters chip = round_parameters();
    chip.ddr = {.bandwidth_gb_s = 10, .npu_share = 0.5, .snoop_us_per_mb = 600};
    Bench bench(chip);
    const Address tensor = bench.image.place_zeroed("input", 1000, true);
    std::vector<double> done_ns;
    at_ns(1000, [&] {
        done_ns.push_back(to_ns(bench.port.time_access(Access::read, now(), tensor, 1000)));
        done_ns.push_back(to_ns(bench.port.time_access(Access::write, now(), tensor, 1000)));
        done_ns.push_back(to_ns(bench.port.time_access(Access::read, now(), bench.ddr_buffer, 1000)));
    });
    run_simulation();
    CHECK(done_ns == std::vector<double>{1800, 1200, 2000});
}

TEST_CASE("DDR shows a write through its socket to a reader with direct access") {
    Bench bench;
    const Record constant{1, 2, 3, 4};
    const Address address = bench.image.place("constant", constant);
    run_simulation();

    CHECK(bench.space.read(address, 4, "it").data() == constant.data());
    bench.port.time_access(Access::write, now(), address, 4);
    CHECK(bench.space.read(address, 4, "it").data() == constant.data());

    Record data{9};
    CHECK(transport(bench.port, tlm::TLM_WRITE_COMMAND, address + 1, data, 1) == tlm::TLM_OK_RESPONSE);
    CHECK(bench.space.read(address, 4, "it")[1] == 9);
    CHECK(constant[1] == 2);
    data.resize(4);
    CHECK(transport(bench.port, tlm::TLM_READ_COMMAND, address, data, 4) == tlm::TLM_OK_RESPONSE);
    CHECK(data == Record{1, 9, 3, 4});
}

TEST_CASE("DDR answers what it cannot do with an error") {
    Bench bench;
    const Address address = bench.place(Record(4));
    run_simulation();

    Record data(4);
    CHECK(transport(bench.port, tlm::TLM_READ_COMMAND, address + 1, data, 4) ==
          tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(transport(bench.port, tlm::TLM_READ_COMMAND, address, data, 2) == tlm::TLM_BURST_ERROR_RESPONSE);
    CHECK_THROWS_WITH(bench.space.read(address, 5, "it"), Contains("outside memory"));

    tlm::tlm_generic_payload payload;
    payload.set_address(address + 4);
    tlm::tlm_dmi denied;
    CHECK_FALSE(bench.port.socket->get_direct_mem_ptr(payload, denied));
    CHECK(denied.get_start_address() == address + 4);
    CHECK(denied.get_end_address() == address + 4);
}

TEST_CASE("the DDR port takes its time and bytes from a foreign target") {
    DdrPort port("port");
    AddressSpace space("space");
    ForeignMemory memory("memory");
    space.port.bind(port);
    port.socket.bind(memory.socket);
    Picoseconds done = 0;
    at_ns(100, [&] { done = port.time_access(Access::read, now(), ddr_base, 4); });
    Picoseconds overlapping_done = 0;
    at_ns(110, [&] { overlapping_done = port.time_access(Access::write, now(), ddr_base, 4); });
    run_simulation();

    CHECK(to_ns(done) == 142);
    CHECK(to_ns(overlapping_done) == 152);
    CHECK(space.read(ddr_base + 2, 2, "it")[1] == 4);
    CHECK(port.try_read(ddr_base + 2, 3).empty());
}

}  // namespace vpu::test
