#include "sim/session/cpu_runner.h"

#include "sim/input/blob/byte_reader.h"
#include "sim/input/npy.h"
#include "sim/io/python.h"

namespace vpu {

CpuRunner::CpuRunner(const CompiledModel& package, int threads)
    : package_(package),
      threads_(threads),
      python_(std::make_shared<PythonChild>("_cpu_parts", "a package's CPU parts and stand-ins")) {}

Picoseconds CpuRunner::run(std::size_t part, Tensors& tensors) {
    const bool stands_in = package_.parts[part].on_npu();
    std::vector<std::string> given, arrays, wanted, kept;
    for (const std::string& tensor : package_.parts[part].inputs) {
        if (!tensors.contains(tensor)) continue;
        given.push_back(tensor);
        arrays.push_back(to_npy(tensors.at(tensor)));
    }
    for (const std::string& tensor : package_.parts[part].outputs) {
        if (stands_in || package_.is_output(tensor) || package_.is_read_after(part, tensor, true))
            wanted.push_back(tensor);
    }
    for (const Part& later : std::span(package_.parts).subspan(part + 1)) {
        if (!later.on_npu()) kept.insert(kept.end(), later.inputs.begin(), later.inputs.end());
    }

    std::vector<std::string_view> parts{as_text(package_.parts[part].onnx.value().bytes)};
    parts.insert(parts.end(), arrays.begin(), arrays.end());
    const auto [fields, results] = python_->ask(
        {{"threads", threads_}, {"timed", !stands_in}, {"given", given}, {"wanted", wanted}, {"kept", kept}},
        parts);
    for (std::size_t index = 0; index < wanted.size(); ++index)
        (tensors[wanted[index]] = parse_npy(as_bytes(results.at(index)))).name = wanted[index];
    return from_us(fields.at("time_us"));
}

}  // namespace vpu
