#include "sim/io/yaml.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "models/support/error.h"
#include "sim/io/text.h"
#include "sim/io/text_file.h"

namespace vpu {

YamlNode YamlNode::read_file(const std::string& path) {
    // The parser can take 230 bytes of memory for each byte of text.
    constexpr std::size_t limit_bytes = std::size_t{256} << 10;
    return parse(read_text_file(path, limit_bytes), path);
}

YamlNode YamlNode::scalar(std::string source, std::string key, std::string text) {
    YamlNode node;
    node.kind_ = Kind::scalar;
    node.source_ = std::make_shared<const std::string>(std::move(source));
    node.path_ = key;
    node.key_ = std::move(key);
    node.text_ = std::move(text);
    return node;
}

YamlNode YamlNode::flat_map(const std::string& source,
                            std::vector<std::pair<std::string, std::string>> values) {
    YamlNode map = scalar(source, "", "");
    map.kind_ = Kind::map;
    map.children_.reserve(values.size());
    for (auto& [key, text] : values) map.children_.push_back(scalar(source, std::move(key), std::move(text)));
    return map;
}

std::string YamlNode::place() const { return line_ > 0 ? fmt::format("{}:{}", *source_, line_) : *source_; }

const std::string& YamlNode::text() const {
    require(Kind::scalar, "a single value");
    return text_;
}

bool YamlNode::flag() const {
    require(Kind::scalar, "true or false");
    const std::optional<bool> value = parse_flag(text_);
    if (!value) reject("must be true or false, not " + in_quotes(text_));
    return *value;
}

double YamlNode::number(double min, double max) const {
    require(Kind::scalar, "a number");
    if (const std::string problem = number_problem(text_, min, max); !problem.empty()) reject(problem);
    return parse_number(text_).value();
}

std::int64_t YamlNode::integer(std::int64_t min, std::int64_t max) const {
    require(Kind::scalar, "a number");
    if (const std::string problem = integer_problem(text_, min, max); !problem.empty()) reject(problem);
    return static_cast<std::int64_t>(parse_number(text_).value());
}

std::string YamlNode::file_path() const {
    if (text().empty()) reject("must name a file");
    std::string path = text_;
    std::ranges::replace(path, '\\', '/');
    return std::filesystem::path(*source_).parent_path() / path;
}

const std::vector<YamlNode>& YamlNode::items() const {
    if (kind_ != Kind::empty) require(Kind::list, "a list");
    return children_;
}

const std::vector<YamlNode>& YamlNode::entries() const {
    if (kind_ != Kind::empty) require(Kind::map, "made of 'key: value' lines");
    return children_;
}

const YamlNode* YamlNode::find(std::string_view key) const {
    const std::string wanted = fold_name(key);
    for (const YamlNode& entry : entries()) {
        if (fold_name(entry.key_) == wanted) return &entry;
    }
    return nullptr;
}

const YamlNode& YamlNode::at(std::string_view key) const {
    const YamlNode* const entry = find(key);
    if (entry == nullptr) reject(fmt::format("lacks the key '{}'", key));
    return *entry;
}

void YamlNode::allow_keys(const std::vector<std::string>& keys) const {
    for (const YamlNode& entry : entries()) {
        const std::string typed = fold_name(entry.key_);
        if (std::ranges::none_of(keys, [&](const std::string& key) { return fold_name(key) == typed; })) {
            entry.reject_as_unknown(nearest_name(typed, keys));
        }
    }
}

void YamlNode::check_format(int newest) const {
    const YamlNode* const format = find("format");
    if (format == nullptr) return;
    const std::int64_t version = format->integer(1, std::numeric_limits<int>::max());
    if (version > newest) {
        format->reject(fmt::format("{} needs a newer vpu-sim; this one reads format {}", version, newest));
    }
}

void YamlNode::reject(std::string_view problem) const {
    refuse("{}: {} {}", place(), path_.empty() ? "the file" : path_, problem);
}

void YamlNode::reject_as_unknown(std::string_view nearest_key) const {
    refuse("{}: unknown key {}; the nearest valid key is '{}'", place(), in_quotes(path_), nearest_key);
}

void YamlNode::require(Kind kind, std::string_view expected) const {
    if (kind_ == kind) return;
    if (kind_ == Kind::empty) reject(fmt::format("must be {}, but is empty", expected));
    if (kind_ == Kind::list) reject(fmt::format("must be {}, not a list", expected));
    if (kind_ == Kind::map) reject(fmt::format("must be {}, not a section of keys", expected));
    const bool mistyped_entry = kind == Kind::map && text_.find_first_of(":=") != std::string::npos;
    reject(fmt::format("must be {}, not {}{}", expected, in_quotes(text_),
                       mistyped_entry ? ": put a colon and a blank after each key" : ""));
}

}  // namespace vpu
