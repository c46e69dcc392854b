#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace vpu {

/// A table like configs/shave/kernels.txt.
struct KernelFile {
    std::set<std::string> releases;
    std::map<std::uint64_t, std::string> names;  ///< by fingerprint
};

bool is_kernel_name(std::string_view text);

/// `VPU_SIM_KERNELS`, or else a file in the user's cache. Empty if the user has no home.
std::filesystem::path learned_kernels_path();

/// The text of that file, once it is checked. Empty if there is none.
std::string read_learned_kernels();

/// Adds to that file, whole or not at all. A kernel that it has keeps its name.
void add_learned_kernels(KernelFile more);

}  // namespace vpu
