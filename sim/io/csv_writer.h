#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vpu {

/// Builds comma-separated text: `csv.text(name).number(time_us, 3).end_row()`.
class CsvWriter {
public:
    /// Stays text in a spreadsheet: a cell that would be taken for a formula gets a leading apostrophe.
    CsvWriter& text(std::string_view cell);
    /// With the fewest digits that read back exactly. A number that is not finite leaves the cell empty.
    CsvWriter& number(double value);
    CsvWriter& number(double value, int decimals);
    /// Headings, or cells that were read: numbers stay numbers, and the rest is text.
    CsvWriter& cells(const std::vector<std::string>& cells);
    void end_row();

    [[nodiscard]] const std::string& str() const { return content_; }

private:
    CsvWriter& append(std::string_view cell);

    std::string content_;
    bool row_begun_ = false;
};

}  // namespace vpu
