// A plug-in in C, for what the example leaves out: rows, a table, attributes, other outputs and failures.
#include <string.h>
#include <vpu_sim_operator.h>

#ifndef VERSION
#define VERSION VPU_SIM_PLUGIN_VERSION
#endif

static const struct VpuSimAttribute* attribute(const struct VpuSimCall* call, const char* name) {
    for (size_t i = 0; i < call->attribute_count; ++i) {
        if (strcmp(call->attributes[i].name, name) == 0) return &call->attributes[i];
    }
    return NULL;
}

static const char* infer_label(const struct VpuSimCall* call) {
    if (attribute(call, "offsets") == NULL) return "it needs offsets";
    call->outputs[0].type = VPU_SIM_INT32;
    call->outputs[0].rank -= 1;
    return NULL;
}

// The table's entry for each row's largest element, plus the last offset.
static const char* compute_label(const struct VpuSimCall* call) {
    const struct VpuSimAttribute *offsets = attribute(call, "offsets"),
                                 *complaint = attribute(call, "complaint");
    if (complaint != NULL) return complaint->text;
    const int64_t length = call->inputs[0].shape[1];
    const int32_t* table = call->inputs[1].data;
    int32_t* labels = call->outputs[0].data;
    for (int64_t row = 0; row < call->elements; ++row) {
        const float* x = (const float*)call->inputs[0].data + row * length;
        int64_t best = 0;
        for (int64_t i = 1; i < length; ++i) best = x[i] > x[best] ? i : best;
        labels[row] = table[best] + (int32_t)offsets->integers[offsets->count - 1];
    }
    return NULL;
}

static double label_cycles(const struct VpuSimCall* call) { return (double)call->elements; }

const struct VpuSimPlugin* vpu_sim_plugin(void) {
    static const struct VpuSimOperator label = {"test.Label",  VPU_SIM_CUT_ROWS, 1U << 1,
                                                compute_label, label_cycles,     infer_label};
    static const struct VpuSimPlugin plugin = {VERSION, 1, &label};
    return &plugin;
}
