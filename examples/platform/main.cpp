// The NPU in a platform that has its own processor and memory, and a camera that competes for that.
//
//     CPU -- registers --> NPU -----> memory
//      | <-- interrupt ----'           ^  ^
//      '-------------------------------'  '-- camera

#include <fstream>
#include <iterator>
#include <string>

#include "camera.h"
#include "cpu.h"
#include "memory.h"
#include "sim/input/parameters.h"
#include "sim/session/peripheral/npu_peripheral.h"

namespace {

constexpr double memory_gb_s = 16;
constexpr std::uint64_t memory_base = 0x1000'0000, memory_bytes = std::uint64_t{1} << 30;

Cpu::Bytes read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::string& path, const Cpu::Bytes& bytes) {
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
    if (!file) throw std::runtime_error("cannot write " + path);
}

Cpu::Bytes simulate(const std::string& blob, double camera_gb_s, Cpu::Bytes input) {
    // A real platform has one chip. This one takes whichever the blob is for.
    const vpu::NpuParameters chip = vpu::load_parameters(vpu::load_blob(blob).platform, {});

    Memory memory("memory", memory_base, memory_bytes, memory_gb_s);
    Camera camera("camera", memory_base, camera_gb_s);
    Cpu cpu("cpu", memory_base + Camera::line_bytes, read_file(blob), std::move(input));
    vpu::NpuPeripheral npu("npu", chip);
    sc_core::sc_signal<bool> interrupt("interrupt");

    cpu.npu.bind(npu.registers);
    cpu.interrupt.bind(interrupt);
    npu.interrupt.bind(interrupt);
    npu.memory_socket().bind(memory.socket);
    cpu.memory.bind(memory.socket);
    camera.socket.bind(memory.socket);

    sc_core::sc_start();
    if (!cpu.error.empty()) throw std::runtime_error(cpu.error);
    return cpu.output;
}

}  // namespace

int sc_main(int argc, char* argv[]) {
    try {
        const bool has_tensors = argc == 5;
        const double camera_gb_s = argc == 3 || has_tensors ? std::stod(argv[2]) : -1;
        if (camera_gb_s >= 0 && camera_gb_s < memory_gb_s) {
            const Cpu::Bytes output =
                simulate(argv[1], camera_gb_s, has_tensors ? read_file(argv[3]) : Cpu::Bytes());
            if (has_tensors) write_file(argv[4], output);
            return 0;
        }
        fmt::print(stderr,
                   "Usage: platform BLOB CAMERA_GB_S [INPUT OUTPUT], with a rate from 0 to below {}\n",
                   memory_gb_s);
    } catch (const std::exception& error) {
        fmt::print(stderr, "platform: {}\n", error.what());
    }
    return 2;
}
