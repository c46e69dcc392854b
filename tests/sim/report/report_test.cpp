#include <catch2/catch.hpp>
#include <sstream>

#include <nlohmann/json.hpp>
#include "sim/analysis/test_schedule.h"
#include "sim/io/csv_reader.h"
#include "sim/io/user_text.h"
#include "sim/report/report.h"

namespace vpu {
namespace {

using Catch::Contains;

/// A chain of convolutions, with 3 us of firmware and 5 us of framework around it.
struct Example : TestSchedule {
    explicit Example(int layers) {
        add_chain(layers);
        InferenceEvent& inference = run.timeline.inference;
        inference.submitted = device_start - from_us(3);
        inference.completed += from_us(5);
        inference.host = {{"kernel driver", Level::firmware, inference.submitted, device_start},
                          {"framework", Level::end_to_end, inference.device_end, inference.completed}};
    }

    template <typename Format>
    [[nodiscard]] std::string as(Format format) {
        const Request request{{model_borrowing(blob)}};
        const BlobResult own{run, analysis()};
        return format(
            Report{request, {.parts = {{.npu = own}}, .notices = own.analysis.notices, .stall = run.stall}});
    }
    [[nodiscard]] std::string table(bool all = false) {
        return as([&](const Report& report) { return to_table(report, all); });
    }
    [[nodiscard]] nlohmann::json json() { return nlohmann::json::parse(as(to_json)); }
    [[nodiscard]] CsvTable csv() { return CsvTable::parse(as(to_csv), "report"); }
};

TEST_CASE("the JSON report has the three levels, and times from the device's start") {
    const nlohmann::json report = Example(1).json();
    CHECK(report["schema"] == 1);
    CHECK(report["blob"]["platform"] == "4000");
    CHECK(report["blob"]["compiler_estimate_us"].is_null());
    CHECK(report["latency_us"] == nlohmann::json{{"device", 6}, {"firmware", 9}, {"end_to_end", 14}});
    CHECK(report["counts"] ==
          nlohmann::json{{"dma", 4}, {"dpu_invariants", 1}, {"dpu_variants", 1}, {"shave", 0}});
    CHECK(report["layers"][2]["start_us"] == 2);
    CHECK(report["layers"][2]["end_us"] == 5);
    CHECK(report["layers"][2]["mac_use_percent"] == 50);
}

TEST_CASE("the CSV report says what the JSON report says") {
    Example example(3);
    const nlohmann::json layers = example.json()["layers"];
    const CsvTable csv = example.csv();
    REQUIRE(csv.rows().size() == layers.size());
    for (std::size_t row = 0; row < layers.size(); ++row) {
        for (const std::string& column : csv.header()) {
            const nlohmann::json& value = layers[row].at(column);
            if (value.is_number()) CHECK(csv.rows()[row].number(column) == value);
            if (value.is_string()) CHECK(csv.rows()[row].text(column) == value.get<std::string>());
        }
    }
}

TEST_CASE("a long table shows its largest rows, sums the rest and says how to see all") {
    Example example(40);
    CHECK_THAT(example.table(), Contains("23 other rows") && Contains(" 63.0 ") && Contains("--all"));
    CHECK_THAT(example.table(true), Contains("#40") && !Contains("other rows"));
}

TEST_CASE("the table itemises each level, and says how to get real names") {
    CHECK_THAT(Example(1).table(), Contains("start-up 1.0 + input 1.0 + layers 3.0 + output 1.0") &&
                                       Contains("device + kernel driver 3.0") &&
                                       Contains("firmware + framework 5.0") && Contains("--profile"));
}

TEST_CASE("the table shows long names whole") {
    Example example(1);
    const std::string name = "model.encoder.layer.11.attention.output.dense/aten::linear/MatMul";
    example.blob.names.dpu = {{.layer = name, .type = "MatMul"}};
    CHECK_THAT(example.table(), Contains('\n' + name + '\n'));
}

TEST_CASE("no name breaks a report") {
    const std::string name = GENERATE(as<std::string>(), "\x1b[2J\n\"a\",b", "cut\xe2\x82",
                                      "\xc2\x9b"
                                      "2J",
                                      std::string(5000, 'x'), "=1+1");
    Example example(1);
    example.blob.names.dpu = {{.layer = name, .type = name}};
    example.blob.path = name;
    example.run.notices = {name};

    CHECK(example.json()["layers"][2]["name"] == valid_utf8(name));
    CHECK(example.csv().rows().size() == 4);
    std::istringstream table(example.table());
    for (std::string line; std::getline(table, line);) {
        CHECK(line == terminal_safe(line));
        CHECK((display_width(line) <= 110 || line == name));
    }
}

TEST_CASE("text is escaped and shortened by whole characters") {
    CHECK(valid_utf8("é\xff\n") == "é\\xff\n");
    CHECK(terminal_safe("é\xff\n") == "é\\xff\\x0a");
    CHECK(shortened("encoder/layer.11", 16) == "encoder/layer.11");
    CHECK(shortened("encoder/layer.11", 10) == "enco..r.11");
    CHECK(shortened("卷积卷积卷积层", 9) == "卷..积层");
}

}  // namespace
}  // namespace vpu
