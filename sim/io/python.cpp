#include "sim/io/python.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/io/deferred_signals.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

constexpr int cannot_start = 127;

/// Its arguments are the package's folder and a module. Any Python 3 can run it as far as saying what is
/// missing. The folder is not put on the path, since it may hold other packages.
constexpr const char* bootstrap = R"(
import importlib, importlib.util, json, os, sys
sys.path[:] = [place for place in sys.path if place]
try:
    if sys.version_info < (3, 11):
        raise ImportError("it is older than 3.11")
    folder = sys.argv.pop(1)
    if folder:
        spec = importlib.util.spec_from_file_location("vpu_sim", folder + "/__init__.py")
        sys.modules["vpu_sim"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["vpu_sim"])
    module = importlib.import_module("vpu_sim." + sys.argv.pop(1))
except ImportError as error:
    os.write(0, json.dumps({"missing": str(error)}).encode() + b"\n")
else:
    module.main()
)";

fs::path own_program() {
    std::error_code ignored;
    return fs::read_symlink("/proc/self/exe", ignored);
}

/// Empty if the interpreter has to find the package itself.
fs::path package_folder() {
    // A build folder, an installation, and `pip install --target`.
    for (const char* place : {"python", "../share/vpu-sim/python", ".."}) {
        std::error_code error;
        const fs::path file =
            fs::canonical(own_program().parent_path() / place / "vpu_sim/_bridge.py", error);
        if (!error) return file.parent_path();
    }
    return {};
}

std::string find_interpreter(const fs::path& package) {
    if (const char* chosen = std::getenv("VPU_SIM_PYTHON"); chosen != nullptr && *chosen != 0) return chosen;
    // The environment that pip installed the program into, and that of a checkout.
    const fs::path bin = own_program().parent_path();
    const fs::path checkout = package.parent_path().parent_path().parent_path();
    std::error_code ignored;
    if (fs::exists(bin / "../pyvenv.cfg", ignored)) return bin / "python3";
    if (checkout / "sim/python/vpu_sim" == package && fs::exists(checkout / ".venv/bin/python3", ignored))
        return checkout / ".venv/bin/python3";
    return "python3";
}

[[noreturn]] void become_python(int socket, std::vector<std::string> command) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGTERM, SIG_DFL);
    dup2(socket, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);  // the socket may have been descriptor 0 already
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setenv("VPU_SIM_BINARY", own_program().c_str(), 1);
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    execvp(words[0], words.data());
    _exit(cannot_start);
}

}  // namespace

PythonChild::PythonChild(const std::string& module, std::string purpose,
                         const std::vector<std::string>& arguments)
    : purpose_(std::move(purpose)) {
    const fs::path package = package_folder();
    interpreter_ = find_interpreter(package);
    std::vector<std::string> command{interpreter_, "-c", bootstrap, package, module};
    command.insert(command.end(), arguments.begin(), arguments.end());

    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        refuse<HostFault>("cannot start Python: {}", std::strerror(errno));
    process_ = fork();
    if (process_ == 0) become_python(ends[1], std::move(command));
    const int fork_error = errno;
    close(ends[1]);
    socket_ = ends[0];
    if (process_ < 0) {
        close(socket_);
        refuse<HostFault>("cannot start Python: {}", std::strerror(fork_error));
    }
}

PythonChild::~PythonChild() {
    close(socket_);
    if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
}

nlohmann::json PythonChild::ask(const nlohmann::json& question) {
    const std::string line = question.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) break;  // it may have left an answer before it ended
        rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }

    std::string text;
    while (!text.ends_with('\n')) {
        if (DeferredSignals::is_pending()) kill(process_, SIGTERM);
        std::array<char, 65536> buffer;  // NOLINT(*-member-init): filled by read
        const ssize_t size = read(socket_, buffer.data(), buffer.size());
        if (size == 0 || (size < 0 && errno != EINTR)) refuse_death();
        text.append(buffer.data(), std::max<ssize_t>(size, 0));
    }
    nlohmann::json answer = nlohmann::json::parse(text, nullptr, false);
    if (!answer.is_object())
        refuse<HostFault>("the Python process for {} gave an answer that is not JSON", purpose_);
    if (answer.contains("missing")) {
        refuse<HostFault>(
            "Python is needed for {}, and {} will not do: {}. Install vpu-sim with pip, or name a Python "
            "that has numpy, onnx and onnxruntime in VPU_SIM_PYTHON",
            purpose_, interpreter_, answer.value("missing", ""));
    }
    if (answer.contains("error")) refuse("{}", answer.value("error", ""));
    return answer;
}

void PythonChild::refuse_death() {
    int status = 0;
    while (process_ > 0 && waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    if (WIFSIGNALED(status))
        refuse<HostFault>("the Python process for {} died: {}", purpose_, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == cannot_start)
        refuse<HostFault>("Python is needed for {}, and {} cannot be started; name one in VPU_SIM_PYTHON",
                          purpose_, interpreter_);
    refuse<HostFault>("the Python process for {} ended with status {}", purpose_, WEXITSTATUS(status));
}

}  // namespace vpu
