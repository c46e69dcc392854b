#include <catch2/catch.hpp>
#include <cmath>

#include "sim/io/csv_reader.h"
#include "sim/io/csv_writer.h"

namespace vpu {

using Catch::Contains;

namespace {

CsvTable csv(std::string_view text) { return CsvTable::parse(text, "f.csv"); }

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
    const std::string text = GENERATE(
        "name,time_us\na,1.5\n", "Name , Time US\n a , 1.5", "name;time_us\na;1,5\n",
        "name\ttime_us\na\t1,5\n", "sep=;\nname;time_us\na;1.5\n", "\"name\",\"time_us\"\n\"a\",\"1,5\"\n",
        "\nname,time_us,,\n,,,\na,1.5,,\n\n", "Times, by layer;\n\nname;time_us\na;1.5\n",
        "time_us,name\n1.5,a\n", "name,time_us\nname,time_us\na,1.5\n");
    CAPTURE(text);
    const CsvTable table = csv(text);
    REQUIRE(table.rows().size() == 1);
    CHECK(table.rows()[0].text("name") == "a");
    CHECK(table.rows()[0].number("time_us") == 1.5);
}

TEST_CASE("a comma before three digits needs another cell to settle it") {
    CHECK_THROWS_WITH(csv("a;b\n1,400;2\n").rows()[0].number("a"),
                      Contains("f.csv:2: column 'a' is ambiguous"));
    CHECK(csv("a;b\n1,400;2,5\n").rows()[0].number("a") == 1.4);
    CHECK_THROWS_WITH(csv("a;b\n1.400;2,5\n").rows()[0].number("a"), Contains("thousands separators"));
    CHECK_THROWS_WITH(csv("a,b\n\"1,400\",\"3,3\"\n").rows()[0].number("a"), Contains("ambiguous"));
}

TEST_CASE("a point before three digits is refused where it may mark thousands") {
    const std::string text = GENERATE("a;b\n65.000;2\n", "a;version\n65.000;2025.3\n", "a\tb\n65.000\t2,5\n",
                                      "a;b\n65.000;1\n1.5;1\n2,5;1\n", "a,b\n65.000,1\n\"2,5\",1\n");
    CAPTURE(text);
    const CsvRow row = csv(text).rows()[0];
    const auto message = Contains("f.csv:2: column 'a' is ambiguous as '65.000'");
    CHECK_THROWS_WITH(row.number("a"), message);
    CHECK_THROWS_WITH(row.integer("a", 0, 1'000'000), message);
    CHECK_THROWS_WITH(row.require_unambiguous("a"), message);
}

TEST_CASE("a whole number with three decimals needs a plain CSV file") {
    CHECK(csv("a,b\n65.000,2\n").rows()[0].integer("a", 0, 99) == 65);
    CHECK_THROWS_WITH(csv("a\tb\n65.000\t2\n").rows()[0].integer("a", 0, 99), Contains("ambiguous"));
    CHECK_THROWS_WITH(csv("a,b\n65.000,\"2,5\"\n").rows()[0].integer("a", 0, 99), Contains("ambiguous"));
}

TEST_CASE("a point before three digits is decimal where nothing speaks against it") {
    const std::string text = GENERATE("a,kernel\n1.250,\"3,3\"\n", "a\tb\n1.250\t2\n",
                                      "a;b\n1.250;2\n0.500;2\n", "a;b\n1.2500;2\n");
    CAPTURE(text);
    CHECK(csv(text).rows()[0].number("a") == 1.25);
}

TEST_CASE("CSV errors name file, line and column") {
    const CsvTable table = csv("name,size,note\n\"two\nlines\",1,\nb,2.5,x\n");
    const CsvRow& row = table.rows()[1];
    CHECK_FALSE(table.rows()[0].has("note"));
    CHECK(row.has("note"));
    CHECK_THROWS_WITH(row.integer("size", 0, 9), "f.csv:4: column 'size' must be a whole number, not 2.5");
    CHECK_THROWS_WITH(row.number("size", 0, 1), "f.csv:4: column 'size' must be between 0 and 1, not 2.5");
    CHECK_THROWS_WITH(row.flag("note"), "f.csv:4: column 'note' must be true or false, not 'x'");
    CHECK_THROWS_WITH(row.text("sizes"),
                      "f.csv:1: there is no column 'sizes'; the nearest heading is 'size'");
}

TEST_CASE("a broken table is refused") {
    CHECK_THROWS_WITH(csv("\n,,\n"), Contains("f.csv is empty"));
    CHECK_THROWS_WITH(csv("a,A\n"), "f.csv:1: two columns have the heading 'A'");
    CHECK_THROWS_WITH(csv("a,b\n1,5,2\n"), "f.csv:2: the row has 3 cells, but line 1 has 2 headings");
    CHECK_THROWS_WITH(csv("a,b,c\n1,2\n"), "f.csv:2: the row has 2 cells, but line 1 has 3 headings");
    CHECK_THROWS_WITH(csv("a,b\n1,\"2\n3,4\n"), "f.csv:2: a quote opens here and is never closed");
    CHECK_THROWS_WITH(csv("a,b\n\"1\"x,2\n"), Contains("f.csv:2: text follows the closing quote"));
    CHECK_THROWS_WITH(csv("a,b\n1" + std::string(2000, ',') + "2"), Contains("more than 1024 cells"));
}

TEST_CASE("written text stays text and numbers stay numbers") {
    CsvWriter writer;
    writer.text("=1+1").text("-x").text("@a").text("+1").number(-2).number(1.0 / 3, 2).number(NAN).end_row();
    writer.cells({"-1,5", "=A1", "3,3 x"}).end_row();
    CHECK(writer.str() == "'=1+1,'-x,'@a,'+1,-2,0.33,\n\"-1,5\",'=A1,\"3,3 x\"\n");
}

TEST_CASE("written cells read back unchanged") {
    const std::vector<std::string> cells{"a,b", "say \"hi\"", "two\nlines", "x;y", "", "-3", "1,2"};
    CsvWriter writer;
    writer.cells({"a", "b", "c", "d", "e", "f", "g"}).end_row();
    writer.cells(cells).end_row();
    CHECK(csv(writer.str()).rows().at(0).cells() == cells);
}

}  // namespace vpu
