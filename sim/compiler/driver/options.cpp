#include "sim/compiler/driver/options.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "models/support/error.h"
#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

constexpr std::array<std::string_view, 5> level_names = {"image", "management", "tiles", "instructions",
                                                         "graph"};

std::vector<std::string> items_of(std::string_view text, const char* separators) {
    std::vector<std::string> items;
    boost::split(items, text, boost::is_any_of(separators));
    for (std::string& item : items) item = std::string(trim_blanks(item));
    return items;
}

std::vector<std::int64_t> parse_sizes(std::string_view text) {
    std::string_view sizes = trim_blanks(text);
    if ((sizes.starts_with('[') && sizes.ends_with(']')) || (sizes.starts_with('(') && sizes.ends_with(')')))
        sizes = sizes.substr(1, sizes.size() - 2);
    std::vector<std::int64_t> shape;
    for (const std::string& item : items_of(sizes, "xX,")) {
        const char* end = item.data() + item.size();
        if (std::from_chars(item.data(), end, shape.emplace_back()).ptr != end || shape.back() < 1)
            refuse("--shape takes positive sizes, as in NAME=1x3x224x224, not {}", in_quotes(text));
    }
    return shape;
}

std::set<std::string, std::less<>> passes_named(std::string_view option,
                                                const std::vector<std::string>& texts) {
    std::vector<std::string> known;
    for (const LevelPass& entry : all_passes()) known.emplace_back(entry.pass.name);
    std::set<std::string, std::less<>> chosen;
    for (const std::string& text : texts) {
        for (const std::string& item : items_of(text, ",")) {
            const auto found = std::ranges::find(known, fold_name(item), fold_name);
            if (found == known.end()) {
                const std::string nearest = nearest_name(item, known);
                refuse("{}: there is no pass {}; {}", option, in_quotes(item),
                       nearest.empty() ? "see --list-passes" : "did you mean " + nearest + "?");
            }
            chosen.insert(*found);
        }
    }
    return chosen;
}

}  // namespace

std::map<std::string, std::vector<std::int64_t>> parse_shapes(const std::vector<std::string>& texts) {
    std::map<std::string, std::vector<std::int64_t>> shapes;
    for (const std::string_view text : texts) {
        const std::size_t equals = text.rfind('=');
        const bool named = equals != std::string_view::npos;
        const std::string_view input = named ? trim_blanks(text.substr(0, equals)) : "";
        if (!shapes.emplace(input, parse_sizes(named ? text.substr(equals + 1) : text)).second)
            refuse("--shape is given twice for {}", named ? in_quotes(input) : "the input");
    }
    return shapes;
}

Level parse_level(std::string_view text) {
    const std::string word = fold_name(trim_blanks(text));
    for (std::size_t index = 0; index < level_names.size(); ++index) {
        const std::string digit = std::to_string(index + 1);
        if (word == level_names[index] || word == digit || word == "l" + digit)
            return static_cast<Level>(index + 1);
    }
    refuse("--dump takes L5, L4, L3, L2 or L1, not {}", in_quotes(text));
}

PassChoice parse_passes(const std::vector<std::string>& disabled, const std::vector<std::string>& enabled) {
    PassChoice choice{passes_named("--disable", disabled), passes_named("--enable", enabled)};
    for (const std::string& pass : choice.enabled) {
        if (choice.disabled.contains(pass)) refuse("{} is given to both --enable and --disable", pass);
    }
    return choice;
}

std::string level_label(Level level) { return fmt::format("L{}", static_cast<int>(level)); }

}  // namespace vpu::compiler
