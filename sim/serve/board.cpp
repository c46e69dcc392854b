#include "sim/serve/board.h"

#include "models/custom_operators/invocation.h"
#include "sim/input/parameters.h"
#include "sim/input/schedule.h"
#include "sim/io/naming.h"
#include "sim/io/user_text.h"
#include "sim/serve/board_blob.h"
#include "sim/session/package_run.h"

namespace vpu {
namespace {

void refuse_custom_operators(const Blob& blob) {
    if (!blob.is_from_reference_compiler()) return;  // a chip may run what we cannot decode
    const Schedule schedule = read_schedule(blob);
    for (const ScheduledTask& task : schedule.tasks) {
        if (const std::string_view name = custom::operator_of(task.event); !name.empty())
            refuse("it has the custom operator {}, which only a simulator can run", printable_name(name));
    }
}

/// The reference compiler's blobs hold no machine code, so they suit only a virtual NPU like their own.
bool takes_own_blob(const Board& board, const Part& part) {
    return board.is_virtual && std::to_string(number(part.blob->platform)) == board.platform &&
           part.blob->tiles <= board.tiles;
}

Blob blob_from_stand_in(const Part& part, const Board& board) {
    if (!part.onnx) {
        refuse("Intel's compiler must compile it for this board, and it has no stand-in to compile, since {}",
               part.no_stand_in.empty() ? "one of its nodes is pinned to the NPU"
                                        : printable_name(part.no_stand_in));
    }
    const NpuParameters chip = load_parameters(config_of(board));
    return load_blob(compile_onnx(part.onnx->bytes, {chip.platform, chip.tiles}), "its blob");
}

/// Of parts that run one after another.
void add_part_times(BoardTimes& sum, const BoardTimes& part) {
    for (double BoardTimes::*time :
         {&BoardTimes::median_us, &BoardTimes::least_us, &BoardTimes::mean_us, &BoardTimes::most_us})
        sum.*time += part.*time;
    sum.range_us = {sum.range_us[0] + part.range_us[0], sum.range_us[1] + part.range_us[1]};
    sum.iterations = sum.iterations == 0 ? part.iterations : std::min(sum.iterations, part.iterations);
}

/// For each part; null on the CPU.
std::vector<std::shared_ptr<Blob>> blobs_for(const Board& board, const CompiledModel& package) {
    std::vector<std::shared_ptr<Blob>> blobs;
    for (const Part& part : package.parts) {
        blobs.push_back(naming(fmt::format("{}: part {}", package.path, blobs.size()), [&] {
            if (part.on_npu()) refuse_custom_operators(*part.blob);
            return !part.on_npu() || takes_own_blob(board, part)
                       ? part.blob
                       : std::make_shared<Blob>(blob_from_stand_in(part, board));
        }));
    }
    return blobs;
}

BoardResult run_package_on_board(RemoteServer& server, const Request& request) {
    const CompiledModel& package = request.workload.model;
    BoardResult whole{.board = server.board().value(), .times = {.requests = request.options.requests}};
    whole.part_us.resize(package.parts.size());
    const std::vector<std::shared_ptr<Blob>> blobs = blobs_for(whole.board, package);
    double period_s = 0;
    const auto run_part = [&](std::size_t number, const std::optional<TensorRequest>& tensors) {
        Blob& blob = *blobs[number];
        blob.path = "its blob";  // the part's own name leads every refusal
        // As in a simulation, latencies are those of a part alone.
        BoardResult alone =
            run_blob_on_board(server, blob, {.iterations = request.options.iterations}, tensors);
        const BoardTimes loaded = request.options.requests == 1
                                      ? alone.times
                                      : run_blob_on_board(server, blob, request.options, tensors).times;
        period_s += 1 / loaded.throughput_fps;
        whole.times.requests = loaded.requests;
        whole.part_us[number] = alone.times.median_us;
        add_part_times(whole.times, alone.times);
        for (const std::string& notice : alone.notices) note_once(whole.notices, notice);
        if (&blob != package.parts[number].blob.get())
            note_once(whole.notices, "Intel's compiler made the NPU's parts anew, from their stand-ins.");
        return std::move(alone.outputs);
    };

    Result here =
        run_package({request.workload, {.threads = request.options.threads}, request.tensors}, run_part);
    if (!here.stall.empty()) refuse("{}: a schedule stalls ({})", package.path, here.stall.front());
    whole.times.throughput_fps = period_s > 0 ? 1 / period_s : 0;
    for (std::size_t number = 0; number < blobs.size(); ++number) {
        if (const auto time = here.parts[number].time; time && !blobs[number])
            whole.part_us[number] = to_us(*time);
    }
    if (here.is_measured()) {
        whole.cpu_us = to_us(here.cpu_time());
        whole.copies_us = to_us(here.copy_time());
    }
    whole.outputs = std::move(here.outputs);
    if (const auto& values = here.analysis().values) whole.output_summaries = values->outputs;
    whole.notices.insert(whole.notices.begin(), here.notices.begin(), here.notices.end());
    return whole;
}

}  // namespace

ConfigChoice config_of(const Board& board) {
    // Any other name would be taken for a path.
    if (std::ranges::count(built_in_configs(), board.platform) == 0)
        refuse("the board has NPU {}, and only {} are supported", printable_name(board.platform),
               platform_list());
    return {board.platform, {fmt::format("tiles={}", board.tiles)}};
}

Workload open_for_board(WorkloadChoice choice, const Board& board) {
    if (choice.names_scenario() || choice.names_folder())
        refuse("{}: only a simulator runs a scenario or a language model, and not a board", choice.path);
    if (!choice.config.overrides.empty()) refuse("--set is for a simulator, and the target is a board");
    const std::string config = choice.chosen_config().name_or_file;
    if (!config.empty() && std::to_string(choice.chip_for_source().platform) != board.platform) {
        refuse("{} is for NPU {}, and the board has NPU {}",
               (choice.config.name_or_file.empty() ? "--platform " : "--config ") + config,
               choice.chip_for_source().platform, printable_name(board.platform));
    }
    const bool names_chip = !config.empty() && config != board.platform;
    if (!choice.is_to_be_compiled()) {
        if (names_chip) refuse("the chip {} is for a simulator, and the target is a board", config);
        choice.config = {};
        choice.platform.clear();
    } else if (!names_chip) {
        choice.config = config_of(board);
    }
    Workload workload = open_workload(choice);
    if (workload.model.plan)
        refuse("{}: a board runs one blob of a model of NPUW at a time; pass --blob N", choice.path);
    if (names_chip) {
        workload.model.blobs().front()->notices.push_back(
            fmt::format("The chip {} only chose the platform and the tiles to compile for.", config));
    }
    return workload;
}

BoardResult run_on_board(RemoteServer& server, const Request& request) {
    if (request.workload.model.is_package) return run_package_on_board(server, request);
    Blob& blob = *request.workload.model.blobs().front();
    naming(blob.path, [&] { refuse_custom_operators(blob); });
    BoardResult result = run_blob_on_board(server, blob, request.options, request.tensors);
    result.notices.insert(result.notices.begin(), blob.notices.begin(), blob.notices.end());
    return result;
}

}  // namespace vpu
