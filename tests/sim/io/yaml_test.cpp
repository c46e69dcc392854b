#include "sim/io/yaml.h"

#include <catch2/catch.hpp>
#include <random>

#include "models/support/error.h"

namespace vpu {

using Catch::Contains;

namespace {

YamlNode yaml(std::string_view text) { return YamlNode::parse(text, "in/f.yaml"); }

}  // namespace

TEST_CASE("YAML getters give typed values") {
    const YamlNode root =
        yaml("Runs:\n  - {blob: 'nets\\a.blob', n: &n 3, fast: Yes}\n  - n: *n\nnone:\n---\n");
    const std::vector<YamlNode>& runs = root.at("runs").items();
    REQUIRE(runs.size() == 2);
    CHECK(runs[0].at("blob").file_path() == "in/nets/a.blob");
    CHECK(runs[0].at("fast").flag());
    CHECK(runs[1].at("n").integer(0, 9) == 3);
    CHECK(runs[1].at("n").place() == "in/f.yaml:3");
    CHECK(root.at("none").items().empty());
    CHECK(root.find("other") == nullptr);
    CHECK(yaml("a:\n\u00a0\u00a0b:\u00a02").at("a").at("b").number() == 2);
}

TEST_CASE("YAML errors name file, line and key") {
    const YamlNode root = yaml("# runs\nruns:\n  - blbo: a\n");
    const YamlNode& run = root.at("runs").items()[0];
    CHECK_THROWS_WITH(run.at("blob"), "in/f.yaml:3: runs[0] lacks the key 'blob'");
    CHECK_THROWS_WITH(run.allow_keys({"name", "blob"}),
                      "in/f.yaml:3: unknown key 'runs[0].blbo'; the nearest valid key is 'blob'");
    CHECK_THROWS_WITH(root.at("runs").number(), "in/f.yaml:2: runs must be a number, not a list");
    CHECK_THROWS_WITH(yaml("a: 1\nA: 2"), "in/f.yaml:2: A is given twice, first on line 1");
    CHECK_THROWS_WITH(yaml("a:\n\tb: 1"), "in/f.yaml:2: YAML is indented with blanks, not tabs");
    CHECK_THROWS_WITH(yaml("a: 1\n---\nb: 2"), Contains("f.yaml:3: a second YAML document"));
    CHECK_THROWS_WITH(yaml("a: [1"), Contains("not valid YAML"));
}

TEST_CASE("a small YAML file cannot become a large tree") {
    std::string bomb = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 30; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
    CHECK_THROWS_WITH(yaml(bomb), Contains("too many values"));
    CHECK_THROWS_WITH(yaml("a: &a [*a]"), Contains("refers to the value that holds it"));
    CHECK_THROWS_WITH(yaml(std::string(500, '[') + std::string(500, ']')),
                      Contains("nested more than 32 deep"));
    CHECK_THROWS_WITH(yaml(std::string(100000, '[')), Contains("nested more than 32 deep"));
}

TEST_CASE("random YAML is either read or refused") {
    constexpr std::string_view alphabet = "a1:  \n\n-[]{},&*?!|'\"#\t%\\";
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 3000; ++trial) {
        std::string text(random() % 24, ' ');
        for (char& letter : text) letter = alphabet[random() % alphabet.size()];
        try {
            yaml(text);
        } catch (const BadInput& error) {
            REQUIRE(std::string_view(error.what()).starts_with("in/f.yaml:"));
            ++refused;
        }
    }
    CHECK((refused > 0 && refused < 3000));
}

}  // namespace vpu
