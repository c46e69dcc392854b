#include "sim/serve/service.h"

#include <fmt/chrono.h>
#include <openssl/crypto.h>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/io/json.h"
#include "sim/io/user_text.h"
#include "sim/serve/confinement.h"
#include "sim/serve/sha256.h"

namespace vpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ServerLimits, upload_mib, cache_mib, job_seconds, job_memory_mib,
                                   output_mib, workers, queue, connections, idle_seconds, slowest_kib_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileCache::Counters, files, bytes, hits, misses, uploads, uploaded_bytes,
                                   evictions)

namespace {

using boost::beast::iequals;

constexpr std::uint64_t request_mib = 1;

/// On standard error. If nobody reads that, lines are counted and dropped, so that no client waits.
void log_request(std::string_view line) {
    static std::mutex mutex;
    static std::uint64_t dropped = 0;
    const std::scoped_lock lock(mutex);
    std::string text =
        dropped > 0 ? fmt::format("{} lines were dropped: the log was not read\n", dropped) : "";
    // A pipe that is ready takes this much without a wait.
    text.append(line.substr(0, PIPE_BUF - text.size() - 1)) += '\n';
    pollfd log{STDERR_FILENO, POLLOUT};
    dropped = poll(&log, 1, 0) > 0 && write(log.fd, text.data(), text.size()) > 0 ? 0 : dropped + 1;
}

std::string status_json(const Service& service) {
    Json running = Json::array();
    int queued = 0;
    service.queue.for_each([&](const JobQueue::Job& job) {
        const Seconds time = std::chrono::steady_clock::now() - job.start;
        if (const pid_t process = job.process) {
            running.push_back({{"id", job.id}, {"pid", process}, {"seconds", time.count()}});
        } else {
            ++queued;
        }
    });
    return json_line({{"protocol", protocol_version},
                      {"version", VPU_SIM_VERSION},
                      {"landlock", Confinement::is_available()},
                      {"limits", service.options.limits},
                      {"connections", service.connections()},
                      {"queued", queued},
                      {"running", running},
                      {"cache", service.cache.counters()}}) +
           '\n';
}

/// One request and its answer.
class Exchange {
public:
    /// `leases` has the files that the connection has named since its last job.
    Exchange(Service& service, Connection& client, Leases& leases)
        : service_(service), limits_(service.options.limits), client_(client), leases_(leases) {}

    /// False if the connection ends, or stays idle, before a request begins.
    bool serve(bool has_place) {
        try {
            if (!has_place) {
                throw Rejection(503, "connections",
                                "the limit of {} connections is reached (--connections); try again later",
                                limits_.connections);
            }
            client_.read_head(parser_);
            start_ = std::chrono::steady_clock::now();
            if (service_.options.token.empty()) {
                require_local_caller();
            } else {
                require_token();
            }
            // Only now: a stranger does not get to hold a connection.
            keeps_connection_ = parser_.keep_alive();
            route();
        } catch (const ConnectionError& error) {
            if (!parser_.got_some()) return false;
            keeps_connection_ = false;
            reject(error);
        } catch (const Rejection& rejection) {
            reject(rejection);
        } catch (const BadInput& error) {
            reject({400, "bad_request", "{}", error.what()});
        } catch (const std::filesystem::filesystem_error& error) {
            reject({500, "internal", "the server's files failed it: {}", error.code().message()});
        } catch (const std::exception& error) {
            reject({500, "internal", "{}", error.what()});
        }
        return true;
    }

    [[nodiscard]] bool keeps_connection() const { return keeps_connection_; }

    void log(const std::string& peer) const {
        const Seconds time = std::chrono::steady_clock::now() - start_;
        const auto shown = [](std::string_view word) { return word.empty() ? "-" : printable_name(word); };
        log_request(fmt::format("{:%FT%TZ} {} {} {} {} {:.0f} ms{}{}", fmt::gmtime(std::time(nullptr)), peer,
                                shown(request_.method_string()), shown(request_.target()),
                                answer_.result_int(), time.count() * 1000, outcome_.empty() ? "" : ": ",
                                sanitised(outcome_)));
    }

private:
    /// Empty unless the request has it exactly once.
    [[nodiscard]] std::string_view field(http::field name) const {
        return request_.count(name) == 1 ? request_[name] : "";
    }

    void require_token() const {
        constexpr std::string_view scheme = "Bearer ";
        const std::string_view given = field(http::field::authorization);
        if (!iequals(given.substr(0, scheme.size()), scheme))
            throw Rejection(401, "token", "a token is needed: give --token or --token-file, or set {}",
                            token_variable);
        // The time that this takes tells nothing of where the two differ.
        const std::string theirs = sha256_of(given.substr(scheme.size())),
                          ours = sha256_of(service_.options.token);
        if (CRYPTO_memcmp(theirs.data(), ours.data(), ours.size()) != 0)
            throw Rejection(401, "token", "the token is wrong");
    }

    /// A web page can make a browser call loopback, but cannot hide where it came from.
    void require_local_caller() const {
        const std::string host = split_authority(field(http::field::host)).first;
        ErrorCode is_a_name;
        if (!iequals(host, "localhost") && host != service_.options.host &&
            !asio::ip::make_address(host, is_a_name).is_loopback())
            throw Rejection(403, "host",
                            "without a token, the server must be called localhost or by a loopback address");
        if (request_.count(http::field::origin) > 0)
            throw Rejection(403, "origin", "without a token, requests from web pages are refused");
    }

    void route() {
        const std::string_view target = request_.target();
        if (target == status_path) {
            require_method("GET");
            answer(200, status_json(service_));
        } else if (target == jobs_path) {
            require_method("POST");
            run_job(JobRequest::parse(read_job_request()));
        } else if (target.starts_with(files_path)) {
            require_method("PUT");
            store(std::string(target.substr(std::strlen(files_path))));
        } else {
            throw Rejection(404, "not_found", "there is no such path in protocol {} of vpu-sim {}; see {}",
                            protocol_version, VPU_SIM_VERSION, status_path);
        }
    }

    void require_method(std::string_view method) {
        if (request_.method_string() == method) return;
        answer_.set(http::field::allow, method);
        throw Rejection(405, "method", "this path takes only {}", method);
    }

    void read_body(const PieceSink& take) {
        if (iequals(field(http::field::expect), "100-continue"))
            client_.write_head(http::response<http::empty_body>(http::status::continue_, 11));
        client_.read_body(parser_, take);
    }

    std::string read_job_request() {
        const auto require_fit = [](std::uint64_t bytes) {
            if (bytes > request_mib * limits::mib)
                throw Rejection(413, "request_mib", "a job's JSON is larger than the limit of {} MiB",
                                request_mib);
        };
        require_fit(parser_.content_length().value_or(0));
        std::string body;
        read_body([&](std::string_view piece) { require_fit((body += piece).size()); });
        return body;
    }

    void store(const std::string& sha256) {
        if (!is_sha256(sha256)) refuse("a file is named by its SHA-256, as 64 hex digits in lower case");
        if (!parser_.content_length()) throw Rejection(411, "length", "an upload needs a Content-Length");
        const std::uint64_t bytes = *parser_.content_length();
        if (static_cast<double>(bytes) > limits_.upload_mib * limits::mib) {
            throw Rejection(413, "upload_mib",
                            "the upload of {} bytes is larger than the limit of {} MiB (--upload-mib)", bytes,
                            limits_.upload_mib);
        }
        // A client must go on with its job on this connection, so a body that it sends in vain is read too.
        bool was_read = false;
        const auto source = [&](const PieceSink& take) {
            was_read = true;
            read_body(take);
        };
        leases_[sha256] = service_.cache.store(sha256, bytes, source, require_client_);
        if (!was_read) read_body([](std::string_view) {});
        answer(was_read ? 201 : 200, json_line({{"sha256", sha256}}) + '\n');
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
        {
            // A client that reads slowly holds neither a worker nor the cache.
            const Leases files = std::exchange(leases_, {});
            const auto turn = service_.queue.await_turn(require_client_);
            const int exit_status = job.emplace(service_.job_setting, request, files)
                                        .run(turn->process, std::bind_front(&Connection::watch, &client_));
            outcome_ = fmt::format("exit status {}", exit_status);
        }
        begin_answer(200, "application/octet-stream", job->answer_bytes());
        job->send_answer([&](std::string_view piece) { client_.write(piece); });
    }

    void begin_answer(int status, std::string_view type, std::uint64_t bytes) {
        has_answered_ = true;
        keeps_connection_ = keeps_connection_ && parser_.is_done();
        answer_.result(status);
        answer_.keep_alive(keeps_connection_);
        answer_.content_length(bytes);
        answer_.set(http::field::content_type, type);
        client_.write_head(answer_);
    }

    void answer(int status, const std::string& json) {
        begin_answer(status, "application/json", json.size());
        if (request_.method() != http::verb::head) client_.write(json);
    }

    void reject(const Rejection& rejection) {
        outcome_ = rejection.what();
        if (has_answered_) {
            keeps_connection_ = false;  // half an answer cannot be taken back
            return;
        }
        Json all_limits = limits_;
        all_limits.update(
            {{"head_bytes", http_head_bytes}, {"request_mib", request_mib}, {"printed_mib", printed_mib}});
        Json error{{"cause", rejection.cause}, {"message", rejection.what()}};
        if (all_limits.contains(rejection.cause)) error["limit"] = all_limits[rejection.cause].get<double>();
        if (!rejection.missing.empty()) error["missing"] = rejection.missing;
        if (rejection.status == 401) answer_.set(http::field::www_authenticate, "Bearer");
        if (rejection.status == 503) answer_.set(http::field::retry_after, "1");
        try {
            answer(rejection.status, json_line({{"error", error}}) + '\n');
        } catch (const ConnectionError&) {
            keeps_connection_ = false;
        }
    }

    Service& service_;
    const ServerLimits& limits_;
    Connection& client_;
    Leases& leases_;
    const std::function<void()> require_client_ = [this] { client_.watch(Seconds(0)); };
    HttpParser<true> parser_;
    const http::request_header<>& request_ = parser_.get();
    http::response<http::empty_body> answer_;
    bool has_answered_ = false, keeps_connection_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::string outcome_;
};

}  // namespace

void serve_connection(Service& service, Socket socket, const std::string& peer, std::shared_ptr<void> place) {
    const ServerLimits& limits = service.options.limits;
    Connection client(
        std::move(socket),
        {Seconds(limits.idle_seconds), limits.slowest_kib_s * 1024,
         fmt::format(
             "the connection was silent for {} s (--idle-seconds), or slower than {} KiB/s (--slowest-kib-s)",
             limits.idle_seconds, limits.slowest_kib_s)},
        service.stop);
    const std::shared_ptr<void> held = std::move(place);
    Leases leases;
    for (bool goes_on = true; goes_on;) {
        Exchange exchange(service, client, leases);
        if (!exchange.serve(held != nullptr)) return;
        exchange.log(peer);
        goes_on = exchange.keeps_connection();
    }
    leases.clear();
    client.linger();
}

}  // namespace vpu
