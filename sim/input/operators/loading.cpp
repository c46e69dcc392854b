#include "sim/input/operators/loading.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <list>
#include <map>

#include "sim/io/json.h"

#include "models/isa/traits.h"
#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/operators/call_json.h"
#include "sim/input/operators/plugin.h"
#include "sim/io/python.h"
#include "sim/io/text_file.h"
#include "sim/io/user_text.h"

namespace vpu::custom {
namespace {

/// Reaches the Python process that holds some operators; vpu_sim/_operator_link.py is the other end. Forked
/// workers share one socket, the door, and use it only to hand Python a channel of their own.
class PythonLink {
public:
    explicit PythonLink(int door) : door_(door) {}

    PythonAnswer ask(const Json& question, std::vector<std::string_view> tensors = {}) {
        // A channel that was inherited is left alone, since it is the parent's.
        const auto [own, is_new] = channels_.try_emplace(getpid());
        if (is_new) own->second = open_channel();
        std::optional<PythonAnswer> answer = ask_python(own->second, question, std::move(tensors));
        if (!answer) refuse("the Python process that holds the operators has ended");
        return std::move(*answer);
    }

private:
    [[nodiscard]] Channel open_channel() const {
        auto [ours, theirs] = Channel::pair();
        char byte = 0;
        iovec content{&byte, 1};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
        msghdr message{.msg_iov = &content,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        const int descriptor = theirs.socket();
        std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
        TEMP_FAILURE_RETRY(
            sendmsg(door_.get(), &message, MSG_NOSIGNAL));  // if it fails, so does the first question
        return std::move(ours);
    }

    Descriptor door_;
    std::map<pid_t, Channel> channels_;
};

std::vector<std::string>& files_so_far() {
    static std::vector<std::string> files;
    return files;
}

Operator python_operator(const std::shared_ptr<PythonLink>& link, const Json& entry,
                         const std::string& file) {
    Operator result{entry.at("name"), file, cut_named(entry.at("cut").get<std::string>()),
                    entry.at("whole_inputs")};
    const auto question = [name = result.name](const char* wanted, const Call& call) {
        const Json cores{{"count", call.seat.cores},
                         {"vector_bits", traits(call.platform).shave_vector_bits},
                         {"word_bits", traits(call.platform).shave_cmx_word_bits},
                         {"scratch_bytes", call.seat.scratch_bytes}};
        return Json{{"ask", wanted},
                    {"operator", name},
                    {"call", call_to_json(call)},
                    {"cores", cores},
                    {"core", call.seat.core}};
    };
    result.infer_outputs = [=](Call& call) {
        call.outputs = tensors_from_json(link->ask(question("outputs", call)).fields.at("outputs"));
    };
    // As text, since JSON has no NaN.
    result.cycles = [=](const Call& call) {
        return std::strtod(link->ask(question("cycles", call)).fields.value("cycles", "nan").c_str(),
                           nullptr);
    };
    result.compute = [=](Call& call) {
        std::vector<std::string_view> inputs;
        for (const Tensor& input : call.inputs) inputs.push_back(as_text(input.bytes));
        const Message outputs = link->ask(question("values", call), std::move(inputs)).parts;
        for (std::size_t index = 0; index < call.outputs.size(); ++index) {
            const std::span<std::uint8_t> room = call.outputs[index].bytes;
            outputs.at(index).copy(reinterpret_cast<char*>(room.data()), room.size());
        }
    };
    if (!entry.at("is_dsl")) return result;

    result.scratch_bytes = [=](const Call& node) {
        return link->ask(question("scratch", node)).fields.at("scratch_bytes").get<std::int64_t>();
    };
    result.dsl_cost = [=](const Call& call, const NamedNumbers& chip) {
        Json asked = question("cycles", call);
        asked["chip"] = chip;
        const Json cost = link->ask(asked).fields;
        return DslCost{cost.at("cycles"), terminal_safe(cost.at("bound").get<std::string>()),
                       cost.at("cmx_bytes"), cost.at("ddr_bytes")};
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
    const Json answer = link->ask({{"ask", "operators"}}).fields;
    for (const Json& entry : answer.at("operators")) {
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
    child.ask({{"door", ends[1]}}, {path});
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

std::string inferred_outputs(const std::string& question_path) {
    try {
        const Json question = Json::parse(read_text_file(question_path));
        Call call = call_from_json(question.at("call"));
        if (call.outputs.empty()) refuse("it has no output");
        require_operator(question.at("operator").get<std::string>()).infer_outputs(call);
        return json_line({{"outputs", tensors_to_json(call.outputs)}});
    } catch (const std::exception& error) {
        refuse("{}", error.what());
    }
}

const std::vector<std::string>& loaded_files() { return files_so_far(); }

}  // namespace vpu::custom
