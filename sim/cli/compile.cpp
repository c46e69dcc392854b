#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "models/support/words.h"
#include "sim/cli/log.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/compiler/driver/options.h"
#include "sim/compiler/driver/partitioner.h"
#include "sim/compiler/ir/refusal.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/changes.h"
#include "sim/input/operators/loading.h"
#include "sim/input/package.h"
#include "sim/io/naming.h"
#include "sim/io/output.h"
#include "sim/io/user_text.h"
#include "sim/report/contents.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

class CompileCommand {
public:
    explicit CompileCommand(CLI::App& command)
        : command_(command),
          blob_(outputs_.add(command, "-o,--output", "the blob, or a package if the name ends in .vpkg")) {
        command.add_option(
            "MODEL", model_.path,
            "An ONNX model, float or quantised as QDQ; for Intel's compiler also OpenVINO IR or TFLite");
        add_config_options(command, model_.config);
        add_model_options(command, model_);
        command.get_option("--shape")->group("Options");
        command.get_option("--tiles")->group("Options")->description(
            "Tiles to use (default: 4, or as many as your config sets; Intel's compiler chooses)");
        command.add_option("--management", management_, "Workload management (default: full)")
            ->transform(CLI::IsMember({"partial", "full"}, CLI::ignore_case));
        command.add_option("--disable", disabled_, "Turn an optimisation off")
            ->type_name("PASS")
            ->allow_extra_args(false);
        command.add_option("--enable", enabled_, "Turn on one that is off by default")
            ->type_name("PASS")
            ->allow_extra_args(false);
        command
            .add_option("--dump", level_,
                        "Print a level: L5 graph, L4 instructions, L3 tiles, L2 management, L1 image")
            ->type_name("LEVEL");
        command.add_flag("--ablate", ablate_, "Print what each pass is worth, in simulated microseconds")
            ->excludes("--dump");
        command.add_flag("--list-passes", list_passes_, "Print each pass with its level and default")
            ->excludes("--dump", "--ablate", "--output");
        command.add_flag("--package", package_, "Write a package, whatever its name")->group("Packages");
        command.add_option("--pin", pins_, "Put a node on a device; NODE may have * and ? in it")
            ->type_name("NODE=npu|cpu")
            ->group("Packages")
            ->allow_extra_args(false);
        command
            .add_option("--min-ops-per-byte", min_ops_per_byte_,
                        "What an NPU island must do for each byte that is copied (default: 1)")
            ->transform(number_between(0, 1e12))
            ->group("Packages");
        // For the partitioner, which compiles a package's parts with this command.
        command.add_option("--refusals", refusals_path_, "Where to list the refused nodes, as JSON")
            ->group("");
        command.footer(
            "With --platform or another option of its group, or for a model that is not ONNX, Intel's "
            "compiler writes the blob that an NPU would run. "
            "The reference compiler's blob holds no SHAVE machine code, so it is for the simulator only. "
            "A package leaves to the CPU what the NPU cannot run.");
    }

    ExitStatus operator()() const {
        if (list_passes_) {
            write_output("-", passes_text());
            return ExitStatus::fine;
        }
        const bool prints = level_ || ablate_;
        if (model_.path.empty()) refuse("MODEL is required (see --help)");
        if (blob_.empty() && !prints) refuse("compile needs -o BLOB, --dump or --ablate (see --help)");
        if (outputs_.takes_stdout() && prints)
            refuse("the blob and the text cannot both go to standard output");
        outputs_.check({model_.path, model_.config.name_or_file});
        if (is_for_intels_compiler()) {
            write_intels_blob();
            return ExitStatus::fine;
        }

        const compiler::PassChoice passes = compiler::parse_passes(disabled_, enabled_);
        compiler::Target target = compiler::choose_target(model_.config, model_.compile.tiles);
        target.full_management = management_ == "full";
        if (package_ || boost::iends_with(blob_, ".vpkg")) {
            if (prints) refuse("--dump and --ablate apply to a blob, not to a package");
            write_package(target);
            return ExitStatus::fine;
        }
        if (!pins_.empty() || min_ops_per_byte_)
            refuse("--pin and --min-ops-per-byte need a package: -o MODEL.vpkg");
        if (level_)
            write_output("-", terminal_safe_lines(compiler::dump_level(compiler::parse_level(*level_),
                                                                       source(), target, passes)));
        if (ablate_) write_output("-", ablation_text(compiler::ablate(source(), target, passes), passes));
        if (!blob_.empty()) write_blob(target, passes);
        return ExitStatus::fine;
    }

private:
    [[nodiscard]] compiler::Source source() const { return {model_.path, model_.compile.shapes}; }

    [[nodiscard]] bool is_for_intels_compiler() const {
        WorkloadChoice beyond_tiles = model_;
        beyond_tiles.compile.tiles.reset();
        const SourceFormat format = source_format_of(model_.path);
        return beyond_tiles.asks_for_intels_compiler() || format == SourceFormat::openvino_ir ||
               format == SourceFormat::tflite;
    }

    void write_intels_blob() const {
        for (const char* option : {"--management", "--disable", "--enable", "--dump", "--ablate", "--package",
                                   "--pin", "--min-ops-per-byte", "--operators"}) {
            if (command_.count(option) > 0)
                refuse("{} is for the reference compiler, and not for Intel's", option);
        }
        if (boost::iends_with(blob_, ".vpkg")) refuse("Intel's compiler writes a blob, and not a package");
        if (source_format_of(model_.path, naming(model_.path, [&] { return map_file(model_.path); }).bytes) ==
            SourceFormat::none)
            refuse("{}: it is not an ONNX, OpenVINO IR or TFLite model that is still to be compiled",
                   model_.path);
        outputs_.check(weight_files_of(model_.path));
        const NpuParameters chip = model_.chip_for_source();
        write_output(
            blob_,
            as_text(compile_source(model_.path, model_.compile, {chip.platform, chip.tiles}).blob.bytes));
        tell(fmt::format("wrote {} for platform {} with Intel's compiler",
                         blob_ == "-" ? "the blob" : terminal_safe(blob_), chip.platform));
    }

    void write_refusals(const compiler::Refusal& refusal) const {
        if (refusals_path_.empty()) return;
        nlohmann::json nodes = nlohmann::json::array();
        for (const auto& [name, type, reason] : refusal.nodes)
            nodes.push_back({{"node", name}, {"type", type}, {"reason", reason}});
        write_output(refusals_path_, nodes.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    }

    void write_blob(const compiler::Target& target, const compiler::PassChoice& passes) const {
        try {
            const compiler::LoweredModel model = compiler::lower_model(source(), passes);
            outputs_.check(model.files);
            write_output(blob_, compiler::compile(model.network, target, passes));
        } catch (const compiler::UnsupportedNodes& refusal) {
            write_refusals(refusal);
            refuse("{}\nA package runs such nodes on the CPU: -o MODEL.vpkg", refusal.what());
        } catch (const compiler::Refusal& refusal) {
            write_refusals(refusal);
            throw;
        }
        tell(fmt::format(
            "wrote {} for {} tile{} with {} KiB of CMX; it holds no machine code, so it is for the "
            "simulator only",
            blob_ == "-" ? "the blob" : terminal_safe(blob_), target.tiles, target.tiles == 1 ? "" : "s",
            target.chip.cmx.size_kib));
    }

    void write_package(const compiler::Target& target) const {
        const auto [content, files] =
            compile_package({.model_path = model_.path,
                             .shapes = compiler::parse_shapes(model_.compile.shapes),
                             .pins = pins_,
                             .min_ops_per_byte = min_ops_per_byte_,
                             .platform = target.chip.platform,
                             .overrides = changes_from_stock(target.chip),
                             .tiles = target.tiles,
                             .management = management_,
                             .disabled = disabled_,
                             .enabled = enabled_,
                             .operator_files = custom::loaded_files()});
        outputs_.check(files);
        const CompiledModel package = read_package({as_bytes(content)}, blob_);
        write_output(blob_, content);
        tell(fmt::format("wrote {}, in {}; it holds no machine code, so it is for the simulator only",
                         blob_ == "-" ? "the package" : terminal_safe(blob_),
                         counted(std::ssize(package.parts), "part")));
        log_message(placement_table(package, false));
    }

    const CLI::App& command_;
    WorkloadChoice model_;
    std::string management_ = "full", refusals_path_;
    std::vector<std::string> disabled_, enabled_, pins_;
    std::optional<double> min_ops_per_byte_;
    std::optional<std::string> level_;
    bool ablate_ = false, list_passes_ = false, package_ = false;
    Outputs outputs_;
    const std::string& blob_;
};

}  // namespace

Action compile_command(CLI::App& command) { return make_action<CompileCommand>(command); }

}  // namespace vpu
