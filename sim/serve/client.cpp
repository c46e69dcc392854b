#include "sim/serve/client.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/parameters.h"
#include "sim/serve/http/connection.h"
#include "sim/serve/json_text.h"
#include "sim/serve/sha256.h"
#include "sim/serve/uploaded_model.h"

namespace vpu {
namespace {

struct ServerReply {
    int status = 0;
    std::string body;

    /// The body's `error`; null if it has none.
    [[nodiscard]] nlohmann::json error() const {
        nlohmann::json parsed = nlohmann::json::parse(body, nullptr, false);
        return parsed.contains("error") ? std::move(parsed["error"]) : nlohmann::json();
    }
};

/// Requests on one connection. The server keeps the files that they name until the job has run.
class Conversation {
public:
    Conversation(const HostAndPort& server, std::string token)
        : server_(server), token_(std::move(token)), http_(connect(server)) {}

    /// Unlike a job's, this answer is due at once, so a port where something else listens cannot hang us.
    void greet() {
        send({.method = "GET", .target = status_path}, "");
        const ServerReply reply = receive(http_.read_response());
        require_success(reply);
        if (!nlohmann::json::parse(reply.body, nullptr, false).contains("protocol")) reject_stranger(reply);
    }

    ServerReply submit(const std::string& job) {
        send({"POST", jobs_path, 0, job.size(), true, {{"Content-Type", "application/json"}}}, job);
        http_.socket().await_peer();
        return receive(http_.read_response());
    }

    void upload(const std::string& sha256, std::string_view content) {
        send({"PUT", files_path + sha256, 0, content.size(), true, {{"Expect", "100-continue"}}}, "");
        http_.socket().await_peer();
        HttpHead head = http_.read_response();
        if (head.status == 100) {
            write_body(content);
            head = http_.read_response();
        }
        require_success(receive(head));
    }

    void require_success(const ServerReply& reply) const {
        if (reply.status / 100 == 2) return;
        const nlohmann::json error = reply.error();
        if (!error.contains("message") || !error["message"].is_string()) reject_stranger(reply);
        refuse("the server at {} answers {}: {}", server_.url(), reply.status,
               sanitised(error["message"].get<std::string>()));
    }

private:
    static Socket connect(const HostAndPort& server) {
        try {
            return Socket::connect(server, {});
        } catch (const ConnectionError& error) {
            refuse("the server at {} cannot be reached: {}", server.url(), error.what());
        }
    }

    [[noreturn]] void reject_stranger(const ServerReply& reply) const {
        refuse("the server at {} answers {}, and not as vpu-sim serve does", server_.url(), reply.status);
    }

    void send(HttpHead head, std::string_view body) {
        head.fields["Host"] = server_.text();
        if (!token_.empty()) head.fields["Authorization"] = "Bearer " + token_;
        http_.write_head(head);
        write_body(body);
    }

    void write_body(std::string_view body) {
        try {
            http_.socket().write(body);
        } catch (const ConnectionError& error) {
            // A server that hangs up has usually said why, and that is read next.
            if (error.kind != ConnectionError::Kind::closed) throw;
        }
    }

    ServerReply receive(const HttpHead& head) {
        ServerReply reply{head.status};
        http_.read_body([&](std::string_view piece) { reply.body += piece; });
        return reply;
    }

    HostAndPort server_;
    std::string token_;
    HttpConnection http_;
};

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
    const JobSummary summary = JobSummary::parse(line_end == body.npos ? "" : body.substr(0, line_end));
    if (summary.exit_status < 0 || summary.exit_status > 2)
        refuse("there is no exit status {}", summary.exit_status);
    body.remove_prefix(line_end + 1);

    JobAnswer answer{summary.exit_status, summary.standard_output, summary.standard_error};
    for (const auto& [name, bytes] : summary.files) {
        if (!was_asked_for(name, results)) refuse("the file '{}' was not asked for", printable_name(name));
        if (bytes > body.size()) refuse("the file '{}' is cut short", printable_name(name));
        answer.files[name] = body.substr(0, bytes);
        body.remove_prefix(bytes);
    }
    if (!body.empty()) refuse("{} bytes follow the last file", body.size());
    return answer;
}

}  // namespace

JobFile RemoteJob::add(const std::string& path, SharedBytes content) {
    JobFile file{Sha256().add(as_text(content.bytes)).finish(), path};
    contents_.emplace(file.sha256, std::move(content));
    return file;
}

void RemoteJob::add_model(const std::string& path, std::optional<int> blob_index) {
    request.model = add(path, self_contained_model(path, blob_index));
}

JobFile RemoteJob::add_tensor(const std::string& tensor, const std::string& path) {
    try {
        JobFile file = add(path, map_file(path));
        file.tensor = tensor;
        return file;
    } catch (const BadInput& error) {
        refuse_at(path, error);
    }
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

JobAnswer RemoteJob::run(const HostAndPort& server, const std::string& token) const {
    ServerReply reply;
    try {
        Conversation conversation(server, token);
        conversation.greet();
        reply = conversation.submit(request.to_json());
        if (const nlohmann::json error = reply.status == 409 ? reply.error() : nullptr;
            error.contains("missing")) {
            const nlohmann::json& missing = error["missing"];
            for (const auto& [sha256, content] : contents_) {
                if (std::find(missing.begin(), missing.end(), sha256) != missing.end())
                    conversation.upload(sha256, as_text(content.bytes));
            }
            reply = conversation.submit(request.to_json());
        }
        conversation.require_success(reply);
    } catch (const ConnectionError& error) {
        refuse("the server at {} gave no whole answer: {}", server.url(), error.what());
    }
    try {
        return parse_answer(reply.body, request.results);
    } catch (const BadInput& error) {
        refuse("the server at {} gave a bad answer: {}", server.url(), error.what());
    }
}

}  // namespace vpu
