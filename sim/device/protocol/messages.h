#pragma once

#include <chrono>

#include "models/isa/data_type.h"
#include "models/support/units.h"
#include "sim/io/workers.h"

// What the driver, inside the application, asks of the worker. Each question names the type of its answer.
namespace vpu::device {

/// It holds the name of the worker's socket.
constexpr const char* socket_variable = "VPU_SIM_DEVICE";

/// All processes of a machine read the same time from it.
using Clock = std::chrono::steady_clock;

/// Numbers a driver's questions, from 1. A graph or an inference goes by that of the question that made it.
using Ticket = std::uint64_t;

/// A range of the memory that a driver shares with the worker.
struct Region {
    std::uint64_t offset = 0, bytes = 0;
};

struct ChipFacts {
    std::string name;
    std::uint32_t pci_id = 0, stepping = 0, tiles = 0, int8_macs_per_tile = 0;
    double clock_mhz = 0;
};

struct Describe {
    using Answer = ChipFacts;
};

/// Gives the blob, or only the names of the nodes that the compiler takes.
struct Compile {
    using Answer = std::string;
    Region model;
    std::string flags;
    bool only_queries = false;
};

/// An input or an output.
struct Argument {
    bool is_output = false;
    std::string name, node_name;
    std::vector<std::string> tensor_names;
    DataType type = DataType::unknown;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> node_shape;  ///< with -1 for a dynamic size
};

/// From here on, it is the worker that frees the region.
struct Load {
    using Answer = std::vector<Argument>;
    Region blob;
};

struct Unload {
    using Answer = std::monostate;
    Ticket graph = 0;
};

struct Completion {
    Clock::time_point started, completed;  ///< the latter may lie ahead
};

struct Infer {
    using Answer = Completion;
    Ticket graph = 0;
    std::vector<Region> arguments;  ///< each up to the end of its allocation
    Clock::time_point submitted;    ///< the same for all items of a batch
    int priority = 0;               ///< higher goes first
    Ticket after = 0;               ///< an inference that must end first
    std::string power_mode;         ///< that its queue asks for in place of the config's, if any
};

/// The application had to wait for longer than the chip would have made it.
struct NoteLateness {
    using Answer = std::monostate;
    Ticket graph = 0;
};

struct LayerTimes {
    std::string name, type;
    Picoseconds start = 0, latency = 0, dpu = 0, shave = 0, dma = 0;
};

/// Of the graph's latest inference.
struct Profile {
    using Answer = std::vector<LayerTimes>;
    Ticket graph = 0;
};

/// Gives a JSON list of the reports of what has run since the driver last asked.
struct TakeReports {
    using Answer = std::string;
};

struct Question {
    Ticket ticket = 0;
    std::variant<Describe, Compile, Load, Unload, Infer, NoteLateness, Profile, TakeReports> what;
};

/// A failure that is the host's means that the device is lost.
struct Reply {
    Ticket ticket = 0;
    Outcome<std::string> answer;
};

}  // namespace vpu::device
