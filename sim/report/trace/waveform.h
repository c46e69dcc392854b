#pragma once

#include "sim/report/trace/trace.h"

namespace vpu {

struct Signal {
    enum class Type : std::uint8_t { bit, integer, real, text };

    std::string scope;  ///< as in `npu.pe_0.tile_1.dpu`
    std::string name;
    Type type = Type::bit;
    std::vector<Sample> history{Sample{}};
};

/// Collects the changes of signals, and writes them in the VCD format. Every signal starts at 0.
class Waveform {
public:
    using Index = std::size_t;
    static constexpr double no_text = 0;

    /// Signals that a viewer shows together: from `first` to the next group's.
    struct Group {
        std::string title;
        bool is_open = false;
        Index first = 0;
    };

    Waveform() { texts_.add(""); }

    void begin_group(std::string title, bool is_open) {
        groups_.push_back({std::move(title), is_open, signals_.size()});
    }
    Index add(std::string scope, std::string name, Signal::Type type);
    /// The value that makes a text signal show these bytes.
    double text(std::string_view text) { return static_cast<double>(texts_.add(text)); }
    /// Call it for each signal in order of time. The last value of an instant counts, and times start at 0.
    void set(Index signal, Picoseconds time, double value) {
        add_sample(signals_[signal].history, time, value);
    }

    [[nodiscard]] const std::vector<Signal>& signals() const { return signals_; }
    [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
    [[nodiscard]] std::string dump() const;

private:
    void declare_signals(std::string& vcd) const;

    std::vector<Signal> signals_;
    std::vector<Group> groups_;
    TextPool texts_;
};

}  // namespace vpu
