#include "sim/serve/client.h"

#include <netinet/tcp.h>

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/parameters.h"
#include "sim/io/json.h"
#include "sim/io/naming.h"
#include "sim/serve/connection.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

struct ServerReply {
    unsigned status = 0;
    std::string body;

    /// A member of the body's `error`; null if there is none.
    [[nodiscard]] Json error(const char* key) const {
        Json parsed = Json::parse(body, nullptr, false);
        return parsed.contains("error") && parsed["error"].contains(key) ? std::move(parsed["error"][key])
                                                                         : Json();
    }
};

std::string authority_of(std::string_view url) {
    constexpr std::string_view scheme = "http://";
    if (url.starts_with("https://")) refuse("https is not supported; reach the server through a tunnel");
    const std::string_view rest = url.starts_with(scheme) ? url.substr(scheme.size()) : "";
    const auto [host, port] = split_authority(rest.substr(0, rest.find_last_not_of('/') + 1));
    if (host.empty()) refuse("a server is named as http://HOST:PORT, not as '{}'", url);
    return fmt::format("{}:{}", host.find(':') == host.npos ? host : '[' + host + ']', port);
}

Socket connect_to(asio::io_context& context, const std::string& authority) {
    constexpr int retries_in_30_s = 4;
    const auto [host, port] = split_authority(authority);
    ErrorCode error;
    for (const Tcp::endpoint address :
         Tcp::resolver(context).resolve(host, std::to_string(port), Tcp::resolver::numeric_service, error)) {
        Socket socket(context);
        if (socket.open(address.protocol(), error)) continue;
        setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_SYNCNT, &retries_in_30_s, sizeof(int));
        if (!socket.connect(address, error)) return socket;
    }
    refuse("the server at http://{} cannot be reached: {}", authority, error.message());
}

bool was_asked_for(const std::string& name, const std::set<std::string>& results) {
    const std::size_t slash = name.find('/');
    const std::string result = name == layout_result ? "trace.vcd" : name.substr(0, slash);
    if (!results.contains(result)) return false;
    const bool is_folder = std::ranges::find(result_kinds, result, &ResultKind::name)->is_folder;
    if (is_folder != (slash != name.npos)) return false;
    if (!is_folder || name == "layers/index.json") return true;
    const std::string file = name.substr(slash + 1);
    const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '/' && c != '\\'; };
    return file.ends_with(".npy") && !file.starts_with('.') && std::ranges::all_of(file, is_plain);
}

JobAnswer parse_answer(std::string_view body, const std::set<std::string>& results) {
    const std::size_t line_end = body.find('\n');
    const Json summary = Json::parse(line_end == body.npos ? "" : body.substr(0, line_end));
    JobAnswer answer{summary.at("exit_status"), summary.at("stdout"), summary.at("stderr")};
    if (answer.exit_status < 0 || answer.exit_status > 2)
        refuse("there is no exit status {}", answer.exit_status);
    body.remove_prefix(line_end + 1);

    for (const Json& file : summary.at("files")) {
        const std::string name = file.at("name");
        const std::uint64_t bytes = file.at("bytes");
        if (!was_asked_for(name, results)) refuse("the file '{}' was not asked for", printable_name(name));
        if (bytes > body.size()) refuse("the file '{}' is cut short", printable_name(name));
        answer.files[name] = body.substr(0, bytes);
        body.remove_prefix(bytes);
    }
    if (!body.empty()) refuse("{} bytes follow the last file", body.size());
    return answer;
}

}  // namespace

/// Requests on one connection. The server keeps the files that they name until the job has run.
class Conversation {
public:
    Conversation(const std::string& authority, std::string token, const Patience& patience = {})
        : authority_(authority),
          token_(std::move(token)),
          server_(connect_to(context_, authority), patience) {}

    /// Unlike a job's, this answer is due at once, so a port where something else listens cannot hang us.
    Json greet() {
        const ServerReply reply = ask_status();
        require_success(reply);
        Json status = Json::parse(reply.body, nullptr, false);
        if (!status.contains("protocol")) reject_stranger(reply);
        return status;
    }

    ServerReply submit(const std::string& job) {
        Request request(http::verb::post, jobs_path, 11);
        request.set(http::field::content_type, "application/json");
        send_head(request, job.size());
        send_body(job);
        await_answer();
        return receive();
    }

    void upload(const std::string& sha256, std::string_view content) {
        Request request(http::verb::put, files_path + sha256, 11);
        request.set(http::field::expect, "100-continue");
        send_head(request, content.size());
        await_answer();
        const ServerReply first = receive();
        if (first.status == 100) send_body(content);
        require_success(first.status == 100 ? receive() : first);
    }

    void require_success(const ServerReply& reply) const {
        if (reply.status / 100 == 2) return;
        const Json message = reply.error("message");
        if (!message.is_string()) reject_stranger(reply);
        refuse("the server at http://{} answers {}: {}", authority_, reply.status,
               sanitised(message.get<std::string>()));
    }

private:
    using Request = http::request<http::empty_body>;

    [[noreturn]] void reject_stranger(const ServerReply& reply) const {
        refuse("the server at http://{} answers {}, and not as vpu-sim serve does", authority_, reply.status);
    }

    ServerReply ask_status() {
        send_head({http::verb::get, status_path, 11}, 0);
        return receive();
    }

    /// Any answer on another connection will do, even a refusal.
    [[nodiscard]] bool is_alive() const {
        try {
            Conversation(authority_, token_, {.idle = Seconds(15)}).ask_status();
            return true;
        } catch (const ConnectionError& error) {
            return error.cause != "idle_seconds";
        } catch (const BadInput&) {
            return false;
        }
    }

    /// A job may take long. TCP alone would not notice a suspended server, or a dead one behind a tunnel.
    void await_answer() {
        while (!server_.await_peer(Seconds(10))) {
            if (!is_alive() && !server_.await_peer(Seconds(1)))
                throw ConnectionError(408, "idle_seconds", "it has gone silent; it may be asleep or offline");
        }
    }

    void send_head(Request request, std::uint64_t body_bytes) {
        request.set(http::field::host, authority_);
        if (!token_.empty()) request.set(http::field::authorization, "Bearer " + token_);
        request.content_length(body_bytes);
        server_.write_head(request);
    }

    void send_body(std::string_view body) {
        try {
            server_.write(body);
        } catch (const ConnectionError& error) {
            // A server that hangs up has usually said why, and that is read next.
            if (error.cause != "dropped") throw;
        }
    }

    ServerReply receive() {
        HttpParser<false> parser;
        server_.read_head(parser);
        ServerReply reply{parser.get().result_int()};
        server_.read_body(parser, [&](std::string_view piece) { reply.body += piece; });
        return reply;
    }

    std::string authority_, token_;
    asio::io_context context_;
    Connection server_;
};

JobFile RemoteJob::add(const std::string& name, SharedBytes content) {
    JobFile file{sha256_of(as_text(content.bytes)), name};
    contents_.emplace(file.sha256, std::move(content));
    return file;
}

void RemoteJob::add_model(const std::string& path, SharedBytes content) {
    request.model = add(path, std::move(content));
}

JobFile RemoteJob::add_tensor(const std::string& tensor, const std::string& path) {
    JobFile file = add(path, naming(path, [&] { return map_file(path); }));
    file.tensor = tensor;
    return file;
}

void RemoteJob::add_config(const ConfigChoice& choice) {
    request.config = choice.name_or_file;
    request.overrides = choice.overrides;
    if (request.config.empty() || std::ranges::count(built_in_configs(), request.config) > 0) return;
    NpuParameters parameters = load_parameters(choice);
    const ParameterTable table = table_of(parameters);
    for (const Parameter& row : table.rows())
        request.config_values[row.key] =
            std::visit([](auto* value) { return fmt::to_string(*value); }, row.value);
}

RemoteServer::RemoteServer(const std::string& url, std::string token)
    : authority_(authority_of(url)),
      token_(std::move(token)),
      greeting_(std::make_shared<Conversation>(authority_, token_)) {
    try {
        const Json status = greeting_->greet();
        if (status.contains("board")) board_ = read_board(status["board"]);
        const Seconds idle(status.value("/limits/idle_seconds"_json_pointer, ServerLimits().idle_seconds));
        greeting_expires_ = std::chrono::steady_clock::now() + idle / 2;
    } catch (const ConnectionError& error) {
        refuse("{} gave no whole answer: {}", name(), error.what());
    } catch (const Json::exception&) {
        refuse("{} gave a bad answer: its status is incomplete", name());
    }
}

JobAnswer RemoteServer::run(const RemoteJob& job) {
    std::shared_ptr<Conversation> conversation = std::move(greeting_);
    if (!conversation || std::chrono::steady_clock::now() > greeting_expires_)
        conversation = std::make_shared<Conversation>(authority_, token_);
    ServerReply reply;
    try {
        reply = conversation->submit(job.request.to_json());
        if (const Json missing = reply.status == 409 ? reply.error("missing") : nullptr; missing.is_array()) {
            for (const auto& [sha256, content] : job.contents()) {
                if (std::find(missing.begin(), missing.end(), sha256) != missing.end())
                    conversation->upload(sha256, as_text(content.bytes));
            }
            reply = conversation->submit(job.request.to_json());
        }
        conversation->require_success(reply);
    } catch (const ConnectionError& error) {
        refuse("{} gave no whole answer: {}", name(), error.what());
    }
    try {
        return parse_answer(reply.body, job.request.results);
    } catch (const BadInput& error) {
        refuse("{} gave a bad answer: {}", name(), error.what());
    } catch (const Json::exception&) {
        refuse("{} gave a bad answer: it does not start with a job's summary", name());
    }
}

}  // namespace vpu
