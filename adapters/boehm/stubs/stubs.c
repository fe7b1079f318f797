/* Defines the stubs; see stubs.h. Each passes on six arguments, however many libgc's function
 * takes. So a stub also works for an unrelated library that happens to use one of libgc's names. */
#include "stubs.h"

#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define JUMP(name) ((uintptr_t(*)(WORDS))gct_boehm_targets[GCT_BOEHM_##name])(a, b, c, d, e, f)

/* The preloaded stubs get libgc's names with a hidden version; see visibility.h. */
#ifdef GCT_BOEHM_PRELOADED
#define STUB(name) gct_stub_##name
#define AS_VERSION(name) __asm__(".symver gct_stub_" #name ", GC_" #name "@GCTRAIL_STUBS");
GCT_BOEHM_REPLACED(AS_VERSION)
#else
#define STUB(name) GC_##name
#endif

#define AS_STUB(name)                                                  \
    static uintptr_t first_##name(WORDS)                               \
    {                                                                  \
        gct_boehm_bind(GCT_BOEHM_##name, __builtin_return_address(0)); \
        return JUMP(name);                                             \
    }                                                                  \
    GCT_BOEHM_EXPORT uintptr_t STUB(name)(WORDS);                      \
    uintptr_t STUB(name)(WORDS)                                        \
    {                                                                  \
        return JUMP(name);                                             \
    }
GCT_BOEHM_REPLACED(AS_STUB)

#define AS_FIRST_TARGET(name) (gct_boehm_function) first_##name,
const gct_boehm_function gct_boehm_first_targets[] = {GCT_BOEHM_REPLACED(AS_FIRST_TARGET)};
gct_boehm_function gct_boehm_targets[] = {GCT_BOEHM_REPLACED(AS_FIRST_TARGET)};
