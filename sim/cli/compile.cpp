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
#include "sim/io/output.h"
#include "sim/io/user_text.h"
#include "sim/report/contents.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

class CompileCommand {
public:
    explicit CompileCommand(CLI::App& command)
        : blob_(outputs_.add(command, "-o,--output", "the blob, or a package if the name ends in .vpkg")) {
        command.add_option("MODEL", source_.path, "An ONNX model, float or quantised as QDQ");
        add_config_options(command, config_);
        command.add_option("--tiles", tiles_, "Tiles to use (default: 4, or as many as your config sets)")
            ->check(CLI::Range(1, compiler::most_tiles));
        command.add_option("--management", management_, "Workload management (default: full)")
            ->transform(CLI::IsMember({"partial", "full"}, CLI::ignore_case));
        add_shape_option(command, source_.shapes);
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
            "A package leaves to the CPU what the NPU cannot run. "
            "The blob holds no SHAVE machine code, so it is for the simulator only.");
    }

    ExitStatus operator()() const {
        if (list_passes_) {
            write_output("-", passes_text());
            return ExitStatus::fine;
        }
        const bool prints = level_ || ablate_;
        if (source_.path.empty()) refuse("MODEL is required (see --help)");
        if (blob_.empty() && !prints) refuse("compile needs -o BLOB, --dump or --ablate (see --help)");
        if (outputs_.takes_stdout() && prints)
            refuse("the blob and the text cannot both go to standard output");
        outputs_.check({source_.path, config_.name_or_file});

        const compiler::PassChoice passes = compiler::parse_passes(disabled_, enabled_);
        compiler::Target target = compiler::choose_target(config_, tiles_);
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
                                                                       source_, target, passes)));
        if (ablate_) write_output("-", ablation_text(compiler::ablate(source_, target, passes), passes));
        if (!blob_.empty()) write_blob(target, passes);
        return ExitStatus::fine;
    }

private:
    void write_refusals(const compiler::Refusal& refusal) const {
        if (refusals_path_.empty()) return;
        nlohmann::json nodes = nlohmann::json::array();
        for (const auto& [name, type, reason] : refusal.nodes)
            nodes.push_back({{"node", name}, {"type", type}, {"reason", reason}});
        write_output(refusals_path_, nodes.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    }

    void write_blob(const compiler::Target& target, const compiler::PassChoice& passes) const {
        try {
            const compiler::LoweredModel model = compiler::lower_model(source_, passes);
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
        const auto [content, files] = compile_package({.model_path = source_.path,
                                                       .shapes = compiler::parse_shapes(source_.shapes),
                                                       .pins = pins_,
                                                       .min_ops_per_byte = min_ops_per_byte_,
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

    compiler::Source source_;
    ConfigChoice config_;
    std::optional<int> tiles_;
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
