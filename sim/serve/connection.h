#pragma once

#include <fmt/ostream.h>
#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "sim/serve/rejection.h"
#include "sim/serve/server.h"

// Only for this folder's sources, as Asio and Beast are slow to compile.
namespace vpu {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, asio::io_context::executor_type>;
using ErrorCode = boost::system::error_code;
template <bool is_request>
using HttpParser = http::parser<is_request, http::buffer_body>;

inline constexpr std::size_t http_head_bytes = 16384;

/// A connection cannot go on. The message is a clause, such as "the connection was closed".
struct ConnectionError : Rejection {
    using Rejection::Rejection;
};

/// The host and port in `name`, `name:port` or `[::1]:port`. The host is empty if the text is none of these.
std::pair<std::string, int> split_authority(std::string_view text);

/// How long a connection waits for its peer. Waiting uses up an allowance of `idle`, and each byte earns some
/// of it back, so a peer that trickles runs out like a silent one.
struct Patience {
    Seconds idle{30};
    double slowest_bytes_per_s = 1;
    std::string complaint = "the connection was silent or too slow";
};

/// HTTP for either end of a socket. Every wait is bounded, and failures throw `ConnectionError`.
class Connection {
public:
    /// Waits end early once `stop`, a descriptor, is readable.
    explicit Connection(Socket socket, Patience patience = {}, int stop = -1);

    template <bool is_request>
    void read_head(HttpParser<is_request>& parser) {
        allowance_ = patience_.idle;
        parser.header_limit(http_head_bytes);
        parser.body_limit(UINT64_MAX);  // whoever takes the body knows its limit
        ErrorCode error;
        http::read_header(*this, received_, parser, error);
        require_http(error);
    }

    template <bool is_request>
    void read_body(HttpParser<is_request>& parser, const PieceSink& take) {
        for (std::string piece(received_.max_size(), '\0'); !parser.is_done();) {
            auto& room = parser.get().body() = {piece.data(), piece.size()};
            ErrorCode error;
            http::read_some(*this, received_, parser, error);
            require_http(error);
            take({piece.data(), piece.size() - room.size});
        }
    }

    template <bool is_request>
    void write_head(const http::header<is_request>& head) {
        allowance_ = patience_.idle;
        write(fmt::to_string(fmt::streamed(head)));
    }
    void write(std::string_view bytes);

    /// Whether there is something to read within that time.
    bool await_peer(Seconds time) { return is_ready(POLLIN, time); }
    /// Throws if the peer has left. Otherwise returns after `time`, or once `other` is readable.
    void watch(Seconds time, int other = -1);
    /// Ends our side, and discards what still arrives for a while. Closing at once would reset the
    /// connection, and a peer that is still sending would never read our answer.
    void linger();

    /// What Beast reads through. Its concept asks for both forms, and it calls the first.
    std::size_t read_some(const auto& room, ErrorCode& error) {
        for (;;) {
            wait_for(POLLIN);
            const std::size_t size = socket_.read_some(room, error);
            if (error != asio::error::would_block) return earn(size);
        }
    }
    std::size_t read_some(const auto& room);

private:
    static void require_http(const ErrorCode& error);
    bool is_ready(short events, Seconds time, int other = -1);
    void wait_for(short events);
    std::size_t earn(std::size_t bytes);

    Socket socket_;
    Patience patience_;
    Seconds allowance_;
    int stop_;
    /// Its size also bounds the line that starts a chunk, and the trailer, which Beast does not.
    boost::beast::flat_buffer received_{http_head_bytes};
};

}  // namespace vpu
