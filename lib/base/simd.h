/* Run-time choice of vector code. */
#ifndef SLAB_BASE_SIMD_H
#define SLAB_BASE_SIMD_H

#include <features.h> /* for __GLIBC__ */

/* Compiles a plain loop once per instruction set; the loader picks one. Sanitizers start too late
 * for that choice. Use it on static functions only. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define SLAB_VECTORISED                                                                            \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SLAB_VECTORISED
#endif

/* Compiled afresh around each caller's constants, and for its instruction set. */
#define SLAB_INLINE [[gnu::always_inline]] static inline

/* For hand-written kernels, each of which keeps a portable twin. */
#ifdef __x86_64__
#define SLAB_AVX2 __attribute__((target("avx2")))
#define slab_has_avx2() __builtin_cpu_supports("avx2")
#endif

#endif
