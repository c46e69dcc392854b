#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vpu {

/// A YAML value that knows its file, line and key. Each getter refuses what it cannot give, naming all three.
/// Keys are compared as `fold_name` spells them.
class YamlNode {
public:
    enum class Kind { empty, scalar, list, map };

    static YamlNode read_file(const std::string& path);
    /// Refuses bad syntax, duplicate keys, a second document, deep nesting and aliases that multiply.
    static YamlNode parse(std::string_view text, std::string source);
    /// A value from outside any file, such as the command line.
    static YamlNode scalar(std::string source, std::string key, std::string text);
    static YamlNode flat_map(const std::string& source,
                             std::vector<std::pair<std::string, std::string>> values);

    [[nodiscard]] Kind kind() const { return kind_; }
    /// `file:line`
    [[nodiscard]] std::string place() const;
    /// The key in the enclosing map, as written.
    [[nodiscard]] const std::string& key() const { return key_; }
    /// The way from the root, as in `runs[2].blob`.
    [[nodiscard]] const std::string& path() const { return path_; }

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] double number(double min = std::numeric_limits<double>::lowest(),
                                double max = std::numeric_limits<double>::max()) const;
    [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
    /// The text as a path; a relative one starts in the folder of the YAML file.
    [[nodiscard]] std::string file_path() const;

    /// A list's values. An empty node has none.
    [[nodiscard]] const std::vector<YamlNode>& items() const;
    /// A map's values in file order, each with its `key()`. An empty node has none.
    [[nodiscard]] const std::vector<YamlNode>& entries() const;
    /// Null if the map lacks the key.
    [[nodiscard]] const YamlNode* find(std::string_view key) const;
    [[nodiscard]] const YamlNode& at(std::string_view key) const;

    /// Refuses any other key, naming the nearest of these.
    void allow_keys(const std::vector<std::string>& keys) const;
    /// Refuses a map whose optional `format` is above the newest that this program reads.
    void check_format(int newest) const;

    /// Refuses with "file:line: path problem".
    [[noreturn]] void reject(std::string_view problem) const;
    [[noreturn]] void reject_as_unknown(std::string_view nearest_key) const;

private:
    class Builder;

    void require(Kind kind, std::string_view expected) const;

    Kind kind_ = Kind::empty;
    std::shared_ptr<const std::string> source_;
    int line_ = 0;
    std::string key_;
    std::string path_;
    std::string text_;
    std::vector<YamlNode> children_;
};

}  // namespace vpu
