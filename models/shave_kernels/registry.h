#pragma once

#include <string_view>

#include "models/isa/attribute_stream.h"
#include "models/shave_kernels/tensor_view.h"
#include "models/support/error.h"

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
    [[nodiscard]] const TensorView& output(int index = 0) const {
        if (index >= std::ssize(outputs)) refuse("it has only {} outputs", outputs.size());
        return outputs[index];
    }
    void write(const Array& result, int index = 0) { counts += output(index).store(result); }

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

// Each is defined by the file of its name.
Family activations();
Family attention();
Family colour();
Family convert();
Family decoders();
Family delta_rule();
Family detection_output();
Family elementwise();
Family embedding();
Family fourier();
Family gather();
Family generators();
Family grid_sample();
Family gru();
Family interpolate();
Family lstm();
Family movement();
Family mvn();
Family normalise();
Family pool();
Family products();
Family quantise();
Family rearrange();
Family reduce();
Family regions();
Family rope();
Family scatter();
Family shapes();
Family softmax();
Family suppression();
Family top_k();
Family weight_tables();

constexpr std::array families{
    activations, attention,   colour,    convert,      decoders,   delta_rule,  detection_output,
    elementwise, embedding,   fourier,   gather,       generators, grid_sample, interpolate,
    movement,    mvn,         normalise, pool,         products,   quantise,    rearrange,
    gru,         lstm,        reduce,    regions,      rope,       scatter,     shapes,
    softmax,     suppression, top_k,     weight_tables};

}  // namespace vpu::kernels
