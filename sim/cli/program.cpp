#include "sim/cli/program.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "models/shave/kernel_table.h"
#include "models/support/error.h"
#include "sim/cli/command.h"
#include "sim/cli/operator_options.h"
#include "sim/input/kernels/kernel_file.h"
#include "sim/serve/server.h"

namespace vpu {
namespace {

struct Command {
    const char* name;
    const char* summary;
    Action (*declare)(CLI::App&);
};

constexpr Command commands[] = {
    // NOLINT(*-avoid-c-arrays): sized by its rows
    {"run", "Simulate a model, a blob, a package or a scenario, and show where its time goes", run_command},
    {"tune", "Find the options of Intel's compiler that suit a model best", tune_command},
    {"llm", "Time a language model's first token and each later one, as OpenVINO GenAI runs it", llm_command},
    {"exec", "Run a program that sees the simulator as OpenVINO's device NPU", exec_command},
    {"diff", "Compare two runs, reports or Intel traces, by layer and by output", diff_command},
    {"kpi", "Check a suite of runs against their baselines and budgets", kpi_command},
    {"deploy", "Simulate an application: models, PEs, host stages and arrivals", deploy_command},
    {"sweep", "Simulate over lists or ranges of config keys, on all cores", sweep_command},
    {"cost", "Time the networks, DPU variants or DMA transfers of a CSV file", cost_command},
    {"calibrate", "Fit a config to a real chip, or to rows of measurements", calibrate_command},
    {"inspect", "Show a blob's versions, tensors, sections and descriptors", inspect_command},
    {"weights", "Show each layer's weights: size, sparsity and size under each codec", weights_command},
    {"check", "Look for deadlocks and races under every timing", check_command},
    {"compile", "Compile a model into a blob, with the reference compiler or with Intel's", compile_command},
    {"serve", "Run blobs and packages for remote clients, on the simulator or on a real NPU", serve_command},
    {"operators", "List the custom operators of a .py file or a plug-in", operators_command},
    {"learn-kernels", "Learn the SHAVE kernels of a release of Intel's compiler", learn_kernels_command},
    {"doctor", "Show what this machine lacks, and the commands that fix it", doctor_command},
    {"config", "List the built-in chips, or print one with all its parameters", config_command},
};

int fail(std::string_view message) {
    tell(message);
    return static_cast<int>(ExitStatus::bad_input);
}

bool is_served_job(const CLI::App& program) {
    return program.got_subcommand("run") && program.get_subcommand("run")->count("--uploaded-as") > 0;
}

/// Python names itself, since it may be ended in a thread that cannot clean up after it.
void end_with_caller() {
    const char* caller = std::getenv("VPU_SIM_CALLER");
    if (caller == nullptr || caller != std::to_string(getppid())) return;
    std::signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

}  // namespace

int run_program(int argc, char** argv) {
    // A closed pipe is then an error of the write, which cleans up after itself.
    std::signal(SIGPIPE, SIG_IGN);
    end_with_caller();
    setenv("ORT_DISABLE_TELEMETRY", "1", 0);  // for ONNX Runtime, in every process that this one starts
    use_learned_kernels(read_learned_kernels);

    CLI::App program("A cycle-approximate simulator of Intel's NPU.", "vpu-sim");
    program.set_version_flag("--version", "vpu-sim " VPU_SIM_VERSION);
    program.footer("Exit status: 0 fine, 1 a finding, 2 bad input or usage.");
    program.require_subcommand(0, 1);
    std::map<const CLI::App*, Action> actions;
    for (const Command& command : commands) {
        CLI::App* options = program.add_subcommand(command.name, command.summary);
        // Declaring every command's options would be a noticeable part of a short run.
        if (std::ranges::count(std::span(argv, argc), std::string_view(command.name)) == 0) continue;
        actions[options] = command.declare(*options);
        if (takes_operators(command.name)) actions[options] = with_operators(*options, actions[options]);
        actions[options] = with_log(*options, actions[options]);
    }

    try {
        program.parse(argc, argv);
        if (program.get_subcommands().empty()) return fail("a command is needed\n\n" + program.help());
        return static_cast<int>(actions.at(program.get_subcommands().front())());
    } catch (const CLI::Success& request) {
        return program.exit(request);
    } catch (const CLI::ParseError& error) {
        return fail(std::string(error.what()) + " (see --help)");
    } catch (const HostFault& error) {
        const int status = fail(error.what());
        return is_served_job(program) ? host_fault_status : status;
    } catch (const BadInput& error) {
        return fail(error.what());
    } catch (const std::bad_alloc&) {
        return fail("out of memory");
    }
}

}  // namespace vpu
