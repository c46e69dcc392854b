#include "sim/package/cpu_runner.h"

#include <nlohmann/json.hpp>

#include "sim/input/blob/byte_reader.h"
#include "sim/input/npy.h"

namespace vpu {

CpuRunner::CpuRunner(const Package& package, int threads)
    : package_(package),
      threads_(threads),
      python_("_cpu_parts", "a package's CPU parts and stand-ins", {std::to_string(mailbox_.descriptor())}) {}

Picoseconds CpuRunner::run(std::size_t part, Tensors& tensors) {
    const bool stands_in = package_.parts[part].on_npu;
    const SharedBytes model = package_.parts[part].stand_in.value_or(package_.parts[part].content);
    mailbox_.clear();
    mailbox_.append(as_text(model.bytes));
    std::vector<std::string> given, wanted, kept;
    for (const std::string& tensor : package_.parts[part].inputs) {
        if (!tensors.contains(tensor)) continue;
        given.push_back(tensor);
        mailbox_.append(to_npy(tensors.at(tensor)));
    }
    for (const std::string& tensor : package_.parts[part].outputs) {
        if (stands_in || package_.is_output(tensor) || package_.is_read_after(part, tensor, true))
            wanted.push_back(tensor);
    }
    for (const PackagePart& later : std::span(package_.parts).subspan(part + 1)) {
        if (!later.on_npu) kept.insert(kept.end(), later.inputs.begin(), later.inputs.end());
    }

    const nlohmann::json answer = python_.ask({{"model_bytes", model.bytes.size()},
                                               {"threads", threads_},
                                               {"timed", !stands_in},
                                               {"given", given},
                                               {"wanted", wanted},
                                               {"kept", kept}});
    const std::string content = mailbox_.content();
    ByteReader results(as_bytes(content), "the results of ONNX Runtime");
    for (std::size_t index = 0; index < wanted.size(); ++index)
        (tensors[wanted[index]] = parse_npy(results.take(answer.at("bytes").at(index)))).name = wanted[index];
    return from_us(answer.at("time_us"));
}

}  // namespace vpu
