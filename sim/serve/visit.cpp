#include "sim/serve/visit.h"

#include <fmt/chrono.h>
#include <strings.h>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/serve/json_text.h"
#include "sim/serve/rejection.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

constexpr std::uint64_t job_request_bytes = limits::mib;

Rejection rejection_of(const ConnectionError& error, const ServerLimits& limits) {
    switch (error.kind) {
        case ConnectionError::Kind::too_slow:
            return {
                408, "idle_seconds",
                fmt::format("the connection was silent for {} s (--idle-seconds), or slower than {} KiB/s "
                            "(--slowest-kib-s)",
                            limits.idle_seconds, limits.slowest_kib_s),
                limits.idle_seconds};
        case ConnectionError::Kind::head_too_large:
            return {431, "head_bytes",
                    fmt::format("the request's head has more than {} bytes", http_head_bytes),
                    http_head_bytes};
        case ConnectionError::Kind::stopped: return {503, "stopping", error.what()};
        case ConnectionError::Kind::malformed: return {400, "bad_http", error.what()};
        default: return {400, "dropped", fmt::format("the request was dropped: {}", error.what())};
    }
}

/// One request and its answer.
class Exchange {
public:
    /// `leases` has the files that the connection has named since its last job.
    Exchange(Service& service, HttpConnection& http, Leases& leases)
        : service_(service), limits_(service.options.limits), http_(http), leases_(leases) {}

    /// False if no request came.
    bool serve(bool has_room) {
        try {
            if (!has_room) {
                throw Rejection(
                    503, "connections",
                    fmt::format("the limit of {} connections is reached (--connections); try again later",
                                limits_.connections),
                    limits_.connections);
            }
            std::optional<HttpHead> request = http_.read_request();
            if (!request) return false;
            request_ = std::move(*request);
            start_ = std::chrono::steady_clock::now();
            service_.admit(request_);
            route();
        } catch (const Rejection& rejection) {
            reject(rejection);
        } catch (const ConnectionError& error) {
            request_.keep_alive = false;
            reject(rejection_of(error, limits_));
        } catch (const BadInput& error) {
            reject({400, "bad_request", error.what()});
        } catch (const std::filesystem::filesystem_error& error) {
            reject({500, "internal", "the server's files failed it: " + error.code().message()});
        } catch (const std::exception& error) {
            reject({500, "internal", error.what()});
        }
        return true;
    }

    [[nodiscard]] bool keeps_connection() const { return request_.keep_alive; }

    void log(const HostAndPort& peer) const {
        const Seconds time = std::chrono::steady_clock::now() - start_;
        service_.log.add(fmt::format("{:%FT%TZ} {} {} {} {} {:.0f} ms{}{}", fmt::gmtime(std::time(nullptr)),
                                     peer.text(), printable_name(request_.method),
                                     printable_name(request_.target), status_, time.count() * 1000,
                                     outcome_.empty() ? "" : ": ", sanitised(outcome_)));
    }

private:
    void route() {
        const std::string& target = request_.target;
        if (target == status_path) {
            require_method("GET");
            answer(200, service_.status_json());
        } else if (target == jobs_path) {
            require_method("POST");
            run_job(JobRequest::parse(read_job_request()));
        } else if (target.starts_with(files_path)) {
            require_method("PUT");
            store(target.substr(std::strlen(files_path)));
        } else {
            throw Rejection(404, "not_found",
                            fmt::format("there is no such path in protocol {} of vpu-sim {}; see {}",
                                        protocol_version, VPU_SIM_VERSION, status_path));
        }
    }

    void require_method(const std::string& method) {
        if (request_.method == method) return;
        fields_["Allow"] = method;
        throw Rejection(405, "method", "this path takes only " + method);
    }

    [[nodiscard]] bool awaits_leave() const {
        return strcasecmp(request_.field("expect").c_str(), "100-continue") == 0;
    }

    void read_body(const HttpConnection::BodySink& take) {
        if (awaits_leave()) http_.write_head({.status = 100});
        http_.read_body(take);
    }

    std::string read_job_request() {
        const auto require_fit = [](std::uint64_t bytes) {
            if (bytes > job_request_bytes)
                throw Rejection(413, "request_mib", "a job's JSON is larger than the limit of 1 MiB", 1);
        };
        require_fit(request_.body_bytes.value_or(0));
        std::string body;
        read_body([&](std::string_view piece) { require_fit((body += piece).size()); });
        return body;
    }

    void store(const std::string& sha256) {
        if (!is_sha256(sha256)) refuse("a file is named by its SHA-256, as 64 hex digits in lower case");
        if (!request_.body_bytes) throw Rejection(411, "length", "an upload needs a Content-Length");
        const std::uint64_t bytes = *request_.body_bytes;
        if (static_cast<double>(bytes) > limits_.upload_mib * limits::mib) {
            throw Rejection(
                413, "upload_mib",
                fmt::format("the upload of {} bytes is larger than the limit of {} MiB (--upload-mib)", bytes,
                            limits_.upload_mib),
                limits_.upload_mib);
        }
        // A client must go on with its job on this connection, so a body that it sends in vain is read too.
        bool was_read = false;
        const auto source = [&](const HttpConnection::BodySink& take) {
            was_read = true;
            read_body(take);
        };
        leases_[sha256] = service_.cache.store(sha256, bytes, source, http_.socket());
        if (!was_read) read_body([](std::string_view) {});
        answer(was_read ? 201 : 200, json_line({{"sha256", sha256}}));
    }

    void lease_files(const JobRequest& job) {
        std::set<std::string> needed{job.model.sha256};
        for (const JobFile& file : job.inputs) needed.insert(file.sha256);
        for (const JobFile& file : job.expected) needed.insert(file.sha256);
        Rejection rejection(409, "missing_files", "some of the job's files must be uploaded first");
        for (const std::string& sha256 : needed) {
            if (leases_.contains(sha256)) continue;
            if (FileCache::Lease lease = service_.cache.find(sha256)) {
                leases_[sha256] = std::move(lease);
            } else {
                rejection.missing.push_back(sha256);
            }
        }
        if (!rejection.missing.empty()) throw Rejection(rejection);
    }

    void run_job(const JobRequest& request) {
        lease_files(request);
        std::optional<ServedJob> job;
        JobSummary summary;
        {
            // A client that reads slowly holds neither a worker nor the cache.
            const Leases files = std::exchange(leases_, {});
            JobQueue::Ticket ticket(service_.queue);
            ticket.await_turn(http_.socket());
            summary = job.emplace(service_.job_setting, request, files).run(ticket, http_.socket());
        }
        const std::string line = summary.to_line();
        std::uint64_t bytes = line.size();
        for (const JobSummary::File& file : summary.files) bytes += file.bytes;
        outcome_ = fmt::format("exit status {}", summary.exit_status);
        begin_answer(200, "application/octet-stream", bytes);
        http_.socket().write(line);
        for (const JobSummary::File& file : summary.files) job->send(file, http_.socket());
    }

    void begin_answer(int status, const std::string& type, std::uint64_t bytes) {
        status_ = status;
        request_.keep_alive &= !http_.has_unread_body();
        fields_["Content-Type"] = type;
        http_.write_head({"", "", status, bytes, request_.keep_alive, fields_});
    }

    void answer(int status, const std::string& json) {
        begin_answer(status, "application/json", json.size());
        if (request_.method != "HEAD") http_.socket().write(json);
    }

    void reject(const Rejection& rejection) {
        outcome_ = rejection.what();
        // A stranger does not get to hold a connection, and half an answer cannot be taken back.
        if (rejection.status == 401 || rejection.status == 403 || status_ != 0) request_.keep_alive = false;
        if (status_ != 0) return;

        nlohmann::json error{{"cause", rejection.cause}, {"message", rejection.what()}};
        if (rejection.limit) error["limit"] = *rejection.limit;
        if (!rejection.missing.empty()) error["missing"] = rejection.missing;
        if (rejection.status == 401) fields_["WWW-Authenticate"] = "Bearer";
        if (rejection.status == 503) fields_["Retry-After"] = "1";
        try {
            answer(rejection.status, json_line({{"error", error}}));
        } catch (const ConnectionError&) {
            request_.keep_alive = false;
        }
    }

    Service& service_;
    const ServerLimits& limits_;
    HttpConnection& http_;
    Leases& leases_;
    HttpHead request_{.method = "-", .target = "-", .keep_alive = false};
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::map<std::string, std::string> fields_;  ///< of the answer
    int status_ = 0;                             ///< 0 until the answer has begun
    std::string outcome_;
};

}  // namespace

void serve_connection(Service& service, Socket socket, const HostAndPort& peer, bool has_room) {
    HttpConnection http(std::move(socket));
    Leases leases;
    for (bool goes_on = true; goes_on;) {
        Exchange exchange(service, http, leases);
        if (!exchange.serve(has_room)) return;
        exchange.log(peer);
        goes_on = exchange.keeps_connection();
    }
    leases.clear();
    http.socket().linger();
}

}  // namespace vpu
