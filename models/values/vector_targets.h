#pragma once

// Comes before Highway's headers. Each instruction set costs build time, and arrays of vectors need a fixed
// vector size.
#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// We use its headers alone, and its assertions call into its library.
#define HWY_IS_DEBUG_BUILD 0
#include <hwy/detect_targets.h>

#ifdef __x86_64__
namespace vpu {

inline bool host_has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

inline bool host_has_avx512() {
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw");
}

}  // namespace vpu
#endif

// Makes a call that does what it can in vectors and returns how many values that was, or gives 0.
#if HWY_TARGETS & HWY_AVX2
#define VPU_IN_VECTORS(call) (host_has_avx2() ? N_AVX2::call : 0)
#elif HWY_TARGETS & HWY_NEON
#define VPU_IN_VECTORS(call) N_NEON::call
#else
#define VPU_IN_VECTORS(call) 0
#endif
