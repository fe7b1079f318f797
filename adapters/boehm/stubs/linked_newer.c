/* Stubs for the functions that only some versions of a static libgc have. They are a separate
 * member of the archive, so the linker includes them only if the program requires one. A program
 * that merely tests for them with a weak symbol finds none. */
#include "stubs.h"

#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e

#define AS_STUB(name)                                                                     \
    uintptr_t GC_##name(WORDS);                                                           \
    uintptr_t GC_##name(WORDS)                                                            \
    {                                                                                     \
        if (!gct_boehm_targets[GCT_BOEHM_##name])                                         \
            gct_boehm_bind(GCT_BOEHM_##name, __builtin_return_address(0));                \
        return ((uintptr_t(*)(WORDS))gct_boehm_targets[GCT_BOEHM_##name])(a, b, c, d, e); \
    }
GCT_BOEHM_NEWER(AS_STUB)
