#include <fmt/core.h>

#include <cmath>

#include "sim/io/csv_writer.h"
#include "sim/io/user_text.h"
#include "sim/report/contents.h"
#include "sim/report/document.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

constexpr int weights_schema = 1;

std::string element_name(DataType element) {
    return std::string(element == DataType::unknown ? "" : name(element));
}

std::string size_key(WeightCodec codec) { return fmt::format("{}_bytes", name(codec)); }

TextRow table_row(const WeightSizes& sizes) {
    TextRow row{sizes.name, sizes.type, element_name(sizes.element), std::to_string(sizes.bytes),
                sizes.sparsity ? fmt::format("{:.1f}%", 100 * *sizes.sparsity) : "-"};
    for (const std::uint64_t bytes : sizes.compressed_bytes) {
        row.push_back(std::to_string(bytes));
        row.push_back(sizes.bytes == 0 ? "-"
                                       : fmt::format("{:.1f}%", 100.0 * static_cast<double>(bytes) /
                                                                    static_cast<double>(sizes.bytes)));
    }
    return row;
}

void add_sizes(const WeightSizes& sizes, Document& json) {
    json["bytes"] = sizes.bytes;
    json["sparsity"] = or_null(sizes.sparsity);
    for (std::size_t i = 0; i < weight_codecs.size(); ++i)
        json[size_key(weight_codecs.at(i))] = sizes.compressed_bytes.at(i);
}

}  // namespace

std::string weights_table(const WeightReport& report) {
    constexpr auto figure = Column::Kind::number;
    std::vector<Column> columns{
        {"Layer"}, {"Type", Column::Kind::text, 16}, {"Element"}, {"Bytes", figure}, {"Zeros", figure}};
    for (const WeightCodec codec : weight_codecs) {
        columns.push_back({std::string(name(codec)), figure});
        columns.push_back({"Size", figure});
    }
    std::vector<TextRow> rows;
    rows.reserve(report.layers.size() + 1);
    for (const WeightSizes& layer : report.layers) rows.push_back(table_row(layer));
    rows.push_back(table_row(report.total));

    std::string text = fmt::format("Weights of {}, for NPU {}\n\n{}", terminal_safe(report.path),
                                   number(report.platform), lay_out(columns, rows));
    for (const std::string& notice : report.notices) text += wrapped("Note: ", notice);
    return text;
}

std::string weights_json(const WeightReport& report) {
    Document json{{"schema", weights_schema},
                  {"platform", std::to_string(number(report.platform))},
                  {"total", Document::object()},
                  {"layers", Document::array()},
                  {"notices", report.notices}};
    add_sizes(report.total, json["total"]);
    for (const WeightSizes& layer : report.layers) {
        Document row{{"name", layer.name}, {"type", layer.type}, {"element", element_name(layer.element)}};
        add_sizes(layer, row);
        json["layers"].push_back(std::move(row));
    }
    return json_document(std::move(json));
}

std::string weights_csv(const WeightReport& report) {
    CsvWriter csv;
    csv.cells({"name", "type", "element", "bytes", "sparsity"});
    for (const WeightCodec codec : weight_codecs) csv.text(size_key(codec));
    csv.end_row();
    for (const WeightSizes& layer : report.layers) {
        csv.text(terminal_safe(layer.name)).text(terminal_safe(layer.type)).text(element_name(layer.element));
        csv.number(static_cast<double>(layer.bytes), 0).number(layer.sparsity.value_or(NAN), 6);
        for (const std::uint64_t bytes : layer.compressed_bytes) csv.number(static_cast<double>(bytes), 0);
        csv.end_row();
    }
    return csv.str();
}

}  // namespace vpu
