#include "sim/io/python.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "models/support/error.h"
#include "sim/io/deferred_signals.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

constexpr int cannot_start = 127;

/// Its arguments are the package's folder and a module. Any Python 3 can run it as far as saying what is
/// missing. The folder is not put on the path, since it may hold other packages.
constexpr const char* bootstrap = R"(
import importlib, importlib.util, json, os, struct, sys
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
    answer = json.dumps({"missing": str(error)}).encode()
    os.write(0, struct.pack("=QQ", 1, len(answer)) + answer)
else:
    module.main()
)";

/// Empty if the interpreter has to find the package itself.
fs::path package_folder() {
    // A build folder, an installation, and `pip install --target`.
    for (const char* place : {"python", "../share/vpu-sim/python", ".."}) {
        std::error_code error;
        const fs::path file =
            fs::canonical(own_program().parent_path() / place / "vpu_sim/_channel.py", error);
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
    std::signal(SIGTERM, SIG_DFL);
    dup2(socket, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);  // the socket may have been descriptor 0 already
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setenv("VPU_SIM_BINARY", own_program().c_str(), 1);
    become(std::move(command));
    _exit(cannot_start);
}

}  // namespace

std::optional<PythonAnswer> ask_python(const Channel& python, const Json& question,
                                       std::vector<std::string_view> parts,
                                       const std::function<void()>& while_waiting) {
    const std::string text = json_line(question);
    parts.insert(parts.begin(), text);
    python.send(parts);  // it may have left an answer before it ended
    std::optional<Message> message = python.receive(while_waiting);
    if (!message || message->empty()) return std::nullopt;
    Json fields = Json::parse(message->front(), nullptr, false);
    if (!fields.is_object()) return std::nullopt;
    if (fields.contains("error")) refuse("{}", fields.value("error", ""));
    message->erase(message->begin());
    return PythonAnswer{std::move(fields), std::move(*message)};
}

void become_python_program(const std::string& subpackage, const std::vector<std::string>& arguments) {
    constexpr const char* launcher = R"(
import runpy, sys
sys.version_info >= (3, 11) or sys.exit("vpu-sim: name a Python of 3.11 or later in VPU_SIM_PYTHON")
sys.path[:] = filter(None, sys.path + [sys.argv.pop(1)])
runpy.run_module(sys.argv.pop(1), run_name="__main__")
)";
    const fs::path package = package_folder();
    const std::string interpreter = find_interpreter(package);
    std::vector<std::string> command{interpreter, "-c", launcher, package,
                                     (package.empty() ? "vpu_sim." : "") + subpackage};
    command.insert(command.end(), arguments.begin(), arguments.end());
    become(std::move(command));
    refuse<HostFault>("Python is needed, and {} cannot be started; name one in VPU_SIM_PYTHON", interpreter);
}

PythonChild::PythonChild(const std::string& module, std::string purpose)
    : purpose_(std::move(purpose)),
      interpreter_(find_interpreter(package_folder())),
      child_([&](const Channel& parent) {
          become_python(parent.socket(), {interpreter_, "-c", bootstrap, package_folder(), module});
      }) {}

PythonAnswer PythonChild::ask(const Json& question, std::vector<std::string_view> parts) {
    std::optional<PythonAnswer> answer = ask_python(child_.channel(), question, std::move(parts), [&] {
        if (DeferredSignals::is_pending()) child_.signal(SIGTERM);
    });
    if (!answer) {
        const int status = child_.wait();
        if (WIFEXITED(status) && WEXITSTATUS(status) == cannot_start)
            refuse<HostFault>("Python is needed for {}, and {} cannot be started; name one in VPU_SIM_PYTHON",
                              purpose_, interpreter_);
        refuse<HostFault>("the Python process for {} {}", purpose_, account_of_end(status));
    }
    if (answer->fields.contains("missing")) {
        refuse<HostFault>(
            "Python is needed for {}, and {} will not do: {}. Install vpu-sim with pip, or name a Python "
            "that has numpy, onnx and onnxruntime in VPU_SIM_PYTHON",
            purpose_, interpreter_, answer->fields.value("missing", ""));
    }
    return std::move(*answer);
}

}  // namespace vpu
