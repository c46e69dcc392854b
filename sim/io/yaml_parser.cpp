#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <sstream>
#include <utility>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu {

/// Builds the tree from the parser's events, which lets it stop a runaway file before that costs anything.
/// yaml-cpp's own `Load` ignores a second document, and its `LoadAll` never ends after a stray comma.
class YamlNode::Builder : public YAML::EventHandler {
public:
    explicit Builder(std::string source) {
        root_.source_ = std::make_shared<const std::string>(std::move(source));
    }

    YamlNode build(std::string_view text) {
        std::istringstream stream{std::string(text)};
        try {
            YAML::Parser parser(stream);
            if (parser.HandleNextDocument(*this)) parser.HandleNextDocument(*this);
        } catch (const YAML::Exception& error) {
            line_ = error.mark.line + 1;
            fail(explain(error, text));
        }
        return std::move(root_);
    }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override { ++documents_; }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        if (documents_ == 1) add(begin(Kind::empty, mark), anchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        YamlNode node = begin(Kind::scalar, mark);
        node.text_ = value;
        add(std::move(node), anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        line_ = mark.line + 1;
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) fail("an alias refers to the value that holds it");
        add(copy(found->second, open_.size()), YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_.emplace_back(begin(Kind::list, mark), anchor);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open_.emplace_back(begin(Kind::map, mark), anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    [[noreturn]] void fail(std::string_view problem) const {
        refuse("{}:{}: {}", *root_.source_, line_, problem);
    }

    static std::string explain(const YAML::Exception& error, std::string_view text) {
        std::istringstream lines{std::string(text)};
        std::string line;
        for (int number = 0; number <= error.mark.line && std::getline(lines, line); ++number) continue;
        if (line.find('\t') < line.find_first_not_of(" \t")) return "YAML is indented with blanks, not tabs";
        if (line.starts_with("```")) return "this line is a Markdown fence, which is not YAML";
        return "not valid YAML: " + error.msg;
    }

    void charge(std::size_t bytes, std::size_t depth) {
        tree_bytes_ += bytes;
        if (depth > limits::yaml_depth)
            fail(fmt::format("values are nested more than {} deep", limits::yaml_depth));
        if (tree_bytes_ > limits::yaml_tree_bytes)
            fail("the file holds too many values, with its aliases expanded");
    }

    YamlNode begin(Kind kind, const YAML::Mark& mark) {
        line_ = mark.line + 1;
        if (documents_ > 1) fail("a second YAML document begins here, but a file may hold only one");
        charge(sizeof(YamlNode), open_.size());
        YamlNode node;
        node.kind_ = kind;
        node.source_ = root_.source_;
        node.line_ = line_;
        return node;
    }

    void charge_tree(const YamlNode& node, std::size_t depth) {
        charge(sizeof(YamlNode) + node.key_.size() + node.text_.size(), depth);
        for (const YamlNode& child : node.children_) charge_tree(child, depth + 1);
    }

    YamlNode copy(const YamlNode& node, std::size_t depth) {
        charge_tree(node, depth);
        return node;
    }

    void add(YamlNode node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(node, 0);
        if (open_.empty()) {
            root_ = std::move(node);
            assign_paths(root_);
        } else {
            open_.back().first.children_.push_back(std::move(node));
        }
    }

    void close() {
        auto [node, anchor] = std::move(open_.back());
        open_.pop_back();
        if (node.kind_ == Kind::map) node.children_ = pair_up(std::move(node.children_));
        add(std::move(node), anchor);
    }

    /// A map arrives as key, value, key, value.
    std::vector<YamlNode> pair_up(std::vector<YamlNode> flat) {
        std::vector<YamlNode> entries;
        for (std::size_t i = 0; i + 1 < flat.size(); i += 2) {
            line_ = flat[i].line_;
            if (flat[i].kind_ != Kind::scalar) fail("a key must be a plain name");
            YamlNode& entry = entries.emplace_back(std::move(flat[i + 1]));
            entry.key_ = trim_blanks(flat[i].text_);
            entry.line_ = line_;
        }
        return entries;
    }

    void assign_paths(YamlNode& node) {
        std::map<std::string, int> first_lines;
        std::size_t index = 0;
        for (YamlNode& child : node.children_) {
            if (node.kind_ == Kind::list) {
                child.path_ = fmt::format("{}[{}]", node.path_, index++);
            } else {
                child.path_ = node.path_.empty() ? child.key_ : node.path_ + '.' + child.key_;
                const auto [first, is_new] = first_lines.emplace(fold_name(child.key_), child.line_);
                if (!is_new) child.reject(fmt::format("is given twice, first on line {}", first->second));
            }
            charge(child.path_.size(), 0);
            assign_paths(child);
        }
    }

    YamlNode root_;
    std::vector<std::pair<YamlNode, YAML::anchor_t>> open_;
    std::map<YAML::anchor_t, YamlNode> anchors_;
    int documents_ = 0;
    int line_ = 1;
    std::size_t tree_bytes_ = 0;
};

YamlNode YamlNode::parse(std::string_view text, std::string source) {
    // Text copied from a web page has no-break spaces for blanks.
    return Builder(std::move(source)).build(boost::replace_all_copy(std::string(text), "\u00a0", " "));
}

}  // namespace vpu
