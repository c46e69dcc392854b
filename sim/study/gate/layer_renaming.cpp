#include "sim/study/gate/layer_renaming.h"

#include <algorithm>
#include <array>
#include <set>

namespace vpu {
namespace {

/// A `#` stands for a number.
constexpr auto appended_names = std::to_array<std::string_view>(
    {"/WithoutBiases", "/sink_port_#", "/fq_input_#", "/fq_output_#", "/fq_weights_#",
     "_#_#/nncf_smooth_quant", "/DequantizationConvert", "/DequantizationSubtract", "/DequantizationMultiply",
     "_original", "_compressed_to_f16", "_decompressed_to_f32"});

/// OpenVINO's operators that ONNX spells otherwise.
constexpr auto onnx_spellings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"Convolution", "Conv"},
     {"GroupConvolution", "Conv"},
     {"ConvolutionBackpropData", "ConvTranspose"},
     {"GroupConvolutionBackpropData", "ConvTranspose"},
     {"MatMul", "Gemm"},
     {"AvgPool", "AveragePool"},
     {"Interpolate", "Resize"},
     {"Multiply", "Mul"},
     {"Subtract", "Sub"},
     {"Divide", "Div"},
     {"Result", "Output"}});

/// Removes the ending if the name has it, and is more than that.
bool remove_ending(std::string_view& name, std::string_view ending) {
    std::string_view rest = name;
    for (auto letter = ending.rbegin(); letter != ending.rend(); ++letter) {
        const std::size_t digits = rest.size() - (rest.find_last_not_of("0123456789") + 1);
        const std::size_t taken = *letter == '#' ? digits : rest.ends_with(*letter) ? 1 : 0;
        if (taken == 0 || taken == rest.size()) return false;
        rest.remove_suffix(taken);
    }
    name = rest;
    return true;
}

/// The layer that a row is named after.
std::string layer_of(std::string_view row) {
    if (!remove_ending(row, " (conversion)")) remove_ending(row, " (spill)");
    return std::string(row);
}

/// `Multiply` for `Multiply_3761`, as OpenVINO calls a node that it makes. Empty for other names.
std::string counted_operator(std::string_view name) {
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
    const bool is_counted = remove_ending(name, "_#") && std::ranges::all_of(name, is_letter) &&
                            std::isupper(static_cast<unsigned char>(name.front())) != 0;
    return std::string(is_counted ? name : "");
}

struct NamedLayer {
    std::string name, type;
    std::string common;  ///< the name that it is compared under
};

using Side = std::vector<NamedLayer>;
using Sides = std::array<Side, 2>;
using Groups = std::map<std::string, std::array<std::vector<NamedLayer*>, 2>>;

Side side_of(const std::vector<MeasuredLayer>& rows, bool with_types) {
    Side side;
    std::map<std::string, std::size_t> places;
    for (const MeasuredLayer& row : rows) {
        const std::string name = layer_of(row.name);
        const auto [place, is_new] = places.try_emplace(name, side.size());
        if (is_new) side.push_back({.name = name, .common = name});
        if (!with_types || name != row.name) continue;
        const auto* onnx = std::ranges::find(onnx_spellings, row.type, [](auto pair) { return pair.first; });
        side[place->second].type = onnx == onnx_spellings.end() ? row.type : onnx->second;
    }
    return side;
}

/// Leaves out the layers whose key is empty, and the groups that are the same on both sides or lack one.
template <typename Key>
Groups differing_groups(Sides& sides, Key key_of) {
    Groups groups;
    for (const std::size_t side : {0, 1}) {
        for (NamedLayer& layer : sides.at(side)) groups[key_of(layer)].at(side).push_back(&layer);
    }
    std::erase_if(groups, [](const Groups::value_type& group) {
        std::array<std::set<std::string_view>, 2> names;
        for (const std::size_t side : {0, 1}) {
            for (const NamedLayer* layer : group.second.at(side)) names.at(side).insert(layer->common);
        }
        return group.first.empty() || names[0].empty() || names[1].empty() || names[0] == names[1];
    });
    return groups;
}

template <typename Key>
void merge_by(Sides& sides, Key key_of) {
    for (const auto& [key, group] : differing_groups(sides, key_of)) {
        for (const auto& layers : group) {
            for (NamedLayer* layer : layers) layer->common = key;
        }
    }
}

/// Pairs the layers of a group in order, if there are as many on both sides and one of each two `is_given`.
template <typename IsGiven>
void pair_in_order(Groups groups, IsGiven is_given, std::vector<std::string>& guesses) {
    const auto is_counted = [](const NamedLayer* layer) { return !counted_operator(layer->common).empty(); };
    const auto either_is_given = [&](auto* one, auto* other) { return is_given(*one) || is_given(*other); };
    for (auto& [key, group] : groups) {
        // The counter follows the graph, while each schedule has its own order of branches.
        for (auto& layers : group) {
            if (!std::ranges::all_of(layers, is_counted)) continue;
            std::ranges::stable_sort(layers, {}, [](const NamedLayer* layer) {
                const std::string_view number =
                    std::string_view(layer->common).substr(layer->common.rfind('_'));
                return std::pair(number.size(), number);
            });
        }
        if (!std::ranges::equal(group[0], group[1], either_is_given)) continue;
        for (std::size_t i = 0; i < group[0].size(); ++i) {
            NamedLayer &one = *group[0][i], &other = *group[1][i];
            if (one.common != other.common) guesses.push_back(one.name + " = " + other.name);
            one.common = other.common = std::string(is_given(other) ? one.common : other.common);
        }
    }
}

std::set<std::string> names_in(const Side& side) {
    std::set<std::string> names;
    for (const NamedLayer& layer : side) names.insert(layer.common);
    return names;
}

RowNames row_names_of(const std::vector<MeasuredLayer>& rows, const Side& side) {
    std::map<std::string_view, std::string_view> common;
    for (const NamedLayer& layer : side) common[layer.name] = layer.common;
    RowNames names;
    for (const MeasuredLayer& row : rows) {
        const std::string layer = layer_of(row.name);
        names[row.name] = std::string(common.at(layer)) + row.name.substr(layer.size());
    }
    return names;
}

}  // namespace

std::string plain_name(const std::string& row) {
    const std::string layer = layer_of(row);
    std::string_view plain = layer;
    while (std::ranges::any_of(appended_names, [&](auto ending) { return remove_ending(plain, ending); }))
        continue;
    return std::string(plain) + row.substr(layer.size());
}

bool is_made_by_openvino(const std::string& row) {
    return !counted_operator(layer_of(plain_name(row))).empty();
}

CommonNames common_names(const std::vector<MeasuredLayer>& a, const std::vector<MeasuredLayer>& b) {
    const auto has_type = [](const MeasuredLayer& layer) { return !layer.type.empty(); };
    const bool with_types = std::ranges::any_of(a, has_type) && std::ranges::any_of(b, has_type);
    Sides sides{side_of(a, with_types), side_of(b, with_types)};
    CommonNames common;

    merge_by(sides, [](const NamedLayer& layer) {
        return (layer.type == "Output" ? "output " : "") + plain_name(layer.name);
    });
    const auto by_counter = [](const NamedLayer& layer) { return counted_operator(layer.common); };
    pair_in_order(
        differing_groups(sides, by_counter), [](const NamedLayer&) { return true; }, common.guesses);

    std::array names{names_in(sides[0]), names_in(sides[1])};
    const auto is_unmatched = [&](const std::string& name) {
        return names[0].contains(name) != names[1].contains(name);
    };
    // `transpose.0` is an output of `transpose`, but `block.0` and `block.1` are two layers.
    merge_by(sides, [&](const NamedLayer& layer) {
        std::string_view name = layer.common;
        if (!is_unmatched(layer.common)) return std::string();
        remove_ending(name, ".#");
        return std::string(is_unmatched(std::string(name)) ? name : "");
    });

    // OpenVINO also calls the node that makes an output by the output's name.
    names = {names_in(sides[0]), names_in(sides[1])};
    const auto is_given = [&](const NamedLayer& layer) {
        const std::string output = "output " + layer.common;
        return !by_counter(layer).empty() || names[0].contains(output) || names[1].contains(output);
    };
    const auto by_type = [&](const NamedLayer& layer) {
        return is_unmatched(layer.common) ? layer.type : "";
    };
    pair_in_order(differing_groups(sides, by_type), is_given, common.guesses);

    common.a = row_names_of(a, sides[0]);
    common.b = row_names_of(b, sides[1]);
    return common;
}

}  // namespace vpu
