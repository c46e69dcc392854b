#include "sim/package/package_run.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "models/support/error.h"
#include "sim/io/text.h"
#include "sim/package/cpu_runner.h"
#include "sim/package/npu_runner.h"

namespace vpu {
namespace {

/// The least of a few tries, into memory that is in use already, as an application's buffers are.
Picoseconds measure_copy(const Tensor& tensor) {
    constexpr int tries = 3;
    std::vector<std::uint8_t> buffer(tensor.bytes.size());
    std::uint8_t* volatile destination = buffer.data();  // so that the copy is not optimised away
    auto least = std::chrono::nanoseconds::max();
    for (int attempt = 0; attempt < tries; ++attempt) {
        const auto start = std::chrono::steady_clock::now();
        std::copy(tensor.bytes.begin(), tensor.bytes.end(), destination);
        least = std::min(least, std::chrono::steady_clock::now() - start);
    }
    return 1000 * least.count();
}

class PartSequence {
public:
    PartSequence(const Package& package, PackageRequest request)
        : package_(package),
          request_(std::move(request)),
          chip_(load_parameters(package.chip_with(request_.config))),
          run_{.package = package,
               .is_measured = request_.tensors || request_.measures_cpu,
               .notices = package.notices} {
        if (chip_.host.harness != HostParameters().harness)
            refuse("the harness {} does not apply to a package, whose copies are measured",
                   chip_.host.harness);
        if (request_.tensors) {
            tensors_ = model_inputs(package, std::move(request_.tensors->inputs), run_.notices);
            expected_ = expected_outputs(package, std::move(request_.tensors->expected));
        } else {
            for (const ModelPort& input : package.inputs)
                tensors_[input.name] = tensor_of_ones(input.name, input.type, input.shape.value_or(Shape()));
        }
        if (run_.is_measured && !std::ranges::all_of(package.parts, &PackagePart::on_npu)) {
            cpu_.emplace(package, request_.tensors ? request_.tensors->threads : 0);
            if (!request_.tensors)
                run_.notices.emplace_back(
                    "No input was given, so the CPU parts are timed on tensors of ones.");
        }
    }

    PackageRun run() {
        for (std::size_t part = 0; part < package_.parts.size() && run_.stall.empty(); ++part) {
            try {
                run_.parts.push_back(package_.parts[part].on_npu ? on_npu(part) : on_cpu(part));
            } catch (const BadInput& error) {
                refuse_at(fmt::format("part {}", part), error);
            }
            PartRun& done = run_.parts.back();
            done.start = now_ + done.in.time;
            now_ = done.start + done.time.value_or(0) + done.out.time;
        }
        if (request_.tensors && run_.stall.empty()) collect_outputs(request_.tensors->tolerance);
        return std::move(run_);
    }

private:
    PartRun on_cpu(std::size_t part) {
        try {
            if (cpu_) return {.time = cpu_->run(part, tensors_)};
        } catch (const BadInput& error) {
            if (request_.tensors) throw;
            // The simulated times stand without it.
            run_.notices.push_back(
                fmt::format("The CPU parts from part {} on were not timed: {}.", part, error.what()));
            run_.is_measured = false;
            cpu_.reset();
        }
        return {};
    }

    PartRun on_npu(std::size_t part) {
        const PackagePart& chosen = package_.parts[part];
        for (const std::string& input : chosen.inputs) {
            if (request_.tensors && !tensors_.contains(input)) refuse("its input '{}' is no tensor", input);
        }
        PartRun run = run_npu_part(package_, part, chip_, request_, tensors_);
        if (!run.suspicion.sign.empty()) settle(part, run.suspicion);
        for (const auto& line : run.report.at("stall"))
            run_.stall.push_back(fmt::format("part {}: {}", part, line.get<std::string>()));

        for (const std::string& input : chosen.inputs) {
            if (in_npu_buffers_.insert(input).second) add_copy(run.in, input);
        }
        for (const std::string& output : chosen.outputs) {
            in_npu_buffers_.insert(output);
            if (package_.is_output(output) || package_.is_read_after(part, output, false))
                add_copy(run.out, output);
        }
        return run;
    }

    /// The NPU's results stand if the stand-in's agree with them.
    void settle(std::size_t part, const Suspicion& suspicion) {
        constexpr double tolerance = 0.005;
        const PackagePart& chosen = package_.parts[part];
        if (!chosen.stand_in) {
            if (!suspicion.is_certain) return;
            refuse("{}, and the CPU cannot stand in, since {}; pin that node and its readers to the CPU",
                   suspicion.sign, printable_name(chosen.no_stand_in));
        }
        Tensors right;
        for (const std::string& input : chosen.inputs) right[input] = tensors_.at(input);
        if (!cpu_) cpu_.emplace(package_, request_.tensors.value().threads);
        cpu_->run(part, right);
        const bool agrees = std::ranges::all_of(chosen.outputs, [&](const std::string& output) {
            const Tensor &own = tensors_.at(output), &other = right.at(output);
            if (own.shape != other.shape || own.type != other.type)
                refuse("its stand-in gives '{}' in another form than its blob", output);
            return output_error(own, other, tolerance).matches();
        });
        if (agrees) return;
        for (const std::string& output : chosen.outputs) tensors_[output] = std::move(right.at(output));
        run_.notices.push_back(
            fmt::format("The results of part {} are the CPU's, since the NPU's differ from them: {}. Its "
                        "time is still the NPU's.",
                        part, suspicion.sign));
    }

    void add_copy(Copies& copies, const std::string& name) const {
        const auto tensor = tensors_.find(name);
        if (tensor == tensors_.end()) return;
        copies.bytes += tensor->second.bytes.size();
        if (run_.is_measured) copies.time += measure_copy(tensor->second);
    }

    void collect_outputs(double tolerance) {
        std::vector<OutputSummary>& summaries = run_.summaries.emplace();
        for (const ModelPort& port : package_.outputs) {
            const Tensor& output = run_.outputs.emplace_back(tensors_.at(port.name));
            OutputSummary& summary =
                summaries.emplace_back(OutputSummary{port.name, name(output.type), output.shape});
            const auto expected = expected_.find(port.name);
            if (expected == expected_.end()) continue;
            // A shape that depends on the data can be wrong as values can.
            summary.error = expected->second.shape == output.shape
                                ? output_error(output, expected->second, tolerance)
                                : OutputError{HUGE_VAL, HUGE_VAL, tolerance};
        }
    }

    const Package& package_;
    PackageRequest request_;
    NpuParameters chip_;
    PackageRun run_;
    Tensors tensors_, expected_;
    std::set<std::string> in_npu_buffers_;
    std::optional<CpuRunner> cpu_;
    Picoseconds now_ = 0;
};

}  // namespace

PackageRun run_package(const Package& package, PackageRequest request) {
    try {
        return PartSequence(package, std::move(request)).run();
    } catch (const BadInput& error) {
        refuse_at(package.path, error);
    }
}

}  // namespace vpu
