#include "sim/session/package_run.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "sim/analysis/join.h"
#include "sim/io/text.h"
#include "sim/io/workers.h"
#include "sim/session/cpu_runner.h"
#include "sim/session/lone_run.h"
#include "sim/session/values/buffers.h"
#include "sim/session/values/suspicion.h"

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

/// A blob has bytes for booleans, and one axis for a scalar.
Tensor in_form_of(const ModelPort& port, Tensor tensor) {
    const Shape shape = port.shape.value_or(tensor.shape);
    if (tensor.type.bytes != port.type.bytes || element_count(tensor.shape) != element_count(shape))
        refuse("its blob gives '{}' in another form than the manifest lists", port.name);
    return {port.name, port.type, shape, std::move(tensor.bytes)};
}

class PackageRun {
public:
    PackageRun(const Request& request, const PartOnBoard& on_board)
        : request_(request), package_(request.workload.model), on_board_(on_board) {
        if (request.tensors && request.tensors->stacked)
            refuse("--stacked does not apply to a package; run it once for each sample");
        if (const std::string& harness = request.workload.chip.host.harness;
            harness != HostParameters().harness)
            refuse("the harness {} does not apply to a package, whose copies are measured", harness);
        run_.notices = package_.notices;
        run_.joined.emplace().named = true;
        if (request.tensors || request.measures_cpu) run_.measured_throughput_fps = 0;
        if (request.tensors) {
            tensors_ = model_inputs(package_, request.tensors->inputs, run_.notices);
            expected_ = expected_outputs(package_, request.tensors->expected);
        } else {
            for (const ModelPort& input : package_.inputs)
                tensors_[input.name] = tensor_of_ones(input.name, input.type, input.shape.value_or(Shape()));
        }
        if (run_.is_measured() && package_.blobs().size() < package_.parts.size()) {
            cpu_.emplace(package_, cpu_threads(request.options));
            if (!request.tensors)
                run_.notices.emplace_back(
                    "No input was given, so the CPU parts are timed on tensors of ones.");
        }
    }

    void run_part(std::size_t number) {
        PartResult& done =
            run_.parts.emplace_back(package_.parts[number].on_npu() ? on_npu(number) : on_cpu(number));
        done.start = now_ + done.in.time;
        now_ = done.start + done.time.value_or(0) + done.out.time;
        if (done.npu) join_analysis(run_.joined.value(), done.npu->analysis, number, done.shift());
    }

    [[nodiscard]] bool has_stalled() const { return !run_.stall.empty(); }

    Result finish() {
        std::optional<ValueSummary>& values = run_.joined.value().values;
        if (has_stalled()) {
            values.reset();
        } else if (request_.tensors) {
            collect_outputs(values ? *values : values.emplace(), request_.tensors->tolerance);
        }
        for (const std::string& notice : parts_notices_) note_once(run_.notices, notice);
        if (!cpu_fault_.empty()) run_.notices.push_back(cpu_fault_);
        return std::move(run_);
    }

private:
    PartResult on_cpu(std::size_t part) {
        try {
            if (cpu_) return {.time = cpu_->run(part, tensors_)};
        } catch (const BadInput& error) {
            if (request_.tensors) throw;
            // The simulated times stand without it.
            cpu_fault_ = fmt::format("The CPU parts from part {} on were not timed: {}.", part, error.what());
            run_.measured_throughput_fps.reset();
            cpu_.reset();
        }
        return {};
    }

    PartResult on_npu(std::size_t number) {
        const Part& part = package_.parts[number];
        PartResult done{.npu = run_in_worker(number)};
        BlobResult& own = *done.npu;
        done.time = own.analysis.latencies.end_to_end;
        if (!on_board_) std::ranges::move(notices_of(*part.blob, own), std::back_inserter(parts_notices_));
        for (const std::string& line : own.run.stall)
            run_.stall.push_back(fmt::format("part {}: {}", number, line));
        if (!has_stalled()) take_outputs(number, own);

        for (const std::string& input : part.inputs) {
            if (in_npu_buffers_.insert(input).second) add_copy(done.in, input);
        }
        for (const std::string& output : part.outputs) {
            in_npu_buffers_.insert(output);
            if (package_.is_output(output) || package_.is_read_after(number, output, false))
                add_copy(done.out, output);
        }
        return done;
    }

    [[nodiscard]] std::vector<Tensor> inputs_of(const Part& part) const {
        std::vector<Tensor> inputs;
        for (const std::string& input : part.inputs) {
            if (!tensors_.contains(input)) refuse("its input '{}' is no tensor", input);
            inputs.push_back(tensors_.at(input));
        }
        return inputs;
    }

    [[nodiscard]] BlobResult run_in_worker(std::size_t number) const {
        return in_worker([&] {
            const Part& part = package_.parts[number];
            part.blob->path = "its blob";  // the part's own name leads every refusal
            RunOptions options = request_.options;
            options.requests = 1;
            std::optional<TensorRequest> own;
            if (const auto& whole = request_.tensors) {
                own = {.inputs = inputs_of(part), .mask_outputs = part.masks};
                if (whole->store_layer)
                    own->store_layer = [&](const LayerOutput& output, auto) {
                        return whole->store_layer(output, number);
                    };
            }
            return run_blob(*part.blob, request_, options, own);
        });
    }

    /// Puts the board's outputs in place of the simulated ones. Intel's compiler gets some models wrong.
    Suspicion run_on_board(std::size_t number, std::vector<Tensor>& outputs) const {
        const Part& part = package_.parts[number];
        const auto tensors = request_.tensors ? std::optional(TensorRequest{inputs_of(part)}) : std::nullopt;
        const std::vector<Tensor> simulated = std::exchange(outputs, on_board_(number, tensors));
        if (request_.tensors && request_.tensors->keeps_boards_values) return {};
        for (std::size_t index = 0; index < simulated.size(); ++index) {
            const ModelPort& form = part.forms.at(index);
            if (!output_error(in_form_of(form, outputs.at(index)), in_form_of(form, simulated[index]),
                              default_tolerance)
                     .matches())
                return {fmt::format("the board and the simulator disagree on {}", in_quotes(form.name))};
        }
        return {};
    }

    /// If the run is only timed, they are ones.
    void take_outputs(std::size_t number, BlobResult& own) {
        const Part& part = package_.parts[number];
        Suspicion suspicion = request_.tensors ? suspicion_of(part, inputs_of(part), own) : Suspicion();
        if (on_board_) {
            const Suspicion of_board = run_on_board(number, own.outputs);
            if (suspicion.sign.empty()) suspicion = of_board;
        }
        for (std::size_t index = 0; index < part.forms.size(); ++index) {
            const BlobTensor& buffer = part.blob->outputs[index];
            tensors_[buffer.name] = in_form_of(
                part.forms[index], request_.tensors
                                       ? std::move(own.outputs.at(index))
                                       : tensor_of_ones(buffer.name, element_type_of(buffer), buffer.shape));
        }
        own.outputs.clear();
        if (!suspicion.sign.empty()) settle(number, suspicion);
    }

    /// The NPU's results stand if the stand-in's agree with them.
    void settle(std::size_t part, const Suspicion& suspicion) {
        constexpr double tolerance = 0.005;
        const Part& chosen = package_.parts[part];
        if (!chosen.onnx) {
            if (!suspicion.is_certain) return;
            refuse("{}, and the CPU cannot stand in, since {}; pin that node and its readers to the CPU",
                   suspicion.sign, printable_name(chosen.no_stand_in));
        }
        Tensors right;
        for (const std::string& input : chosen.inputs) right[input] = tensors_.at(input);
        if (!cpu_) cpu_.emplace(package_, request_.options.threads);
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
        if (run_.is_measured()) copies.time += measure_copy(tensor->second);
    }

    void collect_outputs(ValueSummary& values, double tolerance) {
        for (const ModelPort& port : package_.outputs) {
            const Tensor& output = run_.outputs.emplace_back(tensors_.at(port.name));
            OutputSummary& summary =
                values.outputs.emplace_back(OutputSummary{port.name, name(output.type), output.shape});
            const auto expected = expected_.find(port.name);
            if (expected == expected_.end()) continue;
            // A shape that depends on the data can be wrong as values can.
            summary.error = expected->second.shape == output.shape
                                ? output_error(output, expected->second, tolerance)
                                : OutputError{HUGE_VAL, HUGE_VAL, tolerance};
        }
    }

    const Request& request_;
    const CompiledModel& package_;
    const PartOnBoard& on_board_;
    Result run_;
    std::vector<std::string> parts_notices_;
    std::string cpu_fault_;
    Tensors tensors_, expected_;
    std::set<std::string> in_npu_buffers_;
    std::optional<CpuRunner> cpu_;
    Picoseconds now_ = 0;
};

}  // namespace

int cpu_threads(const RunOptions& options) {
    return options.threads > 0 || options.requests == 1 ? options.threads : 1;
}

Result run_package(const Request& request, const PartOnBoard& on_board) {
    const CompiledModel& package = request.workload.model;
    std::string place = package.path;
    try {
        PackageRun run(request, on_board);
        for (std::size_t part = 0; part < package.parts.size() && !run.has_stalled(); ++part) {
            place = fmt::format("{}: part {}", package.path, part);
            run.run_part(part);
        }
        place = package.path;
        return run.finish();
    } catch (const BadInput& error) {
        refuse_at(place, error);
    }
}

}  // namespace vpu
