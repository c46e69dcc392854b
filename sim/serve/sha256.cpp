#include "sim/serve/sha256.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <array>

namespace vpu {

Sha256& Sha256::add(std::string_view bytes) {
    SHA256_Update(&state_, bytes.data(), bytes.size());
    return *this;
}

std::string Sha256::finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256_Final(digest.data(), &state_);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

bool is_sha256(std::string_view text) {
    return text.size() == std::size_t{2} * SHA256_DIGEST_LENGTH &&
           text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool is_same_secret(std::string_view one, std::string_view other) {
    const std::string first = Sha256().add(one).finish(), second = Sha256().add(other).finish();
    return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0;
}

}  // namespace vpu
