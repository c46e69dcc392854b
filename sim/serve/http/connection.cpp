#include "sim/serve/http/connection.h"

#include <algorithm>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace vpu {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t piece_bytes = 65536;

[[noreturn]] void throw_cut_short() {
    throw ConnectionError(ConnectionError::Kind::closed,
                          "the connection was closed before the message's end");
}

}  // namespace

std::string HttpHead::field(const std::string& name) const {
    const auto found = fields.find(name);
    return found == fields.end() ? "" : found->second;
}

/// Beast's parser of one message, whichever its direction.
class HttpConnection::Parser {
public:
    virtual ~Parser() = default;
    /// Takes what it can off the front of `bytes`. False if it needs more of them to go on.
    virtual bool parse(std::string& bytes, const BodySink& take) = 0;
    /// Whether the message is whole if the stream ends here.
    virtual bool may_end() = 0;
    [[nodiscard]] virtual bool has_head() const = 0;
    [[nodiscard]] virtual bool is_done() const = 0;
    [[nodiscard]] virtual HttpHead head() const = 0;
};

template <bool is_request>
class HttpConnection::ParserOf final : public Parser {
public:
    ParserOf() {
        parser_.header_limit(http_head_bytes);
        parser_.body_limit(UINT64_MAX);  // whoever takes the body knows its limit
    }

    bool parse(std::string& bytes, const BodySink& take) override {
        if (bytes.empty()) return false;
        std::string piece(bytes.size(), '\0');
        http::buffer_body::value_type& room = parser_.get().body();
        room.data = piece.data();
        room.size = piece.size();
        boost::beast::error_code error;
        bytes.erase(0, parser_.put(boost::asio::const_buffer(bytes.data(), bytes.size()), error));
        piece.resize(piece.size() - room.size);
        if (!piece.empty()) take(piece);

        // Beast does not bound the line that starts a chunk, or the trailer.
        const bool needs_more = error == http::error::need_more;
        if (error == http::error::header_limit || (needs_more && bytes.size() > http_head_bytes))
            throw ConnectionError(ConnectionError::Kind::head_too_large, "the message's head is too large");
        if (error && !needs_more)
            throw ConnectionError(ConnectionError::Kind::malformed, "this is not HTTP: " + error.message());
        return !needs_more;
    }

    bool may_end() override {
        boost::beast::error_code error;
        parser_.put_eof(error);
        return !error;
    }

    [[nodiscard]] bool has_head() const override { return parser_.is_header_done(); }
    [[nodiscard]] bool is_done() const override { return parser_.is_done(); }

    [[nodiscard]] HttpHead head() const override {
        const auto& message = parser_.get();
        HttpHead head{.keep_alive = parser_.keep_alive()};
        if constexpr (is_request) {
            head.method = std::string(message.method_string());
            head.target = std::string(message.target());
        } else {
            head.status = static_cast<int>(message.result_int());
        }
        if (const auto length = parser_.content_length()) head.body_bytes = *length;
        for (const auto& field : message) {
            std::string name(field.name_string());
            std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
            std::string& value = head.fields[name];
            value += (value.empty() ? "" : ", ") + std::string(field.value());
        }
        return head;
    }

private:
    http::parser<is_request, http::buffer_body> parser_;
};

HttpConnection::HttpConnection(Socket socket) : socket_(std::move(socket)) {}
HttpConnection::~HttpConnection() = default;

/// False at the end of the stream.
bool HttpConnection::receive() {
    std::array<char, piece_bytes> buffer;  // NOLINT(*-member-init): filled by the socket
    const std::size_t size = socket_.read_some(buffer);
    received_.append(buffer.data(), size);
    return size > 0;
}

HttpHead HttpConnection::read_head() {
    while (!parser_->has_head()) {
        if (!parser_->parse(received_, {}) && !receive()) throw_cut_short();
    }
    return parser_->head();
}

std::optional<HttpHead> HttpConnection::read_request() {
    socket_.renew_patience();
    try {
        if (received_.empty() && !receive()) return std::nullopt;
    } catch (const ConnectionError&) {
        return std::nullopt;
    }
    parser_ = std::make_unique<ParserOf<true>>();
    return read_head();
}

HttpHead HttpConnection::read_response() {
    socket_.renew_patience();
    parser_ = std::make_unique<ParserOf<false>>();
    return read_head();
}

void HttpConnection::read_body(const BodySink& take) {
    while (!parser_->is_done()) {
        if (!parser_->parse(received_, take) && !receive() && !parser_->may_end()) throw_cut_short();
    }
}

bool HttpConnection::has_unread_body() const { return parser_ && !parser_->is_done(); }

void HttpConnection::write_head(const HttpHead& head) {
    constexpr unsigned version = 11;
    http::request_header<> message;
    for (const auto& [name, value] : head.fields) message.set(name, value);
    if (head.body_bytes) message.set(http::field::content_length, std::to_string(*head.body_bytes));
    if (!head.keep_alive) message.set(http::field::connection, "close");

    socket_.renew_patience();
    using Writer = http::fields::writer;
    if (head.status != 0) {
        socket_.write(boost::beast::buffers_to_string(Writer(message, version, head.status).get()));
    } else {
        message.method_string(head.method);
        message.target(head.target);
        socket_.write(boost::beast::buffers_to_string(Writer(message, version, message.method()).get()));
    }
}

}  // namespace vpu
