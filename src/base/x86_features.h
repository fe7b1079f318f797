/* The processor features that our vector code is compiled for, and the test for them at run time.
 * Both come from one list, so the compiler cannot use an instruction that the test overlooks.
 * Include this file only on x86-64. */
#ifndef GCT_BASE_X86_FEATURES_H
#define GCT_BASE_X86_FEATURES_H

/* Clang 14 and GCC 10 cannot test for LZCNT, so the code that they compile does without it. */
#if __GNUC__ >= 11
#define GCT_LZCNT_FEATURE(F) F("lzcnt")
#else
#define GCT_LZCNT_FEATURE(F)
#endif

/* Each list also names the features that the compiler takes the others to imply. */
#define GCT_AVX2_FEATURES(F) F("avx") F("avx2") F("bmi") F("bmi2") F("popcnt") GCT_LZCNT_FEATURE(F)

/* Processors before VBMI2 lower their clock for 512-bit vectors, which would slow the host. */
#define GCT_AVX512_FEATURES(F) GCT_AVX2_FEATURES(F) F("avx512f") F("avx512bw") F("avx512vbmi2")

#define GCT_APPEND_FEATURE(name) "," name
#define GCT_AND_SUPPORTS(name) &&__builtin_cpu_supports(name)

/* The attribute of a function that may run only if GCT_PROCESSOR_HAS holds for the same list. */
#define GCT_COMPILED_FOR(FEATURES) __attribute__((target("sse2" FEATURES(GCT_APPEND_FEATURE))))

/* This also works in a constructor, before the compiler's own has examined the processor. */
#define GCT_PROCESSOR_HAS(FEATURES) (__builtin_cpu_init(), 1 FEATURES(GCT_AND_SUPPORTS))

#endif
