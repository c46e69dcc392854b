#include "sim/serve/probing.h"

#include <algorithm>
#include <array>

#include "sim/input/parameters.h"
#include "sim/io/csv_writer.h"
#include "sim/io/progress.h"
#include "sim/serve/board.h"
#include "sim/study/probes.h"

namespace vpu {
namespace {

/// A probe's measurements lie far apart, so that a burst of other work on the board spoils only one.
constexpr std::size_t passes = 3;

struct ProbeRun {
    std::string name;
    int requests = 1;
    Workload workload;
    std::array<double, passes> figures{};

    [[nodiscard]] bool is_latency() const { return requests == 1; }
};

Workload open_probe(Probes& probes, const std::string& name, const Board& board) {
    const NpuParameters chip = load_parameters(config_of(board));
    Workload workload = open_for_board({probes.blob(name, {chip.platform, chip.tiles})}, board);
    workload.model.blobs().front()->path = std::string(probe_prefix) + name;
    return workload;
}

std::string rows_of(const std::vector<ProbeRun>& runs, const Board& board) {
    CsvWriter csv;
    csv.cells({"blob", "metric", "value", "unit", "requests", "statistic", "spread_percent", "harness",
               "platform", "tiles", "cpu", "os", "device", "driver", "openvino", "note"})
        .end_row();
    for (const ProbeRun& run : runs) {
        auto figures = run.figures;
        std::ranges::sort(figures);
        // A latency is a median already. A throughput is a mean, which every stall of the host lowers.
        const double figure = run.is_latency() ? figures[passes / 2] : figures.back();
        csv.text(std::string(probe_prefix) + run.name).text(run.is_latency() ? "latency" : "throughput");
        csv.number(figure, 2).text(run.is_latency() ? "us" : "fps").number(run.requests);
        csv.text(run.is_latency() ? "median" : "mean")
            .number(100 * (figures.back() - figures.front()) / figure, 1);
        csv.text("benchmark_app").cells({board.platform}).number(board.tiles);
        csv.text(board.cpu).text(board.os).text(board.name).text(board.driver).text(board.openvino);
        csv.text(board.is_virtual ? "of a virtual NPU: simulated, and not silicon" : "").end_row();
    }
    return csv.str();
}

}  // namespace

std::string measure_probes(RemoteServer& server) {
    const Board& board = server.board().value();
    Probes probes;
    std::vector<ProbeRun> runs;
    for (const auto& [name, loads] : probes.plan()) {
        for (const int requests : loads) runs.push_back({name, requests});
    }
    ProgressBar progress("measurements");
    for (std::size_t done = 0; done < passes * runs.size(); ++done) {
        progress.show(done, passes * runs.size());
        ProbeRun& run = runs[done % runs.size()];
        if (done < runs.size()) run.workload = open_probe(probes, run.name, board);
        const BoardTimes times = run_on_board(server, {run.workload, {.requests = run.requests}}).times;
        run.figures[done / runs.size()] = run.is_latency() ? times.median_us : times.throughput_fps;
    }
    return rows_of(runs, board);
}

}  // namespace vpu
