#include "sim/serve/board_blob.h"

#include <boost/algorithm/string/erase.hpp>

#include "sim/input/blob/byte_reader.h"
#include "sim/input/npy.h"
#include "sim/io/json.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"
#include "sim/session/values/buffers.h"
#include "sim/session/values/matching.h"

namespace vpu {
namespace {

/// OpenVINO keeps such ports apart, so they go by their names, and the others by their order.
bool is_state_port(const BlobTensor& port) {
    const std::string& name = port.identity.internal_name;
    return name.starts_with("vpux_ie_read_value_") || name.starts_with("vpux_ie_assign_");
}

/// The bytes of the device's buffer, in a row for each item.
SharedBytes buffers_as_npy(const Tensor& tensor, const BlobTensor& port, std::int64_t items) {
    const BlobTensor buffer = packed_as(port, port.given_shape);
    const std::int64_t bytes =
        port.given_shape.empty() ? static_cast<std::int64_t>(port.bytes)
                                 : divide_up<std::int64_t>(element_count(buffer.shape) * bits(port.type), 8);
    Tensor rows{
        "", {ElementType::Kind::natural, 1}, {items, bytes}, std::vector<std::uint8_t>(items * bytes)};
    for (std::int64_t item = 0; item < items; ++item)
        write_buffer(tensor, item, buffer, std::span(rows.bytes).subspan(item * bytes));
    const auto npy = std::make_shared<const std::string>(to_npy(rows));
    return {as_bytes(*npy), npy};
}

Tensor output_in(const JobAnswer& answer, std::size_t number, const BlobTensor& buffer, int batch,
                 std::int64_t items) {
    const auto file = answer.files.find(fmt::format("outputs/{}.npy", number));
    const Tensor rows = file == answer.files.end() ? Tensor() : parse_npy(as_bytes(file->second));
    const std::int64_t bytes = std::ssize(rows.bytes) / items;
    const std::int64_t needed =
        buffer.dynamic_axes == 0
            ? static_cast<std::int64_t>(buffer.bytes)
            : divide_up<std::int64_t>(element_count(buffer.shape) * bits(buffer.type), 8);
    if (bytes != needed) refuse("the output '{}' has {} bytes, and not {}", buffer.name, bytes, needed);
    Tensor output = tensor_for(buffer, batch);
    for (std::int64_t item = 0; item < items; ++item)
        read_buffer(Bytes(rows.bytes).subspan(item * bytes), buffer, item, output);
    return output;
}

std::vector<Tensor> outputs_in(const JobAnswer& answer, const Json& forms, const Blob& blob,
                               std::int64_t items) {
    std::vector<Tensor> outputs;
    std::size_t next = 0;
    for (const BlobTensor& port : blob.outputs) {
        if (port.sizes_of) continue;
        std::size_t number = is_state_port(port) ? 0 : next++;
        while (is_state_port(port) && forms.at(number).at("name") != port.identity.internal_name) ++number;
        const Shape shape = port.dynamic_axes == 0 ? Shape() : forms.at(number).at("shape").get<Shape>();
        if (port.dynamic_axes != 0 && !is_within_bounds(shape, port))
            refuse("the output '{}' has the shape {}", port.name, shape_text(shape));
        outputs.push_back(output_in(answer, number, packed_as(port, shape), blob.batch, items));
    }
    return outputs;
}

RemoteJob job_for(const Blob& blob, const RunOptions& options, const std::vector<const Tensor*>& inputs,
                  std::int64_t items) {
    RemoteJob job;
    job.add_model(blob.path, {blob.image, blob.file});
    job.request.numbers["requests"] = options.requests;
    if (options.iterations > 0) job.request.numbers["iterations"] = options.iterations;
    job.request.results = {"report.json"};
    for (const BlobTensor& port : blob.inputs) {
        if (port.dynamic_axes != 0)
            job.request.shapes.push_back(shape_text(packed_as(port, port.given_shape).shape));
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (inputs[index] == nullptr) continue;
        const BlobTensor& port = blob.inputs[index];
        JobFile& file =
            job.request.inputs.emplace_back(job.add(port.name, buffers_as_npy(*inputs[index], port, items)));
        if (is_state_port(port)) file.tensor = port.identity.internal_name;
    }
    // OpenVINO counts the states after the other inputs.
    std::ranges::stable_sort(job.request.inputs, {},
                             [](const JobFile& file) { return !file.tensor.empty(); });
    if (items > 0) {
        job.request.flags = {"stacked"};
        job.request.results.insert("outputs");
    }
    return job;
}

}  // namespace

BoardResult run_blob_on_board(RemoteServer& server, Blob& blob, const RunOptions& options,
                              const std::optional<TensorRequest>& tensors) {
    std::vector<std::string> notices;
    std::vector<const Tensor*> inputs, expected;
    const std::int64_t samples = tensors ? count_samples(*tensors) : 0;
    naming(blob.path, [&] {
        if (std::ranges::any_of(blob.inputs, &BlobTensor::holds_weights))
            refuse("a board cannot run a weightless export; compile the model without ENABLE_WEIGHTLESS");
        if (!tensors) return;
        inputs = match_inputs(blob, *tensors, notices);
        expected = match_expected(blob, *tensors);
        for (const BlobTensor& output : blob.outputs) element_type_of(output);
    });

    const std::int64_t items = samples * blob.batch;
    JobAnswer answer = server.run(job_for(blob, options, inputs, items));
    const std::string said(trim_blanks(boost::erase_all_copy(answer.standard_error, "vpu-sim: ")));
    if (answer.exit_status != 0) refuse("{}", said);

    BoardResult result;
    read_json(answer.files["report.json"], server.name() + " gave a bad answer", [&](const Json& report) {
        result = read_board_report(report);
        if (tensors) result.outputs = outputs_in(answer, report.at("tensors").at("outputs"), blob, items);
    });
    result.notices = std::move(notices);
    if (!said.empty()) result.notices.push_back("The board's driver says: " + said);
    if (!tensors) return result;
    for (Tensor& output : result.outputs) {
        if (tensors->stacked) output.shape.insert(output.shape.begin(), samples);
    }
    result.output_summaries = summarise_outputs(blob, result.outputs, expected, tensors->tolerance);
    const auto is_blank = [](const Tensor& output) {
        return std::ranges::none_of(output.bytes, std::identity());
    };
    if (result.board.is_virtual && std::ranges::all_of(result.outputs, is_blank))
        result.notices.emplace_back(
            "The board gave only zeros. Under exec --timing-only, it computes nothing.");
    return result;
}

}  // namespace vpu
