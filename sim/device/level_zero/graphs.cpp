#include "sim/device/level_zero/graphs.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>

#include <cstring>

#include "sim/device/level_zero/commands.h"
#include "sim/device/level_zero/compiler.h"

namespace vpu::device {

SharedCopy::SharedCopy(std::string_view content, bool is_given_away)
    : start_(std::memcpy(Link::get().memory().allocate(content.size()), content.data(), content.size())),
      region_{region_of(start_).offset, content.size()},
      is_given_away_(is_given_away) {}

SharedCopy::~SharedCopy() {
    guarded([&] { Link::get().memory().release(start_, is_given_away_); });
}

Graph::Graph(std::string_view content) : blob(content, true) {
    const auto loading = Link::get().ask(Load{blob.region()});
    ticket = loading.ticket;
    arguments = loading.get();
    latest_.resize(arguments.size());
}

Graph::~Graph() {
    guarded([&] { Link::get().ask(Unload{ticket}); });
}

void Graph::set_buffer(std::uint32_t index, Region buffer) {
    const std::scoped_lock lock(mutex_);
    set_by_[std::this_thread::get_id()][index] = latest_.at(index) = buffer;
}

std::vector<Region> Graph::take_buffers() {
    const std::scoped_lock lock(mutex_);
    std::vector<Region> buffers = latest_;
    for (const auto& [index, buffer] : set_by_[std::this_thread::get_id()]) buffers[index] = buffer;
    set_by_.erase(std::this_thread::get_id());
    return buffers;
}

Region region_of(const void* buffer) {
    const auto place = Link::get().memory().find(buffer);
    if (!place) refuse("a tensor is in memory that the driver did not allocate for this process");
    return place->rest;
}

namespace {

/// Level Zero's code of each type is its place here.
constexpr std::array precisions = [] {
    using enum DataType;
    return std::array{unknown, f32,     f16,     u16, u8,  i32, i16, i8,     u1,     bf16,    u32, u4,
                      i4,      unknown, unknown, f64, u64, i64, nf4, f8e4m3, f8e5m2, unknown, u2,  i2};
}();

Status create_graph(Handle /*context*/, Handle /*device*/, const abi::GraphDescription* given,
                    Graph** graph) {
    if (given->format == abi::GraphDescription::Format::blob)
        return guarded([&] { *graph = new Graph({given->content, given->bytes}); }, Status::invalid_binary);
    return guarded([&] { *graph = new Graph(compile(*given, false)); }, Status::build_failure);
}

Status get_blob(const Graph* graph, std::size_t* bytes, const void** content) {
    return guarded([&] {
        Link::get().check();  // a worker that has ended may have freed it
        *bytes = graph->blob.region().bytes;
        *content = graph->blob.start();
    });
}

Status get_properties(const Graph* graph, abi::GraphProperties* properties) {
    properties->arguments = graph->arguments.size();
    return Status::success;
}

Status get_properties_2(const Graph* graph, abi::GraphProperties2* properties) {
    constexpr std::uint32_t needs_no_command_list = 2;
    properties->arguments = graph->arguments.size();
    properties->stages = needs_no_command_list;
    return Status::success;
}

Status get_argument(const Graph* graph, std::uint32_t index, abi::ArgumentProperties* properties) {
    return guarded([&] {
        const Argument& argument = graph->arguments.at(index);
        if (argument.shape.size() > properties->shape.size())
            refuse("'{}' has more than {} dimensions", argument.name, properties->shape.size());
        const auto precision =
            static_cast<std::uint32_t>(std::ranges::find(precisions, argument.type) - precisions.begin());
        *properties = {.head = properties->head,
                       .name = fixed_text(argument.name),
                       .is_output = argument.is_output,
                       .model_precision = precision,
                       .precision = precision,
                       .rank = static_cast<std::uint32_t>(argument.shape.size()),
                       .node_name = fixed_text(argument.node_name),
                       .tensor_name_count = static_cast<std::uint32_t>(argument.tensor_names.size())};
        std::ranges::copy(argument.shape, properties->shape.begin());
        std::ranges::transform(argument.tensor_names, properties->tensor_names.begin(), fixed_text<>);
    });
}

Status get_argument_metadata(const Graph* graph, std::uint32_t index, abi::ArgumentMetadata* metadata) {
    return guarded([&] {
        const Argument& argument = graph->arguments.at(index);
        metadata->is_output = argument.is_output;
        metadata->node_name = fixed_text(argument.node_name);
        metadata->rank = argument.node_shape.size();
        std::ranges::copy(argument.node_shape, metadata->shape.begin());
    });
}

Status set_argument(Graph* graph, std::uint32_t index, const void* buffer) {
    return guarded([&] { graph->set_buffer(index, region_of(buffer)); });
}

Status get_log(const Graph* /*graph*/, std::uint32_t* bytes, char* room) {
    return give_text(last_message(), bytes, room);
}

Status get_memory_use(Handle /*context*/, std::uint32_t /*kind*/, abi::MemoryUse* use) {
    return guarded([&] {
        struct stat file {};
        fstat(Link::get().memory().file().get(), &file);
        *use = {static_cast<std::uint64_t>(get_phys_pages()) * getpagesize(),
                static_cast<std::uint64_t>(file.st_blocks) * S_BLKSIZE};
    });
}

}  // namespace

Functions graph_functions() {
    // Those that are declined have a later form, which the plugin prefers.
    static const std::array functions{entry(decline),
                                      entry(destroy<Graph>),
                                      entry(get_properties),
                                      entry(decline),
                                      entry(set_argument),
                                      entry(decline),
                                      entry(append_inference),
                                      entry(decline),
                                      entry(get_compiler_properties),
                                      entry(get_argument_metadata),
                                      entry(decline),
                                      entry(get_argument),
                                      entry(decline),
                                      entry(destroy<std::string>),
                                      entry(get_query),
                                      entry(get_log),
                                      entry(create_graph),
                                      entry(create_query),
                                      entry(get_memory_use),
                                      entry(decline),
                                      entry(get_blob),
                                      entry(get_properties_2),
                                      entry(do_nothing),
                                      entry(list_options),
                                      entry(check_option)};
    return functions.data();
}

}  // namespace vpu::device
