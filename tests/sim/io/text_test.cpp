#include "sim/io/text.h"

#include <catch2/catch.hpp>

#include "sim/io/text_file.h"
#include "support/scratch_folder.h"

namespace vpu {

using Catch::Contains;

TEST_CASE("numbers are read as people type them") {
    CHECK(parse_number(" +12\u00a0") == 12);
    CHECK(parse_number("1.5E+03") == 1500);
    CHECK(parse_number("0x10") == 16);
    CHECK(parse_number("-1,5") == -1.5);
    CHECK(parse_number("0,125") == 0.125);
    CHECK(parse_number("1400,125") == 1400.125);
}

TEST_CASE("a number that is doubtful or not finite is not guessed") {
    const std::string text = GENERATE("", "nan", ".nan", "inf", "1e999", "1,400", "1,400.5", "1.400,5",
                                      "1 400", "9 MHz", "+-1", "0x");
    CHECK_FALSE(parse_number(text).has_value());
    CHECK(number_problem("1,400", 0, 1e4) == "is ambiguous as '1,400': write 1400 or 1.4000");
}

TEST_CASE("the nearest name mends a slip, a missing section or a missing unit") {
    const std::vector<std::string> names{"dpu.clock_mhz", "ddr.bandwidth_gb_s", "ddr.banks", "blocks"};
    CHECK(nearest_name("dpu.clokc_mhz", names) == "dpu.clock_mhz");
    CHECK(nearest_name("clock_mhz", names) == "dpu.clock_mhz");
    CHECK(nearest_name("ddr.bandwidth", names) == "ddr.bandwidth_gb_s");
}

TEST_CASE("quoted text is one short line of whole characters") {
    CHECK(in_quotes("a\nb") == "'a b'");
    CHECK(in_quotes(std::string(79, 'x') + "µs") == "'" + std::string(79, 'x') + "...'");
}

TEST_CASE("every encoding and line end gives the same text") {
    const std::string bytes =
        GENERATE(std::string("1µ\n"), std::string("\ufeff1µ\r\n"), std::string("1µ\r"),
                 std::string("1µ\r\n\x1a"), std::string{'\xff', '\xfe', '1', 0, '\xb5', 0, '\r', 0, '\n', 0},
                 std::string{'\xfe', '\xff', 0, '1', 0, '\xb5', 0, '\n'});
    CHECK(decode_text(bytes, "f") == "1µ\n");
}

TEST_CASE("an encoding is not guessed") {
    CHECK(decode_text("12 # \xb5s\r\n", "f") == "12 # \\xb5s\n");
    CHECK_THROWS_WITH(decode_text(std::string{'1', 0, '\n', 0}, "f"),
                      "f is not a text file: save it as UTF-8");
    CHECK_THROWS_WITH(decode_text("\xff\xfe!", "f"), "f is marked as UTF-16, but is not");
}

TEST_CASE("a byte order mark does not hide what kind of text a file has") {
    const ScratchFolder folder;
    folder.write("yaml", "\ufeff\r\nformat: 1\x1a");
    folder.write("json", std::string{'\xfe', '\xff', 0, ' ', 0, '{'});
    folder.write("binary", std::string{'{', 0});
    CHECK(first_letter_of_text("yaml") == 'f');
    CHECK(first_letter_of_text("json") == '{');
    CHECK_FALSE(first_letter_of_text("binary").has_value());
    CHECK_FALSE(first_letter_of_text("gone").has_value());
}

TEST_CASE("a file that is not text is refused with its cause") {
    const ScratchFolder folder;
    folder.write("long", "12345");
    folder.write("binary", std::string{'\x7f', 'E', 'L', 'F', 0});
    folder.write("book.xlsx", "PK\x03\x04");
    CHECK(read_text_file("long", 5) == "12345");
    CHECK_THROWS_WITH(read_text_file("long", 4), "long is larger than the limit of 4 bytes");
    CHECK_THROWS_WITH(read_text_file("binary"), Contains("binary is not a text file"));
    CHECK_THROWS_WITH(read_text_file("book.xlsx"), Contains("workbook"));
    CHECK_THROWS_WITH(read_text_file("gone"), "cannot read gone: No such file or directory");
    CHECK_THROWS_WITH(read_text_file("."), "cannot read .: Is a directory");
}

}  // namespace vpu
