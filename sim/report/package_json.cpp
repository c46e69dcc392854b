#include "sim/report/contents.h"
#include "sim/report/json.h"

namespace vpu {
namespace {

Document part_json(const CompiledModel& package, std::size_t number) {
    const Part& part = package.parts[number];
    return {{"part", number},
            {"device", device_name(part.on_npu())},
            {"nodes", package.node_count(number)},
            {"operators", package.operators_of(number)},
            {"macs", part.macs},
            {"inputs", part.inputs},
            {"outputs", part.outputs}};
}

Document timed_part_json(const Report& report, std::size_t number) {
    const PartResult& part = report.result.parts[number];
    const auto copies = [&](const Copies& made) {
        return Document{
            {"bytes", made.bytes},
            {"measured_us", report.result.is_measured() ? Document(to_us(made.time)) : Document()}};
    };
    Document row = part_json(report.model(), number);
    row.update({{"time", part.npu ? "simulated" : "measured"},
                {"start_us", to_us(part.start)},
                {"time_us", part.time ? Document(to_us(*part.time)) : Document()}});
    if (part.npu) {
        row.update({{"latency_us", latencies_json(part.npu->analysis.latencies)},
                    {"latency_items", latency_items_json(part.npu->run, part.npu->analysis)},
                    {"copies_in", copies(part.in)},
                    {"copies_out", copies(part.out)}});
    }
    return row;
}

Document ports_json(const std::vector<ModelPort>& ports) {
    Document rows = Document::array();
    for (const ModelPort& port : ports)
        rows.push_back({{"name", port.name}, {"type", name(port.type)}, {"shape", or_null(port.shape)}});
    return rows;
}

Document nodes_json(const CompiledModel& package) {
    Document rows = Document::array();
    for (const PlacedNode& node : package.nodes) {
        rows.push_back({{"name", node.name},
                        {"type", node.type},
                        {"device", device_name(node.on_npu)},
                        {"part", or_null(node.part)},
                        {"runs", node.runs},
                        {"reason", node.on_npu ? Document() : Document(node.reason)},
                        {"macs", or_null(node.macs)}});
    }
    return rows;
}

}  // namespace

Document package_heading(const CompiledModel& package) {
    return {{"path", package.path}, {"model", package.source_name}};
}

Document package_fields(const Report& report) {
    const Result& result = report.result;
    const Document measured{{"cpu", to_us(result.cpu_time())}, {"copies", to_us(result.copy_time())}};
    Document parts = Document::array();
    for (std::size_t part = 0; part < result.parts.size(); ++part)
        parts.push_back(timed_part_json(report, part));
    return {{"requests", report.request.options.requests},
            {"measured_us", result.is_measured() ? measured : Document()},
            {"total_us", result.is_measured() ? Document(to_us(result.total_time())) : Document()},
            {"measured_throughput_fps", or_null(result.measured_throughput_fps)},
            {"npu_mac_percent", or_null(report.model().npu_mac_percent())},
            {"parts", std::move(parts)},
            {"nodes", nodes_json(report.model())}};
}

Document package_fields(const BoardReport& report) {
    const auto& [package, result] = report;
    const Document on_client{{"cpu", or_null(result.cpu_us)}, {"copies", or_null(result.copies_us)}};
    Document parts = Document::array();
    for (std::size_t part = 0; part < package.parts.size(); ++part) {
        parts.push_back(part_json(package, part));
        parts.back().update({{"time", "measured"}, {"time_us", or_null(result.part_us[part])}});
    }
    return {{"measured_us", result.cpu_us ? on_client : Document()},
            {"total_us", or_null(result.total_us())},
            {"npu_mac_percent", or_null(package.npu_mac_percent())},
            {"parts", std::move(parts)},
            {"nodes", nodes_json(package)}};
}

std::string package_contents_json(const CompiledModel& package) {
    return json_document(
        {{"schema", report_schema},
         {"package", package_heading(package)},
         {"chip", {{"platform", package.chip.name_or_file}, {"set", package.chip.overrides}}},
         {"npu_mac_percent", or_null(package.npu_mac_percent())},
         {"notices", package.notices},
         {"inputs", ports_json(package.inputs)},
         {"outputs", ports_json(package.outputs)},
         {"nodes", nodes_json(package)}},
        "parts", package.parts.size(), [&](std::size_t part) { return part_json(package, part); });
}

}  // namespace vpu
