#pragma once

#include "models/support/parameters.h"

namespace vpu {

/// By what factor, up or down, a real chip differs from a prediction, four times in five at most.
struct RangeParameters {
    double validated_factor = 1;
    double assumed_factor = 1;
    double language_factor = 1;

    void describe(ParameterTable& table) {
        table.add("validated_factor", validated_factor, 1, 100,
                  "width of a prediction's range, from networks left out of the fit");
        table.add("assumed_factor", assumed_factor, 1, 100,
                  "the same for the part of a latency that rests on assumed costs");
        table.add("language_factor", language_factor, 1, 100,
                  "what a language model has for validated_factor");
    }
};

}  // namespace vpu
