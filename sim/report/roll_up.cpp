#include "sim/report/roll_up.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>

#include "sim/analysis/join.h"
#include "sim/study/gate/layer_renaming.h"

namespace vpu {
namespace {

constexpr std::string_view outside_modules = "(no module)";
/// Deeper parts of a name count as one, so that its modules cannot take the square of its length.
constexpr int most_module_depth = 16;

void add_row(RowSum& sum, const Layer& row) {
    ++sum.rows;
    sum.latency += row.latency;
    add_usage(sum.usage, row.usage, 1);
}

/// ONNX from PyTorch has `/layer1/layer1.0/conv1/Conv`, OpenVINO from PyTorch
/// `__module.layer1.0.conv1/aten::_convolution/Convolution`, and TFLite
/// `model/block1/Relu;model/block1/Conv2D`.
std::string module_in(const std::string& layer_name) {
    const std::string plain = plain_name(layer_name);
    std::string_view path = plain;
    path = path.substr(0, std::min(path.find(';'), path.find("::")));
    const std::size_t operation = path.rfind(path.find('/') != path.npos ? '/' : '.');
    if (operation == path.npos) return {};
    path = path.substr(0, operation);
    if (constexpr std::string_view traced = "__module"; path.starts_with(traced))
        path.remove_prefix(traced.size());

    std::vector<std::string> scopes;
    boost::split(scopes, path, boost::is_any_of("/"));
    std::string module, outer;
    for (const std::string& scope : scopes) {
        const bool repeats_outer = !outer.empty() && scope.starts_with(outer + '.');
        if (!scope.empty()) module += repeats_outer ? scope.substr(outer.size()) : '.' + scope;
        outer = scope;
    }
    return module.erase(0, module.find_first_not_of('.'));
}

class ModuleTree {
public:
    void add(const std::string& module, const Layer& row) {
        std::size_t node = 0, end = 0;
        for (int depth = 1; end != std::string::npos; ++depth) {
            end = depth < most_module_depth ? module.find('.', end + 1) : std::string::npos;
            const auto [place, is_new] = places_.try_emplace(module.substr(0, end), nodes_.size());
            if (is_new) {
                nodes_[node].children.push_back(nodes_.size());
                nodes_.push_back({{place->first}});
            }
            node = place->second;
            add_row(nodes_[node].sum, row);
        }
    }

    void list(std::vector<RowSum>& sums, std::size_t parent = 0, int depth = 0) const {
        for (const std::size_t index : nodes_[parent].children) {
            const auto& [sum, children] = nodes_[index];
            const bool only_wraps = children.size() == 1 && nodes_[children.front()].sum.rows == sum.rows;
            if (!only_wraps) sums.emplace_back(sum).depth = depth;
            list(sums, index, only_wraps ? depth : depth + 1);
        }
    }

private:
    struct Node {
        RowSum sum;
        std::vector<std::size_t> children;  ///< in the order in which they first run
    };

    std::vector<Node> nodes_{1};
    std::map<std::string, std::size_t> places_;
};

}  // namespace

std::vector<RowSum> sums_by_type(const Analysis& analysis) {
    std::map<std::string_view, RowSum> by_type;
    for (const Layer& row : analysis.layers) add_row(by_type[row.type], row);
    std::vector<RowSum> sums;
    sums.reserve(by_type.size());
    for (const auto& [type, sum] : by_type) sums.emplace_back(sum).name = type.empty() ? "(no type)" : type;
    std::ranges::stable_sort(sums, std::greater(), &RowSum::latency);
    return sums;
}

std::vector<std::string> modules_of_rows(const Analysis& analysis) {
    const std::vector<Layer>& rows = analysis.layers;
    std::vector<std::string> modules(rows.size());
    if (!analysis.named) return modules;
    // OpenVINO gives a convolution that took in its normalisation a name of its own making, such as
    // `Multiply_3377`. What follows it, an activation or a residual sum, is mostly of the same block; a pool
    // is not.
    std::string next;
    for (std::size_t row = rows.size(); row-- > 0;) {
        if (rows[row].serves || rows[row].kind > Purpose::spill) continue;
        modules[row] = is_made_by_openvino(rows[row].name) ? next : module_in(rows[row].name);
        if (rows[row].kind == Purpose::compute) next = rows[row].type.ends_with("Pool") ? "" : modules[row];
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (const auto served = rows[row].serves) modules[row] = modules[*served];
    }
    return modules;
}

std::vector<RowSum> sums_by_module(const Analysis& analysis) {
    const std::vector<std::string> modules = modules_of_rows(analysis);
    ModuleTree tree;
    RowSum outside{std::string(outside_modules)};
    for (std::size_t row = 0; row < modules.size(); ++row) {
        if (modules[row].empty()) {
            add_row(outside, analysis.layers[row]);
        } else {
            tree.add(modules[row], analysis.layers[row]);
        }
    }
    std::vector<RowSum> sums;
    tree.list(sums);
    if (!sums.empty() && outside.rows > 0) sums.push_back(outside);
    return sums;
}

}  // namespace vpu
