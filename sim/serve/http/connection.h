#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "sim/serve/http/socket.h"

namespace vpu {

inline constexpr std::size_t http_head_bytes = 16384;

/// The start line and the fields of a request or a response.
struct HttpHead {
    std::string method, target;  ///< of a request
    int status = 0;              ///< of a response
    std::optional<std::uint64_t> body_bytes;
    bool keep_alive = true;
    /// Names are read in lower case, and repeated fields are joined with commas.
    std::map<std::string, std::string> fields;

    /// Empty if there is no such field.
    [[nodiscard]] std::string field(const std::string& name) const;
};

/// HTTP/1.1 for either end of a socket, one message after another. Failures throw `ConnectionError`.
class HttpConnection {
public:
    using BodySink = std::function<void(std::string_view)>;

    explicit HttpConnection(Socket socket);
    HttpConnection(const HttpConnection&) = delete;
    HttpConnection& operator=(const HttpConnection&) = delete;
    ~HttpConnection();

    /// None if the connection ends, or stays idle, before a request begins.
    std::optional<HttpHead> read_request();
    HttpHead read_response();
    /// Hands over the body of the message whose head was just read, piece by piece.
    void read_body(const BodySink& take);
    [[nodiscard]] bool has_unread_body() const;

    /// The body follows through `socket().write`.
    void write_head(const HttpHead& head);

    Socket& socket() { return socket_; }

private:
    class Parser;
    template <bool is_request>
    class ParserOf;

    HttpHead read_head();
    bool receive();

    Socket socket_;
    std::string received_;  ///< and not yet parsed
    std::unique_ptr<Parser> parser_;
};

}  // namespace vpu
