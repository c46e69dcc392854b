#include "sim/io/csv_records.h"

#include <algorithm>
#include <array>
#include <utility>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

/// The separator that splits the most of the first lines. A tie goes against the comma, which in such a file
/// is the decimal mark.
char guess_separator(std::string_view text) {
    constexpr std::string_view candidates = "\t;|,";
    std::array<int, candidates.size()> lines_split{};
    std::array<bool, candidates.size()> seen{};
    bool inside_quotes = false;
    for (const char letter : text.substr(0, 65536)) {
        if (letter == '"') inside_quotes = !inside_quotes;
        if (inside_quotes) continue;
        if (letter == '\n') seen = {};
        const std::size_t found = candidates.find(letter);
        if (found != std::string_view::npos && !std::exchange(seen[found], true)) ++lines_split[found];
    }
    const auto* const most = std::ranges::max_element(lines_split);
    return *most == 0 ? ',' : candidates[static_cast<std::size_t>(most - lines_split.begin())];
}

class CsvScanner {
public:
    CsvScanner(std::string_view text, std::string_view source) : rest_(text), source_(source) {
        const std::string_view first_line = text.substr(0, text.find('\n'));
        const std::string_view declared = first_line.substr(first_line.starts_with('"') ? 1 : 0);
        if (declared.size() > 4 && fold_name(declared.substr(0, 4)) == "sep=") {
            separator_ = declared[4];
            rest_.remove_prefix(first_line.size());
        } else {
            separator_ = guess_separator(text);
        }
    }

    [[nodiscard]] char separator() const { return separator_; }
    [[nodiscard]] bool at_end() const { return rest_.empty(); }

    CsvRecord next_record() {
        CsvRecord record{.line = line_};
        do {
            if (++record.width > limits::csv_columns) {
                refuse("{}:{}: the row has more than {} cells", source_, line_, limits::csv_columns);
            }
            if (std::string cell = next_cell(); !cell.empty()) {
                record.cells.resize(record.width);
                record.cells.back() = std::move(cell);
            }
        } while (skip(separator_));
        if (skip('\n')) ++line_;
        return record;
    }

private:
    bool skip(char letter) {
        if (!rest_.starts_with(letter)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    std::string_view take_until(char first, char second) {
        const auto* const end =
            std::ranges::find_if(rest_, [&](char letter) { return letter == first || letter == second; });
        const std::string_view taken(rest_.begin(), end);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string next_cell() {
        while (separator_ != ' ' && skip(' ')) continue;
        if (!skip('"')) return std::string(trim_blanks(take_until(separator_, '\n')));

        std::string cell;
        for (;; cell += '"') {
            cell += take_until('"', '"');
            if (!skip('"')) refuse("{}:{}: a quote opens here and is never closed", source_, line_);
            if (!skip('"')) break;
        }
        if (!trim_blanks(take_until(separator_, '\n')).empty()) {
            refuse("{}:{}: text follows the closing quote of {}", source_, line_, in_quotes(cell));
        }
        line_ += static_cast<int>(std::ranges::count(cell, '\n'));
        return std::string(trim_blanks(cell));
    }

    std::string_view rest_;
    std::string_view source_;
    char separator_ = ',';
    int line_ = 1;
};

}  // namespace

CsvRecords split_csv_records(std::string_view text, std::string_view source) {
    std::vector<CsvRecord> records;
    CsvScanner scanner(text, source);
    while (!scanner.at_end()) {
        CsvRecord record = scanner.next_record();
        if (!record.cells.empty()) records.push_back(std::move(record));
    }
    return {scanner.separator(), std::move(records)};
}

}  // namespace vpu
