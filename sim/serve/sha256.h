#pragma once

#include <openssl/sha.h>

#include <string>
#include <string_view>

namespace vpu {

class Sha256 {
public:
    Sha256() { SHA256_Init(&state_); }

    Sha256& add(std::string_view bytes);
    /// Ends the sum, and gives it in lower-case hex.
    std::string finish();

private:
    SHA256_CTX state_{};
};

bool is_sha256(std::string_view text);

/// The time that this takes tells nothing of where the two differ.
bool is_same_secret(std::string_view one, std::string_view other);

}  // namespace vpu
