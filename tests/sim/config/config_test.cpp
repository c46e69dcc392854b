#include "sim/input/config.h"

#include <catch2/catch.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "models/support/error.h"
#include "sim/input/built_in_yaml.h"
#include "sim/io/text_file.h"
#include "support/scratch_folder.h"

namespace vpu {
namespace {

using Catch::Contains;

struct Chip {
    double clock_mhz = 0;
    int lanes = 0;
    bool sparse = false;
    std::string name;

    ParameterTable table() {
        ParameterTable rows;
        rows.add("dpu.clock_mhz", clock_mhz, 1, 1e4, "the clock");
        rows.add("name", name, "the name");
        rows.add("dpu.array.lanes", lanes, 1, 64, "lanes side by side");
        rows.add("dpu.sparse", sparse, "skips zeros");
        return rows;
    }

    bool operator==(const Chip&) const = default;
};

struct ConfigFixture {
    ScratchFolder folder;

    ConfigFixture() {
        folder.write("base.yaml",
                     "name: base\ndpu:\n  clock_mhz: 100\n  sparse: true\n  array: {lanes: 4}\n");
    }

    Chip load(std::string_view text, const std::vector<std::string>& overrides = {}) const {
        folder.write("my.yaml", text);
        Chip chip;
        read_config({"my.yaml", overrides}, chip.table());
        return chip;
    }

    /// The text starts on line 2.
    Chip extend(const std::string& text) const { return load("extends: base.yaml\n" + text); }
};

}  // namespace

TEST_CASE_METHOD(ConfigFixture, "a file overrides what it extends, and --set overrides both") {
    folder.write("sub/middle.yaml", "extends: ../base.yaml\ndpu.clock_mhz: 200\nname: middle\n");
    const Chip chip = load("format: 1\nextends: sub/middle.yaml\nname: top\ndpu.array.lanes: 8\n",
                           {"dpu.array.lanes=16", "DPU.sparse = off"});
    CHECK(chip == Chip{200, 16, false, "top"});
}

TEST_CASE_METHOD(ConfigFixture, "a config reads the same however it was typed") {
    const std::string text =
        GENERATE("dpu:\n  clock_mhz: 1.5", "dpu.clock_mhz: 1,5  \r\n", "DPU:\r  Clock-MHz: '1.5'",
                 "dpu.clock_mhz:\t1.5\t# slow\n", "dpu:\n  array:\n  clock_mhz: 15e-1\n");
    CAPTURE(text);
    CHECK(extend(text).clock_mhz == 1.5);
}

TEST_CASE_METHOD(ConfigFixture, "a bad value is refused with file, line and key") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"dpu:\n  clok_mhz: 1",
         "my.yaml:3: unknown key 'dpu.clok_mhz'; the nearest valid key is 'dpu.clock_mhz'"},
        {"dup:\n  sparse: no", "my.yaml:3: unknown key 'dup.sparse'; the nearest valid key is 'dpu.sparse'"},
        {"extend: x", "my.yaml:2: unknown key 'extend'; the nearest valid key is 'extends'"},
        {"dpu.clock_mhz: fast", "my.yaml:2: dpu.clock_mhz must be a number, not 'fast'"},
        {"dpu.clock_mhz: .nan", "my.yaml:2: dpu.clock_mhz must be a number, not '.nan'"},
        {"dpu.clock_mhz:", "my.yaml:2: dpu.clock_mhz must be a number, but is empty"},
        {"dpu.clock_mhz: {a: 1}", "my.yaml:2: dpu.clock_mhz must be a number, not a section of keys"},
        {"dpu.clock_mhz: 0", "my.yaml:2: dpu.clock_mhz must be between 1 and 10000, not 0"},
        {"dpu.array.lanes: 1.5", "my.yaml:2: dpu.array.lanes must be a whole number, not 1.5"},
        {"dpu.sparse: 2", "my.yaml:2: dpu.sparse must be true or false, not '2'"},
        {"dpu.sparse: no\ndpu: {sparse: no}", "my.yaml:3: dpu.sparse is given twice, first at my.yaml:2"},
        {"dpu:\n  sparse:no",
         "my.yaml:2: dpu must be made of 'key: value' lines, not 'sparse:no': put a colon "
         "and a blank after each key"},
        {"format: 2\nnew_key: 1", "my.yaml:2: format 2 needs a newer vpu-sim; this one reads format 1"},
    }));
    CHECK_THROWS_WITH(extend(text), message);
}

TEST_CASE_METHOD(ConfigFixture, "a bad --set is refused") {
    const auto set = [&](const std::string& assignment) { load("extends: base.yaml", {assignment}); };
    CHECK_THROWS_WITH(set("sparse=no"), "--set: unknown key 'sparse'; the nearest valid key is 'dpu.sparse'");
    CHECK_THROWS_WITH(set("dpu.clock_mhz=nan"), "--set: dpu.clock_mhz must be a number, not 'nan'");
    CHECK_THROWS_WITH(set("dpu.array.lanes=65"), "--set: dpu.array.lanes must be between 1 and 64, not 65");
    CHECK_THROWS_WITH(set("dpu.clock_mhz"), "--set takes KEY=VALUE, not 'dpu.clock_mhz'");
}

TEST_CASE_METHOD(ConfigFixture, "an incomplete file is told to extend a config") {
    CHECK_THROWS_WITH(load("name: x"),
                      Contains("my.yaml leaves dpu.clock_mhz and 2 more unset: add 'extends"));
}

TEST_CASE_METHOD(ConfigFixture, "extends cannot dangle, circle or go on for ever") {
    CHECK_THROWS_WITH(load("extends: 9999"),
                      Contains("my.yaml:1: '9999' is neither a file") && Contains(built_in_configs().back()));
    folder.write("other.yaml", "extends: ./my.yaml");
    CHECK_THROWS_WITH(load("extends: other.yaml"), Contains("other.yaml:1: extends leads in a circle"));
    for (int i = 0; i < 20; ++i)
        folder.write(fmt::format("{}.yaml", i), fmt::format("extends: {}.yaml", i + 1));
    CHECK_THROWS_WITH(load("extends: 0.yaml"), Contains("more than 16 configs"));
}

TEST_CASE_METHOD(ConfigFixture, "a printed config reads back exactly") {
    Chip chip{1000.0 / 3, 7, true, "a \"b\"\n#\\ null"};
    const std::string printed = config_to_yaml(chip.table());
    CHECK(load(printed) == chip);
    CHECK_THAT(printed, Contains("# lanes side by side (1 to 64)\n"));
}

TEST_CASE("every platform file is built in") {
    std::set<std::string> stems;
    for (const auto& file : std::filesystem::directory_iterator(VPU_SIM_SOURCE_DIR "/configs/platforms")) {
        if (file.path().extension() == ".yaml") stems.insert(file.path().stem());
    }
    CHECK(built_in_configs() == std::vector(stems.begin(), stems.end()));
}

TEST_CASE("a built-in file reads as it does in YAML") {
    using Values = std::map<std::string, std::string>;
    const std::function<void(const YamlNode&, Values&)> collect = [&](const YamlNode& node, Values& values) {
        if (node.kind() == YamlNode::Kind::scalar) return void(values[node.path()] = node.text());
        for (const YamlNode& entry : node.entries()) collect(entry, values);
    };
    std::vector<std::string> paths{VPU_SIM_SOURCE_DIR "/configs/common.yaml"};
    for (const std::string& name : built_in_configs())
        paths.push_back(VPU_SIM_SOURCE_DIR "/configs/platforms/" + name + ".yaml");
    for (const std::string& path : paths) {
        Values built_in, parsed;
        collect(parse_built_in(read_text_file(path, 1 << 20), path), built_in);
        collect(YamlNode::read_file(path), parsed);
        CHECK(built_in == parsed);
    }
}

}  // namespace vpu
