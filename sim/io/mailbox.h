#pragma once

#include <string>
#include <string_view>

namespace vpu {

/// A file without a name, for what is too large for JSON. A child that starts later inherits its descriptor.
/// Nothing is left of it however the processes end.
class Mailbox {
public:
    Mailbox();
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;
    ~Mailbox();

    [[nodiscard]] int descriptor() const { return descriptor_; }

    void clear() const;
    void append(std::string_view bytes) const;
    [[nodiscard]] std::string content() const;

private:
    int descriptor_;
};

}  // namespace vpu
