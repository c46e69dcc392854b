#include "sim/serve/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace vpu {
namespace {

/// `landlock_ruleset_attr` and the rights of its later versions, which Debian 12's header lacks.
struct LandlockRuleset {
    std::uint64_t files = 0, network = 0, scopes = 0;
};
constexpr std::uint64_t landlock_refer = 1 << 13, landlock_truncate = 1 << 14;
constexpr std::uint64_t landlock_tcp = 0b11, landlock_sockets_and_signals = 0b11;

constexpr std::uint64_t landlock_writing = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                                           LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                                           LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                                           LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                                           LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM;

long landlock_version() {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool allow_beneath(const Descriptor& ruleset, const char* path, std::uint64_t rights) {
    const Descriptor place(open(path, O_PATH | O_CLOEXEC));
    const landlock_path_beneath_attr rule{rights, place.get()};
    return syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

}  // namespace

bool Confinement::is_available() { return landlock_version() >= 1; }

Confinement::Confinement(const std::filesystem::path& folder) {
    const long version = landlock_version();
    if (version < 1) return;
    const LandlockRuleset rights{
        landlock_writing | (version >= 2 ? landlock_refer : 0) | (version >= 3 ? landlock_truncate : 0),
        version >= 4 ? landlock_tcp : 0, version >= 6 ? landlock_sockets_and_signals : 0};
    ruleset_ = Descriptor(static_cast<int>(syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0)));
    if (!ruleset_ || !allow_beneath(ruleset_, folder.c_str(), rights.files) ||
        !allow_beneath(ruleset_, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE))
        throw std::system_error(errno, std::generic_category(), "cannot confine the job");
}

bool Confinement::enter() const {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return !ruleset_;
    return !ruleset_ || syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0;
}

}  // namespace vpu
