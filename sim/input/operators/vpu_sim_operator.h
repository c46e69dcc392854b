#pragma once

// The whole interface of an operator plug-in, for C and C++. A plug-in is a shared library that defines
// `vpu_sim_plugin` and links with nothing of vpu-sim. docs/how-to/custom-operators.md is the manual.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VPU_SIM_PLUGIN_VERSION = 1, VPU_SIM_MAX_RANK = 8 };

/// ONNX's numbers. `cycles` and `compute` see every float tensor as `VPU_SIM_FLOAT`.
enum VpuSimType {
    VPU_SIM_FLOAT = 1,
    VPU_SIM_UINT8 = 2,
    VPU_SIM_INT8 = 3,
    VPU_SIM_INT16 = 5,
    VPU_SIM_INT32 = 6,
    VPU_SIM_INT64 = 7,
    VPU_SIM_FLOAT16 = 10,
    VPU_SIM_UINT32 = 12,
    VPU_SIM_BFLOAT16 = 16
};

/// The pieces on which an operator can work alone.
enum VpuSimCut {
    VPU_SIM_CUT_NONE = 0,     ///< it sees whole tensors, in their ONNX shapes
    VPU_SIM_CUT_ROWS = 1,     ///< it sees `[rows][last axis]`
    VPU_SIM_CUT_ELEMENTS = 2  ///< it sees `[elements]`
};

struct VpuSimTensor {
    int32_t type;  ///< a `VpuSimType`
    int32_t rank;
    int64_t shape[VPU_SIM_MAX_RANK];
    void* data;  ///< dense and row-major; null except in `compute`
};

/// The pointer for its kind is set, unless it is an empty list. A single number is a list of one.
struct VpuSimAttribute {
    const char* name;
    size_t count;
    const int64_t* integers;
    const float* reals;
    const char* text;  ///< `count` bytes, and a zero
};

/// Nothing in it outlives the function that is given it.
struct VpuSimCall {
    const struct VpuSimTensor* inputs;
    size_t input_count;
    struct VpuSimTensor* outputs;
    size_t output_count;
    const struct VpuSimAttribute* attributes;
    size_t attribute_count;
    int64_t elements;  ///< of the first output
};

/// A function that gives text gives null if all is well, and else says what is wrong in text that outlives
/// it.
struct VpuSimOperator {
    const char* name;       ///< the node's domain and type: `com.example.SoftClip`
    int32_t cut;            ///< a `VpuSimCut`
    uint32_t whole_inputs;  ///< a bit for each input that is not cut, such as a table

    /// Fills the outputs' data.
    const char* (*compute)(const struct VpuSimCall* call);
    /// The SHAVE cycles that one invocation takes.
    double (*cycles)(const struct VpuSimCall* call);
    /// May be null. It sees the whole node, and changes the outputs' types and shapes from their defaults.
    const char* (*infer_outputs)(const struct VpuSimCall* call);
};

struct VpuSimPlugin {
    uint32_t version;  ///< `VPU_SIM_PLUGIN_VERSION`; it is the first field in every version
    size_t operator_count;
    const struct VpuSimOperator* operators;
};

__attribute__((visibility("default"))) const struct VpuSimPlugin* vpu_sim_plugin(void);

#ifdef __cplusplus
}
#endif
