#include "sim/serve/service.h"

#include <fmt/core.h>
#include <strings.h>

#include "sim/serve/confinement.h"
#include "sim/serve/json_text.h"
#include "sim/serve/rejection.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

void require_token(const HttpHead& request, const std::string& token) {
    constexpr std::string_view scheme = "Bearer ";
    const std::string given = request.field("authorization");
    if (strncasecmp(given.c_str(), scheme.data(), scheme.size()) != 0) {
        throw Rejection(
            401, "token",
            fmt::format("a token is needed: give --token or --token-file, or set {}", token_variable));
    }
    if (!is_same_secret(given.substr(scheme.size()), token))
        throw Rejection(401, "token", "the token is wrong");
}

/// A web page can make a browser call loopback, but cannot hide where it came from.
void require_local_caller(const HttpHead& request, const std::string& own_host) {
    const std::string host = HostAndPort::parse(request.field("host")).value_or(HostAndPort()).host;
    if (strcasecmp(host.c_str(), "localhost") != 0 && host != own_host && !is_loopback_address(host))
        throw Rejection(403, "host",
                        "without a token, the server must be called localhost or by a loopback address");
    if (request.fields.contains("origin"))
        throw Rejection(403, "origin", "without a token, requests from web pages are refused");
}

}  // namespace

Service::Service(const ServerOptions& chosen, const std::filesystem::path& temporary_folder)
    : options(chosen),
      folder(temporary_folder / "vpu-sim-serve-"),
      job_setting(folder.path(), chosen),
      cache(folder.path() / "cache", chosen.limits),
      queue(chosen.limits) {}

void Service::admit(const HttpHead& request) const {
    if (options.token.empty()) {
        require_local_caller(request, options.host);
    } else {
        require_token(request, options.token);
    }
}

std::string Service::status_json() const {
    nlohmann::json running = nlohmann::json::array();
    int queued = 0;
    for (const JobQueue::Job& job : queue.jobs()) {
        if (job.process == 0) {
            ++queued;
        } else {
            const Seconds time = std::chrono::steady_clock::now() - job.start;
            running.push_back({{"id", job.id}, {"pid", job.process}, {"seconds", time.count()}});
        }
    }
    const ServerLimits& limits = options.limits;
    const FileCache::Counters counters = cache.counters();
    return json_line({{"protocol", protocol_version},
                      {"version", VPU_SIM_VERSION},
                      {"landlock", Confinement::is_available()},
                      {"limits",
                       {{"upload_mib", limits.upload_mib},
                        {"cache_mib", limits.cache_mib},
                        {"job_seconds", limits.job_seconds},
                        {"job_memory_mib", limits.job_memory_mib},
                        {"output_mib", limits.output_mib},
                        {"workers", limits.workers},
                        {"queue", limits.queue},
                        {"connections", limits.connections},
                        {"idle_seconds", limits.idle_seconds},
                        {"slowest_kib_s", limits.slowest_kib_s}}},
                      {"connections", connections.load()},
                      {"queued", queued},
                      {"running", running},
                      {"cache",
                       {{"files", counters.files},
                        {"bytes", counters.bytes},
                        {"hits", counters.hits},
                        {"misses", counters.misses},
                        {"uploads", counters.uploads},
                        {"uploaded_bytes", counters.uploaded_bytes},
                        {"evictions", counters.evictions}}}});
}

}  // namespace vpu
