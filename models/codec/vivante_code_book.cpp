#include <algorithm>
#include <numeric>
#include <utility>

#include "models/codec/vivante.h"

namespace vpu::vivante {
namespace {

using ValueHistogram = std::array<std::uint64_t, 256>;
using RunHistogram = std::array<std::uint64_t, longest_run + 1>;
using ClassHistogram = std::array<std::uint64_t, other_run_class + 1>;

struct PricedBook {
    CodeBook book;
    std::uint64_t bits = UINT64_MAX;

    void keep_shorter(PricedBook other) {
        if (other.bits < bits) *this = std::move(other);
    }
};

/// The numbers from `first` on, commonest first.
template <std::size_t Size>
std::vector<int> by_frequency(const std::array<std::uint64_t, Size>& counts, int first) {
    std::vector<int> order(Size - first);
    std::iota(order.begin(), order.end(), first);
    std::ranges::stable_sort(order, [&](int one, int other) { return counts.at(one) > counts.at(other); });
    return order;
}

/// Gives the commonest classes the shortest codes.
PricedBook assign_symbols(CodeBook book, ClassHistogram counts) {
    // There are nine classes for eight symbols. With runs, the rarest magnitudes are written raw.
    const auto dropped = book.runs.empty() ? other_run_class
                                           : std::min_element(&counts[1], &counts[raw_class]) - counts.data();
    counts[raw_class] += counts.at(dropped);
    std::vector<int> order = by_frequency(counts, 0);
    std::erase(order, dropped);

    std::uint64_t bits = 0;
    for (std::size_t symbol = 0; symbol < codes.size(); ++symbol) {
        const Code& code = codes.at(symbol);
        const int code_bits = (code.first == escape ? 5 : 3) - (code.has_spare_bit ? 1 : 0);
        book.classes.at(symbol) = order[symbol];
        bits += counts.at(order[symbol]) * (code_bits + book.payload_bits(order[symbol]));
    }
    return {std::move(book), bits};
}

ClassHistogram count_classes(const ValueHistogram& values, const CodeBook& book) {
    const bool with_runs = !book.runs.empty();
    ClassHistogram counts{};
    for (std::size_t value = 0; value < values.size(); ++value) {
        if (!with_runs || value != book.bias)
            counts.at(token_of(value - book.bias, with_runs).value_class) += values[value];
    }
    return counts;
}

RunHistogram count_runs(Bytes bytes, std::uint8_t zero) {
    RunHistogram counts{};
    std::size_t length = 0;
    for (const std::uint8_t byte : bytes) {
        if (byte != zero || ++length == longest_run) ++counts[std::exchange(length, 0)];
    }
    ++counts[length];
    return counts;
}

PricedBook book_with_runs(const ValueHistogram& values, const RunHistogram& runs, std::uint8_t bias,
                          std::size_t entries) {
    CodeBook book{.runs = by_frequency(runs, 1), .bias = bias};
    book.runs.resize(entries);
    if (std::ranges::count(book.runs, 1) == 0) book.runs.back() = 1;

    ClassHistogram counts = count_classes(values, book);
    for (int length = 1; length <= longest_run; ++length) {
        for (int left = length; left > 0 && runs.at(length) > 0;) {
            const std::size_t entry = longest_run_within(book, left);
            counts.at(entry < common_runs ? common_run_class : other_run_class) += runs.at(length);
            left -= book.runs[entry];
        }
    }
    return assign_symbols(std::move(book), counts);
}

}  // namespace

CodeBook choose_book(Bytes bytes) {
    ValueHistogram values{};
    for (const std::uint8_t byte : bytes) ++values[byte];
    const auto commonest = static_cast<std::uint8_t>(std::ranges::max_element(values) - values.begin());

    PricedBook best;
    for (const std::uint8_t bias : {std::uint8_t{0}, std::uint8_t{128}, commonest}) {
        const CodeBook book{.runs = {}, .bias = bias};
        best.keep_shorter(assign_symbols(book, count_classes(values, book)));
    }
    const RunHistogram runs = count_runs(bytes, commonest);
    for (std::size_t other_runs = 2; common_runs + other_runs <= max_runs; other_runs *= 2)
        best.keep_shorter(book_with_runs(values, runs, commonest, common_runs + other_runs));
    return best.book;
}

}  // namespace vpu::vivante
