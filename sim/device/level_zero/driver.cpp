#include "sim/device/level_zero/commands.h"

// The entry points with which the plugin finds the device and allocates memory.
namespace vpu::device {
namespace {

int only_object;

Status give_only_handle(std::uint32_t* count, Handle* room) {
    return give_list(std::array<Handle, 1>{&only_object}, count, room);
}

/// The plugin knows the NPU's driver by it.
constexpr abi::Uuid npu_driver{0x01, 0x7d, 0xe9, 0x31, 0x6b, 0x4d, 0x4f, 0xd4,
                               0xaa, 0x9b, 0x5b, 0xed, 0x77, 0xfc, 0x8e, 0x89};
/// On Linux it is the time of the build, and the plugin trusts an old driver with less.
constexpr std::uint32_t driver_version = 1'790'000'000;

struct Extension {
    std::string_view name;
    std::uint32_t version;
    Functions (*functions)();
};

constexpr std::array<Extension, 4> extensions{
    {{"ZE_extension_graph", graph_version, graph_functions},
     {"ZE_extension_profiling_data", profiling_version, profiling_functions},
     {"ZE_extension_command_queue_npu", abi::version(1, 0), queue_functions},
     {"ZE_experimental_mutable_command_list", abi::version(1, 1), nullptr}}};

}  // namespace

extern "C" {

Status zeInit(std::uint32_t flags) {
    constexpr std::uint32_t only_gpus = 1;
    if (flags == only_gpus) return Status::uninitialized;
    return guarded([] { Link::get().check(); });
}

Status zeDriverGet(std::uint32_t* count, Handle* room) { return give_only_handle(count, room); }

Status zeDriverGetApiVersion(Handle /*driver*/, std::uint32_t* version) {
    *version = abi::version(1, 14);
    return Status::success;
}

Status zeDriverGetProperties(Handle /*driver*/, abi::DriverProperties* properties) {
    *properties = {properties->head, npu_driver, driver_version};
    return Status::success;
}

Status zeDriverGetExtensionProperties(Handle /*driver*/, std::uint32_t* count, abi::Extension* room) {
    std::array<abi::Extension, extensions.size()> all{};
    std::ranges::transform(extensions, all.begin(), [](const Extension& extension) {
        return abi::Extension{fixed_text(extension.name), extension.version};
    });
    return give_list(all, count, room);
}

Status zeDriverGetExtensionFunctionAddress(Handle /*driver*/, const char* name, Functions* functions) {
    const auto* extension = std::ranges::find(extensions, name, &Extension::name);
    if (extension == extensions.end() || extension->functions == nullptr) return Status::invalid_argument;
    *functions = extension->functions();
    return Status::success;
}

Status zeDeviceGet(Handle /*driver*/, std::uint32_t* count, Handle* room) {
    return give_only_handle(count, room);
}

Status zeDeviceGetStatus(Handle /*device*/) {
    return guarded([] { Link::get().check(); });
}

Status zeDeviceGetProperties(Handle /*device*/, abi::DeviceProperties* properties) {
    constexpr std::uint32_t npu = 5, intel = 0x8086, integrated = 1;
    return guarded([&] {
        const ChipFacts chip = Link::get().ask(Describe{}).get();
        *properties = {
            .head = properties->head,
            .type = npu,
            .vendor_id = intel,
            .device_id = chip.pci_id,
            .flags = integrated,
            .stepping = chip.stepping,
            .clock_hz = static_cast<std::uint32_t>(std::min<double>(chip.clock_mhz * 1e6, UINT32_MAX)),
            .operations_per_cycle = 2 * chip.int8_macs_per_tile,
            .tiles = chip.tiles,
            .timer_hz = std::nano::den,
            .timer_bits = 64,
            .uuid = {'v', 'p', 'u', '-', 's', 'i', 'm'},
            .name = fixed_text(chip.name)};
    });
}

Status zeDevicePciGetPropertiesExt(Handle /*device*/, abi::PciProperties* properties) {
    *properties = {.head = properties->head, .device = 11};  // where every Core Ultra has it
    return Status::success;
}

Status zeDeviceGetCommandQueueGroupProperties(Handle /*device*/, std::uint32_t* count,
                                              abi::QueueGroupProperties* room) {
    constexpr std::uint32_t computes = 1;
    *count = 1;
    if (room != nullptr) *room = {.head = room->head, .flags = computes, .queues = 1};
    return Status::success;
}

Status zeContextCreate(Handle driver, const abi::Head* /*description*/, Handle* context) {
    *context = driver;
    return Status::success;
}
Status zeContextDestroy(Handle /*context*/) { return Status::success; }

Status zeMemAllocHost(Handle /*context*/, const abi::Head* description, std::size_t bytes,
                      std::size_t /*alignment*/, void** start) {
    return guarded(
        [&] {
            if (description->next != nullptr) refuse("the virtual NPU cannot import or export memory");
            *start = Link::get().memory().allocate(bytes);
        },
        Status::unsupported);
}

Status zeMemFree(Handle /*context*/, void* start) {
    return guarded([&] { Link::get().memory().release(start); });
}

/// The id 0 tells the plugin to copy a tensor that is in the application's own memory.
Status zeMemGetAllocProperties(Handle /*context*/, const void* pointer, abi::AllocationProperties* properties,
                               Handle* /*device*/) {
    return guarded([&] {
        const auto place = Link::get().memory().find(pointer);
        *properties = {properties->head, place.has_value(), place ? place->allocation_id : 0,
                       static_cast<std::uint64_t>(getpagesize())};
    });
}

}  // extern "C"

}  // namespace vpu::device
