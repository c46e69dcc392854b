#include "sim/session/values/output_error.h"

#include <algorithm>
#include <cmath>

namespace vpu {
namespace {

/// Below this, fp16 keeps fewer than 8 bits.
constexpr double least_resolution = 0x1p-17;

struct ChannelSums {
    double output_squares = 0, expected_squares = 0, error_squares = 0;
    double excess_squares = 0;  ///< of the errors beyond the resolution
    double live = 0;            ///< elements that are not zero on both sides

    [[nodiscard]] double relative(double squares) const {
        return squares == 0 ? 0 : std::sqrt(squares / expected_squares);
    }

    /// A few values can all lie near zero by chance, and noise is all that a dead channel holds.
    [[nodiscard]] bool has_own_scale() const {
        constexpr double least_live = 16;
        constexpr double most_power_ratio = 16;
        const auto [less, more] = std::minmax(output_squares, expected_squares);
        return live >= least_live && more <= most_power_ratio * less;
    }
};

double median_of(std::vector<double> values) {
    if (values.empty()) return 0;
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

std::vector<double> finite_values(const Tensor& tensor) {
    std::vector<double> values;
    for (std::int64_t index = 0, count = element_count(tensor.shape); index < count; ++index) {
        if (const double value = tensor.real_at(index); std::isfinite(value)) values.push_back(value);
    }
    return values;
}

/// The least distance between two of its values: the step of an output that was quantised on its way.
double step_of(const Tensor& tensor) {
    std::vector<double> values = finite_values(tensor);
    std::ranges::sort(values);
    double step = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (const double gap = values[i] - values[i - 1]; gap > 0 && (step == 0 || gap < step)) step = gap;
    }
    return step;
}

/// The error from which a channel is suspect. Where most channels are well off, as with int8, only one that
/// stands out is, unless half of it is wrong.
double suspect_error(const std::vector<ChannelSums>& channels, double tolerance) {
    std::vector<double> errors;
    for (const ChannelSums& sums : channels) {
        if (sums.expected_squares > 0) errors.push_back(sums.relative(sums.error_squares));
    }
    return std::max(part_tolerance_factor * tolerance, std::min(10 * median_of(std::move(errors)), 0.5));
}

class ChannelJudge {
public:
    ChannelJudge(const Tensor& output, const Tensor& expected, double tolerance)
        : output_(output),
          expected_(expected),
          tolerance_(tolerance),
          zero_(output.type.is_real() ? 0 : median_of(finite_values(expected))) {}

    [[nodiscard]] std::optional<WrongChannel> worst(double resolution) const {
        std::optional<WrongChannel> found;
        for (std::size_t axis = 0; axis < output_.shape.size(); ++axis) {
            if (output_.shape[axis] > 1) judge_axis(axis, sums_along(axis, resolution), found);
        }
        return found;
    }

private:
    [[nodiscard]] std::vector<ChannelSums> sums_along(std::size_t axis, double resolution) const {
        std::vector<ChannelSums> channels(output_.shape[axis]);
        std::vector<std::int64_t> strides(output_.shape.size());
        strides[axis] = 1;
        for_each_element(output_.shape, strides, [&](std::int64_t index, std::int64_t channel) {
            const double got = output_.real_at(index) - zero_;
            const double wanted = expected_.real_at(index) - zero_;
            if (!std::isfinite(wanted) || (got == 0 && wanted == 0)) return;
            const double excess = std::max(std::abs(got - wanted) - resolution, 0.0);
            ChannelSums& sums = channels[channel];
            sums.output_squares += got * got;
            sums.expected_squares += wanted * wanted;
            sums.error_squares += (got - wanted) * (got - wanted);
            sums.excess_squares += excess * excess;
            ++sums.live;
        });
        return channels;
    }

    void judge_axis(std::size_t axis, const std::vector<ChannelSums>& channels,
                    std::optional<WrongChannel>& found) const {
        constexpr double gross_error = 0.3;
        const double suspect = suspect_error(channels, tolerance_);
        ChannelSums sound;
        for (const ChannelSums& sums : channels) {
            if (sums.relative(sums.excess_squares) > suspect) continue;
            sound.error_squares += sums.error_squares;
            sound.live += sums.live;
        }
        const double noise = std::sqrt(sound.error_squares / std::max(sound.live, 1.0));

        for (std::size_t index = 0; index < channels.size(); ++index) {
            const ChannelSums& sums = channels[index];
            const double excess = sums.relative(sums.excess_squares);
            if (excess <= suspect) continue;
            // The mean of few errors scatters widely.
            const bool is_above_noise =
                std::sqrt(sums.excess_squares / sums.live) > (2 + 6 / std::sqrt(sums.live)) * noise;
            if (!sums.has_own_scale() && (excess < gross_error || !is_above_noise)) continue;
            const double error = sums.relative(sums.error_squares);
            if (!found || error > found->relative_l2) found = {axis, index, error};
        }
    }

    const Tensor &output_, &expected_;
    double tolerance_;
    double zero_;  ///< quantised integers lie around their zero point
};

}  // namespace

std::optional<WrongChannel> find_wrong_channel(const Tensor& output, const Tensor& expected,
                                               double tolerance) {
    const ChannelJudge judge(output, expected, tolerance);
    if (!output.type.is_real()) return judge.worst(1);
    // The step takes a sort, which most outputs can do without. Steps in fp16 are a little uneven.
    if (!judge.worst(least_resolution)) return std::nullopt;
    return judge.worst(std::max(least_resolution, 1.25 * step_of(output)));
}

}  // namespace vpu
