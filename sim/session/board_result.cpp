#include "sim/session/board_result.h"

#include "sim/io/json.h"

namespace vpu {

Board read_board(const Json& board) {
    return {board.at("name"),     board.at("platform"), board.at("cpu"),   board.at("os"),
            board.at("openvino"), board.at("driver"),   board.at("tiles"), board.at("virtual")};
}

BoardResult read_board_report(const Json& report) {
    const auto spread = [&](const char* key) {
        return figure_at(report.at("latency_spread_us").at(key), "end_to_end");
    };
    BoardResult result{
        .board = read_board(report.at("board")),
        .times = {figure_at(report.at("latency_us"), "end_to_end"), spread("least"), spread("mean"),
                  spread("most"), report.at("range_us").at("end_to_end"), figure_at(report, "throughput_fps"),
                  report.at("requests"), report.at("iterations")},
        .notices = report.value("notices", std::vector<std::string>())};
    for (const Json& row : list_at(report, "layers")) {
        result.layers.push_back({row.at("name"), row.at("type"), row.at("engine"),
                                 figure_at(row, "latency_us"), figure_at(row, "busy_us")});
    }
    if (const Json on_client = report.value("measured_us", Json()); !on_client.is_null()) {
        result.cpu_us = figure_at(on_client, "cpu");
        result.copies_us = figure_at(on_client, "copies");
    }
    return result;
}

}  // namespace vpu
