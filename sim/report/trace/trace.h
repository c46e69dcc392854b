#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "sim/analysis/samples.h"

namespace vpu {

/// A text of one trace, which keeps each only once.
enum class TextId : std::uint32_t {};

class TextPool {
public:
    TextPool() = default;
    TextPool(TextPool&&) noexcept = default;  // a copy's index would point into the original
    TextPool& operator=(TextPool&&) = default;

    /// Takes any bytes, and keeps them as valid UTF-8.
    TextId add(std::string_view text);

    [[nodiscard]] const std::string& operator[](TextId id) const {
        return texts_[static_cast<std::size_t>(id)];
    }
    [[nodiscard]] const std::deque<std::string>& all() const { return texts_; }

private:
    std::deque<std::string> texts_;
    std::unordered_map<std::string_view, TextId> ids_;
};

/// What a trace viewer shows, whatever was simulated and whatever the file format. Groups and tracks appear
/// in the order in which they are added. Viewers have no time before 0, so earlier times are shown as 0.
struct Trace {
    using Index = std::uint32_t;

    struct Track {
        Index group = 0;
        TextId name{};

        bool operator==(const Track&) const = default;
    };

    struct Arg {
        std::string_view key;  ///< a literal without quotes or backslashes
        std::variant<std::int64_t, double, TextId> value;
    };

    /// The slices of a track may come in any order, and overlap in any way.
    struct Slice {
        Index track = 0;
        TextId name{}, category{};
        Picoseconds start = 0, end = 0;
        Index first_arg = 0, arg_count = 0;
    };

    /// An arrow to a slice that starts later, or at the same time and was added later.
    struct Flow {
        Index from = 0, to = 0;
    };

    struct Counter {
        Index group = 0;
        TextId name{};
        std::string_view unit;        ///< a literal, like a key
        std::vector<Sample> samples;  ///< by time
    };

    TextPool texts;
    std::vector<TextId> groups;
    std::vector<Track> tracks;
    std::vector<Slice> slices;
    std::vector<Arg> args;
    std::vector<Flow> flows;
    std::vector<Counter> counters;

    // Trace Event JSON has these two at its top level, where Intel's traces have them.
    std::vector<Arg> statistics;
    std::optional<double> clock_mhz;

    /// Groups and counters of one name are one, so the parts of a package share them.
    Index add_group(std::string_view name);
    Index add_track(Index group, std::string_view name);
    /// The group's track of that name, which is added if there is none.
    Index shared_track(Index group, std::string_view name);
    Index add_slice(Index track, TextId name, TextId category, Picoseconds start, Picoseconds end);
    void add_counter(Index group, std::string_view name, std::string_view unit,
                     const std::vector<Sample>& samples, Picoseconds start = 0);

    // Each adds an argument to the latest slice.
    void add_arg(const Arg& arg);
    void add_text(std::string_view key, std::string_view text) { add_arg({key, texts.add(text)}); }
    void add_count(std::string_view key, std::int64_t count) { add_arg({key, count}); }
    void add_us(std::string_view key, Picoseconds time) { add_arg({key, to_us(time)}); }

    [[nodiscard]] std::span<const Arg> args_of(const Slice& slice) const {
        return std::span(args).subspan(slice.first_arg, slice.arg_count);
    }
};

/// Perfetto counts whole nanoseconds.
constexpr std::int64_t trace_ns(Picoseconds time) { return time < 0 ? 0 : (time + 500) / 1000; }

/// Viewers drop or misdraw slices that overlap without nesting, so a track gets as many rows as it needs.
struct TraceRows {
    explicit TraceRows(const Trace& trace);

    std::vector<Trace::Index> track_of_row;  ///< rising; an empty track has one row
    std::vector<Trace::Index> row_of_slice;
    std::vector<Trace::Index> slices_by_start;
};

}  // namespace vpu
