#include "sim/device/level_zero/compiler.h"

#include "sim/device/level_zero/graphs.h"

namespace vpu::device {
namespace {

// What the compiler's default release says of itself. The plugin asks as it starts, and listing devices or
// importing a blob must need neither Wine nor a download. A test compares these with the compiler's answers.
constexpr std::uint16_t compiler_major = 8, compiler_minor = 5;
constexpr std::uint32_t compiler_opset = 11;
constexpr const char* listed_options =
    "EXECUTION_MODE_HINT PERFORMANCE_HINT PERFORMANCE_HINT_NUM_REQUESTS INFERENCE_PRECISION_HINT PERF_COUNT "
    "NPU_PLATFORM LOG_LEVEL DEVICE_ID NPU_COMPILATION_MODE_PARAMS COMPILATION_NUM_THREADS "
    "NPU_QDQ_OPTIMIZATION_AGGRESSIVE NPU_COMPILER_DYNAMIC_QUANTIZATION NPU_TILES NPU_MAX_TILES NPU_TURBO "
    "NPU_QDQ_OPTIMIZATION CACHE_MODE COMPATIBILITY_CHECK NPU_ENABLE_STRIDES_FOR";
constexpr const char* unlisted_options =
    "ENABLE_WEIGHTLESS NPU_BACKEND_COMPILATION_PARAMS NPU_BATCH_COMPILER_MODE_SETTINGS NPU_BATCH_MODE "
    "NPU_COMPILATION_MODE NPU_DMA_ENGINES NPU_DPU_GROUPS NPU_DYNAMIC_SHAPE_TO_STATIC "
    "NPU_MODEL_SERIALIZER_VERSION NPU_OPTIMIZATION_LEVEL NPU_POWER_OPTIMIZED NPU_SEPARATE_WEIGHTS_VERSION "
    "NPU_STEPPING OV_CUSTOM_KERNEL_CONFIG_PATH OV_EXTENSION_LIB_PATH WS_COMPILE_CALL_NUMBER";

/// The other kind of option is the driver's own, and it has none.
constexpr std::uint32_t of_compiler = 1;

}  // namespace

std::string compile(const abi::GraphDescription& model, bool only_queries) {
    const SharedCopy copy({model.content, model.bytes}, false);
    return Link::get()
        .ask(Compile{copy.region(), model.flags != nullptr ? model.flags : "", only_queries})
        .get();
}

Status get_compiler_properties(Handle /*device*/, abi::CompilerProperties* properties) {
    constexpr std::uint32_t blobs_and_models = 3;
    *properties = {properties->head, graph_version,    compiler_major,
                   compiler_minor,   blobs_and_models, compiler_opset};
    return Status::success;
}

Status list_options(Handle /*device*/, std::uint32_t kind, std::size_t* bytes, char* room) {
    return kind == of_compiler ? give_text(listed_options, bytes, room) : Status::unsupported;
}

Status check_option(Handle /*device*/, std::uint32_t kind, const char* option, const char* value) {
    // A model in that form points into the application's memory, and the compiler is in another process.
    if (kind != of_compiler || (value != nullptr && value == std::string_view("NO_WEIGHTS_COPY")))
        return Status::unsupported;
    const std::string all = fmt::format(" {} {} ", listed_options, unlisted_options);
    return all.find(fmt::format(" {} ", option)) != std::string::npos ? Status::success : Status::unsupported;
}

Status create_query(Handle /*context*/, Handle /*device*/, const abi::GraphDescription* model,
                    std::string** nodes) {
    return guarded([&] { *nodes = new std::string(compile(*model, true)); }, Status::build_failure);
}

Status get_query(const std::string* nodes, std::size_t* bytes, char* room) {
    return give_text(*nodes, bytes, room);
}

}  // namespace vpu::device
