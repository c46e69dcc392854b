#pragma once

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

namespace vpu {

/// Of the pieces that `source` hands to its argument, in lower-case hex.
std::string sha256_of_pieces(const auto& source) {
    SHA256_CTX state;
    SHA256_Init(&state);
    source([&](std::string_view piece) { SHA256_Update(&state, piece.data(), piece.size()); });
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256_Final(digest.data(), &state);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

inline std::string sha256_of(std::string_view bytes) {
    return sha256_of_pieces([&](const auto& take) { take(bytes); });
}

inline bool is_sha256(std::string_view text) {
    return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace vpu
