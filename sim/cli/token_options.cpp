#include "sim/cli/token_options.h"

#include "models/support/error.h"
#include "sim/io/text.h"
#include "sim/io/text_file.h"
#include "sim/serve/protocol.h"

namespace vpu {
namespace {

std::string checked_token(std::string_view text, std::string_view source) {
    constexpr std::size_t longest = 1024;
    const std::string_view token = trim_blanks(text);
    if (token.empty() || token.size() > longest ||
        !std::ranges::all_of(token, [](unsigned char c) { return c > ' ' && c <= '~'; }))
        refuse("{}: a token is 1 to {} printable ASCII characters without blanks", source, longest);
    return std::string(token);
}

}  // namespace

TokenOptions::TokenOptions(CLI::App& command, const std::string& group) : command_(command) {
    auto* token = command.add_option("--token", token_, "The server's token (default: $VPU_SIM_TOKEN)");
    command.add_option("--token-file", file_, "A file that holds it, which keeps it out of ps")
        ->type_name("FILE")
        ->group(group)
        ->excludes(token->group(group));
}

std::string TokenOptions::read() const {
    if (command_.count("--token") > 0) return checked_token(token_, "--token");
    if (command_.count("--token-file") > 0) return checked_token(read_text_file(file_), file_);
    const char* const inherited = std::getenv(token_variable);
    return inherited == nullptr || *inherited == 0 ? "" : checked_token(inherited, token_variable);
}

}  // namespace vpu
