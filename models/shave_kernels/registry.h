#pragma once

#include <string_view>

#include "models/isa/attribute_stream.h"
#include "models/shave_kernels/tensor_view.h"

namespace vpu::kernels {

/// What a kernel sees of one invocation.
struct Call {
    template <typename Attributes>
    Attributes attributes(Attributes result = {}) {
        stream.rank = inputs[0].rank();
        result.transfer(stream);
        return result;
    }

    [[nodiscard]] const TensorView& input() const { return inputs[0]; }
    [[nodiscard]] const TensorView& output() const { return outputs[0]; }
    void write(const Array& result, int index = 0) { counts += outputs.at(index).store(result); }

    std::vector<TensorView> inputs, outputs;
    AttributeStream stream;
    ThreadPool& pool;
    ValueCounts counts;
};

struct Kernel {
    std::string_view name;  ///< Intel's, as in configs/shave/kernels.txt
    void (*run)(Call&);
    int inputs = 1;
    int optional_inputs = 0;
};

using Family = std::span<const Kernel>;

// Each is defined by the file of its name, and listed in kernels.cpp.
Family activations();
Family convert();
Family elementwise();
Family gather();
Family grid_sample();
Family interpolate();
Family movement();
Family mvn();
Family normalise();
Family pool();
Family quantise();
Family recurrent();
Family reduce();
Family rope();
Family scatter();
Family softmax();
Family top_k();

}  // namespace vpu::kernels
