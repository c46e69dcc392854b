#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vpu {

struct CsvRecord {
    int line = 0;
    std::vector<std::string> cells;  ///< without quotes and outer blanks, up to the last filled one
    std::size_t width = 0;           ///< counts the empty cells at the end too
};

struct CsvRecords {
    char separator = ',';
    std::vector<CsvRecord> records;
};

/// Finds the separator and splits the text at it. Leaves out blank rows and the `sep=` line.
CsvRecords split_csv_records(std::string_view text, std::string_view source);

}  // namespace vpu
