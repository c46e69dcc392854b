#include "sim/input/operators/loading.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <list>
#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/input/operators/call_json.h"
#include "sim/input/operators/plugin.h"
#include "sim/input/operators/python_link.h"
#include "sim/io/python.h"

namespace vpu::custom {
namespace {

constexpr int link_version = 1;

std::vector<std::string>& files_so_far() {
    static std::vector<std::string> files;
    return files;
}

PythonLink::Buffers buffers_of(std::vector<Tensor>& tensors) {
    PythonLink::Buffers buffers;
    for (Tensor& tensor : tensors) buffers.emplace_back(tensor.bytes);
    return buffers;
}

Operator python_operator(const std::shared_ptr<PythonLink>& link, const nlohmann::json& entry,
                         const std::string& file) {
    Operator result{entry.at("name"), file, cut_named(entry.at("cut").get<std::string>()),
                    entry.at("whole_inputs")};
    const auto question = [name = result.name](const char* wanted, const Call& call) {
        return nlohmann::json{{"ask", wanted}, {"operator", name}, {"call", call_to_json(call)}};
    };
    result.infer_outputs = [=](Call& call) {
        call.outputs = tensors_from_json(link->ask(question("outputs", call)).at("outputs"));
    };
    // As text, since JSON has no NaN.
    result.cycles = [=](const Call& call) {
        return std::strtod(link->ask(question("cycles", call)).value("cycles", "nan").c_str(), nullptr);
    };
    result.compute = [=](Call& call) {
        link->ask(question("values", call), buffers_of(call.inputs), buffers_of(call.outputs));
    };
    return result;
}

/// Python only names the plug-ins that it has loaded; they run here.
Operator plugin_operator(const std::string& path, const std::string& wanted) {
    try {
        for (Operator& own : plugin_operators(path)) {
            if (full_name(own.name) == wanted) return std::move(own);
        }
        refuse("it no longer defines {}", wanted);
    } catch (const BadInput& error) {
        refuse_at(path, error);
    }
}

void add_linked_operators(const std::shared_ptr<PythonLink>& link, const std::string& file) {
    const nlohmann::json answer = link->ask({{"ask", "operators"}, {"version", link_version}});
    for (const nlohmann::json& entry : answer.at("operators")) {
        add_operator(entry.contains("plugin") ? plugin_operator(entry.at("plugin"), entry.at("name"))
                                              : python_operator(link, entry, file));
    }
}

void load_python_file(const std::string& path) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0)
        refuse("cannot start Python: {}", std::strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    const auto link = std::make_shared<PythonLink>(ends[0]);

    static std::list<PythonChild> children;
    PythonChild& child = children.emplace_back("_operator_file", "operators that are written in it");
    close(ends[1]);
    child.ask({{"file", path}, {"door", ends[1]}});
    add_linked_operators(link, path);
}

}  // namespace

void load_operators(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (!fs::is_regular_file(path, error))
        refuse("{}: {}", path, error ? error.message() : "it is not a file");
    const auto is_same = [&](const std::string& loaded) { return fs::equivalent(loaded, path, error); };
    if (std::ranges::any_of(files_so_far(), is_same)) return;
    try {
        if (path.ends_with(".py")) {
            load_python_file(path);
        } else {
            for (Operator& own : plugin_operators(path)) add_operator(std::move(own));
        }
    } catch (const BadInput& problem) {
        refuse_at(path, problem);
    }
    files_so_far().push_back(path);
}

void load_callers_operators(int door) {
    if (fcntl(door, F_SETFD, FD_CLOEXEC) != 0) refuse("the caller's operators: {}", std::strerror(errno));
    add_linked_operators(std::make_shared<PythonLink>(door), "");
}

const std::vector<std::string>& loaded_files() { return files_so_far(); }

}  // namespace vpu::custom
