#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vpu {

/// One named quantity of a block, bound to the member that holds it. The key carries the unit.
struct Parameter {
    std::string key;  ///< dotted, as in `dpu.clock_mhz`
    std::variant<double*, int*, bool*, std::string*> value;
    double min = 0;  ///< the inclusive range of a number
    double max = 0;
    std::string_view meaning;
    std::span<const std::string_view> choices;  ///< of a text; empty if any will do
};

using NamedNumbers = std::map<std::string, double>;

/// Each parameter struct lists its members here in a `describe` method; reading and printing follow from
/// that.
class ParameterTable {
public:
    template <typename Block>
    void group(std::string_view name, Block& block) {
        const std::size_t outer = prefix_.size();
        prefix_.append(name).push_back('.');
        block.describe(*this);
        prefix_.resize(outer);
    }

    template <typename Number>
    void add(std::string_view key, Number& value, double min, double max, std::string_view meaning) {
        rows_.push_back({prefix_ + std::string(key), &value, min, max, meaning});
    }

    template <typename FlagOrText>
    void add(std::string_view key, FlagOrText& value, std::string_view meaning) {
        add(key, value, 0, 0, meaning);
    }

    void add_choice(std::string_view key, std::string& value, std::span<const std::string_view> choices,
                    std::string_view meaning) {
        add(key, value, meaning);
        rows_.back().choices = choices;
    }

    [[nodiscard]] const std::vector<Parameter>& rows() const { return rows_; }

private:
    std::string prefix_;
    std::vector<Parameter> rows_;
};

}  // namespace vpu
