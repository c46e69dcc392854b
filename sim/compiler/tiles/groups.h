#pragma once

#include "sim/compiler/tiles/plan.h"

// A group is a run of instructions that take turns, each on a band of its tensor, so that what they hand
// one another stays in CMX. Every band becomes a small network of its own, which is scheduled like any other.
namespace vpu::compiler {

/// Cuts a grid of pixels into bands: of whole rows, or of parts of one row.
struct Banding {
    Xyz grid, band;

    [[nodiscard]] int count() const { return divide_up(grid.x, band.x) * divide_up(grid.y, band.y); }
    /// A band of the full size, with neighbours if any has.
    [[nodiscard]] int typical() const {
        const int across = divide_up(grid.x, band.x);
        return (divide_up(grid.y, band.y) - 1) / 2 * across + (across - 1) / 2;
    }
    /// The pixels of any tensor that are a band's to store: the first, and the one after the last.
    [[nodiscard]] std::pair<std::int64_t, std::int64_t> share_of(const Tensor& tensor, int index) const;
};

/// What one band needs. Neighbouring bands compute the pixels that they both need twice.
struct Band {
    std::map<TensorId, Box> boxes;
    std::vector<std::vector<Move>> moves;  ///< for each member that is a move, the parts that it does
};

class Group {
public:
    Group(const Target& target, const Plan& plan, int first_index, int last_index)
        : first(first_index), last(last_index), target_(&target), plan_(&plan) {}

    int first, last;
    Banding banding;
    /// Each engine works on a later band than the engine that reads its results.
    bool is_skewed = false;
    /// Its bands leave no room for the resident tensors that it reads and writes.
    bool displaces = false;

    /// Whether a member writes it. Otherwise the bands that read it load it.
    [[nodiscard]] bool makes(TensorId id) const { return plan_->tensors[id].last_writer >= first; }
    [[nodiscard]] bool has_all_writers(TensorId id) const;
    /// Whether it is needed after the group, so that each band stores its share.
    [[nodiscard]] bool stores(TensorId id) const;

    /// Whether a move reads or writes the whole tensor, and not a band of it.
    [[nodiscard]] bool reads_home(int index) const;
    [[nodiscard]] bool writes_home(int index) const;

    /// Whether computed weights are so large that each band streams them from the whole tensor.
    [[nodiscard]] bool streams(int index, std::size_t input) const;

    [[nodiscard]] Band band(int index) const;
    /// The work of a DPU operator or a kernel that writes this box.
    [[nodiscard]] Box work_for(int index, const Box& output) const;
    /// For each member, by how many bands it is behind the first.
    [[nodiscard]] std::vector<int> lags() const;

private:
    [[nodiscard]] const Instruction& instruction(int index) const {
        return target_->network.instructions[index];
    }

    const Target* target_;
    const Plan* plan_;
};

/// The groups that are estimated to be faster than their members are in this plan, in their order.
std::vector<Group> choose_groups(const Target& target, const Plan& plan);

/// The network with each group's bands in its place, and a plan that has yet to split and to allocate.
std::pair<Network, Plan> cut_into_bands(const Target& target, const Plan& plan,
                                        const std::vector<Group>& groups);

}  // namespace vpu::compiler
