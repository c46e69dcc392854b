#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/report/trace/signals.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// Collects the changes of signals, and writes them in the VCD format. Every signal starts at 0.
class Waveform {
public:
    static constexpr double no_text = 0;

    explicit Waveform(std::span<const Signal> signals);

    /// The value that makes a text signal show these bytes.
    double text(std::string_view text);

    /// Call it for each signal in order of time. The last value of an instant counts, and times start at 0.
    void set(Signals::Index signal, Picoseconds time, double value);

    [[nodiscard]] std::string dump() const;

private:
    void declare_signals(std::string& vcd) const;

    std::span<const Signal> signals_;
    TextPool texts_;
    std::vector<std::vector<Sample>> histories_;  ///< by signal
};

}  // namespace vpu
