#pragma once

#include <cstdio>
#include <map>
#include <memory>

#include "sim/study/sweep/subject.h"

namespace vpu {

/// The points that a sweep has finished, a line for each, so that it can be killed at any time. A line's key
/// is a fingerprint of everything that its outcome depends on, so a stale one is never found.
class SweepJournal {
public:
    /// Creates the file or reads it. Refuses one that is no journal, or that a running sweep holds.
    explicit SweepJournal(std::string path);

    [[nodiscard]] std::optional<PointResult> find(const std::string& key) const;
    [[nodiscard]] bool was_empty() const { return earlier_.empty(); }
    void add(const std::string& key, const PointResult& outcome);
    void remove() const;

    /// Where the journal for this output lies; empty if the output is a stream.
    static std::string path_beside(const std::string& output);

private:
    [[nodiscard]] std::string read_all() const;
    void append(std::string_view text);
    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    std::map<std::string, std::string> earlier_;
};

}  // namespace vpu
