#include <filesystem>

#include "sim/cli/command.h"
#include "sim/cli/outputs.h"
#include "sim/compiler/driver/options.h"
#include "sim/compiler/graph/graph_level.h"
#include "sim/io/output.h"
#include "sim/io/text.h"
#include "sim/report/contents.h"

namespace vpu {
namespace {

class WeightsCommand {
public:
    explicit WeightsCommand(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the sizes as JSON")),
          csv_(outputs_.add(command, "--csv", "the sizes as CSV")) {
        command
            .add_option("MODEL_OR_BLOB", file_.path,
                        "An .onnx model, a blob in any of its containers, a package or a scenario")
            ->required();
        add_blob_index_option(command, file_.blob_index);
        add_shape_option(command, file_.compile.shapes);
        add_config_options(command, file_.config);
        CLI::Option* dump =
            command.add_option("--dump", layer_, "Print a layer's compressed stream, field by field")
                ->type_name("LAYER")
                ->excludes("--json", "--csv");
        command.add_option("--codec", codec_, "The codec of the dump (default: dma.decompressor)")
            ->transform(CLI::IsMember({"bitcompactor", "vivante"}, CLI::ignore_case))
            ->needs(dump);
        command.add_option("--fields", fields_, "How many fields to dump; 0 is all (default: 200)")
            ->type_name("N")
            ->check(CLI::Range(0, INT32_MAX))
            ->needs(dump);
    }

    ExitStatus operator()() const {
        outputs_.check({file_.path, file_.config.name_or_file});
        if (!is_model()) {
            const Workload workload = open_workload(file_);
            outputs_.check(workload.files());
            show(weights_of(workload), workload.devices().front().chip);
        } else {
            const NpuParameters chip = file_.chip_for_source();
            const compiler::Graph graph =
                compiler::read_graph(file_.path, compiler::parse_shapes(file_.compile.shapes), {});
            show(weights_of(graph, file_.path, static_cast<Platform>(chip.platform)), chip);
        }
        return ExitStatus::fine;
    }

private:
    /// An ONNX file is a blob's container if it can be read as one.
    [[nodiscard]] bool is_model() const {
        if (file_.blob_index || fold_name(std::filesystem::path(file_.path).extension().string()) != ".onnx")
            return false;
        try {
            load_blob(file_.path);
            return false;
        } catch (const BadInput&) {
            return true;
        }
    }

    void show(const NetworkWeights& network, const NpuParameters& chip) const {
        if (layer_) {
            const auto codec = codec_named(codec_.empty() ? chip.dma.decompressor : codec_);
            if (!codec) refuse("dma.decompressor is none, so --dump needs --codec");
            write_output("-", dump_stream(network, *layer_, *codec, fields_));
            return;
        }
        const WeightReport report = measure_weights(network);
        if (!json_.empty()) write_output(json_, weights_json(report));
        if (!csv_.empty()) write_output(csv_, weights_csv(report));
        if (!outputs_.takes_stdout()) write_output("-", weights_table(report));
    }

    WorkloadChoice file_;
    std::optional<std::string> layer_;
    std::string codec_;
    int fields_ = 200;
    Outputs outputs_;
    const std::string& json_;
    const std::string& csv_;
};

}  // namespace

Action weights_command(CLI::App& command) { return make_action<WeightsCommand>(command); }

}  // namespace vpu
